"""The group levels, which join any number of members and the newcomer into logits."""

from abc import ABC, abstractmethod
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import Architecture
from group_models.networks.agnet import attention_scorer

FEATURE_LIMIT = 8.0
"""Standard deviations at which a feature is cut, so that wild input cannot swamp the rest."""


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

    def ballot(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each person's weight (encounters, people, 1) and vote (encounters, people, classes)."""
        shares = (present / present.sum(dim=1, keepdim=True))[:, None]
        people = embeddings
        if len(self.feature_mean):
            relations = (relations - self.feature_mean) * self.feature_gain
            relations = relations.clamp(-FEATURE_LIMIT, FEATURE_LIMIT)
            # The newcomer's pair features are the mean of the members'.
            relations = torch.cat([shares @ relations, relations], dim=1)
            people = torch.cat([embeddings, relations], dim=-1)
        scores, votes = self.vote(people, shares)
        padding = functional.pad((present - 1.0) * 1e4, (1, 0))[..., None]
        return (scores + padding).softmax(dim=1), votes

    @abstractmethod
    def vote(self, people: Tensor, shares: Tensor) -> tuple[Tensor | float, Tensor]:
        """Attention scores and votes. `shares` (encounters, 1, members) averages the members."""


class GroupAttention(GroupLevel):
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


class GroupGcn(GroupLevel):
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
