"""AG-GCN (Yang, Yin et al., ECAI 2020), made causal so that it streams."""

from torch import nn

from group_models.architecture import Architecture
from group_models.layouts import Layout
from group_models.networks.encoder import Encoder, StageStep
from group_models.networks.group_level import GroupLevel
from group_models.streaming import GROUP_GRAPH, stage_graph


class AgGcn(nn.Module):
    """Encoders (the members' first, the newcomer's last) and the group level that joins them."""

    def __init__(self, architecture: Architecture, layout: Layout, classes: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.joints = len(layout.joints)
        self.encoders = nn.ModuleList(
            Encoder(architecture, layout) for _ in range(architecture.encoders)
        )
        self.group_level = GroupLevel(architecture, classes)

    def graphs(self) -> dict[str, nn.Module]:
        """The stateless pieces that a back end runs while streaming. They share these weights."""
        graphs: dict[str, nn.Module] = {GROUP_GRAPH: self.group_level}
        for index, encoder in enumerate(self.encoders):
            assert isinstance(encoder, Encoder)
            for stage in range(len(encoder.stages)):
                graphs[stage_graph(index, stage)] = StageStep(encoder, stage)
        return graphs
