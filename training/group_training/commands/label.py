"""`group-behavior label`: plays a dataset's encounters in a browser, and saves their labels."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from group_perception.cli.options import add_settings
from group_perception.errors import RecordingError, SettingsError
from group_perception.intake import InputSettings
from group_perception.recordings import bag_path
from group_perception.recordings.output import table_writer
from group_perception.settings import PipelineSettings
from group_training.datasets.files import LABELS_FILE, check_exists, dataset_folder, recording_path
from group_training.datasets.intervals import interval_cells
from group_training.datasets.labels import Label
from group_training.datasets.options import dataset_settings
from group_training.encounters.evaluation.dataset import identity
from group_training.labelling.playback import Playback
from group_training.labelling.raters import copy_drafts, describe_agreement, pair_rows, rater_file
from group_training.labelling.server import Server
from group_training.labelling.session import Session
from group_training.labelling.sheet import Sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=dataset_folder,
        help=f"A folder with a {LABELS_FILE}, as `encounters` writes it.",
    )
    parser.add_argument(
        "recordings",
        nargs="*",
        type=Path,
        help="Recordings that have no row yet, to search for missed approaches.",
    )
    task = parser.add_mutually_exclusive_group()
    task.add_argument(
        "--rater",
        metavar="NAME",
        help="Label as a second rater, into labels-NAME.csv, without seeing the first's labels.",
    )
    task.add_argument(
        "--compare",
        metavar="NAME",
        help="Print Cohen's kappa with that rater, and the disagreements as CSV. Opens no page.",
    )
    task.add_argument(
        "--settle", metavar="NAME", help="Decide the disagreements with that rater, in the page."
    )
    parser.add_argument(
        "--port", type=int, default=0, help="The port on 127.0.0.1. Default: any that is free."
    )
    parser.add_argument("--no-browser", action="store_true", help="Only print the address.")
    add_settings(parser, InputSettings)


def run(args: argparse.Namespace) -> None:
    folder = args.folder
    sheet = Sheet(folder / LABELS_FILE)
    if not sheet.path.is_file():
        raise RecordingError(
            f"{folder} has no {LABELS_FILE}; make one with `group-behavior encounters`."
        )
    if args.compare is not None:
        _compare(sheet, _second_sheet(folder, args.compare))
        return
    if not 0 <= args.port < 2**16:
        raise SettingsError("--port must lie between 0 and 65535.")
    inputs = dataset_settings(folder, InputSettings, args)
    playback = Playback(inputs, dataset_settings(folder, PipelineSettings), folder)
    recordings, other = _recordings(sheet, args.recordings), None
    if args.rater is not None:
        first, sheet = sheet, Sheet(rater_file(folder, args.rater))
        copy_drafts(first, sheet)
    elif args.settle is not None:
        other = _second_sheet(folder, args.settle)
        copy_drafts(other, sheet)
    session = Session(sheet, playback, recordings, other)
    # Reading people ahead would otherwise hold up each of an image's many small reads for 5 ms.
    sys.setswitchinterval(0.0005)
    with closing(playback), Server(args.port, session.actions) as server:
        print(f"Each change is saved in {sheet.path}. Ctrl+C stops.", file=sys.stderr)
        print(server.address, flush=True)
        if not args.no_browser:
            with suppress(OSError):  # The printed address still works.
                server.open_browser()
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _second_sheet(folder: Path, name: str) -> Sheet:
    path = rater_file(folder, name)
    if not path.is_file():
        raise RecordingError(f"{path} does not exist; label with --rater {name} first.")
    return Sheet(path)


def _recordings(sheet: Sheet, paths: Sequence[Path]) -> list[str]:
    """By the sheet's name for them, or by their path from its folder."""
    folder = sheet.path.parent
    names = list(dict.fromkeys(row.recording for row in sheet.read().rows))
    for path in paths:
        if not path.exists():
            raise RecordingError(f"{path} does not exist.")
        if all(identity(recording_path(folder, name)) != identity(path) for name in names):
            names.append(os.path.relpath((bag_path(path) or path).resolve(), folder.resolve()))
    if not names:
        raise RecordingError(f"{sheet.path} lists no encounter; name recordings to search for one.")
    if not any(recording_path(folder, name).exists() for name in names):
        check_exists(recording_path(folder, names[0]), names[0], sheet.path)
    return names


def _compare(first: Sheet, second: Sheet) -> None:
    rows, others = first.read(), second.read()
    pairs = pair_rows(rows.rows, others.rows)
    with table_writer(None, (*Label._fields[:5], "first", "second", "settled")) as write_row:
        for pair in pairs:
            if pair.is_disputed:
                settled = pair.first.label if pair.first.before_settling else ""
                write_row(interval_cells([*pair.first[:5], *pair.labels, settled]))
    lines = [*describe_agreement(pairs), *rows.warnings, *others.warnings]
    if added := len(others.rows) - len(pairs):
        lines.append(f"Listed only in {second.path.name}: {added}. --settle shows these too.")
    print("\n".join(lines), file=sys.stderr)
