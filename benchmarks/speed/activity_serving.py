"""Labelling a long match with `recognize`, and the activity node's delay against a bare echo.

The matches are random, and the models have the paper's size and random weights.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import HAS_ROS
from benchmarks.support.child import COMMAND, cost_of
from group_models.activity_spec.architecture import DEFAULT_ACTIVITY_MODEL
from group_models.model_file import write_model_file
from group_perception.activity.events import Coded, Events
from group_perception.frames import SECOND
from group_perception.recordings.events import write_events
from group_training.engine.export import export
from synthetic.activities import random_checkpoint, random_match

AGENTS, SECONDS, STEP = 10, 2400, 0.3
LIVE_STEPS, LIVE_PERIOD = 300, 0.04


def regular_match(seconds: float, rate: float) -> Events:
    """Everyone reports at once, with the columns of `random_match`."""
    random, frames = np.random.default_rng(0), round(seconds * rate)
    paths = random.normal(size=(2, frames, AGENTS)).cumsum(axis=1).reshape(2, -1)
    actions = random.integers(0, 3, frames * AGENTS).astype(np.int32)
    names = tuple(f"p{agent}" for agent in range(AGENTS))
    return Events(
        np.rint(np.arange(frames) / rate * SECOND).astype(np.int64).repeat(AGENTS),
        Coded(np.tile(np.arange(AGENTS, dtype=np.int32), frames), names),
        {"x": paths[0].round(2), "y": paths[1].round(2), "gold": 100.0 * actions},
        {"action": Coded(actions, ("dig", "move", "shoot"))},
    )


def write_paper_model(path: Path, preset: str) -> None:
    file, step = random_checkpoint(preset, width=1.0), round(STEP * SECOND)
    schema = replace(file.info.schema, step=step, slack=step // 2)
    write_model_file(path, export(replace(file, info=replace(file.info, schema=schema))))


def time_recognize(folder: Path, models: dict[str, Path]) -> None:
    matches = {
        "1 Hz": regular_match(SECONDS, 1),
        "10 Hz": regular_match(SECONDS, 10),
        "irregular, 0.3 a second": random_match(0, AGENTS, SECONDS, 0.3),
        "irregular, 3 a second": random_match(0, AGENTS, SECONDS, 3),
        "irregular, 30 a second": random_match(0, AGENTS, SECONDS, 30),
    }
    print(f"{AGENTS} agents, {SECONDS} s, steps of {STEP} s; CPU time, start-up included\n")
    print("| Rate | Events | Model | Real time | With `--report` | Peak MB | Report MB |")
    print("|---|---|---|---|---|---|---|")
    events, page = folder / "events.csv", folder / "report.html"
    for title, match in matches.items():
        write_events(events, {"match": match})
        for name, model in models.items():
            words = COMMAND, "recognize", events, "--model", model, "--out", folder / "out.csv"
            bare, full = cost_of(*words), cost_of(*words, "--report", page)
            print(
                f"| {title} | {len(match.stamps):,} | `{name}` | {SECONDS / bare.cpu_seconds:.0f} |"
                f" {SECONDS / full.cpu_seconds:.0f} | {full.megabytes:.0f} |"
                f" {page.stat().st_size / 1e6:.2f} |",
                flush=True,
            )


def time_node(model: Path) -> None:
    """Each message holds a whole step and announces the next, so it is answered at once."""
    from rclpy.serialization import serialize_message

    from group_bringup.isolation import private_domain
    from group_bringup.node_process import NodeProcess
    from group_bringup.play_events import event_messages
    from group_bringup.probe import open_probe
    from group_msgs.msg import AgentActivityArray, AgentEventArray

    messages = event_messages("", regular_match(LIVE_STEPS * STEP, 1 / STEP))
    with ExitStack() as stack:
        stack.enter_context(private_domain())
        words = [sys.executable, "-m", "benchmarks.support.echo", AgentEventArray.__name__]
        stack.callback(stack.enter_context(subprocess.Popen(words)).terminate)
        node = stack.enter_context(NodeProcess({"model": str(model)}, executable="activity_node"))
        probe = stack.enter_context(open_probe())
        probe.watched.append(node)
        paths: dict[str, tuple[Any, list[Any], list[float]]] = {
            name: (probe.create_publisher(AgentEventArray, into, 10), probe.collect(kind, out), [])
            for name, into, kind, out in (
                ("node", "agent_events", AgentActivityArray, "activities"),
                ("echo", "echo_in", AgentEventArray, "echo_out"),
            )
        }
        probe.connect(*(path[0] for path in paths.values()), topics=("activities", "echo_out"))
        for data in map(serialize_message, messages):
            for name, (publisher, received, delays) in paths.items():
                received.clear()
                start = time.perf_counter()
                publisher.publish(data)
                probe.spin_until(received.__len__, f"the {name}'s answer")
                delays.append(time.perf_counter() - start)
                probe.spin_for(LIVE_PERIOD / 2)
    delay, echo = (1e3 * statistics.median(path[2]) for path in paths.values())
    print(f"\nMedian delay: node {delay:.2f} ms, echo {echo:.2f} ms, {delay / echo:.1f}x")


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        models = {}
        for name in DEFAULT_ACTIVITY_MODEL, "dual-attention-lstm":
            models[name] = Path(folder, f"{name}.npz")
            write_paper_model(models[name], name)
        if "recognize" in parts:
            time_recognize(Path(folder), models)
        if "node" in parts and HAS_ROS:
            time_node(models[DEFAULT_ACTIVITY_MODEL])
        elif "node" in parts:
            print("The node is not run: it needs ROS 2 and the built workspace.")


if __name__ == "__main__":
    main(sys.argv[1:] or ["recognize", "node"])
