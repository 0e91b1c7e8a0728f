"""Outputs that appear whole or not at all, even if the process is killed or the power fails."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl

_PREFIX = ".partial-"
_LOCK, _NEW, _OLD = "lock", "new", "old"


@contextmanager
def atomic_path(destination: Path, *, replace_folder: bool = False) -> Iterator[Path]:
    """Yield a path at which to write a file or folder, and move it into place on success.

    What it replaces passes on its permissions. Only `replace_folder` replaces a full folder.
    """
    if destination.exists() and not (destination.is_file() or destination.is_dir()):
        yield destination  # A pipe or a device, such as /dev/null, must not be replaced.
        return
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    for path in (destination.parent, destination):
        if path.exists() and not os.access(path, os.W_OK):  # A rename ignores a file's own mode.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    with _scratch_folder(destination.parent) as scratch:
        partial = scratch / _NEW / destination.name
        yield partial
        for path in (*partial.rglob("*"), partial):
            _flush(path)
        if destination.exists():
            shutil.copymode(destination, partial)
        try:
            if replace_folder and destination.is_dir():
                destination.rename(scratch / _OLD)
            partial.replace(destination)
        finally:
            if (scratch / _OLD).exists() and partial.exists():
                (scratch / _OLD).rename(destination)
    _flush(destination.parent)


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder that is locked for as long as this process lives."""
    _remove_leftovers(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        Path(name, _LOCK).open("wb") as lock,
    ):
        _try_to_lock(lock)
        Path(name, _NEW).mkdir()
        yield Path(name)


@lru_cache  # Once for each folder, or writing n files would take n² steps.
def _remove_leftovers(parent: Path) -> None:
    for new in parent.glob(f"{_PREFIX}*/{_NEW}"):
        with suppress(OSError):
            with new.with_name(_LOCK).open("r+b") as lock:
                is_abandoned = _try_to_lock(lock)
            holds_only_copy = new.with_name(_OLD).exists() and any(new.iterdir())
            if is_abandoned and not holds_only_copy:
                shutil.rmtree(new.parent)


def _try_to_lock(file: IO[bytes]) -> bool:
    """False if another writer holds the lock, or the file system has no locks."""
    if sys.platform != "win32":
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _flush(path: Path) -> None:
    """Without this, a rename can reach the disk before the data does."""
    is_folder = path.is_dir()
    with suppress(OSError) if is_folder else nullcontext():  # Not every system flushes folders.
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
