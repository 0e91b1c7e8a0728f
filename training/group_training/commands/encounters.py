"""`group-behavior encounters`: recordings in, a labels.csv to fill in and pictures out."""

import argparse
import os
import re
import shlex
from functools import partial
from pathlib import Path
from typing import NamedTuple

from group_models.atomic import atomic_path
from group_models.errors import some_of
from group_perception.cli.options import add_settings, settings_from
from group_perception.cli.progress import progress_bar
from group_perception.cli.replay import fail_on_problems, report
from group_perception.errors import RecordingError
from group_perception.intake import InputSettings
from group_perception.recordings import bag_path, read_recording
from group_perception.recordings.output import table_writer
from group_perception.settings import PipelineSettings
from group_training.datasets.files import LABELS_FILE
from group_training.datasets.intervals import interval_cells
from group_training.datasets.labels import Label
from group_training.datasets.options import OPTIONS_FILE, remember
from group_training.encounters.evaluation.dataset import identity
from group_training.encounters.evaluation.listing import Finder
from group_training.labelling.tracks import CACHE, caching
from group_training.parallel import add_jobs, run_jobs, using_workers
from group_training.reports.picture import draw_encounter

PICTURES = "pictures"
_PAIRING_SETTINGS = ("members", "newcomers", "encounter_range", "stale_after", "waiting_distance")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recordings", nargs="+", type=Path, help="Files, bags, or folders of one take's files."
    )
    parser.add_argument(
        "--out", type=Path, required=True, help=f"The folder for {LABELS_FILE} and {PICTURES}/."
    )
    add_jobs(parser)
    add_settings(parser, InputSettings)
    add_settings(parser, PipelineSettings, only=_PAIRING_SETTINGS)


def run(args: argparse.Namespace) -> None:
    inputs, settings = settings_from(args, InputSettings), settings_from(args, PipelineSettings)
    _check_free(args.out)
    paths = list({identity(path): bag_path(path) or path for path in args.recordings}.values())
    for path in paths:
        if not path.exists():
            raise RecordingError(f"{path} does not exist.")

    rows: list[list[str]] = []
    problems, too_short = [], 0
    with (
        using_workers(args.jobs),
        table_writer(args.out / LABELS_FILE, (*Label._fields, "picture")) as write_row,
        atomic_path(args.out / PICTURES) as pictures,
        atomic_path(args.out / CACHE, replace_folder=True) as cache,
    ):
        pictures.mkdir()
        cache.mkdir()
        work = partial(_draft, inputs, settings, pictures, cache)
        drafts = list(run_jobs(work, list(enumerate(paths)), "Finding encounters"))
        for path, draft in zip(paths, drafts, strict=True):
            recording = os.path.relpath(path.parent.resolve() / path.name, args.out.resolve())
            stem = re.sub(r"[^A-Za-z0-9_-]+", "_", path.stem)[:60]
            for label, drawn in sorted(draft.encounters):
                picture = f"{len(rows) + 1:04d}-{stem}.png"
                drawn.rename(pictures / picture)
                named = label._replace(recording=recording)
                rows.append(interval_cells([*named, f"{PICTURES}/{picture}"]))
            problems += [f"{path}: {problem}" for problem in draft.problems]
            too_short += draft.too_short
        if not rows:
            fail_on_problems("No encounter", problems[:1])
            raise RecordingError(
                "No encounter: nobody headed for a group for a second or more;"
                " --members and --newcomers fix roles."
            )
        _check_free(args.out)  # Reading may have taken hours.
        remember(args.out, vars(args))
        for row in rows:
            write_row(row)
    empty = [str(path) for path, draft in zip(paths, drafts, strict=True) if not draft.encounters]
    if empty:
        problems.append(f"No encounter in {some_of(empty)}; add any approach that was missed.")
    report(
        f"Encounters: {len(rows)}. Left out as shorter than a second: {too_short}.\n"
        f"Label them with: {shlex.join(['group-behavior', 'label', str(args.out), *empty])}",
        problems,
    )


class _Draft(NamedTuple):
    encounters: list[tuple[Label, Path]]
    """Each with its picture, which gets its name once all recordings are counted."""
    problems: list[str]
    too_short: int


def _draft(
    inputs: InputSettings,
    settings: PipelineSettings,
    pictures: Path,
    cache: Path,
    job: tuple[int, Path],
) -> _Draft:
    index, path = job
    finder, encounters = Finder(path, settings), []
    with progress_bar(path.name) as progress:
        frames = read_recording(path, inputs, progress)
        frames = caching(frames, path, inputs, finder.pipeline.scene, cache)
        for number, found in enumerate(finder.find(frames)):
            picture = pictures / f".{index}-{number}.png"
            draw_encounter(picture, path.name, found)
            label = Label("", found.start, found.end, found.newcomer, found.members, "", "")
            encounters.append((label, picture))
    return _Draft(encounters, finder.pipeline.problems_seen, finder.too_short)


def _check_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise RecordingError(f"{folder} is a file; give --out a folder.")
    for path in (folder / LABELS_FILE, folder / PICTURES, folder / OPTIONS_FILE):
        if path.exists():
            raise RecordingError(f"{path} already exists; give --out another folder.")
