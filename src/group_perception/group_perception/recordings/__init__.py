"""Recordings on disk: CSV, motion-capture files and ROS bags. Readers are imported on use."""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from group_perception.frames import Frame
from group_perception.recordings.csv_writer import write_recording
from group_perception.recordings.tables.compression import open_bytes, unpacked_name

if TYPE_CHECKING:
    from group_perception.intake import InputSettings

__all__ = ["bag_path", "read_recording", "take_files", "write_recording"]

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd", ".zst", ".active")
_MOTIVE_HEADER = re.compile(rb"^\W*format.version", re.IGNORECASE | re.MULTILINE)


def bag_path(path: Path) -> Path | None:
    """The bag that `path` stands for: a folder, its metadata.yaml or one storage file."""
    if path.name == "metadata.yaml":
        return path.parent
    if path.is_dir():
        return None if take_files(path) else path
    return path if path.suffix.lower() in BAG_SUFFIXES else None


def take_files(folder: Path) -> list[Path]:
    """The C3D and TRC files of a folder that is one take, and so holds no bag and no labels."""
    files = sorted(folder.glob("[!.]*"))
    if any(each.suffix.lower() in BAG_SUFFIXES or each.name == "labels.csv" for each in files):
        return []
    return [each for each in files if unpacked_name(each).suffix.lower() in (".c3d", ".trc")]


def read_recording(
    path: Path | str | Sequence[Path | str],
    settings: "InputSettings",
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[Frame]:
    """Yield a recording's frames in metres with z up, calling `progress(done, total)`.

    Several files, or a folder of C3D and TRC files, are one take.
    """
    first, *others = [Path(path)] if isinstance(path, str | os.PathLike) else map(Path, path)
    if others:
        from group_perception.recordings.mocap.take import join_files

        files = {each: read_recording(each, settings) for each in others}
        return join_files({first: read_recording(first, settings, progress)} | files)
    path = first
    if path.is_dir() and (parts := take_files(path)):
        return read_recording(parts, settings, progress)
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
    frames = read(path, settings, progress or (lambda done, total: None))
    if settings.up_axis == "optical":
        from group_perception.intake.checks.camera_pose import CameraPoseCheck

        return map(CameraPoseCheck().check, frames)
    return frames


def _is_motive_export(path: Path) -> bool:
    # Looking into a pipe would use up its start. The CSV reader reports an unreadable file.
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with open_bytes(path) as file:
        return bool(_MOTIVE_HEADER.search(file.read(io.DEFAULT_BUFFER_SIZE)))
