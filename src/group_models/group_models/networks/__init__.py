"""The networks, written once in torch. Inference on a CPU does not import this package."""

from group_models.networks.network import Network, build_network

__all__ = ["Network", "build_network"]
