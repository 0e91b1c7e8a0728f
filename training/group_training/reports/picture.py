"""An encounter as a picture to label from: the floor from above, and movement over time."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from group_perception.recordings.tables.cells import format_time
from group_training.encounters.evaluation.listing import Found
from group_training.metrics import Values

_NEWCOMER, _BYSTANDER = "#111111", "#b5bcc6"
_MEMBERS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6d31", "#7b5fc0")
_ARROW = 0.4
_STYLE: Any = {
    "text.parse_math": False,  # An id may hold a dollar sign.
    "text.usetex": False,
    "font.size": 9,
    "axes.grid": True,
    "grid.color": "#e6e9ed",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
}


def draw_encounter(path: Path, recording: str, found: Found) -> None:
    people = found.clip.people()
    colors = {member: _MEMBERS[i % len(_MEMBERS)] for i, member in enumerate(found.members)}
    colors[found.newcomer] = _NEWCOMER
    with rc_context(_STYLE):
        figure = Figure(figsize=(11, 5.6), dpi=90)
        grid = figure.add_gridspec(
            2, 2, width_ratios=(3, 2), left=0.07, right=0.98, bottom=0.09, top=0.87, hspace=0.25
        )
        floor, steps, turns = map(figure.add_subplot, (grid[:, 0], grid[0, 1], grid[1, 1]))
        times = f"{format_time(found.start)} to {format_time(found.end)} s"
        figure.suptitle(f"{recording}, {times}: {found.newcomer} approaches", fontsize=11)
        floor.set(title="Hollow at the start, solid at the end; arrows are headings")
        floor.set(xlabel="x, m", ylabel="y, m")
        floor.set_aspect("equal", adjustable="datalim")
        steps.set(title="Distance from first place, m")
        turns.set(title="Angle of body from the newcomer, °", ylim=(-5, 185))
        turns.set(xlabel="Seconds after start", yticks=range(0, 181, 45))
        for person, rows in people.items():
            _draw_path(floor, person, rows, colors.get(person, _BYSTANDER))
            if person in found.members and found.newcomer in people:
                seconds, moved, turned = _movement(rows, people[found.newcomer])
                steps.plot(seconds, moved, color=colors[person])
                turns.plot(seconds, turned, color=colors[person])
        # So that sway does not look like a step.
        steps.set_ylim(0.0, max(0.5, steps.get_ylim()[1]))
        figure.savefig(path, format="png")


def _draw_path(floor: Any, person: str, rows: Values, color: str) -> None:
    floor.plot(rows[:, 1], rows[:, 2], color=color, linewidth=1.2)
    for (_, x, y, yaw, _), face, alpha in ((rows[0], "white", 0.4), (rows[-1], color, 1.0)):
        floor.plot(x, y, "o", markersize=12, color=color, markerfacecolor=face)
        floor.update_datalim([(x - _ARROW, y - _ARROW), (x + _ARROW, y + _ARROW)])
        if np.isfinite(yaw):
            ahead = _ARROW * np.cos(yaw), _ARROW * np.sin(yaw)
            floor.arrow(x, y, *ahead, color=color, alpha=alpha, width=0.012, head_width=0.08)
    floor.annotate(person, rows[-1, 1:3], (9, 9), textcoords="offset points", color=color)


def _movement(member: Values, newcomer: Values) -> tuple[Values, Values, Values]:
    times, places = member[:, 0], member[:, 1] + 1j * member[:, 2]
    toward = np.interp(times, newcomer[:, 0], newcomer[:, 1] + 1j * newcomer[:, 2]) - places
    turn = (member[:, 3] - np.angle(toward) + np.pi) % (2 * np.pi) - np.pi
    return times - min(times[0], newcomer[0, 0]), np.abs(places - places[0]), np.degrees(abs(turn))
