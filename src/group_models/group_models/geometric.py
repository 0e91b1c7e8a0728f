"""The baseline: a rule on how members have stepped and turned since the encounter began."""

import numpy as np

from group_models.backends.streams import EncoderStream
from group_models.relations import (
    BASELINE,
    BRIEF,
    FACING,
    POSITION,
    RECENT,
    Floats,
    History,
    direction,
    group_center,
)

FULL_STEP = 0.2
"""Metres of room that count as a welcome by themselves."""
FULL_TURN = 0.7
"""The same for a turn of the body toward the newcomer, as a gain in cosine."""
STEEPNESS = 5.0


class GeometricRule:
    name = "geometric"
    device = "cpu"
    trained_on = "nothing (a fixed rule)"
    layout = None
    embedding_size = 0
    needs_joints = False

    def encoders(self) -> list[EncoderStream]:
        return []

    def classify(
        self, history: History, present: Floats, embeddings: Floats
    ) -> tuple[Floats, Floats]:
        members = history[:, 1:]
        newcomer = history[:, :1, POSITION, BRIEF]
        center = group_center(history, present)[..., BASELINE]
        axis = direction(newcomer - center).conj()
        before = (members[:, :, POSITION, BASELINE] - center) * axis
        after = (members[:, :, POSITION, BRIEF] - center) * axis

        outward = np.abs(after) - np.abs(before)
        aside = np.abs(after.imag) - np.abs(before.imag)
        # Room made on the far side is of no use to the newcomer.
        near_side = np.clip(1.5 + 1.5 * direction(before).real, 0.0, 1.0)
        room = near_side * np.maximum(outward, aside) / FULL_STEP

        to_newcomer = direction(newcomer - members[:, :, POSITION, BRIEF]).conj()
        turned = members[:, :, FACING, RECENT] - members[:, :, FACING, BASELINE]
        turn = (turned * to_newcomer).real / FULL_TURN

        evidence = (np.clip(room + turn, 0.0, 3.0) * present).astype(np.float32)
        return 1.0 / (1.0 + np.exp(STEEPNESS * (0.8 - evidence.max(axis=1)))), evidence
