"""Speed, as ratios from one run, and accuracy on public data. See docs/benchmarks.md."""

from importlib.util import find_spec
from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
"""Where public data is looked for, unless an option names another folder."""
HAS_ROS = bool(find_spec("rclpy") and find_spec("group_msgs"))
