"""Decides which of a bag's topics hold the people, and what places them."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from group_models.errors import some_of
from group_perception.errors import InputError
from group_perception.intake import InputSettings
from group_perception.intake.sources import SOURCES

TF = "tf2_msgs/msg/TFMessage"
ODOMETRY = "nav_msgs/msg/Odometry"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_SOURCE_OF_TYPE = {kind: name for name, source in SOURCES.items() for kind in source.types}
_MAX_LISTED = 40
_MIN_SERIES = 3
_log = logging.getLogger(__name__)


def choose_topics(types: Mapping[str, str], settings: InputSettings) -> InputSettings:
    """Fill in `source` and `topics` from the bag's type of each topic; InputError if unclear."""
    is_open = settings.source == InputSettings.source
    wanted = _SOURCE_OF_TYPE if is_open else SOURCES[settings.source].types
    if settings.topics:
        topics = list(dict.fromkeys(find_topic(types, name, wanted) for name in settings.topics))
    else:
        topics = _only_fit(types, settings.source, wanted)
    source, *others = sorted({_SOURCE_OF_TYPE[types[topic]] for topic in topics})
    if others:
        raise InputError(f"the topics must share one source, not {source} and {others[0]}")
    return replace(settings, source=source, topics=tuple(topics))


def input_topics(types: Mapping[str, str], settings: InputSettings) -> list[str]:
    """All that the node would subscribe to, with the settings that `choose_topics` gave."""
    topics = list(settings.topics)
    if settings.robot_odometry:
        topics.append(find_topic(types, settings.robot_odometry, [ODOMETRY]))
    if settings.camera_info:
        topics.append(find_topic(types, settings.camera_info, [CAMERA_INFO]))
    return topics + _tf_topics(types, settings.topics[0])


def find_topic(types: Mapping[str, str], name: str, wanted: Collection[str]) -> str:
    """The topic called `name`. A relative name may lie in any one namespace."""
    found = _called(types, name)
    if not found:
        raise InputError(f"it has no messages on {name}; {_contents(types)}")
    if len(found) > 1:
        raise InputError(f"{name} could be any of {', '.join(found)}; give the full name")
    if types[found[0]] not in wanted:
        raise InputError(f"{found[0]} has the type {types[found[0]]}, not {' or '.join(wanted)}")
    return found[0]


def _tf_topics(types: Mapping[str, str], people_topic: str) -> list[str]:
    """The global TF topics, and those of the namespace that the people are published in."""
    return [
        topic
        for topic, kind in types.items()
        for namespace, _, name in [topic.rpartition("/")]
        if kind == TF
        and name in ("tf", "tf_static")
        and (not namespace or people_topic.startswith(f"{namespace}/"))
    ]


def _called(topics: Collection[str], name: str) -> list[str]:
    exact = [topic for topic in topics if topic.lstrip("/") == name.lstrip("/")]
    return exact or [topic for topic in topics if topic.endswith(f"/{name}")]


def _only_fit(types: Mapping[str, str], preferred: str, wanted: Collection[str]) -> list[str]:
    fits: dict[str, list[str]] = {}
    for name, source in SOURCES.items():
        typed = [topic for topic, kind in types.items() if kind in source.types and kind in wanted]
        usual = _called(typed, source.default_topic)
        fits[name] = usual if usual or source.general_type else typed
    options = [(name, topic) for name in fits for topic in fits[name]]
    options = [option for option in options if option[0] == preferred] or options
    if len(options) == 1:
        return [options[0][1]]
    if options:
        choices = " or ".join(f"--source {name} --topics {topic}" for name, topic in options)
        raise InputError(f"several topics hold people; choose {choices}")
    poses = [topic for topic, kind in types.items() if kind in SOURCES["poses"].types]
    if (series := _only_series(poses)) and types[series[0]] in wanted:
        listed = some_of(series, _MAX_LISTED)
        _log.warning("Taking each of %s for a person; --topics chooses others.", listed)
        return series
    hint = "; name each person's PoseStamped topic with --topics" if poses else ""
    people = "skeletons or people" if len(wanted) > 2 else f"{preferred} topic"
    raise InputError(f"it has no {people}; {_contents(types)}{hint}")


def _only_series(topics: Collection[str]) -> list[str]:
    """Enough topics for an encounter that differ only in a namespace, as /p/1/pose does."""
    series = defaultdict(list)
    for topic in sorted(topics):
        parts = topic.split("/")
        for at in range(len(parts) - 1):
            series["/".join([*parts[:at], "*", *parts[at + 1 :]])].append(topic)
    found = [each for each in series.values() if len(each) >= _MIN_SERIES]
    return found[0] if len(found) == 1 else []


def _contents(types: Mapping[str, str]) -> str:
    listed = [f"{topic} ({kind})" for topic, kind in sorted(types.items())]
    return f"it holds {some_of(listed, _MAX_LISTED) or 'no messages'}"
