"""Writing a set of files into a folder: all of them or none, and one run at a time."""

import os
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import filelock

LOCK = ".manymodels.lock"


def exit_on_termination() -> None:
    """Make a request to stop unwind the program, as Ctrl-C does, so that it can clear up."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):  # Windows has no SIGHUP.
            signal.signal(getattr(signal, name), _exit)


@contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Make a folder and keep other runs out of it. Yields a scratch folder inside it.

    If nothing is written, the folders that were made for the purpose are removed again.
    """
    exit_on_termination()
    with ExitStack() as cleanup:
        try:
            _make_folder(folder, cleanup)
            cleanup.enter_context(filelock.FileLock(folder / LOCK, timeout=0))
            cleanup.callback(_remove_lock, folder / LOCK)
            scratch = cleanup.enter_context(TemporaryDirectory(prefix=".manymodels-", dir=folder))
        except filelock.Timeout:
            raise click.ClickException(
                f"Another run is writing in {folder}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            raise click.ClickException(f"Cannot write in {folder}: {error.strerror}.") from None
        yield Path(scratch)


def check_replaceable(paths: Iterable[Path], overwrite: bool) -> None:
    """Refuse if any of these exists and may not, or cannot, be replaced."""
    existing = [path for path in paths if os.path.lexists(path)]
    if existing and not overwrite:
        others = f" (and {len(existing) - 1} more)" if existing[1:] else ""
        raise click.ClickException(
            f"{existing[0]} already exists{others}. Nothing was written. Choose another folder, "
            "or add --overwrite."
        )
    for path in existing:
        if not (path.is_file() and os.access(path, os.W_OK)):
            raise click.ClickException(
                f"Cannot write {path}: it is read-only, or not a file. Nothing was written."
            )


def write_all(files: Mapping[Path, bytes], scratch: Path) -> None:
    """Write every file in full, and only then move them into place. Any failure undoes it all."""
    with ExitStack() as undo:
        try:
            for number, path in enumerate(files):
                with open(scratch / f"{number}.new", "wb") as file:
                    file.write(files[path])
                    file.flush()
                    os.fsync(file.fileno())
            for number, path in enumerate(files):
                _make_folder(path.parent, undo)
                old = scratch / f"{number}.old"
                if os.path.lexists(path):
                    undo.callback(_restore, old, path)
                    path.replace(old)
                else:
                    undo.callback(path.unlink, missing_ok=True)
                (scratch / f"{number}.new").replace(path)
        except OSError as error:
            raise click.ClickException(
                f"Cannot write {path}: {error.strerror}. Nothing was changed."
            ) from None
        undo.pop_all()


def _make_folder(folder: Path, cleanup: ExitStack) -> None:
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            each.mkdir(exist_ok=True)
            cleanup.callback(_remove_if_empty, each)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_lock(path: Path) -> None:
    with suppress(OSError):  # Windows removes it on release, and not before.
        path.unlink()


def _restore(old: Path, path: Path) -> None:
    if os.path.lexists(old):
        old.replace(path)


def _exit(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)
