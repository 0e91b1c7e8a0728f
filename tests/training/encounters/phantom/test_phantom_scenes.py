import cmath
import math
import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from group_models.geometric import GeometricRule
from group_perception.bodies import sight
from group_perception.errors import RecordingError
from group_perception.frames import SECOND, Frame, View, nanoseconds
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from group_training.encounters.phantom import PLAIN, STYLES, PhantomSettings, SceneFinder
from group_training.encounters.phantom.dataset import with_split_groups
from synthetic.scenes import START, ease, edit, pose, skeleton, verdicts


def standing(seconds, *, rate=10, size=3, figure=pose, sway=0.02, others=lambda time: ()):
    """Members m0, m1, ... who sway on a ring about the origin, and `others(time)`."""
    for time in np.arange(0, seconds, 1 / rate).tolist():
        people = []
        for index in range(size):
            place = cmath.rect(0.5 + 0.07 * size, math.tau * index / size)
            swayed = place + cmath.rect(sway, 0.7 * time + index)
            people.append(figure(f"m{index}", swayed, cmath.phase(-place)))
        yield Frame(START + nanoseconds(time), (*people, *others(time)), "map")


def find(frames, **options):
    return list(SceneFinder("r", PhantomSettings(**options)).find(frames))


def seconds(stamp):
    return (stamp - START) / SECOND


def places(frame):
    return {sighting.person.id: sighting.position for sighting in sight(frame.people)}


def test_the_real_half_is_the_recording_and_a_newcomer():
    frames = list(standing(21, figure=skeleton))
    scene = find(frames)[-1]
    recorded = {frame.stamp: frame for frame in frames}
    assert scene.appears - scene.start == 10 * SECOND
    assert scene.members == ("m0", "m1", "m2")
    for frame in scene.frames():
        people = {person.id: person.points for person in frame.people}
        assert (people.pop("phantom", None) is not None) == (frame.stamp >= scene.appears)
        assert people.keys() == set(scene.members)
        assert all(np.array_equal(people[p.id], p.points) for p in recorded[frame.stamp].people)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(2, 6))
def test_a_twin_differs_only_by_rigid_moves_that_clear_the_way(seed, size):
    (scene,) = find(
        standing(14.5, figure=skeleton, size=size, rate=5), seed=seed, styles=(*STYLES,)
    )
    real = scene.frames()
    stood = places(real[-1])
    stop = stood.pop("phantom")
    nearest = sorted(stood, key=lambda member: abs(stood[member] - stop))
    for style in scene.styles:
        twin, moved = scene.frames(style), set()
        for one, other in zip(real, twin, strict=True):
            assert one.stamp == other.stamp
            for before, after in zip(one.people, other.people, strict=True):
                if not np.array_equal(before.points, after.points):
                    moved.add(before.id)
                    assert one.stamp > scene.reaction
                    spans = [
                        np.linalg.norm(p.points - p.points[0], axis=1) for p in (before, after)
                    ]
                    assert spans[0] == pytest.approx(spans[1])
        assert 1 <= len(moved) <= STYLES[style].members
        assert moved <= set(nearest[:3])  # Swaying may exchange the second and the third.
        for member in moved:
            place = places(twin[-1])[member]
            assert abs(place - stood[member]) == pytest.approx(STYLES[style].step, abs=1e-6)
            assert abs((place / stop).imag) >= abs((stood[member] / stop).imag) - 0.02
        assert scene.label("r", style) == scene.label("r")._replace(label="accommodate")


@pytest.mark.parametrize("rate", [1, 15, 120])
def test_twins_get_their_labels_as_verdicts_at_any_rate(rate):
    finder = SceneFinder("r")
    scene = list(finder.find(standing(16, rate=rate)))[-1]
    assert finder.interpolated_from == (1 if rate == 1 else None)
    assert 9 < len(scene.frames()) / seconds(START + scene.end - scene.start) < 61
    for style, behavior in ((None, Behavior.IGNORE), (PLAIN, Behavior.ACCOMMODATE)):
        assert verdicts(Pipeline(GeometricRule()).run(scene.frames(style)))[-1] is behavior


