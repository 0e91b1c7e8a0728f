"""What every stream keeps: who is in it, and their embeddings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from group_models.architecture import Architecture
from group_models.relations import Floats


class EncoderStream(ABC):
    """The state of one encoder for a changing set of people."""

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self.period = self.refresh_period = architecture.period
        """`embeddings` change only on a tick that ends a `refresh_period`."""
        self.ids: tuple[str, ...] = ()
        self._embeddings = np.zeros((0, architecture.embedding_size), np.float32)

    @property
    def embeddings(self) -> Floats:
        """One row for each of `ids`. A later step leaves the array as it is."""
        return self._embeddings

    def set_people(self, ids: Sequence[str]) -> None:
        """Keep the state of those who stay, and start the others from nothing.

        Someone who starts on a tick that is a multiple of `period` matches the whole pass exactly.
        """
        known = {person: row for row, person in enumerate(self.ids)}
        rows = [known.get(person, len(known)) for person in ids]
        self._embeddings = take_or_blank(self.embeddings, rows)
        self._regather(rows)
        self.ids = tuple(ids)

    @abstractmethod
    def step(self, tick: int, bodies: Floats) -> None:
        """Take in (people, joints, channels) for the tick after the previous call's."""

    @abstractmethod
    def _regather(self, rows: list[int]) -> None: ...


def take_or_blank(array: Floats, rows: list[int], axis: int = 0) -> Floats:
    """The row after the last stands for zeros."""
    blank = np.zeros((*array.shape[:axis], 1, *array.shape[axis + 1 :]), np.float32)
    return np.concatenate([array, blank], axis).take(rows, axis)
