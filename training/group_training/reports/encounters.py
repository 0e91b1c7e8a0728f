"""The report of encounters: scores, and a replay of each."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from group_perception.frames import SECOND
from group_perception.resampling import TICK
from group_training.datasets.fingerprints import OWN_DATA
from group_training.encounters.evaluation.moments import LEAD_IN, REASONS, Trace, snapshot_ticks
from group_training.encounters.evaluation.replay import Case
from group_training.encounters.evaluation.scores import ANSWERS
from group_training.encounters.evaluation.summary import (
    TABLES,
    Summary,
    describe_dataset,
    first_warnings,
    plain,
    style_table,
)
from group_training.encounters.evaluation.tables import further_tables
from group_training.reports.page import COMPACT, packed, render

MAX_ENCOUNTERS = 1000
MAX_DATA_BYTES = 10_000_000
MAX_PROBABILITIES = 2400
"""For each encounter and model, besides one at each change of verdict. A minute is exact."""


def as_html(summary: Summary, cases: Sequence[Case]) -> str:
    models = list(cases[0].traces)
    pairs = zip(summary["encounters"], cases, strict=True)
    worst_first = sorted(pairs, key=lambda pair: -pair[0]["models"][models[0]]["cost"])
    encounters, size = [], 0
    for facts, case in worst_first[:MAX_ENCOUNTERS]:
        encounter = _encounter(facts, case)
        size += len(json.dumps(encounter, **COMPACT))
        if size > MAX_DATA_BYTES:
            break
        encounters.append(encounter)

    return render(
        "encounters.html",
        title="Group behavior evaluation",
        source=summary["source"],
        summary=summary,
        about=f"{summary['dataset']['labels']}. {describe_dataset(summary)}",
        warnings=first_warnings(summary),
        tables=TABLES,
        further_tables=further_tables(summary),
        own_data=summary[OWN_DATA],
        styles=style_table(summary),
        data={
            "models": models,
            "answers": ANSWERS,
            "reasons": [reason.value for reason in REASONS],
            "tick": TICK / SECOND,
            "leadIn": LEAD_IN,
            "encounters": encounters,
        },
    )


def _encounter(facts: dict[str, Any], case: Case) -> dict[str, Any]:
    """Lengths are in centimetres from a place in the scene, angles in hundredths of a radian."""
    people, snapshots = case.clip.people(), snapshot_ticks(case.label)
    x, y = next((rows[0, 1:3] for rows in people.values()), (0.0, 0.0))
    # Lists and not mappings, since an id can be any text, such as __proto__.
    return plain(facts) | {
        "origin": snapshots.start * TICK / SECOND,
        "ticks": case.scored.stop,
        "stride": snapshots.step,
        "people": [[person, packed(rows, (x, y, 0, 0))] for person, rows in people.items()],
        "models": [
            plain(facts["models"][name]) | _course(trace, x, y)
            for name, trace in case.traces.items()
        ],
    }


def _course(trace: Trace, x: float, y: float) -> dict[str, Any]:
    states = np.array([trace.answers, trace.reasons], np.int64).T
    percents = np.rint(100 * np.array(trace.probabilities)).astype(np.int64)
    changes = np.flatnonzero(np.diff(states, axis=0, prepend=-1).any(axis=1))
    moves = np.flatnonzero(np.diff(percents, prepend=-1))
    moves = np.union1d(changes, moves[:: math.ceil(len(moves) / MAX_PROBABILITIES)])
    return {
        "runs": np.column_stack([changes, states[changes]]).tolist(),
        "percents": np.column_stack([moves, percents[moves]]).tolist(),
        "geometry": packed(np.array(trace.geometry).reshape(-1, 7), (x, y, 0, x, y, 0)),
    }
