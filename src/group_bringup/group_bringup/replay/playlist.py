"""Which of a bag's topics are a node's inputs, and how `ros2 bag play` is to publish them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from group_perception.errors import InputError
from group_perception.intake import InputSettings
from group_perception.intake.sources import SOURCES
from group_perception.recordings.bags.bag import open_bag
from group_perception.recordings.bags.topics import (
    CAMERA_INFO,
    ODOMETRY,
    TF,
    choose_topics,
    find_topic,
    input_topics,
)

ROLES = "group_msgs/msg/Roles"
TF_TOPICS = ("/tf", "/tf_static")
DEPTH = 1000


class Playlist(NamedTuple):
    source: str
    targets: dict[str, str]
    """The node's topic for each of the bag's that is played."""
    people_messages: int

    @property
    def qos(self) -> dict[str, dict[str, object]]:
        """Reliable, whatever was recorded. TF is kept, since the node asks for it when needed."""
        return {
            topic: {
                "history": "keep_last",
                "depth": DEPTH,
                "reliability": "reliable",
                "durability": "transient_local" if target in TF_TOPICS else "volatile",
            }
            for topic, target in self.targets.items()
        }


def read_playlist(path: Path, settings: InputSettings, resolve: Callable[[str], str]) -> Playlist:
    """`resolve` gives the full name that a topic has for the node."""
    with open_bag(path) as bag:
        source, people = _people(bag.types, settings, resolve)
        targets = dict(people)
        for name, kind in (settings.robot_odometry, ODOMETRY), (settings.camera_info, CAMERA_INFO):
            if name:
                topic = find_topic(bag.types, _as_recorded(bag.types, name, resolve), [kind])
                targets[topic] = resolve(name)
        with suppress(InputError):
            roles = find_topic(bag.types, _as_recorded(bag.types, "roles", resolve), [ROLES])
            targets[roles] = resolve("roles")
        for topic in input_topics(bag.types, InputSettings(topics=tuple(people))):
            if bag.types[topic] == TF:
                targets[topic] = "/" + topic.rpartition("/")[2]
        return Playlist(source, targets, sum(bag.topics[topic].count for topic in people))


def _as_recorded(types: Mapping[str, str], name: str, resolve: Callable[[str], str]) -> str:
    """Of a bag of several robots, the node gets the topic in its own namespace."""
    return resolve(name) if resolve(name) in types else name


def _people(
    types: Mapping[str, str], settings: InputSettings, resolve: Callable[[str], str]
) -> tuple[str, dict[str, str]]:
    wanted = {_as_recorded(types, name, resolve): resolve(name) for name in settings.topics}
    usual = SOURCES[settings.source].default_topic
    if not wanted and usual and resolve(usual) in types:
        wanted = {resolve(usual): resolve(usual)}
    chosen = choose_topics(types, replace(settings, topics=tuple(wanted)))
    if not (wanted or SOURCES[chosen.source].default_topic):
        raise InputError(f"the node needs the source poses, and {list(chosen.topics)} as `topics`")
    targets = wanted.values() or [resolve(SOURCES[chosen.source].default_topic)]
    return chosen.source, dict(zip(chosen.topics, targets, strict=False))
