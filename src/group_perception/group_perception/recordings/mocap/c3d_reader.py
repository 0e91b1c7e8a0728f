"""C3D marker files, as frames."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, islice, takewhile
from pathlib import Path

import c3d
import numpy as np

from group_models.errors import clause
from group_perception.errors import RecordingError
from group_perception.frames import Frame, nanoseconds
from group_perception.intake import InputSettings
from group_perception.recordings.mocap import capture


def read_c3d(
    path: Path, settings: InputSettings, progress: Callable[[int, int], None]
) -> Iterator[Frame]:
    with ExitStack() as stack:
        with _library_faults(path):
            reader = c3d.Reader(stack.enter_context(path.open("rb")))
            names = _labels(reader)
            units = reader.get("POINT:UNITS")
            stated = units.string_value.strip(" \0") if units else ""
        points = ((name, 3 * index) for index, name in enumerate(names))
        if not (skeletons := capture.find_skeletons(path, points, settings)):
            raise capture.nobody(path, capture.listed("markers", names))
        settings = capture.with_stated_units(path, stated or "mm", settings)
        blocks, readers = _blocks(path, reader, progress), [each.track for each in skeletons]
        yield from capture.upright_frames(path, blocks, readers, settings, usual_up="z")


def _labels(reader: c3d.Reader) -> list[str]:
    """A parameter holds at most 255 labels. Others follow in LABELS2, LABELS3 and so on."""
    parts = (reader.get(f"POINT:LABELS{number if number > 1 else ''}") for number in count(1))
    labels = [label.strip(" \0") for part in takewhile(bool, parts) for label in part.string_array]
    return labels[: reader.point_used]


def _blocks(
    path: Path, reader: c3d.Reader, progress: Callable[[int, int], None]
) -> Iterator[capture.FrameBlock]:
    frames, done = reader.read_frames(), 0
    while True:
        with _library_faults(path):
            first, total = int(reader.first_frame), int(reader.frame_count)
            block = list(islice(frames, capture.BLOCK_FRAMES))
            stamps = [nanoseconds((number - 1) / float(reader.point_rate)) for number, *_ in block]
        if not block:
            break
        points = np.array([points for _, points, _ in block], np.float64)
        points[points[..., 3] < 0] = np.nan  # A negative residual marks an occluded point.
        yield capture.FrameBlock(stamps, points[..., :3].reshape(len(block), -1))
        done += len(block)
        progress(done, total)
    # The library counts one frame too many for each 65535 before the first.
    if done < total - first // 65535:
        raise RecordingError(f"{path} ends after {done} of its {total} frames; copy it again.")


@contextmanager
def _library_faults(path: Path) -> Iterator[None]:
    """The library has no exception of its own, and warns of analog data that is not used here."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except OSError as error:
        raise RecordingError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:
        raise RecordingError(
            f"{path} is not a valid C3D file ({clause(error)}); export it again."
        ) from error
