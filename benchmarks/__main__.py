"""Runs the speed benchmarks, each in a fresh process. `python -m benchmarks.speed.NAME`: one."""

import subprocess
import sys

from benchmarks import HAS_ROS

SPEED = (
    "latency",
    "overload",
    "vicon",
    "crowd",
    "streaming",
    "sources",
    "replay",
    "commands",
    "labelling",
    "attention",
    "training",
    "event_loading",
    "activity_training",
    "activity_serving",
)

failed = False
for name in SPEED:
    print(f"\n== {name} ==", flush=True)
    if name in ("latency", "overload", "vicon") and not HAS_ROS:
        print("Not run: it needs ROS 2 and the built workspace.")
        continue
    failed |= (
        subprocess.run([sys.executable, "-m", f"benchmarks.speed.{name}"], check=False).returncode
        != 0
    )
sys.exit(failed)