def test_input_too_slow_to_show_a_step_is_refused():
    with pytest.raises(RecordingError, match="a sample every 3 s"):
        find(standing(60, rate=1 / 3))


def joiner(time):
    return [pose("real", cmath.rect(5 - 4.2 * ease(time, 30, 5), 1.0), 1.0 + math.pi)]


def waiter(time):
    return [pose("real", cmath.rect(5 - 2.8 * ease(time, 30, 5), 1.0), 1.0 + math.pi)]


def leaver(time):
    return [pose("real", cmath.rect(0.8 + 4.2 * ease(time, 30, 5), 1.0), 1.0 + math.pi)]


@pytest.mark.parametrize("others", [joiner, waiter, leaver])
def test_no_scene_holds_a_real_coming_or_going(others):
    scenes = find(standing(60, rate=5, others=others))
    before = [scene for scene in scenes if seconds(scene.end) <= 31]
    after = [scene for scene in scenes if seconds(scene.start) >= 31]
    assert before
    assert after
    assert len(before) + len(after) == len(scenes)


def test_restlessness_and_passers_by_cost_no_scene():
    def passing(time):
        return [pose("real", complex(time - 15, 2.0), 0.0)]

    def times(**options):
        return [scene.appears for scene in find(standing(30, rate=5, **options))]

    assert times(sway=0.0) == times(sway=0.25) == times(others=passing) != []


def test_the_newcomer_keeps_clear_of_a_crowd():
    def crowd(time):
        return [pose(f"x{n}", cmath.rect(2.3, n / 4), n / 4) for n in range(20)]

    scenes = [s for s in find(standing(18, rate=5, others=crowd)) if "m0" in s.members]
    assert scenes
    for scene in scenes:
        for frame in scene.frames():
            people = places(frame)
            newcomer = people.pop("phantom", math.inf)
            assert min(abs(newcomer - place) for place in people.values()) > 0.45


def test_a_member_keeps_one_id_and_the_newcomer_takes_nobodys():
    def renamed(time, person):
        if person.id == "m0":
            return person._replace(id="phantom")
        return person._replace(id="7") if person.id == "m1" and time > 8 else person

    scene = find(edit(list(standing(21)), renamed))[-1]
    assert (scene.newcomer, scene.members) == ("phantom2", ("m1", "m2", "phantom"))
    assert places(scene.frames()[-1]).keys() == {scene.newcomer, *scene.members}


def test_no_scene_spans_a_silence_or_leaves_the_part():
    frames = [frame for frame in standing(80, rate=5) if not 40 < seconds(frame.stamp) < 43]
    spans = [(seconds(s.start), seconds(s.end)) for s in find(frames, start=20, end=70)]
    assert {(start >= 20 and end <= 40, start >= 43 and end <= 70) for start, end in spans} == {
        (True, False),
        (False, True),
    }


def test_scenes_that_overlap_share_a_split_group_and_there_are_several():
    numbered = list(with_split_groups(find(standing(130, rate=4))))
    assert len({number for number, _ in numbered}) >= 4
    for (one, earlier), (other, later) in combinations(numbered, 2):
        assert one == other or earlier.end < later.start


def test_memory_does_not_grow_with_the_recording():
    def peak(length):
        tracemalloc.start()
        for _ in SceneFinder("r", PhantomSettings(every=10)).find(standing(length, rate=4)):
            pass
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    short = peak(50)
    assert peak(200) < 1.5 * short


def test_a_member_held_out_of_view_is_left_out_of_the_label():
    # The camera looks along +x, and its image leaves out m1's side.
    view = View((-4.0, 0.0, 1.2), (0, -1, 0), (0, 0, -1), (1, 0, 0), (-0.05, 1.0), (-1.0, 1.0))
    frames = [
        frame._replace(people=frame.people[::2], view=view) if seconds(frame.stamp) > 3 else frame
        for frame in standing(16)
    ]
    assert {scene.members for scene in find(frames)} == {("m0", "m2")}
