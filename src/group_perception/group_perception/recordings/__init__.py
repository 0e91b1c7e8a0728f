"""Recordings on disk: CSV, motion-capture files and ROS bags. Readers are imported on use."""

import io
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from group_perception.frames import Frame
from group_perception.recordings.csv_writer import write_recording
from group_perception.recordings.tables.compression import open_bytes, unpacked_name

if TYPE_CHECKING:
    from group_perception.intake import InputSettings

__all__ = ["bag_path", "read_recording", "write_recording"]

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd", ".zst", ".active")
_MOTIVE_HEADER = re.compile(rb"^\W*format.version", re.IGNORECASE | re.MULTILINE)


def bag_path(path: Path) -> Path | None:
    """The bag that `path` stands for: a folder, its metadata.yaml or one storage file."""
    if path.name == "metadata.yaml":
        return path.parent
    return path if path.is_dir() or path.suffix.lower() in BAG_SUFFIXES else None


def read_recording(
    path: Path | str, settings: "InputSettings", progress: Callable[[int, int], None] | None = None
) -> Iterator[Frame]:
    """Yield a recording's frames in metres with z up, calling `progress(done, total)`."""
    path = Path(path)
    if bag := bag_path(path):
        from group_perception.recordings.bags.reader import read_bag

        return read_bag(bag, settings, progress)
    if path.suffix.lower() == ".c3d":
        from group_perception.recordings.mocap.c3d_reader import read_c3d as read
    elif unpacked_name(path).suffix.lower() == ".trc":
        from group_perception.recordings.mocap.trc_reader import read_trc as read
    elif _is_motive_export(path):
        from group_perception.recordings.mocap.motive_reader import read_motive as read
    else:
        from group_perception.recordings.tables.csv_reader import read_csv as read
    return read(path, settings, progress or (lambda done, total: None))


def _is_motive_export(path: Path) -> bool:
    # Looking into a pipe would use up its start. The CSV reader reports an unreadable file.
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with open_bytes(path) as file:
        return bool(_MOTIVE_HEADER.search(file.read(io.DEFAULT_BUFFER_SIZE)))
