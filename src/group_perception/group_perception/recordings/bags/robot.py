"""Looks for a robot in a bag."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from group_perception.intake.tf.links import read_links
from group_perception.recordings.bags.bag import open_bag
from group_perception.recordings.bags.topics import ODOMETRY, TF

_BASES = ("base_link", "base_footprint")
"""REP 105 and REP 120."""
_TF_MESSAGES = 200


def robot_option(path: Path) -> str | None:
    """The option that would make the bag's robot a newcomer, if it has one."""
    frames: set[str] = set()
    with open_bag(path, quiet=True) as bag:
        tf = [topic for topic, kind in bag.types.items() if kind == TF]
        for topic, _, data in islice(bag.messages(tf), _TF_MESSAGES):
            with suppress(Exception):  # Reading the people did without this message.
                frames.update(link.child for link in read_links(data, bag.deserializer(topic)))
    for base in _BASES:
        if named := sorted(frame for frame in frames if frame.rpartition("/")[2] == base):
            return f"--robot-frame {named[0]}"
    odometry = [topic for topic, kind in bag.types.items() if kind == ODOMETRY]
    return f"--robot-odometry {odometry[0]}" if odometry else None
