"""Random changes to joints, as another body or sensor would make them."""

import numpy as np
from numpy.typing import NDArray

from group_models.relations import RATE, Floats
from group_training.encounters.examples.skeletons import limbs, mirror_order
from group_training.engine.settings import AugmentationSettings

THINNED_SHARE = 0.3
STRAY_METRES = (0.15, 0.15, 0.25, 0.25)
"""How far a tracker misplaces the end of each arm and each leg."""
TEMPO_SPREAD = 3.0
"""People vary this many times more in speed than in size."""
_LEFT_CHANNELS = slice(1, None, 4)
VISIBLE = 3


def mirror(points: Floats, joints: tuple[str, ...]) -> Floats:
    """Reflect (..., joints, channels): the left wrist becomes the right one."""
    order = mirror_order(joints)
    mirrored = points[..., order, :]
    mirrored[..., np.less(order, 0), :] = 0.0
    mirrored[..., _LEFT_CHANNELS] *= -1
    return mirrored


class Augmenter:
    def __init__(self, settings: AugmentationSettings, random: np.random.Generator) -> None:
        self._settings, self._random = settings, random

    def body(self, body: Floats, joints: tuple[str, ...]) -> Floats:
        """Vary an encoder's input, (ticks, joints, channels)."""
        points = self._reshape(body[..., :3], joints, stray_share=0.5) @ self._tilt()
        body = np.concatenate([points * body[..., VISIBLE, None], body[..., VISIBLE:]], axis=2)
        for middle, end in limbs(joints):
            if self._random.random() < self._settings.occlusion / 2:
                body[self._spell(len(body)), middle + end] = 0.0
        return self._thin(body)

    def landmarks(self, landmarks: Floats, joints: tuple[str, ...]) -> Floats:
        """Vary (ticks, people, 1 + joints, 3), whose first row is the torso's place."""
        landmarks = landmarks.copy()
        for person in landmarks.swapaxes(0, 1):
            person[:, 0] += self._normal(self._settings.distortion, 3) * (1.0, 1.0, 0.3)
            person[:, 1:] = self._reshape(person[:, 1:], joints, stray_share=1.0)
        return self._thin((landmarks.reshape(-1, 3) @ self._tilt()).reshape(landmarks.shape))

    def tempo(self) -> float:
        return float(np.exp(self._random.normal(0, TEMPO_SPREAD * self._settings.distortion)))

    def _reshape(self, points: Floats, joints: tuple[str, ...], stray_share: float) -> Floats:
        settings = self._settings
        points = points * np.exp(self._normal(settings.distortion, 1))
        points += self._normal(settings.distortion / 4, *points.shape[1:])
        points += self._normal(settings.noise, *points.shape)
        for (middle, end), metres in zip(limbs(joints), STRAY_METRES, strict=True):
            if self._random.random() < stray_share * settings.occlusion:
                spell, offset = self._spell(len(points)), self._normal(metres, 3)
                points[spell, middle] += offset / 2
                points[spell, end] += offset
        return points

    def _tilt(self) -> Floats:
        """A camera that leans a little, and whose axes are a little out of scale."""
        return np.eye(3, dtype=np.float32) + self._normal(self._settings.distortion, 3, 3)

    def _thin(self, ticks: Floats) -> Floats:
        """What resampling would have made of a slower sensor."""
        if self._random.random() >= THINNED_SHARE:
            return ticks
        step = RATE / self._random.uniform(self._settings.lowest_rate, RATE)
        times, last = np.arange(len(ticks)), len(ticks) - 1
        frames = np.append(np.arange(0, last, step).round(), last)
        sampled = ticks[frames.astype(int)]
        place = np.interp(times, frames, np.arange(len(frames)))
        before: NDArray[np.intp] = place.astype(np.intp)
        share = (place - before).astype(np.float32).reshape(-1, *[1] * (ticks.ndim - 1))
        after = np.minimum(before + 1, len(frames) - 1)
        return sampled[before] * (1 - share) + sampled[after] * share

    def _spell(self, ticks: int) -> slice:
        """Part of a clip, which often runs to one end or both."""
        start, stop = np.sort(self._random.uniform(-0.5, 1.5, 2)).clip(0) * ticks
        return slice(int(start), int(stop))

    def _normal(self, spread: float, *shape: int) -> Floats:
        return self._random.standard_normal(shape, np.float32) * np.float32(spread)
