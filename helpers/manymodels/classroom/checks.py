"""The cells that hold a chapter's text to its results."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

BINDING = "MANYMODELS_STRICT_CHECKS"
NOTE = "The numbers in the text describe the chapter's original settings, so yours may differ."


@contextmanager
def checking() -> Iterator[None]:
    """Wrap the body of a check cell, so that it binds in the build and never stops a reader.

    The build sets the environment variable `MANYMODELS_STRICT_CHECKS` to 1.
    """
    if os.environ.get(BINDING) == "1":
        yield
        return
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    # With other data a check can fail in any way, such as by looking up a row that has gone.
    except Exception:
        print(NOTE)
