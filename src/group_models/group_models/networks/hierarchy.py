"""The hierarchical feature attention LSTM (Ahmad et al., 2021), on windows of skeletons.

An embedding is the person level's whole sequence of outputs, so that the group level can run its
own LSTM over the window and still keep no state for an encounter.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import Architecture, HierarchySizes
from group_models.networks.group_level import JoinedLevel
from group_models.networks.recurrent import DeepLstm, FeatureAttention, OthersPooling, classifier
from group_models.networks.window_encoder import WindowEncoder


class PersonLstm(WindowEncoder):
    def __init__(self, architecture: Architecture, sizes: HierarchySizes, joints: int) -> None:
        super().__init__(architecture, joints)
        features, self.steps = joints * architecture.body_channels, sizes.steps
        self.feature_attention = FeatureAttention(features, sizes.hidden)
        self.lstm = DeepLstm(features, sizes.hidden, sizes.layers, sizes.dropout)
        # The paper passes the input itself on. This keeps the size the same for every layout.
        self.shortcut = nn.Linear(features, sizes.hidden)

    def encode(self, windows: Tensor) -> Tensor:
        features = self._features(windows)
        states, _ = self.lstm(self.feature_attention(features)[0])
        return torch.cat([states, self.shortcut(features)], dim=-1).transpose(0, 1).flatten(1)

    def weigh(self, windows: Tensor) -> dict[str, Tensor]:
        _, weights = self.feature_attention(self._features(windows))
        return {"body": weights.mean(dim=0).unflatten(1, (self.joints, -1)).sum(dim=2)}

    def _features(self, windows: Tensor) -> Tensor:
        """(steps, people, features): each step is the mean of a few ticks."""
        steps = self.scaling(windows.unflatten(1, (self.steps, -1)).mean(dim=2))
        return steps.flatten(2).transpose(0, 1)


class GroupLstm(JoinedLevel):
    """Gives each person a group label, as in the paper. Their votes count equally."""

    def __init__(self, architecture: Architecture, sizes: HierarchySizes, classes: int) -> None:
        super().__init__(architecture)
        self.steps, self.embedding_size = sizes.steps, sizes.embedding_size
        width, layers = architecture.group_channels[0], len(architecture.group_channels)
        inputs = sizes.embedding_size // sizes.steps + architecture.relation_size + 1
        self.pooling = OthersPooling(inputs, 0, -(-width // 2))
        self.lstm = DeepLstm(inputs + self.pooling.output_size, width, layers, sizes.dropout)
        self.classifier = classifier(width, width, classes, sizes.dropout)

    def vote(self, people: Tensor, shares: Tensor) -> tuple[float, Tensor]:
        is_newcomer = functional.pad(torch.zeros_like(shares[:, 0]), (1, 0), value=1.0)
        present = functional.pad(shares[:, 0].sign(), (1, 0), value=1.0)
        lasting = torch.cat([people[..., self.embedding_size :], is_newcomer[..., None]], dim=-1)
        sequences = people[..., : self.embedding_size].unflatten(2, (self.steps, -1))
        agents = torch.cat(
            [sequences.permute(2, 0, 1, 3), lasting.expand(self.steps, -1, -1, -1)], dim=-1
        )
        others = self.pooling(agents.flatten(0, 1), present.repeat(self.steps, 1))
        inputs = torch.cat([agents, others.unflatten(0, (self.steps, -1))], dim=-1)
        states, _ = self.lstm(inputs.flatten(1, 2))
        return 0.0, self.classifier(states[-1]).view(*people.shape[:2], -1)
