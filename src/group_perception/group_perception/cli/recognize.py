"""`group-behavior recognize`: a recording's decisions."""

import argparse
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from group_models.inference import DEFAULT_MODEL, load_model
from group_perception.cli import GET_TRAINING
from group_perception.cli.options import add_device, add_settings, is_activity_model, settings_from
from group_perception.cli.replay import (
    add_recording,
    fail_on_problems,
    open_recording,
    report,
    suggest_robot,
)
from group_perception.errors import RecordingError, SettingsError
from group_perception.pipeline import Pipeline
from group_perception.recordings.output import Cell, refuse_overwriting, table_writer
from group_perception.recordings.tables.cells import format_time, join_ids
from group_perception.results import Behavior, Decision, explain
from group_perception.settings import PipelineSettings

COLUMNS = ("time", "group_id", "member_ids", "newcomer_id", "behavior", "p_accommodate", "reason")


def add_arguments(parser: argparse.ArgumentParser, more_help: str = "") -> None:
    add_recording(parser, more_help)
    parser.add_argument(
        "--bag", type=Path, help="Also write decisions and markers to this new bag folder."
    )
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="A model's name or file. Default: %(default)s."
    )
    add_device(parser)
    add_settings(parser, PipelineSettings)


def run(args: argparse.Namespace) -> None:
    if is_activity_model(args.model):
        raise SettingsError(f"{args.model} is an activity model. {GET_TRAINING}")
    settings = settings_from(args, PipelineSettings)
    refuse_overwriting(args.out, Path(args.model))
    model = load_model(args.model, args.device)
    pipeline = Pipeline(model, settings, batched=not args.bag)  # Markers draw each moment.
    tally = _Tally()
    with open_recording(args) as frames, ExitStack() as outputs:
        if not settings.newcomers:
            suggest_robot(args)
        decisions = pipeline.run(frames)
        if args.bag:
            from group_perception.recordings.decision_bag import decision_bag  # Slow to import.

            _refuse_nesting(args.bag, args.out)
            decisions = outputs.enter_context(decision_bag(args.bag)).run(pipeline, frames)
        write_row = outputs.enter_context(table_writer(args.out, COLUMNS))
        for decision in decisions:
            write_row(_row(decision))
            tally.add(decision)
        if not tally.has_verdict:
            fail_on_problems(f"No verdict in {args.recording}", pipeline.problems_seen)
    about_model = f"Model {model.name} on {model.device}; trained on: {model.trained_on}"
    report(f"{tally}\n{about_model}", pipeline.problems_seen)


def _refuse_nesting(bag: Path, table: Path | None) -> None:
    if table is not None:
        shorter, longer = sorted((bag.resolve(), table.resolve()))
        if longer.is_relative_to(shorter):
            raise RecordingError(f"--out {table} and --bag {bag} overlap; choose separate paths.")


class _Tally:
    """Counts encounters by the last verdict that each reached."""

    def __init__(self) -> None:
        self.has_verdict = False
        self._open: dict[tuple[str, str], Behavior] = {}
        self._ended: Counter[Behavior] = Counter()
        self._decisions = 0
        self._causes: Counter[str] = Counter()

    def add(self, decision: Decision) -> None:
        key = decision.group.id, decision.newcomer_id
        self._open[key] = decision.behavior or self._open.get(key, Behavior.UNKNOWN)
        self.has_verdict |= decision.behavior != Behavior.UNKNOWN
        self._decisions += 1
        if decision.ended:
            self._ended[self._open.pop(key)] += 1
        elif not decision.behavior:
            self._causes[explain(decision)] += 1

    def __str__(self) -> str:
        counts = self._ended + Counter(self._open.values())
        if not counts:
            return "No encounters: nobody headed for a group. --members and --newcomers fix roles."
        causes = (f"{n / self._decisions:.1%} {cause}" for cause, n in self._causes.most_common(4))
        return (
            f"Encounters: {counts.total()}. Last verdicts: "
            f"{counts[Behavior.ACCOMMODATE]} accommodate, {counts[Behavior.IGNORE]} ignore, "
            f"{counts[Behavior.UNKNOWN]} without one."
        ) + (f"\nRows without a verdict: {'; '.join(causes)}." if self._causes else "")


def _row(decision: Decision) -> list[Cell]:
    return [
        format_time(decision.stamp),
        decision.group.id,
        join_ids(decision.group.member_ids),
        decision.newcomer_id,
        decision.behavior.name.lower(),
        f"{decision.p_accommodate:.6f}",
        decision.reason.value,
    ]
