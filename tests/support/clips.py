"""Small datasets of two-person clips, from a sensor that sees a head, hands and feet."""

import math

import numpy as np

from group_models.layouts import Layout
from group_perception.frames import SECOND, Frame, Person
from group_perception.intake import InputSettings
from group_perception.recordings import write_recording
from group_training.datasets.labels import Label, write_labels
from group_training.encounters.examples.sources import DatasetFolder
from group_training.encounters.model_spec import plan
from group_training.engine.settings import TrainingSettings
from synthetic.scenes import COCO, skeleton

RATE = 10
JOINTS = (
    "head",
    *(name.replace("wrist", "hand").replace("ankle", "foot") for name in COCO.joints[5:]),
)
FACELESS = Layout("faceless", JOINTS)
MOVES = {"reach": ("right_hand", 0.6, 0.4), "kick": ("left_foot", 0.7, 0.5)}
QUICK = ["--geometry-epochs", "3", "--epochs", "1", "--bodies-per-batch", "1", "--width", "0.25"]
QUICK += ["--no-refit", "--gesture-epochs", "1", "--learning-rate", "0.01"]


def clip(action, actor, random, frames=8, distance=1.2):
    """`actor`, a or b, reaches, kicks or falls. The pair stands anywhere in the room."""
    yaw, place = random.uniform(-math.pi, math.pi), complex(*random.uniform(-3, 3, 2))
    ahead = np.array([math.cos(yaw), math.sin(yaw), 0.0])
    result = []
    for index in range(frames):
        people, done = [], index / max(frames - 1, 1)
        for name, sign in (("a", 1), ("b", -1)):
            spot = place - sign * distance / 2 * complex(*ahead[:2])
            points = skeleton(name, spot, yaw + (sign < 0) * math.pi).points[[0, *range(5, 17)]]
            if name == actor and action == "fall":
                heights, angle = points[:, 2:].copy(), min(2 * done, 1) * 1.5
                points += heights * (-sign * ahead * math.sin(angle) + [0, 0, math.cos(angle) - 1])
            elif name == actor:
                joint, forward, up = MOVES[action]
                points[JOINTS.index(joint)] += done * (sign * forward * ahead + [0, 0, up])
            people.append(Person(name, FACELESS, points + random.normal(0, 0.01, points.shape)))
        result.append(Frame(SECOND + index * SECOND // RATE, tuple(people)))
    return result


def write_clips(folder, count=24, groups=3, label=lambda action, actor: action, change=None):
    """labels.csv leaves out the recordings' extension. `change` maps each person's points."""
    random, labels = np.random.default_rng(0), []
    for number in range(count):
        action, actor = ("reach", "kick", "fall")[number % 3], "ab"[number // 3 % 2]
        frames = clip(action, actor, random)
        for person in (person for frame in frames for person in frame.people if change):
            person.points[:] = change(person.points)
        write_recording(folder / f"clip{number}.csv", frames)
        times, group = (frames[0].stamp, frames[-1].stamp), f"g{number * groups // count}"
        labels.append(Label(f"clip{number}", *times, "a", ("b",), label(action, actor), group))
    write_labels(folder / "labels.csv", labels)
    return labels


def read_clips(folder, **settings):
    data = DatasetFolder(folder, InputSettings())
    model_spec = plan(TrainingSettings(**settings), data.classes, data.layout_for)
    return model_spec, list(data.examples(model_spec))
