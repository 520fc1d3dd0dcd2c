"""One target in the tracking loop: its method, its clock, and the camera mode in which it began."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .errors import BlankBoxError, ImageError
from .exposure import Exposure
from .frame import AS_IS, ImageView, checked_image, has_colour
from .geometry import Box, checked_box
from .method import Candidate, Proposal, Recipe
from .overlay import Overlay
from .result import ResponseMap, Responses, Result, Status
from .scene import STILL, CameraChange, Scene
from .timing import FrameClock, checked_time

if TYPE_CHECKING:
    from .ssr.policy import Policy


_LEAST_CONTRAST = 5
"""Grey levels. A box and its surroundings that span fewer hold nothing but noise."""


def check_start(image: np.ndarray, box: Iterable[float]) -> Box:
    """The box as floats, or the `TrackerError` that starting a target on it would raise."""
    pixels = checked_image(image)
    checked = checked_box(box, pixels.shape)
    patch = ImageView(pixels, (pixels.shape[0], pixels.shape[1]), True).patch(checked.scaled(1.2), (96, 96))
    means = patch.reshape(3, 12, 8, 12, 8).mean((2, 4))
    if np.ptp(means, axis=(1, 2)).max() < _LEAST_CONTRAST:
        raise BlankBoxError("there is nothing to track in the box: that part of the image is blank")
    return checked


def check_same_shape(first: tuple[int, ...], later: tuple[int, ...]) -> None:
    """Raise unless a target can be followed from an image of one shape into one of the other."""
    (first_rows, first_columns), (rows, columns) = first[:2], later[:2]
    if abs(rows - first_rows * columns / first_columns) > 0.01 * rows + 1:
        raise ImageError(
            f"the image changed from {first_columns}x{first_rows} to {columns}x{rows}, which has another shape, "
            "so the target's place in it is unknown: initialize again"
        )


class Target:
    """Making one starts the track, and touches nothing shared. `cycle.advance` moves it on."""

    def __init__(self, recipe: Recipe, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> None:
        pixels, self._clock = checked_image(image), FrameClock(checked_time(timestamp))
        self._shape, self._colour = (pixels.shape[0], pixels.shape[1]), has_colour(pixels)
        checked = check_start(pixels, box)
        self.scene = Scene(pixels) if recipe.follows_camera else None
        """Of the last frame that it saw."""
        self._exposure = Exposure(pixels, checked) if self.scene else None
        self._overlay = Overlay()
        self._cleaned: np.ndarray | None = None
        self._method = recipe.start(self._view(pixels), checked)
        self.result = self._method.first()

    @property
    def policy(self) -> Policy | None:
        return self._method.policy

    def check(self, image: np.ndarray, timestamp: float | None = None) -> None:
        """Raise what a step or a correction would, and change nothing."""
        self.check_shape(checked_image(image))
        checked_time(timestamp)

    def check_shape(self, pixels: np.ndarray) -> None:
        if pixels.shape[:2] != self._shape:
            check_same_shape(self._shape, pixels.shape)

    def zoom(self, pixels: np.ndarray) -> float:
        """Pixels of this image for each pixel of the first, in which its method works."""
        return float(pixels.shape[1] / self._shape[1])

    def correct(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        pixels, time = checked_image(image), checked_time(timestamp)
        self.check_shape(pixels)
        checked = checked_box(box, pixels.shape)
        if self.scene and self._exposure:
            previous, self.scene = self.scene, Scene(pixels)
            change = self.scene.since(previous)
            self._exposure.undo(change)
            self._method.motion.relit |= change.relit
        self._cleaned = self._overlay.remove(pixels, checked, STILL) if self.scene else None
        frame, self._clock.time = self._view(pixels), time
        self.result = _zoomed(self._method.correct(frame, checked.zoomed(1 / frame.zoom)), frame.zoom, pixels)
        return self.result

    def propose(self, pixels: np.ndarray, scene: Scene | None, change: CameraChange, time: float | None) -> Proposal:
        """Move its clock and its prediction on to this frame, and look there."""
        self._method.receive()
        self.scene, gap = self.scene and scene, self._clock.tick(time)
        self._method.motion.predict(change.in_pixels(self._shape[1]), gap, self._clock.period)
        if self._exposure:
            self._exposure.undo(change)
            self._cleaned = self._overlay.remove(pixels, self.result.box, change.in_pixels(pixels.shape[1]))
        return self._method.propose(self._view(pixels))

    def commit(self, pixels: np.ndarray, proposal: Proposal, chosen: Candidate | None, taken: Sequence[Box]) -> Result:
        frame = self._view(pixels)
        taken = taken if frame.zoom == 1 else [box.zoomed(1 / frame.zoom) for box in taken]
        result = self._method.commit(frame, proposal, chosen, taken)
        if self._clock.period and Status.LOST not in (self.result.status, result.status):
            x, y = (self._method.motion.image_velocity / self._clock.period).tolist()
            result = replace(result, velocity=(x, y))
        self.result = _zoomed(result, frame.zoom, pixels)
        if self._exposure:
            self._exposure.settle(pixels, self.result.box if result.status is Status.TRACKING else None)
        return self.result

    def _view(self, pixels: np.ndarray) -> ImageView:
        pixels = pixels if self._cleaned is None else self._cleaned
        return ImageView(pixels, self._shape, self._colour, self._exposure.tone if self._exposure else AS_IS)


def _zoomed(result: Result, zoom: float, pixels: np.ndarray) -> Result:
    """From the first image's pixels to this one's."""
    if zoom == 1:
        return result
    target, context, velocity = result.responses.target, result.responses.context, result.velocity
    return replace(
        result,
        box=result.box.zoomed(zoom),
        silhouette=result.silhouette and result.silhouette.zoomed(zoom, (pixels.shape[0], pixels.shape[1])),
        velocity=velocity and (velocity[0] * zoom, velocity[1] * zoom),
        responses=Responses(
            ResponseMap(target.values, target.region.zoomed(zoom)),
            context and ResponseMap(context.values, context.region.zoomed(zoom)),
        ),
    )
