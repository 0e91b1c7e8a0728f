"""CSV outputs that appear whole or not at all, and never in place of an input."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from group_models.atomic import atomic_path
from group_perception.errors import RecordingError
from group_perception.recordings.cells import protect

Cell = str | float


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
def table_writer(
    path: Path | None, columns: Sequence[str]
) -> Iterator[Callable[[Iterable[Cell]], None]]:
    """Yield a function that writes one row to `path`, or to standard output if that is None.

    Text that a spreadsheet would run as a formula is protected; `Block.texts` undoes that.
    """
    if path and path.is_dir():
        raise RecordingError(f"{path} is a folder; name a file to write.")
    with ExitStack() as stack:
        stream = sys.stdout
        if path:
            partial = stack.enter_context(atomic_path(path))
            stream = stack.enter_context(partial.open("w", encoding="utf-8", newline=""))
        # csv quotes only the line breaks that end its own rows, so let it use CRLF and trim that.
        writer = csv.writer(SimpleNamespace(write=lambda row: stream.write(f"{row[:-2]}\n")))

        def write_row(cells: Iterable[Cell]) -> None:
            writer.writerow([protect(cell) if isinstance(cell, str) else cell for cell in cells])

        write_row(columns)
        yield write_row
        stream.flush()
