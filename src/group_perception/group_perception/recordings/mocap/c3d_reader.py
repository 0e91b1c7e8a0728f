"""C3D marker files, as frames."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from group_models.errors import clause
from group_perception.errors import RecordingError
from group_perception.frames import MAX_STAMP, SECOND, Frame, nanoseconds
from group_perception.intake import InputSettings
from group_perception.intake.names import joint_key
from group_perception.recordings.mocap import capture
from group_perception.recordings.mocap.c3d_file import C3dFile

CUT_LABEL = 4


def read_c3d(
    path: Path, settings: InputSettings, progress: Callable[[int, int], None]
) -> Iterator[Frame]:
    with _open(path) as file:
        if file.frames_held < file.frames:
            raise RecordingError(
                f"{path} ends after {file.frames_held} of its {file.frames} frames; copy it again."
            )
        names = _names(file)
        points = ((name, 3 * index) for index, name in enumerate(names))
        if not (skeletons := capture.find_skeletons(path, points, settings)):
            raise capture.nobody(path, capture.listed("markers", names))
        units, screen_up = ("".join(file.texts(f"POINT:{n}")[:1]) for n in ("UNITS", "Y_SCREEN"))
        settings = capture.with_stated_units(path, units or "mm", settings)
        # Many writers leave Y_SCREEN at a default, so bodies outrank it.
        usual_up = "y" if screen_up.upper().lstrip("+") == "Y" else "z"
        blocks, readers = _blocks(file, progress), [each.track for each in skeletons]
        yield from capture.upright_frames(path, blocks, readers, settings, usual_up)


@contextmanager
def _open(path: Path) -> Iterator[C3dFile]:
    try:
        with path.open("rb") as raw:
            try:
                file = C3dFile(raw)
                if (file.first + file.frames_held) / file.rate > MAX_STAMP / SECOND:
                    raise ValueError(f"its rate is {file.rate:g} Hz")
            except ValueError as error:
                raise RecordingError(
                    f"{path} is not a valid C3D file ({error}); export it again."
                ) from error
            yield file
    except OSError as error:
        raise RecordingError(f"Cannot read {path}: {error.strerror or clause(error)}.") from error


def _names(file: C3dFile) -> list[str]:
    """Some writers cut each label to four letters, and keep the name as its description."""
    labels = file.texts("POINT:LABELS")[: file.points]
    pairs = list(zip_longest(labels, file.texts("POINT:DESCRIPTIONS")[: len(labels)], fillvalue=""))
    whole = [joint_key(text).startswith(joint_key(label)) for label, text in pairs]
    if any(len(label) > CUT_LABEL for label in labels) or 2 * sum(whole) <= len(labels):
        return labels
    return [pair[is_whole] for pair, is_whole in zip(pairs, whole, strict=True)]


def _blocks(file: C3dFile, progress: Callable[[int, int], None]) -> Iterator[capture.FrameBlock]:
    before, done = max(file.first - 1, 0), 0  # Most writers count from 1, and some from 0.
    for points in file.blocks(capture.BLOCK_FRAMES):
        stamps = [nanoseconds((before + done + row) / file.rate) for row in range(len(points))]
        yield capture.FrameBlock(stamps, points.reshape(len(points), -1))
        done += len(points)
        progress(done, file.frames)
