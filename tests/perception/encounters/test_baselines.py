import math

import pytest

from group_models.relations import BASELINE, EARLIER, POSITION, RESTLESS, WATCHED
from group_perception.bodies import sight
from group_perception.encounters.baselines import Baselines
from group_perception.frames import SECOND, pose_person
from group_perception.resampling import Resampler
from group_perception.tracking import Tracker
from synthetic.scenes import ease

STEP_AT = 10.0


def remembered(seconds, sway):
    """The position's columns, for someone who sways along y and once steps 0.5 m along x."""
    tracker, resampler, baselines = Tracker(), Resampler(None), Baselines()
    for fifth in range(round(5 * seconds)):
        time, stamp = fifth / 5, SECOND + fifth * SECOND // 5
        person = pose_person("a", 0.5 * ease(time, STEP_AT, 1.5), sway * math.sin(time), 0.0)
        tracker.update(stamp, sight([person]))
        list(resampler.update(stamp, tracker.tracks))
        baselines.update(list(tracker.tracks.values()), resampler.settled(["a"]), 0.2)
    return dict(enumerate(baselines.columns["a"][POSITION], start=BASELINE))


@pytest.mark.parametrize(
    ("after", "sway", "shows"), [(19, 0.15, True), (30, 0.15, False), (45, 0, True), (70, 0, False)]
)
def test_a_step_shows_for_twenty_seconds_and_longer_among_still_people(after, sway, shows):
    assert remembered(STEP_AT + after, sway)[BASELINE].real == pytest.approx(
        0.0 if shows else 0.5, abs=0.03
    )


def test_a_fresh_step_is_not_restlessness_and_swaying_is():
    calm, swaying = remembered(STEP_AT + 2.5, 0.0), remembered(STEP_AT + 2.5, 0.15)
    assert calm[EARLIER] == pytest.approx(0) == calm[RESTLESS]
    assert swaying[RESTLESS].real > 0.03
    assert calm[WATCHED].real == pytest.approx(9, abs=0.7)
