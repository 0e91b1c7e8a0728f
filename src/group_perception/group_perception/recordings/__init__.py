"""Recordings on disk: skeleton CSV, pose CSV and ROS 2 bags. Each reader is imported on use."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from group_perception.frames import Frame
from group_perception.recordings.csv_writer import write_recording

if TYPE_CHECKING:
    from group_perception.intake import InputSettings

__all__ = ["bag_path", "read_recording", "write_recording"]

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")


def bag_path(path: Path) -> Path | None:
    """The bag that `path` stands for: a folder, its metadata.yaml or one storage file."""
    if path.name == "metadata.yaml":
        return path.parent
    return path if path.is_dir() or path.suffix.lower() in BAG_SUFFIXES else None


def read_recording(
    path: Path | str, settings: "InputSettings", progress: Callable[[int, int], None] | None = None
) -> Iterator[Frame]:
    """Yield a recording's frames in metres with z up, calling `progress(done, total)`."""
    if bag := bag_path(Path(path)):
        from group_perception.recordings.bag import read_bag

        return read_bag(bag, settings, progress)
    from group_perception.recordings.csv_reader import read_csv

    return read_csv(Path(path), settings, progress or (lambda done, total: None))
