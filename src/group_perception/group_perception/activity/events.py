"""What agents did in one match, as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_perception.frames import plain_name


class Coded(NamedTuple):
    """A column of text. Each row is an index into `names`, or -1 where the cell is empty."""

    codes: NDArray[np.int32]
    names: tuple[str, ...]

    def take(self, rows: Any) -> "Coded":
        return Coded(self.codes[rows], self.names)

    def texts(self) -> list[str]:
        return [self.names[code] if code >= 0 else "" for code in self.codes.tolist()]


def plain_word(text: str) -> str:
    """Words that differ only in letter case, or as names do, are one word."""
    return plain_name(plain_name(text).casefold())


class Vocabulary:
    """A model's words for one column. An early model may know Run beside run, and keeps both."""

    def __init__(self, words: Sequence[str], first_code: int = 0) -> None:
        codes = {word: code for code, word in enumerate(words, first_code)}
        self._codes = {plain_word(word): code for word, code in codes.items()} | codes

    def code(self, word: str) -> int:
        """-1 if the word is unknown."""
        if word not in self._codes and (word := plain_name(word)) not in self._codes:
            word = plain_word(word)
        return self._codes.get(word, -1)


@dataclass(frozen=True)
class Events:
    """One row for each event, in order of time. An agent may have several at one time."""

    stamps: NDArray[np.int64]
    """Nanoseconds on the match's own clock."""
    agents: Coded
    numbers: Mapping[str, NDArray[np.float64]]
    """The numeric columns by name, NaN where an event does not say."""
    categories: Mapping[str, Coded]
