"""`group-behavior import`: other tools' match files as an activity dataset."""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from group_perception.cli.progress import progress_bar
from group_perception.errors import RecordingError, SettingsError
from group_perception.recordings.output import refuse_overwriting
from group_training.activity.dataset import (
    LABELS,
    ActivityDataset,
    check_destination,
    write_activity_dataset,
)
from group_training.activity.importers import FORMATS, suffix_of
from group_training.activity.importers.merge import merge
from group_training.activity.labels import LEVELS
from group_training.activity.presets import PRESETS
from group_training.activity.team_fights import label_team_fights

DOTA_FORMATS = ("opendota", "dem", "dota-positions")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = "; ".join(f"{name}: {kind.description}" for name, kind in FORMATS.items())
    parser.add_argument("format", choices=FORMATS, metavar="FORMAT", help=f"{kinds}.")
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="A file, which may be .gz, .xz or .bz2, or a folder of such files.",
    )
    parser.add_argument("--out", type=Path, required=True, help="The dataset folder to write.")
    parser.add_argument(
        "--overwrite", action="store_true", help="Replace a dataset in --out, and its labels."
    )
    parser.add_argument(
        "--preset",
        choices=PRESETS,
        help="Refuse any label that is not one of this game's activities.",
    )
    parser.add_argument(
        "--team-fights",
        action="store_true",
        help="Label DotA 2 team fights by rule: three or more deaths, at most 15 s apart.",
    )


def run(args: argparse.Namespace) -> None:
    if args.team_fights and args.format not in DOTA_FORMATS:
        raise SettingsError(f"--team-fights needs one of the formats {', '.join(DOTA_FORMATS)}.")
    kind = FORMATS[args.format]
    paths = [file for path in args.files for file in _files(path, kind.suffixes)]
    refuse_overwriting(args.out, *paths)
    check_destination(args.out, args.overwrite)

    files = {}
    with progress_bar("reading") as progress:
        for done, path in enumerate(paths, 1):
            files[path] = kind.read(path)
            progress(done, len(paths))
    dataset = merge(files, f"Imported from {kind.description}.", PRESETS.get(args.preset))
    if args.team_fights:
        fights = [
            label
            for match, events in dataset.events.items()
            for label in label_team_fights(match, events)
        ]
        note = "Team fights are machine-made labels, derived by rule from clusters of deaths."
        dataset = replace(dataset, labels=fights, description=f"{dataset.description} {note}")
    write_activity_dataset(args.out, dataset, args.overwrite)
    _summarise(dataset, args.out)


def _files(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if not path.is_dir():
        return [path]
    for pattern in ("*", "**/*"):
        named = (file for file in path.glob(pattern) if suffix_of(file) in suffixes)
        visible = (file for file in named if "/." not in f"/{file.relative_to(path).as_posix()}")
        if files := sorted(visible):
            return files
    raise RecordingError(f"{path} holds no {' or '.join(suffixes)} file.")


def _summarise(dataset: ActivityDataset, folder: Path) -> None:
    rows = sum(len(events.stamps) for events in dataset.events.values())
    print(f"Wrote {folder}. Matches: {len(dataset.events):,}. Events: {rows:,}.")
    for level in LEVELS:
        if counts := Counter(label.label for label in dataset.labels if label.level == level):
            listed = ", ".join(f"{name} ({count})" for name, count in counts.most_common())
            print(f"{level.capitalize()} labels: {listed}.")
    if not dataset.labels:
        print(f"There are no labels yet; add them to {folder / LABELS} before training.")
