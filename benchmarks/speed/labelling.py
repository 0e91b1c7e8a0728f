"""How soon the labelling page plays the first encounter of a 2 GB bag with images.

The clock runs from starting `group-behavior label` until an open browser moves both people and
images. Four scripted people are recorded at 30 Hz, with an approach every 10 s. Images have noise,
so that they compress as a camera's do. `resume` starts at the bag's last encounter instead.
"""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from group_perception.frames import SECOND
from group_training.datasets.labels import Label, write_labels
from synthetic.browser import IS_INSTALLED, Browser, labelling_server
from synthetic.images import jpeg_image, photograph, raw_image, write_filmed_bag
from synthetic.scenes import START, approach

BAG_BYTES, RATE, SCENE_SECONDS = 2e9, 30, 10
CAMERAS = {"raw": (raw_image, (640, 480)), "jpeg": (jpeg_image, (1280, 720))}
PLAYS = "player.position > player.first && byId('image').naturalWidth > 0"


def write_bag(path, storage, camera):
    """Returns its encounters, without labels."""
    as_message, size = CAMERAS[camera]
    scene = approach(welcome=True, seconds=SCENE_SECONDS, rate=RATE)
    clean = np.asarray(photograph(scene[0], (6, 2, 1.6), (0, 0, 1), size))
    noisy = (clean + np.random.default_rng(0).normal(0, 3, clean.shape)).clip(0, 255)
    messages, labels = [], []

    def film(bag, frame):
        if not messages:
            messages.append(as_message(bag, 0, Image.fromarray(noisy.astype(np.uint8))))
        return {"/camera": replace(messages[0], header=bag.header(frame.stamp, "camera"))}

    def frames():
        while not messages or len(labels) * len(scene) * len(messages[0].data) < BAG_BYTES:
            shift = len(labels) * SCENE_SECONDS * SECOND
            times = START + shift + SECOND, START + shift + 7 * SECOND
            labels.append(Label(path.name, *times, "new", ("m0", "m1", "m2"), "", ""))
            yield from (frame._replace(stamp=frame.stamp + shift) for frame in scene)

    write_filmed_bag(path, frames(), film, storage=storage)
    return labels


def megabytes(process, field):
    return int(Path(f"/proc/{process}/status").read_text().split(field)[1].split()[0]) / 1024


def page_megabytes(browser):
    """The peak of the browser's largest renderer, shared libraries included."""
    peaks, waiting = [], [browser.service.process.pid]
    while waiting:
        process = Path(f"/proc/{waiting.pop()}")
        waiting += [c for path in process.glob("task/*/children") for c in path.read_text().split()]
        if "--type=renderer" in (process / "cmdline").read_text():
            peaks.append(megabytes(process.name, "VmHWM:"))
    return max(peaks)


def cpu_seconds(process):
    return sum(map(int, Path(f"/proc/{process}/stat").read_text().split()[13:15])) / 100


def measure(folder):
    with Browser() as browser:
        start = time.perf_counter()
        with labelling_server(folder) as (server, address):
            browser.get(address)
            browser.wait_until(PLAYS)
            seconds, cpu = time.perf_counter() - start, cpu_seconds(server.pid)
            browser.wait_until("player.position == player.last")
            return seconds, cpu, megabytes(server.pid, "VmHWM:"), page_megabytes(browser)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--storage", nargs="+", default=["mcap", "sqlite3"])
    parser.add_argument("--camera", nargs="+", default=list(CAMERAS), choices=CAMERAS)
    args = parser.parse_args()
    if not IS_INSTALLED:
        print("Not run: it needs chromium and chromedriver.")
        return
    print(f"{'bag':<14}{'GB':>5}{'length s':>10}{'':>8}{'plays s':>9}", end="")
    print(f"{'server CPU s':>14}{'server MB':>11}{'page MB':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        bag = Path(scratch, "bag")
        for storage in args.storage:
            for camera in args.camera:
                labels = write_bag(bag, storage, camera)
                size = sum(file.stat().st_size for file in bag.iterdir()) / 1e9
                facts = f"{storage:<8}{camera:<6}{size:>5.1f}{len(labels) * SCENE_SECONDS:>10}"
                for case, rows in ("first", labels), ("resume", labels[-1:]):
                    write_labels(bag.with_name("labels.csv"), rows)
                    costs = "{:>9.1f}{:>14.1f}{:>11.0f}{:>9.0f}".format(*measure(scratch))
                    print(f"{facts}{case:>8}{costs}", flush=True)
                shutil.rmtree(bag)


if __name__ == "__main__":
    main()
