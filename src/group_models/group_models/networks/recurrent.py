"""The blocks of Ahmad, Seif El-Nasr and Elhamifar's activity models (2021)."""

import torch
from torch import Tensor, nn

ABSENT = -1e4
"""A score that a softmax turns into no weight at all."""
INPUT_GAIN = 3.0
"""Gates shrink a signal about this much, so without it a fourth layer starts out deaf."""


class FeatureAttention(nn.Module):
    """Section 3.1: weights that sum to 1 over the features of each step."""

    def __init__(self, features: int, size: int) -> None:
        super().__init__()
        self.scorer = nn.Sequential(nn.Linear(features, size), nn.Tanh(), nn.Linear(size, features))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The weighted features and the weights, both (..., features).

        The product is multiplied by the number of features, so even weights change nothing.
        """
        weights = self.scorer(features).softmax(dim=-1)
        return features * weights * features.shape[-1], weights


def initialise_lstm(lstm: nn.LSTM) -> None:
    for name, weight in lstm.named_parameters():
        if name.startswith("weight_ih"):
            gain = 1.0 if name == "weight_ih_l0" else INPUT_GAIN
            nn.init.normal_(weight, std=gain / weight.shape[1] ** 0.5)


class DeepLstm(nn.Module):
    """Stacked LSTMs whose whole state is one row for each sequence."""

    def __init__(self, inputs: int, size: int, layers: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size, layers, dropout=dropout if layers > 1 else 0.0)
        self.state_size = 2 * layers * size
        initialise_lstm(self.lstm)

    def forward(self, inputs: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The last layer's outputs (steps, sequences, size), and the state after the last step.

        `inputs` is (steps, sequences, inputs). `state` is (sequences, state size); zeros at first.
        """
        if state is None:
            state = inputs.new_zeros(inputs.shape[1], self.state_size)
        layers = state.unflatten(1, (-1, self.lstm.hidden_size)).transpose(0, 1)
        hidden, cell = (part.contiguous() for part in layers.chunk(2))
        if torch.onnx.is_in_onnx_export():
            outputs, after = self._as_onnx(inputs, hidden, cell)
        else:
            outputs, after = self.lstm(inputs, (hidden, cell))
        return outputs, torch.cat(after).transpose(0, 1).flatten(1)

    def _as_onnx(
        self, inputs: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, tuple[Tensor, ...]]:
        """ONNX's own operator. Tracing `nn.LSTM` would fix the number of steps."""
        size, hiddens, cells = self.lstm.hidden_size, [], []
        steps, sequences = inputs.shape[:2]
        for layer in range(self.lstm.num_layers):
            parts = "weight_ih", "weight_hh", "bias_ih", "bias_hh"
            forward, recurrent, *biases = (
                _in_onnx_order(getattr(self.lstm, f"{part}_l{layer}")) for part in parts
            )
            start = hidden[layer][None], cell[layer][None]
            outputs, last_hidden, last_cell = torch.onnx.ops.symbolic_multi_out(
                "LSTM",
                (inputs, forward, recurrent, torch.cat(biases, dim=1), None, *start),
                {"hidden_size": size},
                dtypes=[inputs.dtype] * 3,
                shapes=[(steps, 1, sequences, size), *[(1, sequences, size)] * 2],
            )
            inputs = outputs.squeeze(1)
            hiddens.append(last_hidden)
            cells.append(last_cell)
        return inputs, (*hiddens, *cells)


def _in_onnx_order(gates: Tensor) -> Tensor:
    admit, forget, candidate, emit = gates.chunk(4)
    return torch.cat([admit, emit, forget, candidate])[None]


def classifier(inputs: int, size: int, classes: int, dropout: float = 0.0) -> nn.Sequential:
    """Section 3.6: three fully connected layers, which give logits."""
    first, second = nn.Linear(inputs, size), nn.Linear(size, size)
    for layer in (first, second):
        nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(
        nn.Dropout(dropout), first, nn.ReLU(), second, nn.ReLU(), nn.Linear(size, classes)
    )


class OthersPooling(nn.Module):
    """What each agent makes of the others, whatever their number and order.

    It stands for the concatenation of section 3.4. Every other agent sends a message that depends
    on both agents and on their pair features. The result is the messages' mean, their maximum,
    and their sum weighted by attention; all zeros for an agent who is alone.
    """

    def __init__(self, inputs: int, pair_features: int, size: int) -> None:
        super().__init__()
        self.ends = nn.Linear(inputs, 2 * size)
        self.pair = nn.Linear(pair_features, size, bias=False) if pair_features else None
        self.scorer = nn.Linear(size, 1)
        self.output_size = 3 * size

    def forward(
        self,
        agents: Tensor,
        present: Tensor,
        pairs: Tensor | None = None,
        prior: Tensor | float = 0.0,
    ) -> Tensor:
        """(moments, agents, output size), from `agents` (moments, agents, inputs).

        `present` (moments, agents) is 0 for padding. `pairs` is (moments, agents, others, pair
        features), and `prior` (moments, agents, others) is added to the attention scores.
        """
        receiver, sender = self.ends(agents).chunk(2, dim=-1)
        messages = receiver[:, :, None] + sender[:, None]
        if self.pair is not None:
            messages = messages + self.pair(pairs)
        others = others_mask(present)
        messages = messages.relu() * others[..., None].to(messages.dtype)
        scores = self.scorer(messages)[..., 0] + prior + ABSENT * (1 - others)
        # Nobody, with a score of zero, takes the attention when no other agent deserves it.
        attention = nn.functional.pad(scores, (1, 0)).softmax(dim=-1)[..., 1:]
        shares = others / others.sum(dim=-1, keepdim=True).clamp(min=1.0)
        sums = torch.stack([shares, attention], dim=2) @ messages
        return torch.cat([sums.flatten(2), messages.amax(dim=2)], dim=-1)


def others_mask(present: Tensor) -> Tensor:
    """(moments, agents, others): 1 where the other is present and is not the agent itself."""
    seats = torch.arange(present.shape[1], device=present.device)
    return present[:, None] * (seats[:, None] != seats).to(present.dtype)
