"""Outputs that appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(destination: Path) -> Iterator[Path]:
    """Yield a path at which to write a file or folder, and move it into place on success."""
    if destination.exists() and not (destination.is_file() or destination.is_dir()):
        yield destination  # A pipe or a device, such as /dev/null, must not be replaced.
        return
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=destination.parent) as scratch:
        partial = Path(scratch) / destination.name
        yield partial
        partial.replace(destination)
