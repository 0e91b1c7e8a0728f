"""What `recognize` and the node both decide: if the input will do, and which rows to give out."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from group_models.activity_spec.schema import Schema
from group_perception.activity.features import Indices
from group_perception.activity.recognizer import Activities

LEVELS = ("individual", "group")


class Lacking(NamedTuple):
    """A model's columns that the input does not have."""

    needed: list[str]
    """Every training event gave these, so answers without them mean nothing."""
    optional: list[str]


def lacking_columns(schema: Schema, given: Collection[str]) -> Lacking:
    columns = (*schema.numeric, *schema.categorical)
    lacking = [name for name in columns if name not in given]
    if len(lacking) == len(columns):
        return Lacking(lacking, [])
    needed = [column.name for column in schema.numbers if not column.sparse]
    return Lacking([n for n in lacking if n in needed], [n for n in lacking if n not in needed])


def reported_rows(schema: Schema, activities: Activities) -> Indices:
    """Where agents report at a fixed rate, one that is silent has gone, though the model waits."""
    return np.flatnonzero(activities.observed | schema.irregular)
