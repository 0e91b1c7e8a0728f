"""Labels whole matches with an exported model, for `recognize` and `evaluate`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from group_models.activity.model import ActivityModel
from group_models.errors import GroupBehaviorError, some_of
from group_perception.activity.answers import lacking_columns
from group_perception.activity.events import Events
from group_perception.activity.recognizer import Activities, ActivityRecognizer
from group_perception.errors import RecordingError


def check_columns(model: ActivityModel, matches: Mapping[str, Events], path: Path) -> list[str]:
    """Refuse a file that lacks what the model needs. Returns warnings of what else is lacking."""
    schema = model.info.schema
    filled = {match: _filled_columns(events) for match, events in matches.items()}
    given = set().union(*filled.values())
    lacking = lacking_columns(schema, given)
    if lacking.needed:
        raise RecordingError(
            f"{path} has no values for {some_of(lacking.needed)}, which {model.name} needs; it"
            f" has {some_of(sorted(given)) or 'no features'}. Add or rename columns, or train on"
            " these."
        )
    warnings = [
        f"{path} has no values for {some_of(lacking.optional)}, which {model.name} reads; they"
        " count as not known."
    ] * bool(lacking.optional)
    if poor := [match for match, own in filled.items() if lacking_columns(schema, own).needed]:
        warnings.append(
            f"Distrust the activities of {some_of(poor)}, where columns that {model.name} needs"
            f" are empty, such as {lacking_columns(schema, filled[poor[0]]).needed[0]}."
        )
    return warnings


def label_match(model: ActivityModel, match: str, events: Events) -> Activities:
    """Columns that `events` lacks count as not known."""
    try:
        return ActivityRecognizer(model).push(events, complete=True)
    except GroupBehaviorError as error:
        raise RecordingError(f"Match {match}: {error}") from error


def _filled_columns(events: Events) -> set[str]:
    return {
        *(name for name, values in events.numbers.items() if np.isfinite(values).any()),
        *(name for name, column in events.categories.items() if column.codes.max() >= 0),
    }
