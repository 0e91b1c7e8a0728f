"""Loads an activity model, and runs it over agents who come and go."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_models.activity_spec.architecture import ACTIVITY_PRESETS
from group_models.activity_spec.schema import PLACE_CHANNELS
from group_models.backends import Backend
from group_models.backends.devices import check_device
from group_models.loading import WarmUp, no_weights, start_model
from group_models.model_file import DECODER_GRAPH, STEPS_GRAPH, ActivityInfo, read_model_file
from group_models.relations import Floats

ROWS_AT_ONCE, PAIRS_AT_ONCE = 2048, 32_768


class Inputs(NamedTuple):
    """One row for each step and each agent who is there, by step and then by name."""

    steps: NDArray[np.int64]
    agents: NDArray[np.int32]
    """Indices into `names`."""
    names: Sequence[str]
    arrives: NDArray[np.bool_]
    """Whether the agent was not there a step before."""
    features: Floats
    places: Floats


class Outputs(NamedTuple):
    logits: Floats
    """(rows, classes of all levels), not calibrated."""
    feature_attention: Floats | None
    temporal_attention: Floats | None


class ActivityModel:
    """Holds no state, so streams can share one."""

    def __init__(self, info: ActivityInfo, backend: Backend, device: str) -> None:
        self.info, self.name, self.device, self._backend = info, info.name, device, backend
        self.state_size = info.architecture.state_size(sum(map(len, info.classes.values())))

    def run(self, features: Floats, places: Floats, state: Floats) -> tuple[list[Floats], Floats]:
        """Logits, any attention and the next state of agents who are there at all of these steps.

        `features` and `places` are (steps, agents, channels); `state` is (agents, state size).
        """
        architecture = self.info.architecture
        outputs, state, *attention = self._backend.run(STEPS_GRAPH, [features, places, state])
        if architecture.temporal_attention:
            own, later = np.split(state, [architecture.person_state_size], axis=1)
            later, logits = np.ascontiguousarray(later), []
            for encoded in outputs:
                answer, later = self._backend.run(DECODER_GRAPH, [encoded, later])
                logits.append(answer)
            outputs, state = np.stack(logits), np.concatenate([own, later], axis=1)
        return [outputs, *attention], state


class ActivityStream:
    """One match. Steps with the same agents go through the model together."""

    def __init__(self, model: ActivityModel) -> None:
        self._model = model
        self._states: dict[str, Floats] = {}

    def advance(self, inputs: Inputs) -> Outputs:
        """`inputs` holds one or more whole steps, which follow those of the last call."""
        architecture = self._model.info.architecture
        steps = inputs.steps
        edges = np.concatenate([[True], steps[1:] != steps[:-1], [True]]).nonzero()[0]
        firsts, counts = edges[:-1], edges[1:] - edges[:-1]
        changes = np.logical_or.reduceat(inputs.arrives, firsts)
        changes[1:] |= counts[1:] != counts[:-1]
        changes[0] = True
        bounds = [*firsts[changes].tolist(), len(steps)]
        pieces = []
        for (start, end), agents in zip(pairwise(bounds), counts[changes].tolist(), strict=True):
            pieces += self._run_agents(inputs, start, end, agents)
        logits, *attention = map(np.concatenate, zip(*pieces, strict=True))
        return Outputs(
            logits,
            attention[0] if architecture.feature_attention else None,
            attention[-1] if architecture.temporal_attention else None,
        )

    def _run_agents(self, inputs: Inputs, start: int, end: int, agents: int) -> list[list[Floats]]:
        names = [inputs.names[code] for code in inputs.agents[start : start + agents].tolist()]
        state = np.zeros((agents, self._model.state_size), np.float32)
        for seat, arrives in enumerate(inputs.arrives[start : start + agents].tolist()):
            if not arrives:
                state[seat] = self._states[names[seat]]
        size, pieces = agents * max(min(ROWS_AT_ONCE // agents, PAIRS_AT_ONCE // agents**2), 1), []
        for first in range(start, end, size):
            features, places = (
                array[first : min(first + size, end)].reshape(-1, agents, array.shape[1])
                for array in (inputs.features, inputs.places)
            )
            outputs, state = self._model.run(features, places, state)
            pieces.append([array.reshape(-1, *array.shape[2:]) for array in outputs])
        self._states = dict(zip(names, state, strict=True))
        return pieces


def load_activity_model(model: str | Path, device: str = "auto") -> ActivityModel:
    """Load an exported model file. Raises ModelError."""
    check_device(device)
    path = Path(model).expanduser()
    if model in ACTIVITY_PRESETS and not path.is_file():
        raise no_weights(model)
    return start_model(path, read_model_file(path, ActivityInfo), device, ActivityModel, _warm_up)


def _warm_up(model: ActivityModel) -> WarmUp:
    """Four agents, a step at a time, as in a node."""
    agents, random = 4, np.random.default_rng(0)
    widths = len(model.info.schema.features), PLACE_CHANNELS
    state = np.zeros((agents, model.state_size), np.float32)
    while True:
        features, places = (random.random((1, agents, width), np.float32) for width in widths)
        outputs, state = model.run(features, places, state)
        yield outputs
