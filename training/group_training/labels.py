"""Interval labels: the `labels.csv` of a skeleton dataset."""

from typing import NamedTuple


class Label(NamedTuple):
    """From `start` to `end` (nanoseconds), `members` treat `newcomer` as `label` says."""

    recording: str
    start: int
    end: int
    newcomer: str
    members: tuple[str, ...]
    label: str
    split_group: str
