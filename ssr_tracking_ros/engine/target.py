"""One target in the tracking loop: its method, its clock, and the camera mode in which it began."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .errors import ImageError
from .frame import ImageView, checked_image, has_colour
from .geometry import Box, checked_box
from .method import Candidate, Proposal, Recipe
from .result import ResponseMap, Responses, Result, Status
from .scene import Scene
from .timing import FrameClock, checked_time

if TYPE_CHECKING:
    from .ssr.policy import Policy


def check_start(image: np.ndarray, box: Iterable[float]) -> Box:
    """The box as floats, or the `TrackerError` that starting a target on it would raise."""
    return checked_box(box, checked_image(image).shape)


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
        self._recipe, self._shape, self._colour = recipe, (pixels.shape[0], pixels.shape[1]), has_colour(pixels)
        self._method = recipe.start(self.view(pixels), check_start(pixels, box))
        self.scene = Scene(pixels) if recipe.follows_camera else None
        """Of the last frame that it saw."""
        self.result = self._method.first()

    @property
    def policy(self) -> Policy | None:
        return self._method.policy

    def check(self, image: np.ndarray, timestamp: float | None = None) -> None:
        """Raise what a step or a correction would, and change nothing."""
        self.view(checked_image(image))
        checked_time(timestamp)

    def view(self, pixels: np.ndarray) -> ImageView:
        """Of a checked image."""
        check_same_shape(self._shape, pixels.shape)
        return ImageView(pixels, self._shape, self._colour)

    def correct(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        pixels = checked_image(image)
        frame, time, checked = self.view(pixels), checked_time(timestamp), checked_box(box, pixels.shape)
        self.result = _zoomed(self._method.correct(frame, checked.zoomed(1 / frame.zoom)), frame.zoom)
        self._clock.time, self.scene = time, self.scene and Scene(pixels)
        return self.result

    def predict(self, scene: Scene | None, shift: np.ndarray | None, time: float | None) -> None:
        self.scene = self.scene and scene
        self._method.motion.predict(None if shift is None else shift * self._shape[::-1], self._clock.tick(time))

    def propose(self, frame: ImageView) -> Proposal:
        return self._method.propose(frame)

    def commit(self, pixels: np.ndarray, proposal: Proposal, chosen: Candidate | None) -> Result:
        frame = self.view(pixels)
        result = self._method.commit(frame, proposal, chosen)
        if self._clock.period and Status.LOST not in (self.result.status, result.status):
            x, y = (self._method.motion.image_velocity / self._clock.period).tolist()
            result = replace(result, velocity=(x, y))
        if self._colour and pixels.shape[2] == 1 and result.status is Status.TRACKING:
            # The camera went monochrome, and what was learned of colour is no longer true.
            self._colour = False
            self._method = self._recipe.start(self.view(pixels), result.box)
        self.result = _zoomed(result, frame.zoom)
        return self.result


def _zoomed(result: Result, zoom: float) -> Result:
    """From the first image's pixels to this one's."""
    if zoom == 1:
        return result
    target, context, velocity = result.responses.target, result.responses.context, result.velocity
    return replace(
        result,
        box=result.box.zoomed(zoom),
        velocity=velocity and (velocity[0] * zoom, velocity[1] * zoom),
        responses=Responses(
            ResponseMap(target.values, target.region.zoomed(zoom)),
            context and ResponseMap(context.values, context.region.zoomed(zoom)),
        ),
    )
