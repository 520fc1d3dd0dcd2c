"""Where a target should be next, how it should be turned, and how sure that is."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .geometry import MIN_BOX_SIDE, Box, distance, ramp
from .scene import STILL, CameraChange


@dataclass(frozen=True)
class MotionTuning:
    """Distances are in mean sides of the box."""

    velocity_rate: float = 0.3
    momentum: float = 0.8
    """How much of a seen target's own velocity goes into the prediction."""
    coasting: float = 0.95
    """How much of its own velocity an unseen target keeps from frame to frame."""
    least_error: float = 0.08
    first_error: float = 0.3
    error_rate: float = 0.15
    """The prediction's error is this floor plus its recent mean, which starts at `first_error`."""
    camera_error: tuple[float, float] = 0.15, 0.6
    blind_error: float = 0.5
    """What a frame adds to that: a share of the camera's motion, or this much where that is unknown. The share is
    greater while the target is unseen, since a camera that keeps turning comes round to it from the other side."""
    jump: float = 1.0
    """A target that turns up this far from the prediction, after being unseen, has an unknown velocity."""
    pace_rate: float = 0.02
    least_pace: float = 0.01
    """The target's usual speed follows at this rate. Less than the least is standing still."""
    followed: tuple[float, float] = 0.4, 0.62
    """Shares of the two predictions' errors that are the scene's, at which the image's begins to count, and counts
    fully. A camera that follows the target keeps it steadier in the image than in the scene."""
    unseen_followed: float = 0.12
    """Both are this much higher for an unseen target, which in a tie is taken to stay in the scene."""
    least_zoom: float = 0.08
    """A smaller log zoom in one frame is left to the scale filter: a camera that moves forward with the target
    enlarges only the scene."""
    assumed_period: float = 1 / 30


TUNING = MotionTuning()


