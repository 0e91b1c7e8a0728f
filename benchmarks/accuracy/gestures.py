"""Scores a model, with and without its encoder, on simulated gestures; held-out forms marked †."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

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
from group_models.inference import Model
from group_training.simulation import ACCOMMODATING, FORMS, HELD_OUT_FORMS, simulate
from group_training.simulation.bodies.gestures import forms_of

STYLES = {"beckon": "wave_in", "invite": "invite", "palm": "raised_palm", "talk": "gestures"}
"""By the kind of gesture."""
ROWS = [form for kind in STYLES for form in forms_of(kind)]


class WithoutEncoder:
    """A model that is given zeros for every embedding, as for people without joints."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def classify(self, history: Any, present: Any, embeddings: Any) -> Any:
        return self._model.classify(history, present, np.zeros_like(embeddings))


def play(setup: Setup, form: str, seed: int) -> list[Outcome]:
    """With the encoder and without."""
    seed += ROW_STRIDE * list(FORMS).index(form)
    options, kind = sensing(setup, seed), form.partition("_")[0]
    if (sensor := options.get("sensor")) and not sensor.cues().arms:
        options["sensor"] = replace(sensor, pose_only=0.0, head_share=0.0, unseen=())
    others = [other for other in forms_of(kind) if other != form]
    trial = simulate(seed, styles=[STYLES[kind]], without_forms=others, **options)
    model = model_named(setup.model)
    models = model, cast(Model, WithoutEncoder(model))
    return [replay(trial, each, camera_info=setup.camera_info) for each in models]


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=ROWS, default=ROWS, metavar="FORM")
    run = Run(parser, [*DEFAULTS, *argv])
    print(run.heading, f"That many a row, each row's seeds {ROW_STRIDE} on from the last.")
    print("Every sensor gives arms. Beside each stand the same scenes with no encoder.", flush=True)
    for title, is_welcome, cell in (
        ("% of welcomes found; median seconds to it", True, found),
        ("% ever welcomed; % that reach IGNORE", False, welcomed),
    ):
        forms = [
            form
            for form in run.args.forms
            if (STYLES[form.partition("_")[0]] in ACCOMMODATING) == is_welcome
        ]
        columns = {}
        for number, setup in enumerate(run.setups, start=1):
            played = {
                f"{form} †" if form in HELD_OUT_FORMS else form: run.each(play, setup, form)
                for form in forms
            }
            for index, heading in enumerate((setup.camera, f"no encoder {number}")):
                columns[heading] = {
                    row: cell([pair[index] for pair in pairs]) for row, pairs in played.items()
                }
        print_table(title, columns)


if __name__ == "__main__":
    main(sys.argv[1:])
