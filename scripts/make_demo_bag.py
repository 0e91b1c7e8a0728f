"""Writes the bundled demo bag: two simulated scenes that the default model has not trained on."""

from pathlib import Path

from group_perception.frames import SECOND, Frame
from group_perception.recordings.bag_writer import write_bag
from group_training.simulation import Sensor, simulate

BAG = Path(__file__).parents[1] / "src/group_bringup/bags/demo"
SCENES = ((3_000_049, "door", "abc", "first"), (3_000_026, "glance", "def", "second"))


def main() -> None:
    frames: list[Frame] = []
    start = SECOND
    for seed, style, members, newcomer in SCENES:
        trial = simulate(seed, styles=[style], group_size=3, sensor=Sensor(rate=20), robot=False)
        (label,) = trial.labels
        names = dict(zip((label.newcomer, *label.members), (newcomer, *members), strict=True))
        for frame in trial.frames:
            people = tuple(person._replace(id=names[person.id]) for person in frame.people)
            frames.append(Frame(start + frame.stamp - trial.frames[0].stamp, people, "map"))
        start = frames[-1].stamp + SECOND
    write_bag(BAG, frames)


if __name__ == "__main__":
    main()
