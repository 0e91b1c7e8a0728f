"""Replay speed and peak memory of `recognize` and `evaluate`, each run as its own process.

Name `commands` or `cores` to run only that part.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from benchmarks.support.child import COMMAND, Cost, cost_of
from group_perception.frames import SECOND, Frame
from group_perception.recordings import write_recording
from group_perception.recordings.bag_writer import write_bag
from group_perception.recordings.bags.definitions import typestore
from group_training.datasets.labels import Label, write_labels
from group_training.simulation import Sensor, Trial, simulate

RATE, SHORT, LONG = 40, 30, 300
SEED = 1_000_002
RECORDINGS, RECORDING_SECONDS = 16, 120
IMAGE_RATE, IMAGE_BYTES = 10, 640 * 480 * 3


def looped(trial: Trial, seconds: int) -> Iterator[Frame]:
    """The scene forwards and backwards, so that nobody jumps."""
    frames = islice(cycle(trial.frames + trial.frames[-2:0:-1]), seconds * RATE)
    start = trial.frames[0].stamp
    return (frame._replace(stamp=start + i * SECOND // RATE) for i, frame in enumerate(frames))


def write_take(folder: Path, trial: Trial, seconds: int, storage: str) -> Path:
    """A recording with one label in each loop, in a dataset folder of its own."""
    path = folder / f"{storage}-{seconds}" / ("take.csv" if storage == "csv" else "take")
    if storage == "csv":
        write_recording(path, looped(trial, seconds))
    else:
        write_bag(path, looped(trial, seconds), storage="mcap" if storage == "mcap" else "sqlite3")
    write_labels(path.with_name("labels.csv"), loop_labels(trial, seconds, path.name))
    return path


def loop_labels(trial: Trial, seconds: int, recording: str) -> list[Label]:
    label = trial.labels[0]._replace(recording=recording)
    period = (2 * len(trial.frames) - 2) * SECOND // RATE
    shifts = range(0, trial.frames[0].stamp + seconds * SECOND - label.end, period)
    return [
        label._replace(start=label.start + s, end=label.end + s, split_group=f"{recording} {s}")
        for s in shifts
    ]


def with_images(bag: Path, storage: str) -> Path:
    """A copy with camera-sized messages that are not valid CDR, so that decoding one would fail."""
    path, store = bag.with_name("camera"), typestore()
    image = b"\xff" * IMAGE_BYTES
    plugin = StoragePlugin[storage.upper()]
    with Reader(bag) as reader, Writer(path, version=8, storage_plugin=plugin) as writer:
        (people,) = reader.connections
        copy = writer.add_connection(people.topic, people.msgtype, typestore=store)
        camera = writer.add_connection("/image_raw", "sensor_msgs/msg/Image", typestore=store)
        for number, (_, stamp, data) in enumerate(reader.messages()):
            writer.write(copy, stamp, data)
            if number % (RATE // IMAGE_RATE) == 0:
                writer.write(camera, stamp, image)
    return path


def measure(command: str, recording: Path) -> Cost:
    """With the default model and settings, and as many threads as a user would have."""
    given = recording if command == "recognize" else recording.parent
    return cost_of(COMMAND, command, given, "--out", f"{recording}.{command}", one_thread=False)


def decisions(recording: Path) -> list[str]:
    return Path(f"{recording}.recognize").read_text(encoding="utf-8").splitlines()[1:]


def four_people(seed: int, label: str = "accommodate") -> Trial:
    return simulate(seed, label=label, group_size=3, sensor=Sensor(), layout="coco17", robot=False)


def time_cores() -> None:
    """`evaluate` on one core and on two, by the clock."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        print("Two cores are not compared with one: this process has only one.")
        return
    with tempfile.TemporaryDirectory() as folder:
        dataset, labels = Path(folder, "dataset"), []
        for number in range(RECORDINGS):
            trial = four_people(SEED + number, "ignore" if number % 2 else "accommodate")
            write_recording(dataset / f"{number}.csv", looped(trial, RECORDING_SECONDS))
            labels += loop_labels(trial, RECORDING_SECONDS, f"{number}.csv")
        write_labels(dataset / "labels.csv", labels)
        words = COMMAND, "evaluate", dataset, "--out"
        one, two = (
            cost_of(*words, Path(folder, str(n)), one_thread=False, cores=cores[:n]).wall_seconds
            for n in (1, 2)
        )
    print(
        f"evaluate, {RECORDINGS} recordings of {RECORDING_SECONDS} s: {one:.1f} s on one core and"
        f" {two:.1f} s on two, which is {one / two:.2f}x as fast."
    )


def time_commands() -> None:
    trial = four_people(SEED)
    print(f"Simulated: 4 people, coco17, {RATE} Hz; {SHORT} s and {LONG} s; start-up included")
    print(f"{'input':<9}{'command':<11}{'x real time':>14}{'long / short':>14}{'peak MB':>14}")
    notes = []
    for storage in ("csv", "mcap", "sqlite3"):
        with tempfile.TemporaryDirectory() as folder:
            takes = [write_take(Path(folder), trial, length, storage) for length in (SHORT, LONG)]
            for command in ("recognize", "evaluate"):
                short, long = (measure(command, take) for take in takes)
                print(
                    f"{storage:<9}{command:<11}{SHORT / short.wall_seconds:>8.0f}"
                    f"{LONG / long.wall_seconds:>6.0f}"
                    f"{long.wall_seconds / short.wall_seconds:>14.1f}"
                    f"{short.megabytes:>8.0f}{long.megabytes:>6.0f}"
                )
            if storage == "csv":
                share = len(decisions(takes[1])) / (LONG * RATE)
                notes.append(f"An encounter runs in {share:.0%} of the frames.")
                continue
            camera = with_images(takes[0], storage)
            cost, same = measure("recognize", camera), decisions(camera) == decisions(takes[0])
            notes.append(
                f"{storage}, {SHORT} s with {SHORT * IMAGE_RATE * IMAGE_BYTES / 1e6:.0f} MB of"
                f" undecodable images: {SHORT / cost.wall_seconds:.0f}x, {cost.megabytes:.0f} MB,"
                f" {'the same' if same else 'DIFFERENT'} decisions."
            )
    print(*notes, sep="\n")


if __name__ == "__main__":
    parts = {"commands": time_commands, "cores": time_cores}
    for part in sys.argv[1:] or parts:
        parts[part]()
