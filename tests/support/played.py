"""Matches as the messages that activity_node takes, and as datasets on disk."""

from types import SimpleNamespace

from group_perception.frames import SECOND
from group_training.activity.dataset import ActivityDataset, write_activity_dataset
from group_training.activity.labels import ActivityLabel
from synthetic.activities import random_match


def message(stamp, *events, match="", next_in=0.0):
    """Looks like an `AgentEventArray`, and needs no ROS."""
    sec, nanosec = divmod(stamp, SECOND)
    header = SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id="")
    return SimpleNamespace(header=header, match=match, events=list(events), next_in=next_in)


def event(agent, **features):
    words = {name: value for name, value in features.items() if isinstance(value, str)}
    numbers = {name: value for name, value in features.items() if name not in words}
    return SimpleNamespace(
        agent=agent,
        numeric_names=list(numbers),
        numeric_values=list(numbers.values()),
        categorical_names=list(words),
        categorical_values=list(words.values()),
    )


def messages(events, match=""):
    """One for each event, which leaves out what it does not know."""
    for row, stamp in enumerate(events.stamps.tolist()):
        features = {n: v[row] for n, v in events.numbers.items() if v[row] == v[row]}
        features |= {
            n: c.names[c.codes[row]] for n, c in events.categories.items() if c[0][row] >= 0
        }
        yield message(
            stamp, event(events.agents.names[events.agents.codes[row]], **features), match=match
        )


def write_matches(folder, names=("one", "two"), seconds=30.0):
    """Random matches. Everyone farms for 10 s, and p0 and p1 fight from 15 to 20 s."""
    events = {name: random_match(seed, seconds=seconds) for seed, name in enumerate(names)}
    labels = []
    for name, own in events.items():
        labels += [
            ActivityLabel(name, 0, 10 * SECOND, own.agents.names, "individual", "farm"),
            ActivityLabel(name, 15 * SECOND, 20 * SECOND, ("p0", "p1"), "group", "fight"),
        ]
    dataset = ActivityDataset(events, labels, {name: name for name in names}, "Random matches.")
    write_activity_dataset(folder, dataset)
    return dataset
