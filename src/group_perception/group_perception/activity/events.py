"""What agents did in one match, as columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Coded(NamedTuple):
    """A column of text. Each row is an index into `names`, or -1 where the cell is empty."""

    codes: NDArray[np.int32]
    names: tuple[str, ...]

    def take(self, rows: Any) -> "Coded":
        return Coded(self.codes[rows], self.names)

    def texts(self) -> list[str]:
        return [self.names[code] if code >= 0 else "" for code in self.codes.tolist()]


@dataclass(frozen=True)
class Events:
    """One row for each event, in order of time. An agent may have several at one time."""

    stamps: NDArray[np.int64]
    """Nanoseconds on the match's own clock."""
    agents: Coded
    numbers: Mapping[str, NDArray[np.float64]]
    """The numeric columns by name, NaN where an event does not say."""
    categories: Mapping[str, Coded]
