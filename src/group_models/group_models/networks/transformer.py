"""AGTransformer's agent encoder: self-attention over each marker's ticks, then over markers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from group_models.architecture import Architecture, TransformerSizes
from group_models.networks.encoder import normalisation
from group_models.networks.window_encoder import WindowEncoder

HIDDEN_FACTOR = 4
"""Hidden width of the feed-forward layers and MLPs, in embedding sizes."""


class SelfAttention(nn.Module):
    """Eq. 6 and 7, with the projections multiplied together before they meet the tokens.

    The paper's heads are four times as wide as its tokens H. Since Q K' = H (Wq Wk') H' and
    V Wh = H (Wv Wh), all heads can attend to H itself, in one product and at its width.
    """

    def __init__(self, sizes: TransformerSizes) -> None:
        super().__init__()
        size, heads, head_size = sizes.embedding_size, sizes.heads, sizes.head_size
        self.query, self.key, self.value = (
            nn.Parameter(torch.randn(heads, size, head_size) * size**-0.5) for _ in range(3)
        )
        self.output = nn.Parameter(torch.randn(heads, head_size, size) / (heads * head_size) ** 0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map (sequences, length, size) to the same shape."""
        keys = tokens[:, None]
        mixed = functional.scaled_dot_product_attention(
            self._queries(tokens)[:, None], keys, keys, scale=1.0
        )
        projection = (self.value @ self.output).flatten(0, 1)
        return mixed.reshape(-1, tokens.shape[1], len(projection)) @ projection

    def received(self, tokens: Tensor) -> Tensor:
        """The attention paid to each token, averaged over heads and queries."""
        return (self._queries(tokens) @ tokens.mT).softmax(dim=2).mean(dim=1)

    def _queries(self, tokens: Tensor) -> Tensor:
        """(sequences, length x heads, size)."""
        heads, size, head_size = self.query.shape
        forms = (self.query @ self.key.mT * head_size**-0.5).transpose(0, 1).flatten(1)
        return (tokens @ forms).view(-1, tokens.shape[1] * heads, size)


def _mlp(inputs: int, sizes: TransformerSizes) -> nn.Sequential:
    hidden = HIDDEN_FACTOR * sizes.embedding_size
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.LeakyReLU(), nn.Linear(hidden, sizes.embedding_size)
    )


class TransformerLayer(nn.Module):
    def __init__(self, sizes: TransformerSizes) -> None:
        super().__init__()
        self.attention = SelfAttention(sizes)
        self.attention_norm = nn.LayerNorm(sizes.embedding_size)
        self.feed_forward = _mlp(sizes.embedding_size, sizes)
        self.feed_forward_norm = nn.LayerNorm(sizes.embedding_size)
        self.dropout = nn.Dropout(sizes.dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        attended = functional.leaky_relu(self.attention(tokens))
        tokens = self.attention_norm(tokens + self.dropout(attended))
        return self.feed_forward_norm(tokens + self.dropout(self.feed_forward(tokens)))


class TransformerEncoder(WindowEncoder):
    def __init__(self, architecture: Architecture, sizes: TransformerSizes, joints: int) -> None:
        super().__init__(architecture, joints)
        size = sizes.embedding_size
        self.embedding = nn.Linear(architecture.step_channels, size)
        self.positions = nn.Parameter(0.1 * torch.randn(architecture.steps, size))
        self.marker_transformer = TransformerLayer(sizes)
        self.marker_mlp = _mlp(architecture.steps * size, sizes)
        self.body_transformer = TransformerLayer(sizes)
        self.body_mlp = _mlp(joints * size, sizes)
        self.norm = normalisation(size, wanted=architecture.normalised)

    def encode(self, windows: Tensor) -> Tensor:
        markers = self._markers(self._ticks(windows))
        return self.norm(self.body_mlp(self.body_transformer(markers).flatten(1)))

    def weigh(self, windows: Tensor) -> dict[str, Tensor]:
        ticks = self._ticks(windows)
        temporal = self.marker_transformer.attention.received(ticks)
        body = self.body_transformer.attention.received(self._markers(ticks))
        return {"temporal": temporal.unflatten(0, (-1, self.joints)), "body": body}

    def _ticks(self, windows: Tensor) -> Tensor:
        """(people x joints, steps, size)."""
        return self.embedding(self._steps(windows).transpose(1, 2).flatten(0, 1)) + self.positions

    def _markers(self, ticks: Tensor) -> Tensor:
        """(people, joints, size)."""
        markers = self.marker_mlp(self.marker_transformer(ticks).flatten(1))
        return markers.view(-1, self.joints, markers.shape[-1])
