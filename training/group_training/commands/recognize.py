"""`group-behavior recognize`, extended to activity models and matches."""

import argparse
from pathlib import Path

from group_perception.cli import recognize
from group_training.commands.tasks import chosen_task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    recognize.add_arguments(
        parser, " With an activity model, a match: an events.csv, or as for `import`."
    )
    parser.add_argument(
        "--report", type=Path, help="With an activity model, also write this HTML report."
    )


def run(args: argparse.Namespace) -> None:
    with chosen_task(args, [args.model], args.recording) as is_activity:
        if is_activity:
            from group_training.commands import activity  # Slow to import.

            activity.recognize(args)
        else:
            recognize.run(args)
