"""The skeleton that a network takes from its data, and that skeleton's sides and limbs."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from itertools import combinations

from group_models.layouts import Layout, builtin_layout

_STAND_INS = {
    "nose": ("head", "head_top"),
    "left_wrist": ("left_hand",),
    "right_wrist": ("right_hand",),
    "left_ankle": ("left_foot",),
    "right_ankle": ("right_foot",),
}
_OTHER_SIDE = {"left": "right", "Left": "Right", "L": "R"}
_OTHER_SIDE |= {other: side for side, other in _OTHER_SIDE.items()}
_SIDE = re.compile(r"[Ll]eft|[Rr]ight|[LR](?=[A-Z])")
_ONE_SIDED = ("HeadSide",)
"""Markers that lie off the middle and have no partner."""
_LIMBS = (
    (("elbow", "uarm"), ("wrist", "hand")),
    (("knee", "thigh"), ("ankle", "foot", "shin", "toe")),
)


def stand_in(joint: str, available: Collection[str]) -> str:
    """The COCO joint itself, unless only a near one is available."""
    return next((name for name in (joint, *_STAND_INS.get(joint, ())) if name in available), joint)


def fit_layout(preset: Layout, seen: Collection[str]) -> Layout:
    """A marker set if the data has most of it; otherwise the COCO joints that the data has."""
    coco = builtin_layout("coco17")
    has_most = 2 * sum(joint in seen for joint in preset.joints) > len(preset.joints)
    if preset is not coco and has_most:
        return preset
    names = {joint: stand_in(joint, seen) for joint in coco.joints}
    joints = tuple(name for name in names.values() if name in seen)
    if joints == coco.joints or not joints:
        return coco
    edges = {frozenset(names[joint] for joint in edge) for edge in coco.edges}
    for absent in (name for name in names.values() if name not in seen):
        neighbours = {joint for edge in edges if absent in edge for joint in edge} - {absent}
        edges = {edge for edge in edges if absent not in edge}
        edges.update(map(frozenset, combinations(neighbours, 2)))
    return Layout(
        f"coco{len(joints)}-from-data",
        joints,
        edges=tuple(pair for pair in combinations(joints, 2) if frozenset(pair) in edges),
        center=tuple(joint for joint in coco.center if joint in joints) or joints[:1],
    )


@cache
def mirror_order(joints: tuple[str, ...]) -> list[int]:
    """Which joint takes each one's place in a mirror; -1 if none does."""
    partners = (_SIDE.sub(lambda side: _OTHER_SIDE[side[0]], joint) for joint in joints)
    return [
        joints.index(name) if name in joints and name not in _ONE_SIDED else -1 for name in partners
    ]


@cache
def limbs(joints: tuple[str, ...]) -> list[tuple[list[int], list[int]]]:
    """The joints in the middle and at the end of each arm and leg."""

    def rows(side: str, words: Iterable[str]) -> list[int]:
        pattern = re.compile(f"{side}.*({'|'.join(words)})", re.IGNORECASE)
        return [row for row, joint in enumerate(joints) if pattern.match(joint)]

    return [(rows(side, middle), rows(side, end)) for middle, end in _LIMBS for side in "lr"]
