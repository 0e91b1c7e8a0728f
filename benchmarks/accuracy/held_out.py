"""Scores models on simulated scenes of every style, with those left out of training marked †."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from benchmarks.support.simulated_robot import Run, Setup, model_named
from benchmarks.support.simulated_scenes import (
    DEFAULTS,
    ROW_STRIDE,
    Outcome,
    add_beside,
    found,
    print_by_model,
    replay,
    sensing,
    welcomed,
)
from group_training.simulation import ACCOMMODATING, HELD_OUT, STYLES, simulate

FAULTS = ("flips", "depth_jumps", "scene_shifts")
"""Rows in which a group carries on, and a tracker that sees everyone makes this mistake once."""
SEEN_OTHER = "two_newcomers"
"""A row of `open_for_other` in which that other person is in the frames."""
ROWS = (*STYLES, *FAULTS, SEEN_OTHER)


def play(setup: Setup, models: Sequence[str], row: str, seed: int) -> list[Outcome]:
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
    return replay(trial, [*map(model_named, models)], camera_info=setup.camera_info)


def report(
    run: Run, title: str, rows: Sequence[str], cell: Callable[[Sequence[Outcome]], str]
) -> None:
    if not rows:
        return
    models = run.args.model, *run.args.beside
    for setup in run.setups:
        has_faults = "sensor" in sensing(setup, 0)
        played = {
            row: run.each(play, setup, models, row)
            for row in rows
            if has_faults or row not in FAULTS
        }
        lines = {f"{row} †" if row in HELD_OUT else row: each for row, each in played.items()}
        for name, among in (("held-out styles †", HELD_OUT), ("all styles", STYLES)):
            if scenes := [scene for row in played if row in among for scene in played[row]]:
                lines[name] = scenes
        print_by_model(f"{setup.camera}: {title}", models, lines, cell)


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--styles", nargs="+", choices=ROWS, default=ROWS, metavar="STYLE")
    add_beside(parser, "geometric")
    run = Run(parser, [*DEFAULTS, *argv])
    print(run.heading, f"That many a row, each row's seeds {ROW_STRIDE} on from the last.")
    welcomes = [row for row in run.args.styles if row in ACCOMMODATING]
    refusals = [row for row in run.args.styles if row not in ACCOMMODATING]
    report(run, "% ever welcomed; % IGNORE", refusals, welcomed)
    report(run, "% of welcomes found; median s", welcomes, found)


if __name__ == "__main__":
    main(sys.argv[1:])
