"""Runtimes for a network's graphs: the stateless pieces that inference calls."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray


class Backend(Protocol):
    keeps_state: bool
    """Whether a stream should keep its past on this back end's device."""

    def run(self, graph: str, inputs: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]:
        """The outputs belong to the caller."""