class Motion:
    """A constant-velocity model in the scene's frame of reference. Boxes are along the target's own axes.

    Each frame calls `predict`, and then one of `observe`, `coast` and `resume` with the box that it settled on.
    """

    def __init__(self, box: Box) -> None:
        self.camera, self.seconds = STILL, TUNING.assumed_period
        """The last step's."""
        self.roll = self._pace = 0.0
        self.restart(box)

    def restart(self, box: Box) -> None:
        self.box = self.predicted = box
        self._velocity = self._camera_velocity = self._camera_step = self._last_step = 0j
        """The target's own and the scene's, in pixels a frame, as x + iy."""
        self.gap, self._error = 1, TUNING.first_error
        self.guesses, self._misses = (box, box), [TUNING.least_error] * 2
        """The predictions in the scene and in the image, of which `predicted` is a mixture; and their recent errors."""
        self.spread, self.is_fresh = 0.0, True
        """How far the target may be from the prediction, in mean sides; and whether the last frame confirmed it."""
        self.relit = self.was_blind = False
        """Since the target was last confirmed: the light changed beyond what gains undo; the view was cut."""

    @property
    def image_velocity(self) -> np.ndarray:
        """Pixels a frame."""
        velocity = self._velocity + self._camera_velocity
        return np.array([velocity.real, velocity.imag])

    @property
    def slowing(self) -> float:
        """The logarithm of its usual speed over its present one. A track that slides onto the background stops."""
        return math.log((self._pace + TUNING.least_pace) / (self.speed + TUNING.least_pace))

    @property
    def speed(self) -> float:
        """Its own, in mean sides a frame."""
        return abs(self._velocity) / math.sqrt(self.box.area)

    def predict(self, camera: CameraChange, gap: int, period: float | None) -> None:
        """Over `gap` frame periods; a gap of 0 means that time jumped."""
        self.relit |= camera.relit
        if not camera.known:  # carry on as the target last moved in the image
            self._velocity += self._camera_step / max(self.gap, 1)
            self._camera_velocity, self.was_blind = 0j, True
        self._velocity *= camera.scale * (gap > 0)
        carried = camera.apply(self.box)
        if abs(math.log(abs(camera.scale))) < TUNING.least_zoom:
            carried = Box.around(carried.centre, self.box.size)
        carried = carried.scaled(max(1.0, MIN_BOX_SIDE / min(carried.size)))
        self._camera_step, self.gap, self.camera = self._step(carried), gap, camera
        self.roll, self.seconds = self.roll + camera.roll, max(gap, 1) * (period or TUNING.assumed_period)
        self.is_fresh = not self.spread
        self._guess(carried)
        self._camera_velocity += TUNING.velocity_rate * (self._camera_step / max(gap, 1) - self._camera_velocity)
        of_camera = TUNING.camera_error[not self.is_fresh] * abs(self._camera_step) / math.sqrt(carried.area)
        error = (TUNING.least_error + self._error) * max(gap, 1) * (0.5 if self.spread else 1)
        self.spread += error + (of_camera if camera.known and gap else TUNING.blind_error)

    def _guess(self, carried: Box) -> None:
        """Predict in the scene and in the image, and mix the two. `carried` is the box as the camera alone moves it."""
        frames = self.gap - 1 + TUNING.momentum
        own = self._velocity * frames
        steady = own + self._camera_velocity * frames if self.gap and self.camera.known else own
        in_scene = carried.moved((own.real, own.imag))
        in_image = Box.around(self.box.moved((steady.real, steady.imag)).centre, carried.size)
        low, high = (limit + (0.0 if self.is_fresh else TUNING.unseen_followed) for limit in TUNING.followed)
        shift = ramp(self._misses[0] / sum(self._misses), low, high) * (steady - own - self._camera_step)
        self.predicted, self.guesses = in_scene.moved((shift.real, shift.imag)), (in_scene, in_image)

    def away(self, box: Box) -> float:
        """From the prediction; or, for a target that was just seen, from the nearest of them."""
        return min(distance(box, guess) for guess in (self.predicted, *self.guesses * self.is_fresh))

    def agree_with(self, context: Box) -> Box:
        """The median of the context's step, the predicted one and the last: an occluder can drag any one of them."""
        steps = self._step(context), self._step(self.predicted), self._last_step * self.gap
        step = sorted(step.real for step in steps)[1], sorted(step.imag for step in steps)[1]
        return Box.around(self.box.moved(step).centre, self.predicted.size)

    def observe(self, box: Box) -> None:
        if self.gap:
            self._last_step = self._step(box) / self.gap
            self._velocity += TUNING.velocity_rate * (self._last_step - self._camera_step / self.gap - self._velocity)
            self._error += TUNING.error_rate * (min(distance(box, self.predicted) / self.gap, 1.0) - self._error)
            self._misses = [
                miss + TUNING.velocity_rate * (distance(box, guess) + TUNING.least_error / 2 - miss)
                for miss, guess in zip(self._misses, self.guesses)
            ]
        self.box = box

    def coast(self, box: Box, within: Box) -> None:
        self._last_step = self._step(box) / max(self.gap, 1)
        self._velocity *= TUNING.coasting
        self.box = box.centred_within(within)

    def resume(self, box: Box) -> None:
        """The target is seen again; its step says nothing of its speed."""
        if distance(box, self.predicted) > TUNING.jump:
            self._velocity = self._last_step = 0j
        self.box = box

    def redirect(self, predicted: Box, velocity: complex) -> None:
        """Before `resume`: the prediction was wrong, and this one, with the target's own velocity, was right."""
        self.predicted, self._velocity, self._last_step = predicted, velocity, velocity + self._camera_velocity

    def confirm(self) -> None:
        """The box is the target's."""
        self.spread, self.relit, self.was_blind = 0.0, False, False
        self._pace += TUNING.pace_rate * (self.speed - self._pace)

    def _step(self, box: Box) -> complex:
        return complex(*box.centre) - complex(*self.box.centre)
