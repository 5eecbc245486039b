"""Writing a set of files into a folder: all of them or none, and one run at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import filelock

LOCK = ".manymodels.lock"


@contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Make a folder and keep other runs out of it. Yields a scratch folder inside it.

    If nothing is written, the folders that were made for the purpose are removed again.
    """
    with ExitStack() as cleanup:
        try:
            _make_folder(folder, cleanup)
            cleanup.enter_context(filelock.FileLock(folder / LOCK, timeout=0))
            cleanup.callback(_if_possible, (folder / LOCK).unlink)
            scratch = cleanup.enter_context(TemporaryDirectory(prefix=".manymodels-", dir=folder))
        except filelock.Timeout:
            raise OSError(
                f"Another run is writing in {folder}. Wait, or choose another folder."
            ) from None
        except OSError as error:
            raise OSError(f"Cannot write in {folder}: {error.strerror}.") from None
        yield Path(scratch)


def check_replaceable(paths: Iterable[Path], overwrite: bool) -> None:
    """Refuse if any of these exists and may not, or cannot, be replaced."""
    existing = [path for path in paths if os.path.lexists(path)]
    if existing and not overwrite:
        others = f" (and {len(existing) - 1} more)" if existing[1:] else ""
        raise FileExistsError(
            f"{existing[0]} already exists{others}. Nothing was written. Choose another folder, "
            "or add --overwrite (in Python, overwrite=True)."
        )
    for path in existing:
        if not (path.is_file() and os.access(path, os.W_OK)):
            raise OSError(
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
            raise OSError(f"Cannot write {path}: {error.strerror}. Nothing was changed.") from None
        undo.pop_all()


def _make_folder(folder: Path, cleanup: ExitStack) -> None:
    for each in reversed([folder, *folder.parents]):
        if not each.exists():
            each.mkdir(exist_ok=True)
            cleanup.callback(_if_possible, each.rmdir)


def _if_possible(remove: Callable[[], None]) -> None:
    """A folder that has been written in stays, and Windows removes a lock only on its release."""
    with suppress(OSError):
        remove()


def _restore(old: Path, path: Path) -> None:
    if os.path.lexists(old):
        old.replace(path)
