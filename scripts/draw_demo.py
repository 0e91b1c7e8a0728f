"""Draws the README's picture: the demo bag from above, and what `make demo` prints for it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from group_bringup.player import demo_bag
from group_models.inference import load_model
from group_perception.bodies import Sighting, sight
from group_perception.frames import SECOND, Frame
from group_perception.intake import InputSettings
from group_perception.pipeline import Pipeline
from group_perception.recordings import read_recording
from group_perception.results import Behavior, Decision

PICTURE = Path(__file__).parents[1] / "docs/images/demo.png"
COLORS = {Behavior.ACCOMMODATE: "#1a7f37", Behavior.IGNORE: "#cf222e"}


def draw_person(axes: Axes, seen: Sighting, color: str, alpha: float) -> None:
    place = seen.position
    axes.add_patch(Circle((place.real, place.imag), 0.13, color=color, alpha=alpha, lw=0))
    for offsets, width in (((0.2j, -0.2j), 6), ((0, 0.3), 2)):
        line = place + seen.facing * np.array(offsets)
        axes.plot(line.real, line.imag, color=color, alpha=alpha, lw=width, solid_capstyle="round")


def draw_encounter(axes: Axes, frames: dict[int, Frame], decisions: list[Decision]) -> None:
    verdicts = [decision for decision in decisions if decision.approach]
    shown = next(d for d in verdicts if d.stamp >= verdicts[0].stamp + SECOND)
    color, center = COLORS[shown.behavior], shown.group.center
    for decision, alpha in ((decisions[0], 0.2), (shown, 1.0)):
        for seen in sight(frames[decision.stamp].people):
            is_new = seen.person.id == shown.newcomer_id
            draw_person(axes, seen, "#0969da" if is_new else "#424a53", alpha)
    axes.add_patch(
        Circle((center.real, center.imag), shown.group.radius, fill=False, color=color, ls="--")
    )
    assert shown.approach
    axes.plot(shown.approach.position.real, shown.approach.position.imag, "*", color=color, ms=16)
    axes.set_title(shown.behavior.name, color=color, weight="bold")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(facecolor="#f6f8fa", xticks=[], yticks=[])


def main() -> None:
    printed = subprocess.check_output([sys.executable, "-m", "group_bringup.demo"], text=True)
    frames = {frame.stamp: frame for frame in read_recording(demo_bag(), InputSettings())}
    encounters: dict[str, list[Decision]] = {}
    for decision in Pipeline(load_model()).run(frames.values()):
        encounters.setdefault(decision.newcomer_id, []).append(decision)

    figure = Figure(figsize=(9, 5.8), layout="constrained")
    panels = figure.subplot_mosaic([list(encounters), ["out", "out"]], height_ratios=[1, 1])
    for newcomer, decisions in encounters.items():
        draw_encounter(panels[newcomer], frames, decisions)
    terminal = panels["out"]
    terminal.set(facecolor="#161b22", xticks=[], yticks=[])
    terminal.text(
        0.02, 0.95, f"$ make demo\n{printed.rstrip()}", family="monospace", color="w", va="top"
    )
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
