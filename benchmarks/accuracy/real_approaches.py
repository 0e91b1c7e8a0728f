"""Whether p_accommodate tells who goes on to join a group, among real people in CocktailParty.

A case begins when someone who was in no group at the latest label comes within 1.5 m of a labelled
group's nearest member. They joined if either of the next two labels has them with any of its
members. Joining is only a proxy for a welcome: people push in, and welcomed people walk on.
"""

import argparse
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import SHARED_DATA
from benchmarks.accuracy.group_detection import read_groups
from group_models.inference import DEFAULT_MODEL, Model, load_model
from group_perception.frames import SECOND, Frame
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from group_perception.results import Decision
from group_perception.settings import PipelineSettings
from group_training.metrics import Estimate, bootstrap, ratio

DATA = SHARED_DATA / "cocktail_party"
NEAR = 1.5
WINDOW = 3 * SECOND
"""From the start of a case, the time over which a score is averaged."""
LABEL_PERIOD = 5 * SECOND
LEAD_IN = 5 * SECOND
"""How long before a case a pipeline with fixed roles starts."""

Labels = Mapping[int, Sequence[frozenset[str]]]


class Case(NamedTuple):
    stamp: int
    newcomer: str
    members: frozenset[str]
    joined: bool


class Party:
    def __init__(self, frames: Sequence[Frame]) -> None:
        self.frames = frames
        self._stamps = [frame.stamp for frame in frames]
        rows: dict[str, list[tuple[float, ...]]] = {}
        for frame in frames:
            for person in frame.people:
                rows.setdefault(person.id, []).append((frame.stamp, *person.points[:, :2].flat))
        self._tracks = {person: np.transpose(track) for person, track in rows.items()}

    def between(self, start: int, end: int) -> Sequence[Frame]:
        return self.frames[bisect_left(self._stamps, start) : bisect_left(self._stamps, end)]

    def cases(self, labels: Labels) -> Iterator[Case]:
        times = sorted(labels)
        for now, following, last in zip(times, times[1:], times[2:], strict=False):
            stamps = [f.stamp for f in self.between(now, min(following, now + LABEL_PERIOD))]
            later = [*labels[following], *labels[last]]
            for person in sorted(set(self._tracks).difference(*labels[now])):
                for members in labels[now]:
                    near = np.abs(self._sight_lines(person, members, stamps)).min(axis=0) < NEAR
                    for index in np.flatnonzero(near[1:] & ~near[:-1])[:1]:
                        joined = any(person in group and group & members for group in later)
                        yield Case(stamps[index + 1], person, members, joined)

    def gaze(self, case: Case) -> float:
        """The mean cosine between the members' headings and their lines to the newcomer."""
        stamps = self._window(case)
        headings = np.array([self._pose(member, stamps)[1] for member in sorted(case.members)])
        lines = self._sight_lines(case.newcomer, case.members, stamps)
        return float(np.cos(np.angle(lines * headings.conj())).mean())

    def nearness(self, case: Case) -> float:
        """Minus the mean distance to the nearest member, which knows nothing of any reaction."""
        lines = self._sight_lines(case.newcomer, case.members, self._window(case))
        return -float(np.abs(lines).min(axis=0).mean())

    def _window(self, case: Case) -> list[int]:
        return [frame.stamp for frame in self.between(case.stamp, case.stamp + WINDOW)]

    def _sight_lines(self, person: str, members: Iterable[str], stamps: list[int]) -> np.ndarray:
        places = [self._pose(member, stamps)[0] for member in sorted(members)]
        return self._pose(person, stamps)[0] - np.array(places)

    def _pose(self, person: str, stamps: list[int]) -> tuple[np.ndarray, np.ndarray]:
        known, *columns = self._tracks[person]
        x, y, ahead_x, ahead_y = (np.interp(stamps, known, column) for column in columns)
        return x + 1j * y, ahead_x - x + 1j * (ahead_y - y)


def mean_probability(case: Case, decisions: Iterable[Decision]) -> float:
    """NaN if no decision in the window pairs the newcomer with any of the members."""
    probabilities = [
        decision.p_accommodate
        for decision in decisions
        if decision.newcomer_id == case.newcomer
        and 0 <= decision.stamp - case.stamp < WINDOW
        and not case.members.isdisjoint(decision.group.member_ids)
    ]
    return float(ratio(sum(probabilities), len(probabilities)))


def with_detected_roles(party: Party, cases: Sequence[Case], model: Model) -> np.ndarray:
    decisions = list(Pipeline(model).run(party.frames))
    return np.array([mean_probability(case, decisions) for case in cases])


def with_given_roles(party: Party, cases: Sequence[Case], model: Model) -> np.ndarray:
    scores = []
    for case in cases:
        roles = PipelineSettings(members=tuple(case.members), newcomers=(case.newcomer,))
        frames = party.between(case.stamp - LEAD_IN, case.stamp + WINDOW)
        scores.append(mean_probability(case, Pipeline(model, roles).run(frames)))
    return np.array(scores)


def auc(cases: Sequence[Case], scores: np.ndarray) -> Estimate:
    """Ties count half. Cases that begin in the same half minute are resampled together."""
    joined = np.array([case.joined for case in cases])
    wins = (1 + np.sign(scores[joined, None] - scores[~joined])) / 2

    def statistic(weights: np.ndarray) -> dict[str, np.ndarray]:
        joiners, others = weights[:, joined], weights[:, ~joined]
        pairs = joiners.sum(axis=1) * others.sum(axis=1)
        return {"auc": ratio((joiners @ wins * others).sum(axis=1), pairs)}

    return bootstrap(statistic, [str(case.stamp // (30 * SECOND)) for case in cases])["auc"]


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="Holds tracks.csv and groups.csv.")
    parser.add_argument("--models", nargs="+", default=[DEFAULT_MODEL, "geometric"])
    args = parser.parse_args(argv)
    if not args.data.is_dir():
        print(f"Skipped: the CocktailParty recording is not in {args.data}.")
        return
    party = Party(list(read_recording(args.data / "tracks.csv", InputSettings())))
    cases = list(party.cases(read_groups(args.data / "groups.csv")))
    print(f"{len(cases)} real approaches, {sum(case.joined for case in cases)} of which joined.")
    print("Joining is only a proxy for a welcome. AUC, with its 95 % interval:")

    def report(name: str, scores: np.ndarray) -> None:
        print("{:<64}{:.2f} ({:.2f} to {:.2f})".format(name, *auc(cases, scores)), flush=True)

    for rule in (party.gaze, party.nearness):
        report(f"{rule.__name__} rule, roles given", np.array([rule(case) for case in cases]))
    for name in args.models:
        model = load_model(name)
        for roles, score in (("given", with_given_roles), ("detected", with_detected_roles)):
            scores = score(party, cases, model)
            undecided = np.isnan(scores).sum()
            for default in (0.5, 0.0) if undecided else (0.5,):
                note = f", {undecided} undecided count as {default}" if undecided else ""
                report(f"{name}, roles {roles}{note}", np.nan_to_num(scores, nan=default))


if __name__ == "__main__":
    main(sys.argv[1:])
