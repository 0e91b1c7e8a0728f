"""Machine-made labels for DotA 2: a team fight is a cluster of deaths, as OpenDota defines it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from group_perception.activity.events import Events, plain_word
from group_perception.frames import SECOND
from group_training.activity.importers.dota import DEATH, DIRE, RADIANT, team_of
from group_training.activity.labels import GROUP, ActivityLabel

TEAM_FIGHT = "Team Fight"
MARGIN = 15 * SECOND
MIN_DEATHS = 3
REACH = 16
"""Cells from a death within which a hero takes part: about 2,000 game units."""

FOUNTAINS = {RADIANT: 74 + 75j, DIRE: 182 + 177j}
FOUNTAIN_RADIUS = 8
MIN_DEAD_SAMPLES = 5
"""Teleporting home also ends at the fountain, but after only three seconds of standing still."""


class HeroPath(NamedTuple):
    stamps: NDArray[np.int64]
    places: NDArray[np.complex128]

    def at(self, stamp: int) -> complex:
        return self.places[max(int(np.searchsorted(self.stamps, stamp, "right")) - 1, 0)]


class Death(NamedTuple):
    stamp: int
    agent: str


def label_team_fights(match: str, events: Events) -> list[ActivityLabel]:
    """One group label for each fight, for the heroes that were near any of its deaths."""
    heroes = tracks(events)
    labels = []
    for deaths in fights(find_deaths(events), int(events.stamps[-1])):
        near = tuple(
            agent
            for agent, track in heroes.items()
            if any(
                abs(track.at(stamp) - heroes[dead].at(stamp)) <= REACH
                for stamp, dead in deaths
                if dead in heroes
            )
        )
        start, end = deaths[0].stamp - MARGIN, deaths[-1].stamp + MARGIN
        labels.append(ActivityLabel(match, start, end, near, GROUP, TEAM_FIGHT))
    return [label for label in labels if label.agents]


def fights(deaths: list[Death], last_stamp: int) -> list[list[Death]]:
    """Three or more deaths, each within 15 s of the last. One that the match's end cuts is lost."""
    clusters: list[list[Death]] = []
    for death in sorted(deaths):
        if not clusters or death.stamp - clusters[-1][-1].stamp > MARGIN:
            clusters.append([])
        clusters[-1].append(death)
    return [
        cluster
        for cluster in clusters
        if len(cluster) >= MIN_DEATHS and cluster[-1].stamp + MARGIN <= last_stamp
    ]


def find_deaths(events: Events) -> list[Death]:
    """From the log's death events or, where it has only positions, from respawns."""
    if "event" not in events.categories:
        return [
            Death(stamp, agent)
            for agent, track in tracks(events).items()
            for stamp in _stops_before_respawns(track, FOUNTAINS[team_of(int(agent))])
        ]
    codes, names = events.categories["event"]
    deaths = [code for code, name in enumerate(names) if plain_word(name) == DEATH]
    rows = np.flatnonzero(np.isin(codes, deaths))
    agents = events.agents
    return [Death(int(events.stamps[row]), agents.names[agents.codes[row]]) for row in rows]


def tracks(events: Events) -> dict[str, HeroPath]:
    if not events.numbers.keys() >= {"x", "y"}:
        return {}
    places = events.numbers["x"] + 1j * events.numbers["y"]
    rows = {
        agent: np.flatnonzero((events.agents.codes == code) & np.isfinite(places))
        for code, agent in enumerate(events.agents.names)
    }
    return {
        agent: HeroPath(events.stamps[own], places[own]) for agent, own in rows.items() if len(own)
    }


def _stops_before_respawns(track: HeroPath, fountain: complex) -> list[int]:
    """A dead hero stays where it died, and then jumps to its fountain."""
    arrivals = np.flatnonzero(np.r_[True, np.diff(track.places) != 0])
    away = abs(track.places[arrivals] - fountain)
    respawns = (away[1:] <= FOUNTAIN_RADIUS) & (away[:-1] > 2 * FOUNTAIN_RADIUS)
    return track.stamps[arrivals[:-1][respawns & (np.diff(arrivals) > MIN_DEAD_SAMPLES)]].tolist()
