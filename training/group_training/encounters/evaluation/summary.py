"""An evaluation's results as one document, and that as JSON and as text."""

import json
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from group_perception.frames import SECOND
from group_perception.resampling import TICK
from group_training import metrics
from group_training.datasets.fingerprints import marked
from group_training.encounters.evaluation.dataset import CLASSES, NO_WELCOME, Dataset
from group_training.encounters.evaluation.moments import Answer, UnlabelledWelcomes
from group_training.encounters.evaluation.replay import Case, Evaluation
from group_training.encounters.evaluation.scores import (
    ANSWERS,
    CONSTANTS,
    Outcome,
    compare,
    judge,
    score,
    without_verdict,
)
from group_training.encounters.evaluation.tables import Figure, further_tables
from group_training.metrics import Estimate

Summary = dict[str, Any]

FEW_TRIALS = 10
MAX_WARNINGS = 10
LASTING_WELCOME = SECOND // TICK


_SHARED = (
    Figure("macro_f1", "Macro-F1", ".3f"),
    Figure("accommodate_f1", "Accommodate F1", ".3f"),
    Figure("false_welcome_rate", "False welcomes", ".1%"),
    Figure("coverage", "Coverage", ".1%"),
)
TABLES = (
    ("Per moment", "per_moment", (*_SHARED, Figure("ece", "ECE", ".3f"))),
    ("Per encounter", "per_encounter", _SHARED),
    (
        "Course of an encounter",
        "per_encounter",
        (
            Figure("time_to_decision", "Time to decision, s", ".2f"),
            Figure("never_right", "Never right", ".1%"),
            Figure("flips", "Flips", ".2f"),
            Figure("ever_false_welcome", "Ever falsely welcomed", ".1%"),
        ),
    ),
)


def summarize(dataset: Dataset, evaluation: Evaluation) -> Summary:
    """Its encounters are in the order of `evaluation.cases`."""
    cases = evaluation.cases
    trials = [case.label.split_group for case in cases]
    outcomes = {n: [judge(case, n) for case in cases] for n in (*evaluation.names, *CONSTANTS)}
    models: dict[str, Any] = {
        name: {
            "trained_on": evaluation.trained_on(name),
            **score(outcomes[name], trials),
            "without_verdict": without_verdict(cases, name),
            "unlabelled_welcomes": _welcomes(evaluation.unlabelled[name]),
        }
        for name in evaluation.names
    }
    for name in CONSTANTS:
        models[name] = {"trained_on": "nothing (a constant)", **score(outcomes[name], trials)}

    classes = Counter(case.label.label for case in cases)
    warnings = [*dataset.warnings, *evaluation.problems, *evaluation.warnings]
    if (count := len(set(trials))) < FEW_TRIALS:
        effect = "there are no confidence intervals" if count == 1 else "intervals are unreliable"
        warnings.insert(0, f"Split groups: only {count}, so {effect}.")
    summary = {
        "source": dataset.source or None,
        "dataset": {
            "labels": str(dataset.labels_file),
            "recordings": len(dataset.recordings),
            "trials": count,
            "encounters": {name: classes[name] for name in CLASSES},
            "seconds": _seconds(sum(case.scored.stop - case.scored.start for case in cases)),
        },
        "warnings": warnings,
        "settings": {
            "input": asdict(evaluation.inputs),
            "pipeline": asdict(evaluation.settings),
            "bootstrap": {"level": metrics.LEVEL, "resamples": metrics.RESAMPLES},
        },
        "models": models,
        "comparisons": compare({name: outcomes[name] for name in evaluation.names}, trials),
        "robot": _robot(cases),
        "phantom_styles": _by_style(dataset, evaluation, outcomes),
        "encounters": [
            case.label._asdict()
            | {"start": case.label.start / SECOND, "end": case.label.end / SECOND}
            | {"models": {name: _outcome(outcomes[name][index]) for name in evaluation.names}}
            | {"robot": case.robot and case.robot._asdict(), "known_to": sorted(case.known_to)}
            for index, case in enumerate(cases)
        ],
    }
    known = {name: sum(name in case.known_to for case in cases) for name in evaluation.names}
    return marked(summary, known, len(cases), "labels")


