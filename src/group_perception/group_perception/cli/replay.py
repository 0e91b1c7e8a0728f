"""What the commands that replay recordings share: their input, and their closing report."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from group_perception.bodies import sight
from group_perception.cli.options import add_settings, settings_from
from group_perception.cli.progress import progress_bar
from group_perception.errors import RecordingError
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.recordings import bag_path, read_recording
from group_perception.recordings.output import refuse_overwriting


def add_recording(parser: argparse.ArgumentParser, more_help: str = "") -> None:
    parser.add_argument(
        "recording",
        type=Path,
        help="A skeleton, pose or Motive CSV, a C3D or TRC file, or a ROS 2 bag." + more_help,
    )
    parser.add_argument(
        "parts", nargs="*", type=Path, default=[], help="Further files of the same take."
    )
    parser.add_argument("--out", type=Path, help="The file to write. Default: standard output.")
    add_settings(parser, InputSettings)


@contextmanager
def open_recording(args: argparse.Namespace) -> Iterator[Iterator[Frame]]:
    """Yield the recording's frames under a progress bar, once it is safe to write --out."""
    settings = settings_from(args, InputSettings)
    refuse_overwriting(args.out, bag_path(args.recording) or args.recording, *args.parts)
    rows_on_screen = args.out is None and sys.stdout.isatty()
    with progress_bar(args.recording.name, hidden=rows_on_screen) as progress:
        frames = read_recording([args.recording, *args.parts], settings, progress)
        first = list(islice(frames, 1))  # An unreadable file fails here, before any output.
        yield _requiring_people(chain(first, frames), args.recording)


def _requiring_people(frames: Iterator[Frame], recording: Path) -> Iterator[Frame]:
    """All frames, and then an error if nobody in them could be placed."""
    cause = "it holds no people"
    for frame in frames:
        yield frame
        cause = frame.doubt.removesuffix(".") or cause
        if people := [person for person in frame.people if not person.is_robot]:
            cause = "every person's coordinates are missing or out of range"
            if sight(people):
                yield from frames
                return
    raise RecordingError(f"Nobody in {recording} is usable: {cause}.")


def suggest_robot(args: argparse.Namespace) -> None:
    """Name the option that adds a bag's robot, unless one was given."""
    bag = bag_path(args.recording)
    if bag and not (args.robot_frame or args.robot_odometry):
        from group_perception.recordings.bags.robot import robot_option  # Slow to import.

        if option := robot_option(bag):
            tqdm.write(f"The bag holds a robot; add {option} to make it a newcomer.", sys.stderr)


def fail_on_problems(outcome: str, problems: Sequence[str]) -> None:
    """An empty result with a known cause is an error, not a finding."""
    if problems:
        raise RecordingError(f"{outcome}: {' '.join(problems)}")


def report(summary: str, problems: Sequence[str]) -> None:
    print(*(f"Warning: {problem}" for problem in problems), summary, sep="\n", file=sys.stderr)
