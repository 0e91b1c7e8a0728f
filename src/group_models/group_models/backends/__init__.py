"""Runtimes for a network's streaming graphs."""

from collections.abc import Sequence
from typing import Any, Protocol

from group_models.relations import Floats


class Backend(Protocol):
    """Runs named graphs on its own arrays, which stay on its device between ticks."""

    def run(self, graph: str, inputs: Sequence[Any]) -> Sequence[Any]: ...

    def upload(self, array: Floats) -> Any: ...

    def download(self, array: Any) -> Floats: ...
