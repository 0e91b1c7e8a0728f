"""The group level of AG-GCN: a GCN on the star that joins the newcomer to each member."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from group_models.architecture import Architecture
from group_models.relations import FEATURE_SETS

FEATURE_LIMIT = 8.0
"""Standard deviations at which a feature is cut, so that wild input cannot swamp the rest."""


class GroupLayer(nn.Module):
    """Eq. 8 with the distance partition: a weight for a person, one for their neighbours' mean."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * inputs, channels)

    def forward(self, people: Tensor, neighbours: Tensor) -> Tensor:
        return self.linear(torch.cat([people, neighbours @ people], dim=-1)).relu()


class GroupLevel(nn.Module):
    feature_mean: Tensor
    feature_gain: Tensor

    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__()
        features = FEATURE_SETS[architecture.relations].size
        self.register_buffer("feature_mean", torch.zeros(features))
        self.register_buffer("feature_gain", torch.ones(features))
        widths = (architecture.embedding_size + features, *architecture.group_channels)
        self.layers = nn.ModuleList(GroupLayer(*pair) for pair in pairwise(widths))
        self.attention = nn.Linear(widths[-1], 1) if architecture.attention_readout else None
        self.classifier = nn.Linear(widths[-1], classes)

    def forward(
        self, embeddings: Tensor, relations: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits (encounters, classes), and how far each member moves them (encounters, members).

        `embeddings` is (encounters, 1 + members, size) with the newcomer first and zeros for a
        person without joints; `relations` is (encounters, members, features); `present` is
        (encounters, members), 0 for padding.
        """
        is_member = nn.functional.pad(present, (1, 0))[:, None]
        is_newcomer = nn.functional.pad(torch.zeros_like(present), (1, 0), value=1.0)[:, None]
        member_mean = is_member / is_member.sum(dim=2, keepdim=True)
        neighbours = is_newcomer.mT * member_mean + is_member.mT * is_newcomer

        relations = (relations - self.feature_mean) * self.feature_gain
        relations = relations.clamp(-FEATURE_LIMIT, FEATURE_LIMIT)
        # The newcomer's pair features are the mean of the members'.
        relations = torch.cat([member_mean[..., 1:] @ relations, relations], dim=1)
        people = torch.cat([embeddings, relations], dim=-1)
        for layer in self.layers:
            people = layer(people, neighbours)

        scores = ((is_member + is_newcomer).mT - 1.0) * 1e4
        if self.attention is not None:
            scores = scores + self.attention(people)
        votes = scores.softmax(dim=1) * self.classifier(people)
        pull = (votes - votes.mean(dim=2, keepdim=True)).abs().sum(dim=2)
        return votes.sum(dim=1), pull[:, 1:]
