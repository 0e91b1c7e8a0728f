"""CSV outputs that appear whole or not at all, and never in place of an input."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TextIO

from group_models.atomic import atomic_path
from group_perception.errors import RecordingError
from group_perception.recordings.tables.cells import protect
from group_perception.recordings.tables.compression import opener

Cell = str | float

_ROWS = csv.writer(SimpleNamespace(write=str))
"""With this for a file, `writerow` returns its text."""


def refuse_overwriting(output: Path | None, *inputs: Path) -> None:
    """Raise if writing `output` would replace an input, a part of one, or a folder holding one."""
    if output is None or not output.exists():
        return
    for source in filter(Path.exists, inputs):
        inner, outer = output.resolve(), source.resolve()
        is_bag_part = outer in inner.parents and inner.suffix.lower() != ".csv"
        if output.samefile(source) or inner in outer.parents or is_bag_part:
            raise RecordingError(
                f"Writing {output} would overwrite the input {source}; choose another path."
            )


@contextmanager
def text_writer(path: Path | None) -> Iterator[TextIO]:
    """Yield a stream to `path`, or standard output if that is None."""
    if path is None:
        yield sys.stdout
        sys.stdout.flush()
        return
    if path.is_dir():
        raise RecordingError(f"{path} is a folder; name a file to write.")
    with (
        atomic_path(path) as partial,
        opener(path)(partial, "wt", encoding="utf-8", newline="") as stream,
    ):
        yield stream


@contextmanager
def table_writer(
    path: Path | None, columns: Sequence[str]
) -> Iterator[Callable[[Iterable[Cell]], object]]:
    """Yield a function that writes one row to `path`, or to standard output if that is None."""
    with text_writer(path) as stream:
        stream.write(f"{csv_row(columns)}\n")
        yield lambda cells: stream.write(f"{csv_row(cells)}\n")


def csv_row(cells: Iterable[Cell]) -> str:
    """Text that a spreadsheet would run as a formula is protected; `Block.texts` undoes that."""
    safe = [protect(cell) if isinstance(cell, str) else cell for cell in cells]
    # csv quotes only the line breaks that end its own rows, so let it use CRLF and trim that.
    return _ROWS.writerow(safe)[:-2]
