"""The CUDA back end: the torch modules themselves."""

from collections.abc import Sequence

import torch

from group_models.model_file import ModelFile
from group_models.networks import Network, build_network
from group_models.relations import Floats


def restore_network(file: ModelFile) -> Network:
    network = build_network(file.info.architecture, file.info.layout, len(file.info.classes))
    network.load_state_dict({name: torch.tensor(value) for name, value in file.weights.items()})
    return network.eval()


class TorchBackend:
    def __init__(self, network: Network, device: str) -> None:
        self._device = torch.device(device)
        self._graphs = network.to(self._device).graphs()

    @torch.inference_mode()
    def run(self, graph: str, inputs: Sequence[torch.Tensor]) -> Sequence[torch.Tensor]:
        return self._graphs[graph].module(*inputs)

    def upload(self, array: Floats) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)

    def download(self, array: torch.Tensor) -> Floats:
        return array.cpu().numpy()
