"""The networks of Yang, Yin et al. (ECAI 2020): agent encoders, joined by a group level."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from group_models.architecture import Architecture, GraphSizes, HierarchySizes, LstmSizes
from group_models.layouts import Layout
from group_models.model_file import GROUP_GRAPH, stage_graph
from group_models.networks.agnet import LstmEncoder
from group_models.networks.encoder import Encoder, Graph
from group_models.networks.graph_encoder import GraphEncoder, GraphWindowEncoder
from group_models.networks.group_level import (
    EvidenceAttention,
    EvidenceGcn,
    GroupAttention,
    GroupGcn,
    GroupLevel,
)
from group_models.networks.hierarchy import GroupLstm, PersonLstm
from group_models.networks.transformer import TransformerEncoder


class Network(nn.Module):
    """Encoders (the members' first, the newcomer's last) and the group level that joins them."""

    def __init__(self, encoders: Sequence[Encoder], group_level: GroupLevel) -> None:
        super().__init__()
        self.architecture, self.joints = encoders[0].architecture, encoders[0].joints
        self.encoders = cast("Sequence[Encoder]", nn.ModuleList(encoders))
        self.group_level = group_level

    def forward(
        self,
        bodies: Tensor,
        ticks: Tensor,
        places: Tensor,
        relations: Tensor,
        present: Tensor,
        known: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Logits (encounters, moments, classes) and pulls (encounters, moments, members).

        There is one clip for each person with joints, and there may be none. `bodies` is (clips,
        ticks, joints, channels); `ticks` (clips, moments) indexes each clip; `places` (clips, 2)
        holds its encounter and slot, 0 for the newcomer. `relations` is (encounters, moments,
        members, features). `present` is (encounters, members) or (encounters, moments, members),
        0 for padding. `known` (encounters, moments, people, size) holds the embeddings of those
        who have no clip.
        """
        encounters, moments, members, _ = relations.shape
        shape = encounters, moments, 1 + members, self.architecture.embedding_size
        embeddings = relations.new_zeros(shape) if known is None else known.clone()
        roles = (places[:, 1] == 0) * (len(self.encoders) - 1)
        for role, encoder in enumerate(self.encoders):
            if (chosen := roles == role).any():
                encoded = encoder(bodies[chosen], ticks[chosen])
                embeddings[places[chosen, 0], :, places[chosen, 1]] = encoded.to(embeddings.dtype)
        present = present.reshape(encounters, -1, members).expand(-1, moments, -1)
        logits, pull = self.group_level(
            embeddings.flatten(0, 1), relations.flatten(0, 1), present.flatten(0, 1)
        )
        return logits.unflatten(0, (encounters, moments)), pull.unflatten(0, (encounters, moments))

    @torch.no_grad()
    def attention(self, bodies: Tensor, relations: Tensor | None = None) -> dict[str, Tensor]:
        """One encounter's attention weights as its last whole period ends, the newcomer's first.

        `bodies` is (people, ticks, joints, channels). `relations` is (members, features); without
        it they take their means in training. The result has `group` (people,), and what the encoder
        has of `body` (people, joints) and `temporal` (people, joints, steps).
        """
        period, members = self.architecture.period, len(bodies) - 1
        bodies = bodies[:, : bodies.shape[1] // period * period]
        casts = (self.encoders[-1], bodies[:1]), (self.encoders[0], bodies[1:])
        last = torch.tensor(bodies.shape[1] - 1, device=bodies.device)
        embeddings = [encoder(clips, last.expand(len(clips), 1))[:, 0] for encoder, clips in casts]
        if relations is None:
            relations = self.group_level.feature_mean.expand(members, -1)
        group, _ = self.group_level.ballot(
            torch.cat(embeddings)[None], relations[None], bodies.new_ones(1, members)
        )
        newcomer, others = (encoder.attention(clips) for encoder, clips in casts)
        individual = {name: torch.cat([newcomer[name], others[name]]) for name in newcomer}
        return {"group": group[0, :, 0], **individual}

    def graphs(self) -> dict[str, Graph]:
        people, members = 3, 4  # Sizes of the example calls. The graphs take any.
        shapes: list[tuple[int, ...]] = [
            (people, 1 + members, self.architecture.embedding_size),
            (people, members, len(self.group_level.feature_mean)),
            (people, members),
        ]
        return {GROUP_GRAPH: Graph(self.group_level, shapes, varying_axes=2)} | {
            stage_graph(index, stage): graph
            for index, encoder in enumerate(self.encoders)
            for stage, graph in enumerate(encoder.graphs(people))
        }


def build_network(architecture: Architecture, layout: Layout, classes: int) -> Network:
    """A network with random weights, in training mode."""
    encoders = [_build_encoder(architecture, layout) for _ in range(architecture.encoders)]
    if isinstance(architecture.encoder, HierarchySizes):
        return Network(encoders, GroupLstm(architecture, architecture.encoder, classes))
    if architecture.sums_evidence:
        evidence = EvidenceAttention if architecture.attention_readout else EvidenceGcn
        return Network(encoders, evidence(architecture, classes))
    group_level = GroupGcn if architecture.group_channels else GroupAttention
    return Network(encoders, group_level(architecture, classes))


def _build_encoder(architecture: Architecture, layout: Layout) -> Encoder:
    sizes = architecture.encoder
    if isinstance(sizes, GraphSizes):
        kind = GraphEncoder if architecture.streams else GraphWindowEncoder
        return kind(architecture, sizes, layout)
    if isinstance(sizes, LstmSizes):
        return LstmEncoder(architecture, sizes, len(layout.joints))
    if isinstance(sizes, HierarchySizes):
        return PersonLstm(architecture, sizes, len(layout.joints))
    return TransformerEncoder(architecture, sizes, len(layout.joints))
