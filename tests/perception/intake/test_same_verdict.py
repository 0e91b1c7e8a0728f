"""One scene gives one verdict, whichever way it comes in."""

from functools import cache

import numpy as np
import pytest
from support.replay import Replay

from group_models.inference import load_model
from group_perception.frames import SECOND
from group_perception.pipeline import Pipeline
from group_perception.results import Behavior
from synthetic import scenes, sensors

pytestmark = [
    pytest.mark.parametrize("model", ["geometric", "ag-gcn"]),
    pytest.mark.parametrize("welcome", [True, False], ids=["welcome", "refusal"]),
]
Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
ROUTES = {
    "skeletons": ("skeletons", {}),
    "kinect": ("kinect", {}),
    "zed18": ("zed", {"layout": "zed18"}),
    "zed34": ("zed", {"layout": "zed34"}),
    "zed38": ("zed", {}),
    "yolo": ("yolo", {}),
    "ros4hri": ("ros4hri", {}),
    "markers": ("mocap_markers", {}),
    "vicon markers": ("mocap_markers", {"prefix": ""}),
    "vicon segments": ("mocap_bodies", {"with_markers": False}),
    "rigid bodies": ("mocap_bodies", {"segments": False}),
    "mocap_interfaces": ("mocap_bodies", {"segments": False, "package": "mocap_interfaces"}),
    "poses": ("poses", {}),
}


@cache
def scene(welcome):
    return scenes.approach(welcome=welcome, rate=10.0)


@cache
def through(route, welcome):
    source, options = ROUTES[route]
    return Replay(sensors.encode_all(source, scene(welcome), **options), source=source).frames


def decide(model, frames):
    return list(Pipeline(load_model(model)).run(frames))


def expected(welcome):
    return Behavior.ACCOMMODATE if welcome else Behavior.IGNORE


@pytest.mark.parametrize("route", ROUTES)
def test_through_every_source(model, welcome, route):
    assert scenes.final_verdict(decide(model, through(route, welcome))) is expected(welcome)


def test_from_a_still_and_a_moving_camera(model, welcome):
    def probabilities(speed):
        wires = []
        for frame in scene(welcome):
            time = speed * (frame.stamp - scenes.START) / SECOND
            camera = sensors.placement(-4 + 0.3 * time, 1, 1.2, 0.2 * time) @ sensors.OPTICAL
            wires += sensors.encode("skeletons", sensors.seen_from(frame, camera, "camera"))
            wires.append(sensors.tf(frame.stamp, ("odom", "camera", camera)))
        decisions = decide(model, Replay(wires).frames)
        assert scenes.final_verdict(decisions) is expected(welcome)
        return [decision.p_accommodate for decision in decisions]

    assert probabilities(1) == pytest.approx(probabilities(0), abs=0.01)


def test_with_the_robot_as_newcomer(model, welcome):
    wires = []
    for frame in scene(welcome):
        x, y, _ = frame.people[0].points[11:13].mean(axis=0)
        wires.append(sensors.odometry(frame.stamp, sensors.placement(x, y, 0, np.pi), "map"))
        wires += sensors.encode("skeletons", frame._replace(people=frame.people[1:]))
    decisions = decide(model, Replay(wires, robot_odometry="/odom").frames)
    assert {decision.newcomer_id for decision in decisions} == {"robot"}
    assert scenes.final_verdict(decisions) is expected(welcome)


@pytest.mark.parametrize(
    ("matrix", "settings", "text"),
    [
        (Y_UP, {"up_axis": "y"}, "lie down"),
        (sensors.OPTICAL, {"up_axis": "optical"}, "lie down"),
        (np.eye(4) * 1000, {"units": "mm"}, "height is 1568 m"),
        (np.eye(4) / 1000, {"units": "km"}, "height is 0.001568 m"),
    ],
)
def test_only_once_axes_and_units_are_declared(model, welcome, matrix, settings, text):
    frames = [sensors.seen_from(frame, matrix, "map") for frame in scene(welcome)]
    wires = sensors.encode_all("skeletons", frames)
    assert scenes.final_verdict(decide(model, Replay(wires, **settings).frames)) is expected(
        welcome
    )
    pipeline = Pipeline(load_model(model))
    assert scenes.verdicts(pipeline.run(Replay(wires).frames)) == []
    assert text in " ".join(pipeline.problems_seen)
