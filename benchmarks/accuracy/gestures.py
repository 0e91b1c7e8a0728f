"""Scores models on simulated gestures, with the forms left out of training marked †."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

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


def play(setup: Setup, names: Sequence[str], form: str, seed: int) -> list[Outcome]:
    """Each model's outcome, then the first one's without its encoder."""
    seed += ROW_STRIDE * list(FORMS).index(form)
    options, kind = sensing(setup, seed), form.partition("_")[0]
    if (sensor := options.get("sensor")) and not sensor.cues().arms:
        options["sensor"] = replace(sensor, pose_only=0.0, head_share=0.0, unseen=())
    others = [other for other in forms_of(kind) if other != form]
    trial = simulate(seed, styles=[STYLES[kind]], without_forms=others, **options)
    models = *map(model_named, names), cast(Model, WithoutEncoder(model_named(names[0])))
    return replay(trial, models, camera_info=setup.camera_info)


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=ROWS, default=ROWS, metavar="FORM")
    add_beside(parser)
    run = Run(parser, [*DEFAULTS, *argv])
    print(run.heading, f"That many a row, each row's seeds {ROW_STRIDE} on from the last.")
    print("Every sensor gives arms. `no encoder` is the first model without one.", flush=True)
    models = run.args.model, *run.args.beside
    for title, is_welcome, cell in (
        ("% of welcomes found; median s", True, found),
        ("% ever welcomed; % IGNORE", False, welcomed),
    ):
        forms = [
            form
            for form in run.args.forms
            if (STYLES[form.partition("_")[0]] in ACCOMMODATING) == is_welcome
        ]
        for setup in run.setups if forms else ():
            played = {
                f"{form} †" if form in HELD_OUT_FORMS else form: run.each(play, setup, models, form)
                for form in forms
            }
            print_by_model(f"{setup.camera}: {title}", (*models, "no encoder"), played, cell)


if __name__ == "__main__":
    main(sys.argv[1:])
