"""Scores a model on simulated scenes of every style, with those it never trained on marked †."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from benchmarks.support.simulated_robot import Run, Setup, model_named, print_table
from benchmarks.support.simulated_scenes import (
    DEFAULTS,
    ROW_STRIDE,
    Outcome,
    found,
    replay,
    sensing,
    welcomed,
)
from group_training.simulation import ACCOMMODATING, HELD_OUT, STYLES, simulate

BASELINE = "geometric"
FAULTS = ("flips", "depth_jumps", "scene_shifts")
"""Rows in which a group carries on, and a tracker that sees everyone makes this mistake once."""
SEEN_OTHER = "two_newcomers"
"""A row of `open_for_other` in which that other person is in the frames."""
ROWS = (*STYLES, *FAULTS, SEEN_OTHER)


def play(setup: Setup, row: str, seed: int) -> tuple[Outcome, Outcome]:
    """The model's outcome and the baseline's."""
    seed += ROW_STRIDE * ROWS.index(row)
    options = sensing(setup, seed)
    if row in FAULTS:
        options["sensor"] = replace(options["sensor"], **{row: 1})  # type: ignore[arg-type]
    elif setup.camera == "any-sensor":
        options = {}  # The simulator draws one that can show the style.
    if row == SEEN_OTHER:
        trial = simulate(seed, styles=["open_for_other"], situation=SEEN_OTHER, **options)
    else:
        trial = simulate(seed, styles=["carry_on" if row in FAULTS else row], **options)
    model, baseline = (
        replay(trial, model_named(name), camera_info=setup.camera_info)
        for name in (setup.model, BASELINE)
    )
    return model, baseline


def report(
    run: Run, title: str, rows: Sequence[str], cell: Callable[[Sequence[Outcome]], str]
) -> None:
    if not rows:
        return
    columns = {}
    for number, setup in enumerate(run.setups, start=1):
        has_faults = "sensor" in sensing(setup, 0)
        played = {
            row: run.each(play, setup, row) for row in rows if has_faults or row not in FAULTS
        }
        lines = {f"{row} †" if row in HELD_OUT else row: pairs for row, pairs in played.items()}
        for name, among in (("held-out styles †", HELD_OUT), ("all styles", STYLES)):
            if pairs := [pair for row in played if row in among for pair in played[row]]:
                lines[name] = pairs
        for index, heading in enumerate((setup.camera, f"{BASELINE} {number}")):
            columns[heading] = {
                name: cell([pair[index] for pair in pairs]) for name, pairs in lines.items()
            }
    print_table(title, columns)


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--styles", nargs="+", choices=ROWS, default=ROWS, metavar="STYLE")
    run = Run(parser, [*DEFAULTS, *argv])
    print(run.heading, f"That many a row, each row's seeds {ROW_STRIDE} on from the last.")
    print(f"Beside each sensor stands `{BASELINE}` on the same scenes.", flush=True)
    welcomes = [row for row in run.args.styles if row in ACCOMMODATING]
    refusals = [row for row in run.args.styles if row not in ACCOMMODATING]
    report(run, "% ever welcomed; % that reach IGNORE", refusals, welcomed)
    report(run, "% of welcomes found; median seconds to it", welcomes, found)


if __name__ == "__main__":
    main(sys.argv[1:])
