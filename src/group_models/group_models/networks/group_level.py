"""The group levels, which join any number of members and the newcomer into logits."""

from abc import ABC, abstractmethod
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import Architecture
from group_models.networks.agnet import attention_scorer
from group_models.relations import FEATURE_SETS

FEATURE_LIMIT = 8.0
"""Standard deviations at which a feature is cut, so that wild input cannot swamp the rest."""
GESTURES = ("invite", "refuse")
NO_GESTURE = 5.0
"""The logit against which gestures are set, so that an embedding of zeros shows none."""
GESTURE_GAIN = 10.0
"""An embedding is a mean over all joints, and only a few of them gesture."""
PRIOR = 3.0
"""The logit of the last class, `ignore`: by definition that of a group that does nothing."""
LEAST_PULL = 0.25
"""In logits. Members who have done nothing share the influence evenly, and not by their noise."""


class GroupLevel(nn.Module, ABC):
    """Each person casts a vote, and the logits are the votes' weighted sum."""

    feature_mean: Tensor
    feature_gain: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        features = architecture.relation_size
        self.register_buffer("feature_mean", torch.zeros(features))
        self.register_buffer("feature_gain", torch.ones(features))
        self.inputs = architecture.embedding_size + features

    def forward(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits (encounters, classes), and how far each member moves them (encounters, members).

        `embeddings` is (encounters, 1 + members, size) with the newcomer first and zeros for a
        person without joints; `relations` is (encounters, members, features); `present` is
        (encounters, members), 0 for padding.
        """
        weights, votes = self.ballot(embeddings, relations, present)
        votes = weights * votes
        pull = (votes - votes.mean(dim=2, keepdim=True)).abs().sum(dim=2)
        return votes.sum(dim=1), pull[:, 1:]

    @abstractmethod
    def ballot(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each person's weight (encounters, people, 1) and vote (encounters, people, classes)."""


class JoinedLevel(GroupLevel):
    """Joins each person's embedding to their pair features, and weighs the votes by attention."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.fusion = nn.Sequential()
        if width := architecture.fusion:
            for inputs in (self.inputs, width):
                self.fusion.extend([nn.Linear(inputs, width), nn.ReLU()])
            self.inputs = width

    def ballot(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        shares = (present / present.sum(dim=1, keepdim=True))[:, None]
        people = embeddings
        if len(self.feature_mean):
            relations = (relations - self.feature_mean) * self.feature_gain
            relations = relations.clamp(-FEATURE_LIMIT, FEATURE_LIMIT)
            # The newcomer's pair features are the mean of the members'.
            relations = torch.cat([shares @ relations, relations], dim=1)
            people = torch.cat([embeddings, relations], dim=-1)
        scores, votes = self.vote(self.fusion(people), shares)
        return _softmax_over_people(scores, present), votes

    @abstractmethod
    def vote(self, people: Tensor, shares: Tensor) -> tuple[Tensor | float, Tensor]:
        """Attention scores and votes. `shares` (encounters, 1, members) averages the members."""


class GroupAttention(JoinedLevel):
    """Eq. 1 and 2. The classifier has one block for the newcomer and one that members share."""

    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__(architecture)
        self.scorer = attention_scorer(self.inputs)
        self.newcomer_classifier = nn.Linear(self.inputs, classes, bias=False)
        self.member_classifier = nn.Linear(self.inputs, classes, bias=False)
        self.bias = nn.Parameter(torch.zeros(classes))

    def vote(self, people: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        votes = self.newcomer_classifier(people[:, :1]), self.member_classifier(people[:, 1:])
        return self.scorer(people), torch.cat(votes, dim=1) + self.bias


class GroupLayer(nn.Module):
    """Eq. 8 with the distance partition: a weight for a person, one for their neighbours' mean."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * inputs, channels)

    def forward(self, people: Tensor, neighbours: Tensor) -> Tensor:
        return self.linear(torch.cat([people, neighbours @ people], dim=-1)).relu()


class GroupGcn(JoinedLevel):
    """A GCN on the star that joins the newcomer to each member."""

    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__(architecture)
        widths = (self.inputs, *architecture.group_channels)
        self.layers = nn.ModuleList(GroupLayer(*pair) for pair in pairwise(widths))
        self.attention = nn.Linear(widths[-1], 1) if architecture.attention_readout else None
        self.classifier = nn.Linear(widths[-1], classes)

    def vote(self, people: Tensor, shares: Tensor) -> tuple[Tensor | float, Tensor]:
        # Row 0 averages the members; every other row picks the newcomer.
        newcomer = functional.pad(torch.zeros_like(shares), (1, 0), value=1.0)
        neighbours = torch.where(newcomer.mT > 0, functional.pad(shares, (1, 0)), newcomer)
        for layer in self.layers:
            people = layer(people, neighbours)
        return 0.0 if self.attention is None else self.attention(people), self.classifier(people)


class GroupEvidence(GroupLevel):
    """The logits are a prior plus the members' evidence: their own moves and gestures, weighed.

    Evidence is a function of changes that has no bias, so the context can only scale it: where
    nobody has done anything, the prior stands.
    """

    is_context: Tensor
    prior: Tensor

    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__(architecture)
        own, shared, cues = architecture.group_channels
        features, changes = architecture.relation_size, FEATURE_SETS[architecture.relations].changes
        self.changes = len(GESTURES) + changes
        self.register_buffer("is_context", torch.arange(features) >= changes, persistent=False)
        self.gestures = nn.Linear(architecture.embedding_size, len(GESTURES), bias=False)
        self.member = nn.Linear(len(GESTURES) + features, own)
        self.from_self = nn.Linear(own, shared)
        self.from_group = nn.Linear(2 * own, shared, bias=False)
        self.gates = nn.Linear(shared, cues)
        self.cues = nn.Linear(self.changes, cues, bias=False)
        self.classifier = nn.Linear(cues, classes, bias=False)
        self.register_buffer("prior", PRIOR * torch.eye(classes)[-1], persistent=False)

    def gesture_logits(self, embeddings: Tensor) -> Tensor:
        """(..., gestures)."""
        return GESTURE_GAIN * self.gestures(embeddings) - NO_GESTURE

    def forward(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        cues, context = self._read(embeddings, relations, present)
        evidence = self.classifier(cues * self._weigh(context, present)) * present[..., None]
        pull = (evidence - evidence.mean(dim=2, keepdim=True)).abs().sum(dim=2)
        return evidence.sum(dim=1) + self.prior, pull + LEAST_PULL * present

    def ballot(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The newcomer has no weight, and the members have their shares of the pull."""
        logits, pull = self(embeddings, relations, present)
        weights = functional.pad(pull / pull.sum(dim=1, keepdim=True), (1, 0))[..., None]
        return weights, logits[:, None].expand(-1, weights.shape[1], -1)

    def _read(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each member's cues, and the context in which to weigh them."""
        relations = (relations - self.feature_mean * self.is_context) * self.feature_gain
        # Not a probability, in which a doubtful gesture and a sure one would look alike.
        gestures = functional.leaky_relu(self.gestures(embeddings[:, 1:])) * (GESTURE_GAIN / 2)
        inputs = torch.cat([gestures, relations.clamp(-FEATURE_LIMIT, FEATURE_LIMIT)], dim=-1)
        present = present[..., None]
        members = self.member(inputs).relu() * present
        # With the greatest beside the mean, one reacting member of eight is not averaged out.
        mean = members.sum(dim=1, keepdim=True) / present.sum(dim=1, keepdim=True)
        group = torch.cat([mean, members.amax(dim=1, keepdim=True)], dim=-1)
        cues = self.cues(inputs[..., : self.changes]).relu()
        return cues, self.from_self(members) + self.from_group(group)

    @abstractmethod
    def _weigh(self, context: Tensor, present: Tensor) -> Tensor:
        """From 0 to 1, for each cue of each member."""


class EvidenceGcn(GroupEvidence):
    """A GCN on the star gates each member's cues."""

    def _weigh(self, context: Tensor, present: Tensor) -> Tensor:
        return self.gates(context.relu()).sigmoid()


class EvidenceAttention(GroupEvidence):
    """Eq. 1 and 2, with a head for each cue.

    The newcomer brings no evidence, so a head that attends to them finds nothing in the group.
    """

    def ballot(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The weights are the attention, averaged over the heads."""
        _, context = self._read(embeddings, relations, present)
        _, votes = super().ballot(embeddings, relations, present)
        return self._attend(context, present).mean(dim=2, keepdim=True), votes

    def _weigh(self, context: Tensor, present: Tensor) -> Tensor:
        return self._attend(context, present)[:, 1:]

    def _attend(self, context: Tensor, present: Tensor) -> Tensor:
        """(encounters, people, cues)."""
        return _softmax_over_people(
            functional.pad(self.gates(context.tanh()), (0, 0, 1, 0)), present
        )


def _softmax_over_people(scores: Tensor | float, present: Tensor) -> Tensor:
    """The newcomer comes first, and padding gets no weight."""
    padding = functional.pad((present - 1.0) * 1e4, (1, 0))[..., None]
    return (scores + padding).softmax(dim=1)
