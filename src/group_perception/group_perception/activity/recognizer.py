"""Says what each agent does at each step. It never reads a clock, so replay equals live."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from group_models.activity.model import ActivityModel, ActivityStream, Inputs, Outputs
from group_models.activity_spec.schema import Schema
from group_models.model_file import ActivityInfo
from group_models.relations import Floats
from group_perception.activity.events import Coded, Events
from group_perception.activity.features import Indices, features, places
from group_perception.activity.stepping import Stepper, Steps, joined_agents
from group_perception.errors import InputError


@dataclass(frozen=True)
class Activities:
    """One row for each step and each agent who is there, by step and then by name."""

    steps: Indices
    """The step's number. The match's first event is in step 0."""
    stamps: Indices
    """Of the step's newest event, whoever's it was; the step's own time if it had none."""
    agents: Coded
    observed: NDArray[np.bool_]
    """False where the agent had no event in the step, and is only held."""
    classes: Mapping[str, tuple[str, ...]]
    """Of each level that the model answers: `individual`, `group` or both."""
    probabilities: Mapping[str, Floats]
    """For each level, (rows, classes)."""
    feature_attention: Floats | None
    """(rows, features), summing to 1 in each row; the schema has the features' names."""
    temporal_attention: Floats | None
    """(rows,): the mean weight, from 0 to 1, that the step's hidden state was given."""

    def __len__(self) -> int:
        return len(self.steps)

    def labels(self, level: str) -> Coded:
        return Coded(self.probabilities[level].argmax(axis=1).astype(np.int32), self.classes[level])


class ActivityRecognizer:
    """One match, in pieces of any size. Rows come out once their step is complete."""

    def __init__(self, model: ActivityModel) -> None:
        self._model, self._schema = model, model.info.schema
        self._no_outputs = _no_outputs(model.info)
        self.reset()

    def reset(self) -> None:
        """Start another match."""
        self._stepper, self._stream = Stepper(self._schema), ActivityStream(self._model)

    def push(self, events: Events, *, complete: bool = False) -> Activities:
        """The steps before the newest event's, and it too if `complete`. Raises InputError."""
        return self._answer(self._stepper.push(events, complete=complete))

    def flush(self) -> Activities:
        """The newest step, when input has stopped."""
        return self._answer(self._stepper.flush())

    def run(self, events: Events) -> Activities:
        """A whole match. Unlike one message of a stream, it must have all the model's columns."""
        wanted = {*self._schema.numeric, *self._schema.categorical}
        if missing := sorted(wanted - {*events.numbers, *events.categories}):
            raise InputError(
                f"The events lack {', '.join(missing)}, which {self._model.name} was trained on."
            )
        self.reset()
        return self.push(events, complete=True)

    def _answer(self, pieces: Iterable[Steps]) -> Activities:
        none = np.zeros(0, np.int64)
        columns, agents, outputs = [(none, none, none > 0)], [], [self._no_outputs]
        for steps in pieces:
            outputs.append(self._stream.advance(model_inputs(self._schema, steps)))
            columns.append((steps.numbers, steps.stamps, steps.rows.idle == 0))
            agents.append(steps.agents)
        numbers, stamps, observed = map(np.concatenate, zip(*columns, strict=True))
        logits, *attention = (_joined(parts) for parts in zip(*outputs, strict=True))
        assert logits is not None
        info = self._model.info
        chances = probabilities(info, logits)
        return Activities(
            numbers, stamps, joined_agents(agents), observed, info.classes, chances, *attention
        )


def model_inputs(schema: Schema, steps: Steps) -> Inputs:
    rows = steps.rows
    return Inputs(
        steps.numbers, *steps.agents, rows.ages == 0, features(schema, rows), places(schema, rows)
    )


def probabilities(info: ActivityInfo, logits: Floats) -> dict[str, Floats]:
    result, start = {}, 0
    for level, classes in info.classes.items():
        own = logits[:, start : start + len(classes)] / info.temperatures[level]
        odds = np.exp(own - own.max(axis=1, keepdims=True))
        result[level] = odds / odds.sum(axis=1, keepdims=True)
        start += len(classes)
    return result


def _no_outputs(info: ActivityInfo) -> Outputs:
    architecture, classes = info.architecture, sum(map(len, info.classes.values()))
    weights = np.zeros((0, len(info.schema.features)), np.float32)
    return Outputs(
        np.zeros((0, classes), np.float32),
        weights if architecture.feature_attention else None,
        weights[:, 0] if architecture.temporal_attention else None,
    )


def _joined(parts: Sequence[Floats]) -> Floats | None:
    return None if parts[0] is None else np.concatenate(parts)
