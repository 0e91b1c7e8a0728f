"""`group-behavior simulate`: a skeleton dataset of simulated approaches."""

import argparse
import sys
from pathlib import Path

from group_models.atomic import atomic_path
from group_perception.frames import Frame
from group_perception.intake import InputSettings
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_training.datasets.files import LABELS_FILE, SOURCE_FILE
from group_training.datasets.labels import Label, write_labels
from group_training.parallel import add_jobs, run_jobs, using_workers
from group_training.simulation import (
    STYLES,
    MotionLibrary,
    SimulationError,
    Trial,
    draw_camera,
    simulate,
)
from group_training.simulation.motion import Stream

FIRST_UNSEEN_SEED = 1_000_000
"""Lower seeds are the default model's training scenes."""
MAX_SCENES = 100_000
ROBOT_ID = InputSettings().robot_id


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="A new or empty folder.")
    parser.add_argument("--scenes", type=int, default=100, help="How many. Default: %(default)s.")
    parser.add_argument(
        "--seed",
        type=int,
        default=FIRST_UNSEEN_SEED,
        help="The first scene's seed; the rest count up from it. The default model trains on "
        "seeds below the default, %(default)s.",
    )
    parser.add_argument(
        "--styles",
        nargs="+",
        metavar="STYLE",
        help=f"Draw only from these: {', '.join(STYLES)}. Default: all.",
    )
    parser.add_argument(
        "--format",
        choices=("csv", "bag"),
        default="csv",
        help="Of each recording. Default: %(default)s.",
    )
    parser.add_argument(
        "--camera",
        action="store_true",
        help="Record each scene with a head camera on a robot newcomer, drawn from the seed. "
        "Default: a sensor that sees everyone.",
    )
    add_motion(parser)
    add_jobs(parser)


def add_motion(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--motion",
        type=Path,
        nargs="+",
        default=(),
        metavar="DIR",
        help="Folders of BVH recordings for simulated bodies. Default: procedural bodies only.",
    )


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.scenes <= MAX_SCENES:
        raise SimulationError(f"--scenes must lie between 1 and {MAX_SCENES}, not {args.scenes}.")
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        raise SimulationError(f"{args.out} already exists; give --out a new or empty folder.")
    if args.out.resolve() == Path.cwd():  # Replacing it would strand the user's shell.
        raise SimulationError(f"{args.out} is the current folder; give --out a new folder.")
    seeds = range(args.seed, args.seed + args.scenes)
    styles = args.styles and [name for word in args.styles for name in word.split(",")]
    write = write_bag if args.format == "bag" else write_recording
    suffix = "" if args.format == "bag" else ".csv"
    motion = MotionLibrary(args.motion) if args.motion else None

    def write_scene(seed: int) -> list[Label]:
        camera = draw_camera(Stream.SENSOR.of(seed)) if args.camera else None
        trial = simulate(seed, styles=styles, camera=camera, motion=motion)
        name = trial.name + suffix
        frames, labels = _with_robot_id(trial)
        write(folder / name, frames)
        return [label._replace(recording=name) for label in labels]

    with using_workers(args.jobs), atomic_path(args.out) as folder:
        folder.mkdir()
        labels = [label for own in run_jobs(write_scene, seeds, "Simulating") for label in own]
        write_labels(folder / LABELS_FILE, labels)
        source = _source(seeds, styles, motion, has_camera=args.camera)
        (folder / SOURCE_FILE).write_text(source, encoding="utf-8")
    print(f"Simulated scenes written to {args.out}: {len(seeds)}.", file=sys.stderr)


def _with_robot_id(trial: Trial) -> tuple[list[Frame], list[Label]]:
    """In a recording, only its id tells a robot from a person."""
    robots = {p.id: ROBOT_ID for frame in trial.frames for p in frame.people if p.is_robot}
    frames = [
        frame._replace(people=tuple(p._replace(id=robots.get(p.id, p.id)) for p in frame.people))
        for frame in trial.frames
    ]
    labels = [own._replace(newcomer=robots.get(own.newcomer, own.newcomer)) for own in trial.labels]
    return frames, labels


def _source(
    seeds: range, styles: list[str] | None, motion: MotionLibrary | None, *, has_camera: bool
) -> str:
    text = (
        f"Simulated scenes with rule-derived labels, not real people (group-behavior simulate, "
        f"seeds {seeds[0]} to {seeds[-1]}, styles: {', '.join(styles or ['all'])})."
    )
    if has_camera:
        text += " Seen through a simulated head camera on the newcomer, a robot."
    if motion:
        text += f" Body motion from {motion.credit}."
    if seeds[0] < FIRST_UNSEEN_SEED:
        text += f" Seeds below {FIRST_UNSEEN_SEED} are the default model's training scenes."
    return text + "\n"
