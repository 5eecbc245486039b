"""The error for input that is wrong, or that could mean two things."""


class InputError(ValueError):
    """Its message names the cause and the cure, so a notebook shows it with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]
