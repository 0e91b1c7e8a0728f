"""Skeleton layouts: named joints, defined as YAML files in this folder or by a user."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from group_models.errors import LayoutError, clause


@dataclass(frozen=True, eq=False)
class Layout:
    """The joints of one kind of skeleton, in the order that messages list them."""

    name: str
    joints: tuple[str, ...]
    derived: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Joints that it lacks by name, each the mean of some that it has."""
    edges: tuple[tuple[str, str], ...] = ()
    center: tuple[str, ...] = ()
    """The joints from which a graph network measures hop distance."""

    def sources(self, joint: str) -> tuple[int, ...]:
        """Indices of the joints whose mean is `joint`; empty if this layout cannot supply it."""
        names = (joint,) if joint in self.joints else self.derived.get(joint, ())
        return tuple(self.joints.index(name) for name in names)

    def to_mapping(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "joints": list(self.joints),
            "derived": {joint: list(parts) for joint, parts in self.derived.items()},
            "edges": [list(edge) for edge in self.edges],
            "center": list(self.center),
        }

    @classmethod
    def from_mapping(cls, data: Mapping[str, Any]) -> "Layout":
        """Build a layout from its YAML form; raises ValueError or TypeError if malformed."""
        if not isinstance(data, Mapping) or not {"name", "joints"} <= data.keys():
            raise ValueError("it needs the keys 'name' and 'joints'")
        if unknown := data.keys() - {"name", "joints", "derived", "edges", "center"}:
            raise ValueError(f"it has unknown keys {sorted(map(str, unknown))}")
        if not isinstance(data["name"], str):
            raise ValueError("its name must be text")
        layout = cls(
            name=data["name"],
            joints=_names(data["joints"]),
            derived={key: _names(parts) for key, parts in dict(data.get("derived", {})).items()},
            edges=tuple((one, other) for one, other in map(_names, data.get("edges", []))),
            center=_names(data.get("center", [])),
        )
        if not layout.joints or len(set(layout.joints)) < len(layout.joints):
            raise ValueError("its joints must be a list of distinct names")
        used = set(layout.center).union(*layout.edges, *layout.derived.values())
        if unknown := used - set(layout.joints):
            raise ValueError(f"it refers to {sorted(unknown)}, which are not among its joints")
        return layout


POSE = Layout("pose", ("position", "ahead"))
"""A person without joints. `ahead` lies along their heading, so it transforms like any point."""


def read_layout(path: Path, loader: Any = yaml.BaseLoader) -> Layout:
    """The base loader leaves every name as typed, where others read 010 as 8 and no as False."""
    try:
        return Layout.from_mapping(yaml.load(path.read_bytes(), loader))
    except (OSError, yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise LayoutError(f"Cannot read the layout {path}: {clause(error):.400}.") from error


@cache
def builtin_layout(name: str) -> Layout:
    # libyaml is ten times as fast, but deep nesting in a user's file would crash it.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return read_layout(Path(__file__).with_name(f"{name}.yaml"), loader)


def known_layouts(user_files: Iterable[str | Path] = ()) -> dict[str, Layout]:
    """Every skeleton layout by name: the built-in ones, then those in `user_files`."""
    builtin = [builtin_layout(path.stem) for path in sorted(Path(__file__).parent.glob("*.yaml"))]
    added = [read_layout(Path(path)) for path in user_files]
    return {layout.name: layout for layout in builtin + added}


class JointMap:
    """Picks joints by name out of one layout's points."""

    def __init__(self, layout: Layout, joints: Iterable[str]) -> None:
        sources = [layout.sources(joint) for joint in joints]
        self.supplied = sum(map(bool, sources))
        """How many of the joints the layout has."""
        self._first = np.array([indices[0] if indices else 0 for indices in sources])
        self._absent = np.flatnonzero([not indices for indices in sources])
        self._means = [(row, list(parts)) for row, parts in enumerate(sources) if len(parts) > 1]

    def __call__(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Map (..., layout joints, 3) to (..., joints, 3), with NaN for those not supplied."""
        mapped = points.take(self._first, axis=-2)
        if self._absent.size:
            mapped[..., self._absent, :] = np.nan
        for row, parts in self._means:
            mapped[..., row, :] = points.take(parts, axis=-2).mean(axis=-2)
        return mapped


def _names(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or any(isinstance(name, list | dict) for name in value):
        raise ValueError(f"expected a list of joint names, found {reprlib.repr(value)}")
    return tuple(map(str, value))
