"""What a piece of Python costs as a process of its own, start-up included."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

COMMAND = "from group_training.cli import main; sys.exit(main(sys.argv[1:]))"
"""Runs `group-behavior`."""

# A child's ru_maxrss starts from its parent's, so the child reports its own high-water mark.
_PRELUDE = """
import atexit, sys, time
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(time.process_time(), peak()))
"""
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    megabytes: float
    """At the peak."""


def cost_of(code: str, *words: object, one_thread: bool = True, cores: Sequence[int] = ()) -> Cost:
    """`code` finds `words` in `sys.argv`. It runs on `cores`, if any are given."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))] if cores else []
    start = time.perf_counter()
    run = subprocess.run(
        [*pinned, sys.executable, "-c", _PRELUDE + code, *map(str, words)],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | _ONE_THREAD if one_thread else None,
    )
    if run.returncode:
        raise RuntimeError(run.stderr)
    seconds, kilobytes = run.stdout.split()[-2:]
    return Cost(time.perf_counter() - start, float(seconds), int(kilobytes) / 1024)
