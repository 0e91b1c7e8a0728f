"""Which groups get a newcomer: those that stand, in view, while nobody real comes or goes.

The detector is asked only about the time before the newcomer appears. Asking that it keep the
group afterwards would leave out the restless groups, which are the ones to measure.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from group_perception.frames import nanoseconds
from group_training.encounters.phantom.windows import DURATION, LEADS, LOOK_AHEAD, MARGIN, Window

WALKED_OFF = 1.3
"""Metres from where they stood at which a member has gone."""
NEAR, AT_RING = 2.0, 0.5
"""Metres from the ring within which an outsider may be welcomed, and may be one of the group."""
APPROACH = 0.8
"""Metres gained on the ring that tell an outsider's coming from their shuffling."""
PAUSE_SAMPLES, PAUSE_RANGE = 8, 0.4
"""An outsider who moves fewer metres than this over so many samples has stopped."""
LAST_SECONDS = 2.0


def line_ups(window: Window) -> list[tuple[str, ...]]:
    """The members of each group that was detected for most of the shortest lead."""
    recent = window.groups[window.during(-LEADS[-1], 0.0)]
    counts = Counter(group.member_ids for groups in recent for group in groups)
    return sorted(members for members, count in counts.items() if 2 * count > len(recent))


def in_view(window: Window, members: Sequence[str]) -> tuple[str, ...]:
    """The members who are seen for half of the time with the newcomer; none if any is lost."""
    own = window.columns(members)
    there = (window.seen | window.held)[window.during(DURATION - LAST_SECONDS, DURATION), own]
    shares = window.seen[window.during(0.0, DURATION), own].mean(axis=0)
    return tuple(compress(members, shares >= 0.5)) if there.any(axis=0).all() else ()


def undisturbed_lead(window: Window, members: Sequence[str]) -> float | None:
    """The longest lead that gives a scene in which nobody comes or goes."""
    own = window.columns(members)
    stood = window.places_at(0.0)[own]
    places = window.position[:, own]
    away = np.abs(places - stood) > WALKED_OFF
    places = np.where(np.isfinite(places), places, stood)
    center = places.mean(axis=1, keepdims=True)
    distance = np.abs(window.position - center) - np.abs(places - center).mean(axis=1)[:, None]
    distance[:, own] = np.inf
    attends = ((center - window.position) * window.facing.conj()).real >= 0
    waits = (distance < AT_RING) | ((distance < NEAR) & attends & ~_elsewhere(window, members))
    visiting = window.seen & ((distance < 0) | (waits & _paused(window)))

    for lead in LEADS:
        scene = window.during(-lead - MARGIN, DURATION + MARGIN)
        ahead = window.during(-lead, DURATION + LOOK_AHEAD)
        if window.frames[0].stamp > window.stamp - nanoseconds(lead) or away[scene].any():
            continue
        comes = _arrives(distance[ahead], visiting[ahead])
        if not comes and not _arrives(distance[scene][::-1], visiting[scene][::-1]):
            return lead
    return None


def _arrives(distance: NDArray[np.float64], visiting: NDArray[np.bool_]) -> bool:
    """Whether a visitor was farther off before, or has turned up at the ring and stays."""
    farthest = np.fmax.accumulate(np.where(np.isinf(distance), np.nan, distance))
    walked_up = visiting & (farthest - distance > APPROACH)
    at_ring = (visiting & (distance < AT_RING)).sum(axis=0) > 2 * PAUSE_SAMPLES
    return bool(walked_up.any() or (np.isnan(distance[0]) & at_ring).any())


def _paused(window: Window) -> NDArray[np.bool_]:
    paused = np.zeros(window.position.shape, bool)
    places = np.where(window.seen, window.position, np.nan)  # Whoever is held stands still.
    moved = np.abs(places[PAUSE_SAMPLES:] - places[:-PAUSE_SAMPLES])
    paused[PAUSE_SAMPLES // 2 :][: len(moved)] = moved < PAUSE_RANGE
    return paused


def _elsewhere(window: Window, members: Sequence[str]) -> NDArray[np.bool_]:
    """Who stands, for most of the window, in a group that has none of these members."""
    own = set(members)
    counts = Counter(
        person
        for groups in window.groups
        for group in groups
        if own.isdisjoint(group.member_ids)
        for person in group.member_ids
    )
    return np.array([2 * counts[person] > len(window.groups) for person in window.ids], bool)
