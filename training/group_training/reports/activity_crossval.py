"""The report of a cross-validation: every match as the fold that had not seen it answered."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from group_perception.activity.events import Coded
from group_perception.frames import SECOND
from group_training.activity.dataset import ActivityDataset
from group_training.activity.learning.crossval import MatchAnswers
from group_training.activity.learning.matches import Classes
from group_training.activity.learning.schema_fitting import box_columns, position_columns
from group_training.engine.settings import ActivitySettings
from group_training.reports.activities import ActivityReport
from group_training.reports.timelines import Course


def crossval_report(
    dataset: ActivityDataset,
    classes: Classes,
    activity: ActivitySettings,
    results: Mapping[str, Sequence[MatchAnswers]],
    summary: Mapping[str, Any],
) -> str:
    report, played = ActivityReport(dataset, list(results)), [*dataset.events.values()]
    position, box = position_columns(played, activity), box_columns([*played[0].numbers])
    for model, matches in results.items():
        for match, _, answers, _ in matches:
            stamps, agents = match.events.stamps[match.samples], match.events.agents
            gaps = np.diff(stamps[np.argsort(agents.codes[match.samples], kind="stable")])
            period = int(np.median(gaps[gaps > 0])) if (gaps > 0).any() else SECOND
            course = Course(
                stamps,
                period,
                period // 2,
                agents._replace(codes=agents.codes[match.samples]),
                {
                    level: Coded(own.astype(np.int32), names)
                    for (level, names), own in zip(classes.items(), answers.T, strict=True)
                },
                position,
                y_down=bool(box),
            )
            right = np.mean(answers[:, -1] == match.truth[match.samples, -1])
            report.add(model, match.name, course, float(right))
    method = (
        f"Cross-validated in {len(summary['folds'])} folds; the constant answer is the commonest"
        " label of the other folds."
    )
    return report.as_html(summary, method)
