"""Names however they are spelt: of columns, and of joints with the layout they belong to."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

from group_models.layouts import Layout, builtin_layout
from group_perception.frames import plain_name

MAX_PREFIX = 200
TORSO = (("left_shoulder", "right_shoulder"), ("left_hip", "right_hip"))
_PUNCTUATION = re.compile(r"[\W_]+")


def column_name(heading: str) -> str:
    """A heading in lower case, with one underscore between its words."""
    return re.sub(r"[\s_-]+", "_", heading.strip("# \t").lower())


def joint_key(name: str) -> str:
    """The same for left_shoulder, "Left Shoulder" and LEFT-SHOULDER, in letters of any width."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name).casefold())


def split_subject(name: str, keys: Collection[str]) -> tuple[str, str] | None:
    """Subject and joint key of a name such as `Ann:L.ASIS` or `L.ASIS`; None for a stray."""
    name = plain_name(name)
    cuts = [(0, 0), *(found.span() for found in _PUNCTUATION.finditer(name, 0, MAX_PREFIX))]
    parts = ((name[:end], joint_key(name[start:])) for end, start in cuts)
    return next((part for part in parts if part[1] in keys), None)


@lru_cache(64)
def joint_keys(layout: Layout) -> tuple[str, ...]:
    return tuple(map(joint_key, layout.joints))


@lru_cache(64)
def coco_sources(layout: Layout) -> tuple[frozenset[str], ...]:
    """For each COCO joint that the layout supplies, the keys of the joints that it takes."""
    keys = joint_keys(layout)
    sources = filter(None, map(layout.sources, builtin_layout("coco17").joints))
    return tuple(frozenset(keys[index] for index in indices) for indices in sources)


def supplied_joints(layout: Layout, keys: set[str]) -> int:
    """How many COCO joints the layout gets out of `keys`."""
    return sum(sources <= keys for sources in coco_sources(layout))


def best_layout(keys: Collection[str], layouts: Iterable[Layout]) -> Layout:
    """The layout that gets most COCO joints out of `keys`, then knows most, then is smallest."""
    present = set(keys)

    def merit(layout: Layout) -> tuple[int, int, int]:
        supplied = supplied_joints(layout, present)
        return supplied, len(present.intersection(joint_keys(layout))), -len(layout.joints)

    return max(layouts, key=merit)


def body_layout(keys: Collection[str], layouts: Iterable[Layout]) -> Layout | None:
    """As `best_layout`, but None unless `keys` give both shoulders or both hips."""
    layout = best_layout(keys, layouts)
    present = {row for row, key in enumerate(joint_keys(layout)) if key in keys}
    has_torso = any(
        all(sources and present.issuperset(sources) for sources in map(layout.sources, pair))
        for pair in TORSO
    )
    return layout if has_torso else None


def may_stand_for(unknown: str, absent: str) -> bool:
    """Whether the key `unknown` may be another name for a joint that a body lacks.

    Any name may, for a joint of the torso. Trackers often lack the others, so those must be alike.
    """
    part = absent.removeprefix("left").removeprefix("right")
    alike = part in unknown.replace("forearm", "") or difflib.get_close_matches(
        unknown, [absent], 1, 0.8
    )
    return bool(alike) or part in ("shoulder", "hip")


def spare_keys(layouts: Iterable[Layout]) -> set[str]:
    """Joints that some layout knows and none takes a COCO joint from, such as a thumb."""
    known: set[str] = set()
    needed: set[str] = set()
    for layout in layouts:
        known.update(joint_keys(layout))
        needed.update(*coco_sources(layout))
    return known - needed
