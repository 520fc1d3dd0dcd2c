"""The tone through which one target sees the images, whatever the camera's exposure, white balance and contrast.

A tone is (2, 3): the gains of blue, green and red, and the levels that are then added. The colour cues count pixels in
fixed bins. In a dim, hazy or tinted picture, everything would fall into a few; in a changing light, into other ones.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .frame import AS_IS
from .geometry import Box
from .kernels.resampling import Pixels
from .scene import CameraChange, Light


@dataclass(frozen=True)
class ExposureTuning:
    span: float = 170.0
    most_stretch: float = 4.0
    """A channel that spans fewer levels is stretched to so many, by this much at most."""
    most_gain: float = 8.0
    step: float = 0.03
    """A relative change of the light above this is undone at once."""
    trend_rate: float = 0.15
    noise: tuple[float, float] = 0.15, 0.3
    least_noise: float = 0.3
    """A smaller rise, or tilt, is half believed when its recent mean is this share of the unexplained levels."""
    every: int = 8
    rates: tuple[float, float] = 0.03, 0.4
    """Once in so many frames, the tone moves this share of the way to its rest. That keeps errors from adding up, and
    is slow enough for the appearance to follow. The second rate is for a tone that clips the target."""
    clipped: float = 15.0
    """Levels beyond black or white."""
    image: tuple[int, int] = 32, 10
    bulk: tuple[int, int] = 16, 85
    box: tuple[int, int] = 12, 14
    """Samples along each side, and how many of the darkest and of the brightest need not fit."""


TUNING = ExposureTuning()


class Exposure:
    def __init__(self, pixels: np.ndarray, box: Box) -> None:
        self.tone = self._seen = _stretching(pixels, _ends(pixels, box, TUNING.box))
        """Now; and when the target was last seen, but for large steps of the light since."""
        self._frames, self._rising, self._tilting = 0, 0.0, 0.0
        self._is_stopgap = False

    def undo(self, camera: CameraChange) -> None:
        if camera.light:
            gains, lift = self._believed(camera.light)
            self.tone = _undoing(self.tone, gains, lift)
            if camera.relit:
                self._seen = _undoing(self._seen, gains, lift)

    def settle(self, pixels: np.ndarray, box: Box | None) -> None:
        """Call it for each frame, with the target's box if it is seen."""
        self._frames += 1
        is_due = self._frames % TUNING.every == 0
        if box is None:
            if is_due or self._is_stopgap:
                self._wait(pixels)
            return
        if is_due:
            ends = _ends(pixels, box, TUNING.box)
            self.tone = self.tone + TUNING.rates[_clips(self.tone, ends)] * (_stretching(pixels, ends) - self.tone)
        self._seen, self._is_stopgap = self.tone, False

    def _wait(self, pixels: np.ndarray) -> None:
        """The image may be of a wall or a hand, so its own tone is only a stopgap while the last one would show little.
        That may be for good, after a glare in which the change of light could not be measured."""
        bulk = _ends(pixels, None, TUNING.bulk)
        if self._is_stopgap or _clips(self.tone, bulk):
            self._is_stopgap = _clips(self._seen, bulk)
            self.tone = _stretching(pixels, bulk) if self._is_stopgap else self._seen
        else:
            self.tone = self.tone + TUNING.rates[0] * (self._seen - self.tone)

    def _believed(self, light: Light) -> tuple[list[float], float]:
        """The gains and the lift. Parallax and passers-by cause small changes too, so one of those counts only if it
        goes on, and then for all colours alike."""
        noise, rise = light.unexplained + TUNING.least_noise, sum(light.rises) / 3
        rise_noise, tilt_noise = TUNING.noise[0] * noise, TUNING.noise[1] * noise
        is_step = light.step > TUNING.step
        is_tilted = abs(light.tilt) > max(3 * tilt_noise, TUNING.step * light.apart)
        self._rising += TUNING.trend_rate * (rise * (not is_step) - self._rising)
        self._tilting += TUNING.trend_rate * (light.tilt * (not is_tilted) - self._tilting)
        lift = light.lift * (1.0 if is_tilted else _belief(self._tilting / tilt_noise))
        if is_step:
            return [1 + (own - lift) / level for level, own in zip(light.levels, light.rises)], lift
        return [1 + 3 * (rise * _belief(self._rising / rise_noise) - lift) / sum(light.levels)] * 3, lift


def _belief(trend: float) -> float:
    return trend**4 / (1 + trend**4)


def _undoing(tone: np.ndarray, gains: list[float], lift: float) -> np.ndarray:
    (before, lifts), most = tone.tolist(), TUNING.most_gain
    after = [1 / min(max(gain / own, 1 / most), most) for own, gain in zip(before, gains)]
    return np.array([after, [own - gain * lift for own, gain in zip(lifts, after)]], np.float32)


def _ends(pixels: np.ndarray, box: Box | None, sampling: tuple[int, int]) -> np.ndarray:
    """(2, 3): a low and a high level of each channel, in the box or the whole image."""
    side, tail = sampling
    patch = Pixels(pixels, AS_IS, 1).patch(box or (0, 0, *pixels.shape[1::-1]), 0, 3, side, side)
    return np.sort(patch.reshape(3, -1))[:, [tail, -1 - tail]].T


def _clips(tone: np.ndarray, ends: np.ndarray) -> bool:
    return bool(np.abs(ends * tone[0] + tone[1] - 127.5).max() > 127.5 + TUNING.clipped)


def _stretching(pixels: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For the image, and those ends too. The levels to spare below and above keep their proportion, so a channel that
    spans enough is left as it is."""
    image = _ends(pixels, None, TUNING.image)
    low, high = np.minimum(image[0], ends[0]), np.maximum(image[1], ends[1])
    span = np.clip(high - low, 1, TUNING.span)
    gains = np.minimum(TUNING.span / span, TUNING.most_stretch)
    return np.array([gains, low * ((255 - gains * span) / (255 - span) - gains)])
