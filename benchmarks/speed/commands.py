"""CPU time and peak memory of every reader and file command, each run as its own process."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.replay import RATE, write_take
from benchmarks.support.child import COMMAND, Cost, cost_of
from group_models.inference import DEFAULT_MODEL, find_model_file
from group_models.layouts import builtin_layout
from group_perception.frames import SECOND, Frame, Person, pose_person
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_training.simulation import Sensor, simulate
from synthetic import captures

SEED = 1_000_417
IMPORTS = """
from group_perception.intake import InputSettings
from group_perception.recordings import read_recording, write_recording
"""
READ = IMPORTS + "for _ in read_recording(sys.argv[1], InputSettings()): pass"
COPY = IMPORTS + "write_recording(sys.argv[2], read_recording(sys.argv[1], InputSettings()))"


def noise(people: int, layout: str, seconds: int, rate: int = RATE) -> Iterator[Frame]:
    """Random points, one in twenty missing. A reader does not care that they are no bodies."""
    random = np.random.default_rng(SEED)
    for number in range(seconds * rate):
        if layout == "pose":
            places = random.uniform(-3, 3, (people, 3)).tolist()
            crowd = [pose_person(f"p{i}", *place) for i, place in enumerate(places)]
        else:
            joints = builtin_layout(layout)
            points = random.uniform(-3, 3, (people, len(joints.joints), 3))
            points[random.random(points.shape[:2]) < 0.05] = np.nan
            crowd = [Person(f"p{i}", joints, own) for i, own in enumerate(points)]
        yield Frame(number * SECOND // rate, tuple(crowd))


def write_capture(path: Path, frames: Iterator[Frame]) -> None:
    markers = captures.named_points(list(frames))
    if path.suffix == ".c3d":
        captures.write_c3d(path, markers)
    else:
        is_trc = path.suffix == ".trc"
        path.write_text(
            captures.trc_text(markers) if is_trc else captures.motive_text({"Marker": markers})
        )


def write_spreadsheet(path: Path, frames: Iterator[Frame]) -> None:
    """Semicolons, decimal commas, quoted ids and CRLF."""
    write_recording(path, frames)
    rows = (line.split(",") for line in path.read_text().splitlines())
    text = "".join(f'{time};"{person}";{";".join(rest)}\r\n' for time, person, *rest in rows)
    path.write_text(text.replace(".", ","), newline="")


def write_by_person(path: Path, frames: Iterator[Frame]) -> None:
    write_recording(path, frames)
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(sorted(rows, key=lambda row: row.split(",")[1])))


def write_sqlite(path: Path, frames: Iterator[Frame]) -> None:
    write_bag(path, frames, storage="sqlite3")


# A title, a file name, its writer, then people, layout, the long file's seconds and the rate.
READERS = (
    ("Skeleton CSV", "a.csv", write_recording, 4, "coco17", 400, RATE),
    ("Skeleton CSV, crowd", "a.csv", write_recording, 200, "zed38", 10, 10),
    ("Skeleton CSV, by person", "a.csv", write_by_person, 4, "coco17", 400, RATE),
    ("Skeleton CSV, spreadsheet's", "a.csv", write_spreadsheet, 4, "coco17", 400, RATE),
    ("Pose CSV", "a.csv", write_recording, 20, "pose", 400, RATE),
    ("Motive CSV", "a.csv", write_capture, 4, "motive37", 60, 120),
    ("TRC", "a.trc", write_capture, 4, "motive37", 60, 120),
    ("C3D", "a.c3d", write_capture, 4, "motive37", 60, 120),
    ("mcap", "a", write_bag, 4, "coco17", 400, RATE),
    ("sqlite3", "a", write_sqlite, 4, "coco17", 400, RATE),
)


def show(title: str, sizes: str, small: Cost, large: Cost | None = None) -> None:
    costs = [cost for cost in (small, large) if cost]
    seconds = ", ".join(f"{cost.cpu_seconds:.2f}" for cost in costs)
    megabytes = ", ".join(f"{cost.megabytes:.0f}" for cost in costs)
    print(f"| {title} | {sizes} | {seconds} | {megabytes} |", flush=True)


def time_readers() -> None:
    for number, (title, name, write, people, layout, seconds, rate) in enumerate(READERS):
        lengths = seconds // 10, seconds
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{length}{name}") for length in lengths]
            for path, length in zip(paths, lengths, strict=True):
                write(path, noise(people, layout, length, rate))
            sizes = f"{people} `{layout}` at {rate} Hz, {lengths[0]} and {lengths[1]} s"
            show(title, sizes, *(cost_of(READ, path) for path in paths))
            if number == 0:
                copies = (cost_of(COPY, path, Path(folder, "copy.csv")) for path in paths)
                show("Skeleton CSV, read and written", sizes, *copies)


def time_commands(folder: Path) -> None:
    outputs = (folder / f"out{number}" for number in range(100))

    def run(*words: object) -> Cost:
        return cost_of(COMMAND, *words, "--out", next(outputs))

    for words in ("--help", "recognize --help", "train --help", "info"):
        show(f"`{words}`", "", cost_of(COMMAND, *words.split()))
    show("`export`", "the default model", run("export", find_model_file(DEFAULT_MODEL)))

    scene = {"label": "accommodate", "sensor": Sensor(), "layout": "motive37", "robot": False}
    trial = simulate(SEED, group_size=5, **scene)
    takes = [write_take(folder, trial, seconds, "csv") for seconds in (15, 150)]
    for command in ("recognize", "groups", "encounters", "evaluate"):
        given = [take.parent if command == "evaluate" else take for take in takes]
        show(f"`{command}`", "6 `motive37`, 15 and 150 s", *(run(command, one) for one in given))

    datasets = {scenes: folder / f"scenes{scenes}" for scenes in (4, 40)}
    costs = (
        cost_of(COMMAND, "simulate", "--scenes", scenes, "--seed", SEED, "--out", path)
        for scenes, path in datasets.items()
    )
    show("`simulate`", "4 and 40 scenes", *costs)
    show("`evaluate`", "4 and 40 scenes", *(run("evaluate", path) for path in datasets.values()))


def main() -> None:
    print("Simulated input; start-up included.\n")
    print("| Reader or command | Input | CPU seconds | Peak MB |\n|---|---|---|---|")
    if "commands" not in sys.argv:
        time_readers()
    if "readers" not in sys.argv:
        with tempfile.TemporaryDirectory() as folder:
            time_commands(Path(folder))


if __name__ == "__main__":
    main()
