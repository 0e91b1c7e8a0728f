"""How soon the labelling page plays the first encounter of a 2 GB bag with images.

The clock runs from starting `group-behavior label` until an open browser moves both people and
images. Four scripted people are recorded at 30 Hz, in approaches of 10 s. Images have noise,
so that they compress as a camera's do. The bag's `last` encounter is timed too, and
both again `uncached`: without what `group-behavior encounters` leaves in the folder.
"""

import argparse
import io
import shutil
import tempfile
import time
from contextlib import redirect_stderr
from dataclasses import replace
from itertools import count, product
from pathlib import Path

import numpy as np
from PIL import Image

from group_perception.frames import SECOND
from group_training.cli import main as group_behavior
from group_training.labelling.tracks import CACHE
from synthetic.browser import IS_INSTALLED, Browser, labelling_server
from synthetic.images import jpeg_image, photograph, raw_image, write_filmed_bag
from synthetic.scenes import approach

BAG_BYTES, RATE, SCENE_SECONDS, SCENE_PERIOD = 2e9, 30, 10, 15
CAMERAS = {"raw": (raw_image, (640, 480)), "jpeg": (jpeg_image, (1280, 720))}
CASES = "first", "last", "first-uncached", "last-uncached"
PLAYS = "player.position > player.first && byId('image').naturalWidth > 0"


def write_bag(path, storage, camera):
    as_message, size = CAMERAS[camera]
    scene = approach(welcome=True, seconds=SCENE_SECONDS, rate=RATE)
    clean = np.asarray(photograph(scene[0], (6, 2, 1.6), (0, 0, 1), size))
    noisy = (clean + np.random.default_rng(0).normal(0, 3, clean.shape)).clip(0, 255)
    messages = []

    def film(bag, frame):
        if not messages:
            messages.append(as_message(bag, 0, Image.fromarray(noisy.astype(np.uint8))))
        return {"/camera": replace(messages[0], header=bag.header(frame.stamp, "camera"))}

    def frames():
        for done in count(1):
            shift = done * SCENE_PERIOD * SECOND
            yield from (frame._replace(stamp=frame.stamp + shift) for frame in scene)
            if done * len(scene) * len(messages[0].data) >= BAG_BYTES:
                return

    write_filmed_bag(path, frames(), film, storage=storage)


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
    parser.add_argument("--case", nargs="+", default=CASES, choices=CASES)
    args = parser.parse_args()
    if not IS_INSTALLED:
        print("Not run: it needs chromium and chromedriver.")
        return
    print(f"{'bag':<14}{'GB':>5}{'encounters':>12}{'':>16}{'plays s':>9}", end="")
    print(f"{'server CPU s':>14}{'server MB':>11}{'page MB':>9}")
    for storage, camera in product(args.storage, args.camera):
        with tempfile.TemporaryDirectory() as scratch:
            bag, labels = Path(scratch, "bag"), Path(scratch, "labels.csv")
            write_bag(bag, storage, camera)
            with redirect_stderr(io.StringIO()) as messages:
                status = group_behavior(["encounters", str(bag), "--out", scratch])
            assert status == 0, messages.getvalue()
            header, *rows = labels.read_text().splitlines(keepends=True)
            size = sum(file.stat().st_size for file in bag.iterdir()) / 1e9
            for case in args.case:
                if "uncached" in case:
                    shutil.rmtree(Path(scratch, CACHE), ignore_errors=True)
                labels.write_text("".join([header, *(rows if "first" in case else rows[-1:])]))
                costs = "{:>9.1f}{:>14.1f}{:>11.0f}{:>9.0f}".format(*measure(scratch))
                facts = f"{storage:<8}{camera:<6}{size:>5.1f}{len(rows):>12}{case:>16}"
                print(facts + costs, flush=True)


if __name__ == "__main__":
    main()