def as_json(summary: Summary) -> str:
    return json.dumps(plain(summary), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def plain(value: Any) -> Any:
    """What strict JSON can hold: a number that is undefined or infinite becomes None."""
    if isinstance(value, Estimate):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def describe_dataset(summary: Summary) -> str:
    dataset = summary["dataset"]
    classes = ", ".join(f"{count} {name}" for name, count in dataset["encounters"].items())
    return (
        f"Encounters: {len(summary['encounters'])} ({classes})."
        f" Labelled: {dataset['seconds']:.0f} s. Recordings: {dataset['recordings']}."
        f" Split groups: {dataset['trials']}."
    )


def style_table(summary: Summary) -> list[list[str]]:
    """A heading and a row for each style of phantom scene; empty for any other dataset."""
    rows, names = [], []
    for style, counts in summary["phantom_styles"].items():
        names, scenes = list(counts["welcomed"]), counts["scenes"]
        title = "real, so false" if counts["real"] else f"simulated {style} welcome"
        shares = (f"{n / scenes:.1%} ({n}/{scenes})" for n in counts["welcomed"].values())
        rows.append([title, *shares])
    return [["Welcomed for 1 s or more", *names], *rows] if rows else []


def first_warnings(summary: Summary) -> list[str]:
    warnings = summary["warnings"]
    more = len(warnings) - MAX_WARNINGS
    return warnings[:MAX_WARNINGS] + [f"Further warnings, in metrics.json: {more}."] * (more > 0)


def as_text(summary: Summary) -> str:
    models = summary["models"]
    lines = [f"Source: {summary['source']}"] if summary["source"] else []
    lines.append(describe_dataset(summary))
    lines.append(f"Ranges are {metrics.LEVEL:.0%} confidence intervals over whole split groups.")
    for title, unit, figures in TABLES:
        # Intervals for the first column only, so that the table fits a terminal.
        rows = [[title, *(figure.title for figure in figures)]]
        for name, model in models.items():
            rows.append([name, *(f.text(model[unit][f.key].value) for f in figures)])
            rows[-1][1] = figures[0].with_interval(model[unit][figures[0].key])
        lines += ["", *aligned(rows)]
    if rows := style_table(summary):
        lines += ["", *aligned(rows)]
    for table in further_tables(summary):
        lines += ["", *aligned(table.rows)]
    lines.append("")
    for name, model in models.items():
        if welcomes := model.get("unlabelled_welcomes"):
            lines += [
                f"{name}: trained on: {model['trained_on']}",
                f"{name}: ACCOMMODATE outside any label: {welcomes['seconds']:.1f} s;"
                f" spells: {welcomes['spells']}",
            ]
    return "\n".join(lines)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _seconds(ticks: int) -> float:
    return ticks * TICK / SECOND


def _by_style(
    dataset: Dataset, evaluation: Evaluation, outcomes: Mapping[str, Sequence[Outcome]]
) -> dict[str, Any]:
    indices = defaultdict(list)
    for index, case in enumerate(evaluation.cases):
        if style := dataset.styles.get(case.label.recording):
            indices[style].append(index)

    def is_welcomed(outcome: Outcome) -> bool:
        return bool(outcome.confusion[:, Answer.ACCOMMODATE].sum() >= LASTING_WELCOME)

    return {
        style: {
            "real": style == NO_WELCOME,
            "scenes": len(own),
            "welcomed": {
                n: sum(is_welcomed(outcomes[n][i]) for i in own) for n in evaluation.names
            },
        }
        for style, own in sorted(indices.items(), key=lambda pair: (pair[0] != NO_WELCOME, pair))
    }


def _robot(cases: Sequence[Case]) -> dict[str, Any]:
    """By the class of the labels whose newcomer is a robot."""
    summary = {}
    for name in CLASSES:
        if own := [case.robot for case in cases if case.robot and case.label.label == name]:
            times = [outcome.time_to_join for outcome in own if outcome.joined]
            summary[name] = {
                "encounters": len(own),
                "joined": len(times),
                "time_to_join": statistics.median(times) if times else math.nan,
                "nearest_approach": min(outcome.nearest_approach for outcome in own),
                "intrusion": max(outcome.intrusion for outcome in own),
            }
    return summary


def _outcome(outcome: Outcome) -> dict[str, Any]:
    return {
        "final": ANSWERS[outcome.final],
        "moments": dict(zip(ANSWERS, outcome.confusion[outcome.truth].tolist(), strict=True)),
        "time_to_decision": outcome.time_to_decision,
        "flips": outcome.flips,
        "cost": round(outcome.cost, 4),
    }


def _welcomes(welcomes: UnlabelledWelcomes) -> dict[str, Any]:
    longest = [
        {
            "recording": welcome.recording,
            "start": _seconds(welcome.first_tick),
            "seconds": _seconds(welcome.ticks),
            "newcomer": welcome.newcomer,
            "members": welcome.members,
        }
        for welcome in welcomes.longest
    ]
    return {"spells": welcomes.count, "seconds": _seconds(welcomes.ticks), "longest": longest}
