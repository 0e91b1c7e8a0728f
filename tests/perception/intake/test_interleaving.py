"""Two publishers on one topic, told from a tracker's usual slips by the messages alone."""

import random

import pytest
from support.replay import Replay

from group_perception.frames import SECOND
from group_perception.intake.checks.interleaving import InterleavingCheck
from group_training.cli import main
from synthetic import scenes, sensors

FRAMES = scenes.approach(welcome=True, rate=10.0)
CAUSE = "on /skeletons alternate between different people"


def renamed(people):
    return tuple(person._replace(id=str(number)) for number, person in enumerate(people))


def interleaved(first, second, delay, every=1, frames=FRAMES):
    for number, frame in enumerate(frames):
        yield frame._replace(people=first(frame.people))
        if number % every == 0:
            yield frame._replace(stamp=frame.stamp + delay, people=second(frame.people))


def doubts(frames):
    check = InterleavingCheck("/skeletons")
    return [bool(check.check(frame).doubt) for frame in frames]


SPLITS = {
    "halves": (lambda people: people[:2], lambda people: people[2:]),
    "overlapping": (lambda people: people[:3], lambda people: people[2:]),
    "equal ids": (lambda people: renamed(people[:2]), lambda people: renamed(people[2:])),
}


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("delay", [0, SECOND // 50, -SECOND // 4, -100 * SECOND])
@pytest.mark.parametrize("every", [1, 3])
def test_doubt_comes_soon_and_stays(split, delay, every):
    found = doubts(interleaved(*SPLITS[split], delay, every))
    assert all(found[7 * (every + 1) :])


@pytest.mark.parametrize("count", [0, 3])
def test_people_who_are_only_in_late_messages_are_hidden(count):
    assert doubts(interleaved(lambda people: people[:count], tuple, 0))[-1]


@pytest.mark.parametrize("delay", [0, SECOND // 50])
def test_a_bag_gives_no_verdict_and_the_cause(tmp_path, capsys, delay):
    wires = sensors.encode_all("skeletons", interleaved(*SPLITS["overlapping"], delay))
    assert main(["recognize", str(sensors.write_bag(tmp_path / "bag", wires))]) == 1
    assert CAUSE in capsys.readouterr().err


def test_doubt_ends_with_the_second_publisher():
    frames = [*interleaved(*SPLITS["halves"], 0, frames=FRAMES[:20])]
    frames += [frame._replace(people=frame.people[:2]) for frame in FRAMES[20:]]
    found = Replay(sensors.encode_all("skeletons", frames)).frames
    assert CAUSE in found[39].doubt
    assert not any(frame.doubt or not frame.people for frame in found[72:])


@pytest.mark.parametrize("missed", [0.1, 0.3])
@pytest.mark.parametrize("name", [tuple, renamed])
def test_one_tracker_that_misses_repeats_and_reorders_passes(missed, name):
    rng, frames = random.Random(0), []
    for frame in scenes.approach(welcome=True, rate=30.0, size=5):
        for _ in range(rng.choice([1, 1, 2])):
            people = [person for person in frame.people if rng.random() > missed]
            frames.append(frame._replace(people=name(rng.sample(people, len(people)))))
        if rng.random() < 0.2:
            frames[-2:] = frames[:-3:-1]
    assert not any(doubts(frames))


def test_a_depth_that_jumps_to_and_fro_passes():
    def deeper(people):
        return people[0]._replace(points=people[0].points + 1.5), *people[1:]

    assert not any(doubts(interleaved(tuple, deeper, SECOND // 50)))
