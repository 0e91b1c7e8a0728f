"""The networks of Ahmad, Seif El-Nasr and Elhamifar (2021): a person level and a group level."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.activity_spec.architecture import ActivityArchitecture
from group_models.activity_spec.schema import PLACE_CHANNELS, Schema
from group_models.model_file import DECODER_GRAPH, STEPS_GRAPH, ActivityInfo, ModelFile
from group_models.networks.encoder import Graph
from group_models.networks.neighbours import PAIR_FEATURES, SURROUNDINGS, pair_geometry, with_facing
from group_models.networks.recurrent import DeepLstm, FeatureAttention, OthersPooling, classifier

DROPOUT = 0.2
TEACHER_FORCING = 0.5
FEATURE_LIMIT = 6.0
LEAST_SPREAD = 0.2
"""Features are near 1 by construction, so a rare or constant one is not blown up."""


class Seating(NamedTuple):
    """Who meets whom, when sequences differ in their start or come from several matches.

    Rows are (steps, sequences) flattened, and cells are (moments, seats) flattened.
    """

    rows: Tensor
    """(moments, seats): the row that sits there."""
    present: Tensor
    """(moments, seats): 0 for an empty seat."""
    cells: Tensor
    """(steps, sequences): where each row sits."""


class Standardiser(nn.Module):
    mean: Tensor
    gain: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("gain", torch.ones(features))

    def fit(self, rows: Tensor) -> None:
        self.mean.copy_(rows.mean(dim=0))
        self.gain.copy_(1 / rows.std(dim=0, correction=0).clamp(min=LEAST_SPREAD))

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.gain).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)


class Decoder(nn.Module):
    """Section 3.2: an LSTM that also reads its previous answer, which ends its state."""

    def __init__(self, architecture: ActivityArchitecture, classes: Sequence[int]) -> None:
        super().__init__()
        size, self.classes = architecture.size, list(classes)
        self.lstm = DeepLstm(2 * size + sum(classes), size, architecture.layers, DROPOUT)
        self.head = classifier(size, size, sum(classes), DROPOUT)
        self.state_size = self.lstm.state_size + sum(classes)

    def forward(self, encoded: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """One step: (sequences, 2 * size) in, logits and the next state out."""
        memory, previous = self._split(state)
        logits, state = self._decode(encoded[None], previous[None], memory)
        return logits[0], state

    def unroll(self, encoded: Tensor, state: Tensor, truth: Tensor | None) -> tuple[Tensor, Tensor]:
        """All steps. In training, half of the sequences are told the previous step's `truth`.

        The answers that are fed back carry no gradient, so they are found first, and the pass
        that learns is one call. A row of `truth` is one-hot, or zeros where it is not known.
        """
        running, answers = state, []
        with torch.no_grad():
            for step in encoded[:-1]:
                running = self(step, running)[1]
                answers.append(self._split(running)[1])
        memory, first = self._split(state)
        previous = torch.stack([first, *answers])
        if self.training and truth is not None:
            told = functional.pad(truth[:-1], (0, 0, 0, 0, 1, 0))
            forced = torch.rand_like(first[:, :1]) < TEACHER_FORCING
            previous = torch.where(forced & told.any(dim=-1, keepdim=True), told, previous)
        return self._decode(encoded, previous, memory)

    def _split(self, state: Tensor) -> tuple[Tensor, Tensor]:
        return state[:, : self.lstm.state_size], state[:, self.lstm.state_size :]

    def _decode(self, encoded: Tensor, previous: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        hidden, memory = self.lstm(torch.cat([encoded, previous], dim=-1), memory)
        logits = self.head(hidden)
        answer = [level.softmax(dim=-1) for level in logits[-1].split(self.classes, dim=-1)]
        return logits, torch.cat([memory, *answer], dim=-1)


class GroupStage(nn.Module):
    """Section 3.4: an LSTM over each agent's h ⊕ x and what it makes of everyone else's."""

    facing: Tensor

    def __init__(self, architecture: ActivityArchitecture, schema: Schema, classes: int) -> None:
        super().__init__()
        size, self.seats = architecture.size, architecture.seats
        own = size + len(schema.features)
        self.has_geometry = bool(schema.position) and not self.seats
        self.register_buffer("facing", torch.zeros(len(schema.features), 2))
        self.standardiser = Standardiser(SURROUNDINGS * self.has_geometry)
        others = self.seats * own
        if not self.seats:
            self.pooling = OthersPooling(own, PAIR_FEATURES * self.has_geometry, size // 4)
            others = self.pooling.output_size + SURROUNDINGS * self.has_geometry
        self.dropout = nn.Dropout(DROPOUT)
        self.lstm = DeepLstm(own + others, size, architecture.group_layers, DROPOUT)
        self.head = classifier(size, size, classes, DROPOUT)

    def forward(
        self, own: Tensor, places: Tensor, state: Tensor, seating: Seating | None
    ) -> tuple[Tensor, Tensor]:
        """Without `seating`, all sequences are agents of one match who are there throughout."""
        if seating is None:
            others = self.others(own, places, torch.ones_like(own[..., 0]))
        else:
            seated = _take(own, seating.rows), _take(places, seating.rows)
            others = _take(self.others(*seated, seating.present), seating.cells)
        hidden, state = self.lstm(self.dropout(torch.cat([own, others], dim=-1)), state)
        return self.head(hidden), state

    def locate(self, features: Tensor, places: Tensor) -> Tensor:
        return with_facing(places, features, self.facing)

    def others(self, own: Tensor, places: Tensor, present: Tensor) -> Tensor:
        """(moments, agents, size), from `own` and located `places` of the same shape."""
        if self.seats:
            row = functional.pad(own * present[..., None], (0, 0, 0, self.seats))[:, : self.seats]
            return row.flatten(1)[:, None].expand(-1, own.shape[1], -1)
        if not self.has_geometry:
            return self.pooling(own, present)
        pairs, log_distance, summary = pair_geometry(places, present)
        pooled = self.pooling(own, present, pairs, 1 - 2 * log_distance)
        return torch.cat([pooled, self.standardiser(summary)], dim=-1)


def _take(tensor: Tensor, indices: Tensor) -> Tensor:
    return tensor.flatten(0, 1).index_select(0, indices.flatten()).unflatten(0, indices.shape)


class ActivityNetwork(nn.Module):
    """Every preset. Logits hold the classes of all levels, side by side."""

    def __init__(
        self, architecture: ActivityArchitecture, schema: Schema, classes: Sequence[int]
    ) -> None:
        super().__init__()
        features, size = len(schema.features), architecture.size
        self.standardiser = Standardiser(features)
        self.feature_attention = self.temporal_attention = self.decoder = self.group = None
        if architecture.feature_attention:
            self.feature_attention = FeatureAttention(features, size // 2)
        self.lstm = DeepLstm(features, size, architecture.layers, DROPOUT)
        if architecture.temporal_attention:
            self.temporal_attention = nn.Sequential(nn.Linear(size, size), nn.Sigmoid())
            self.decoder = Decoder(architecture, classes)
        else:
            self.head = classifier(size, size, sum(classes), DROPOUT)
        if architecture.is_hierarchical:
            self.group = GroupStage(architecture, schema, sum(classes))
        self.shortcut = None
        if architecture.shortcut:
            self.shortcut = classifier(features, size, sum(classes), DROPOUT)
        self.state_size = architecture.state_size(sum(classes))

    def forward(
        self,
        features: Tensor,
        places: Tensor,
        state: Tensor,
        seating: Seating | None = None,
        truth: Tensor | None = None,
        *,
        person_only: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """Logits (steps, sequences, classes) and the state (sequences, state size) after them.

        `features` is (steps, sequences, features) and `places` (steps, sequences, channels).
        `person_only` is the first of the two steps in which a hierarchical model is trained.
        """
        outputs, state, *_ = self.encode(features, places, state, seating, person_only=person_only)
        if self.decoder is None:
            return outputs, state
        own, later = self._split(state)
        logits, later = self.decoder.unroll(outputs, later, truth)
        return logits, torch.cat([own, later], dim=1)

    def encode(
        self,
        features: Tensor,
        places: Tensor,
        state: Tensor,
        seating: Seating | None = None,
        *,
        person_only: bool = False,
    ) -> tuple[Tensor, ...]:
        """Logits, or a decoder's input; the state; then feature and temporal attention, if any."""
        (own, later), attention = self._split(state), []
        inputs = attended = self.standardiser(features)
        if self.feature_attention is not None:
            attended, weights = self.feature_attention(inputs)
            attention.append(weights)
        hidden, own = self.lstm(attended, own)
        if self.temporal_attention is not None:
            weights = self.temporal_attention(hidden)
            attention.append(weights.mean(dim=-1))
            outputs = torch.cat([hidden, weights * hidden], dim=-1)
        else:
            outputs = self.head(hidden)
            if self.shortcut is not None:
                outputs = outputs + self.shortcut(inputs)
        if self.group is not None and not person_only:
            places = self.group.locate(features, places)
            logits, later = self.group(torch.cat([hidden, inputs], dim=-1), places, later, seating)
            outputs = outputs + logits
        return outputs, torch.cat([own, later], dim=1), *attention

    def graphs(self) -> dict[str, Graph]:
        steps, agents = 5, 3  # Sizes of the example calls. The graphs take any.
        shapes: list[tuple[int, ...]] = [
            (steps, agents, len(self.standardiser.mean)),
            (steps, agents, PLACE_CHANNELS),
            (agents, self.state_size),
        ]
        graphs = {STEPS_GRAPH: Graph(_Steps(self), shapes, varying_axes=(2, 2, 1))}
        if self.decoder is not None:
            shapes = [(agents, 2 * self.lstm.lstm.hidden_size), (agents, self.decoder.state_size)]
            graphs[DECODER_GRAPH] = Graph(self.decoder, shapes)
        return graphs

    def _split(self, state: Tensor) -> tuple[Tensor, Tensor]:
        return state[:, : self.lstm.state_size], state[:, self.lstm.state_size :]


class _Steps(nn.Module):
    def __init__(self, network: ActivityNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor, places: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        return self.network.encode(features, places, state)


def restore_activity_network(file: ModelFile[ActivityInfo]) -> ActivityNetwork:
    info = file.info
    network = ActivityNetwork(info.architecture, info.schema, [*map(len, info.classes.values())])
    network.load_state_dict({name: torch.tensor(value) for name, value in file.weights.items()})
    return network.eval()
