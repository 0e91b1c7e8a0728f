"""Speed, as ratios from one run, and accuracy on public data. See docs/benchmarks.md."""

from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
"""Where public data is looked for, unless an option names another folder."""
