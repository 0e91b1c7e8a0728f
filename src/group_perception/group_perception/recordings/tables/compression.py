"""Opens a file, which is packed if its name ends in .gz, .xz or .bz2."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from group_perception.errors import RecordingError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def unpacked_name(path: Path) -> Path:
    """`path` without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def opener(path: Path) -> Callable[..., Any]:
    """What takes the place of `open` for a file of this name."""
    return _OPENERS.get(path.suffix.lower(), open)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with opener(path)(path, "rb") as file:
            yield file
    except (EOFError, lzma.LZMAError, zlib.error):
        raise RecordingError(f"{path} is damaged or cut short; copy it again.") from None
    except OSError as error:
        raise RecordingError(f"Cannot read {path}: {error.strerror or error}.") from error
