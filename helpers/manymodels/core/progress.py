"""A progress line for a long job, in a terminal or a notebook. It is cleared at the end."""

import sys
from collections.abc import Collection, Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(name: str | None, total: int | None = None, **options: Any) -> tqdm:
    """A line that counts to `total`, or just names a step. Without a name, nothing shows."""
    in_notebook = "ipykernel" in sys.modules
    return tqdm(
        desc=name,
        total=total,
        # A notebook paints anything on standard error red, as if it were a warning.
        file=sys.stdout if in_notebook else sys.stderr,
        disable=name is None or not (in_notebook or sys.stderr.isatty()),
        bar_format="{desc} {percentage:3.0f}% |{bar:20}| {elapsed}" if total else "{desc} ...",
        leave=False,
        position=0,
        **options,
    )


def track[T](items: Collection[T], name: str = "Working") -> Iterable[T]:
    """Loop over some items, with a progress line if that takes more than a second."""
    return iter(progress_bar(name, len(items), iterable=items, delay=1))
