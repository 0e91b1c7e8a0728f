"""AGNet's agent encoder: an LSTM over each marker, then temporal and body attention."""

from torch import Tensor, nn

from group_models.architecture import Architecture, LstmSizes
from group_models.networks.encoder import normalisation
from group_models.networks.recurrent import initialise_lstm
from group_models.networks.window_encoder import WindowEncoder


def attention_scorer(size: int) -> nn.Sequential:
    """The two layers before the softmax of Eq. 1 and Eq. 4."""
    return nn.Sequential(nn.Linear(size, size), nn.Tanh(), nn.Linear(size, 1, bias=False))


class LstmEncoder(WindowEncoder):
    def __init__(self, architecture: Architecture, sizes: LstmSizes, joints: int) -> None:
        super().__init__(architecture, joints)
        size = sizes.embedding_size
        self.embedding = nn.Linear(architecture.step_channels, size)
        self.lstm = nn.LSTM(size, size, sizes.layers, dropout=sizes.dropout)
        self.dropout = nn.Dropout(sizes.dropout)  # nn.LSTM has none after its last layer.
        self.temporal_scorer = nn.Linear(size, 1, bias=False)
        self.body_scorer = attention_scorer(size)
        self.norm = normalisation(size, wanted=architecture.normalised)
        if architecture.normalised:
            nn.init.kaiming_normal_(self.embedding.weight, nonlinearity="linear")
            initialise_lstm(self.lstm)

    def encode(self, windows: Tensor) -> Tensor:
        return self.norm(self._attend(windows)[0])

    def weigh(self, windows: Tensor) -> dict[str, Tensor]:
        _, temporal, body = self._attend(windows)
        return {"temporal": temporal, "body": body}

    def _attend(self, windows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # Every marker of every person is one sequence of a single LSTM call.
        sequences = self._steps(windows).transpose(0, 1).flatten(1, 2)
        states = self.dropout(self.lstm(self.embedding(sequences))[0]).transpose(0, 1)
        temporal = self.temporal_scorer(states).mT.softmax(dim=2)
        markers = (temporal @ states).view(-1, self.joints, states.shape[-1])  # Eq. 3
        body = self.body_scorer(markers).mT.softmax(dim=2)  # Eq. 4
        person = body @ markers  # Eq. 5
        return person[:, 0], temporal.view(-1, self.joints, states.shape[1]), body[:, 0]
