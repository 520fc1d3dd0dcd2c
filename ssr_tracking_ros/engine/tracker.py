"""What every tracker does around its method: check input, keep time, and follow changes of the camera's mode."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections import deque
from collections.abc import Callable, Iterable
from statistics import median
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .errors import ImageError, TrackerError
from .frame import Frame, SharedWork, checked_image, has_colour
from .geometry import Box, checked_box
from .result import ResponseMap, Responses, Result, Status
from .settings import Validated

if TYPE_CHECKING:
    from .ssr.policy import Policy

_LONGEST_GAP = 10
"""Frames. Motion is not extrapolated over a longer silence."""
_VELOCITY_RATE = 0.5


class Method(Protocol):
    """One track, from the frame and box that it was made with. Its results have no velocity."""

    @property
    def policy(self) -> Policy | None: ...

    def first(self) -> Result:
        """The result for the first frame."""

    def predict(self, frame: Frame, gap: int) -> None:
        """Decide where to look in a frame `gap` frame periods after the last; 0 when time jumped."""

    def step(self, frame: Frame) -> Result:
        """Track into the frame that `predict` was just given."""

    def correct(self, frame: Frame, box: Box) -> Result:
        """Take `box` as the target in this frame, and keep what was learned."""


class Tracker:
    """Follows one target. Made by `create_tracker`; use it from one thread at a time."""

    def __init__(self, settings: Validated, start: Callable[[Frame, Box], Method]) -> None:
        self.settings = settings
        self._start = start
        self._method: Method | None = None
        self._shape, self._colour = (0, 0), False
        self._periods: deque[float] = deque(maxlen=15)
        self._time: float | None = None
        self._last: Result | None = None

    @property
    def policy(self) -> Policy | None:
        """The MDP's learned policy; None without SSR, and before `initialize`."""
        return self._method.policy if self._method else None

    def initialize(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        """Forget everything, and follow what is in `box`: (x, y, width, height) in a uint8 BGR or grey image."""
        pixels, time = checked_image(image), _checked_time(timestamp)
        shape, colour = (pixels.shape[0], pixels.shape[1]), has_colour(pixels)
        self._method = self._start(Frame(pixels, shape, colour), checked_box(box, shape))
        self._shape, self._colour = shape, colour
        self._periods.clear()
        self._time, self._last = time, self._method.first()
        return self._last

    def update(self, image: np.ndarray, timestamp: float | None = None) -> Result:
        """Find the target in the next image.

        `timestamp`, in seconds, gives the result a velocity and tells the tracker of dropped frames.
        """
        return self.begin(image, timestamp)()

    def begin(
        self, image: np.ndarray, timestamp: float | None = None, shared: SharedWork | None = None
    ) -> Callable[[], Result]:
        """The first half of `update`. Call what it returns, once, before using the tracker again.

        Trackers that all begin one image with one `shared`, before any goes on, share work: see `update_all`.
        """
        method, frame = self._open(image, shared)
        time, last = _checked_time(timestamp), self._last
        elapsed = None if time is None or self._time is None else time - self._time
        gap = self._gap(elapsed)
        method.predict(frame, gap)

        def finish() -> Result:
            result = method.step(frame)
            if elapsed and gap and last and Status.LOST not in (last.status, result.status):
                # Two stamps a moment apart are a driver catching up, not a target at great speed.
                seconds = max(elapsed, gap * median(self._periods))
                result = dataclasses.replace(result, velocity=_velocity(last, result, seconds))
            if self._colour and image.size == image.shape[0] * image.shape[1] and result.status is Status.TRACKING:
                # The camera went monochrome, and what was learned of colour is no longer true.
                self._method = self._start(Frame(checked_image(image), self._shape, False), result.box)
                self._colour = False
            self._time, self._last = time, result
            return _zoomed(result, frame.zoom)

        return finish

    def check(self, image: np.ndarray, timestamp: float | None = None) -> None:
        """Raise what `update` would, and change nothing."""
        self._open(image)
        _checked_time(timestamp)

    def correct(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        """Move the track to `box`, say from a detector, without forgetting the target's looks."""
        method, frame = self._open(image)
        time, checked = _checked_time(timestamp), checked_box(box, image.shape)
        self._time, self._last = time, method.correct(frame, _scaled(checked, 1 / frame.zoom))
        return _zoomed(self._last, frame.zoom)

    def _open(self, image: np.ndarray, shared: SharedWork | None = None) -> tuple[Method, Frame]:
        if self._method is None:
            raise TrackerError("the tracker has no target yet: call initialize first")
        frame = Frame(checked_image(image), self._shape, self._colour, shared)
        (rows, columns), (first_rows, first_columns) = image.shape[:2], self._shape
        if abs(rows - first_rows * frame.zoom) > 0.01 * rows + 1:
            raise ImageError(
                f"the image changed from {first_columns}x{first_rows} to {columns}x{rows}, which has another shape, "
                "so the target's place in it is unknown: initialize again"
            )
        return self._method, frame

    def _gap(self, elapsed: float | None) -> int:
        """Whole frame periods, so that jitter and the frame rate itself do not change the boxes."""
        if not elapsed:
            return 1
        if elapsed < 0:
            return 0
        self._periods.append(elapsed)
        gap = max(1, round(elapsed / median(self._periods)))
        return gap if gap <= _LONGEST_GAP else 0


def _checked_time(timestamp: float | None) -> float | None:
    if timestamp is None:
        return None
    if not isinstance(timestamp, numbers.Real) or not math.isfinite(timestamp):
        raise TrackerError(f"a timestamp is a finite number of seconds, not {timestamp!r}")
    return float(timestamp)


def _velocity(last: Result, result: Result, elapsed: float) -> tuple[float, float]:
    now = np.subtract(result.box.centre, last.box.centre) / elapsed
    x, y = now if last.velocity is None else last.velocity + _VELOCITY_RATE * (now - last.velocity)
    return float(x), float(y)


def _scaled(box: Box, factor: float) -> Box:
    return Box(*(value * factor for value in box))


def _zoomed(result: Result, zoom: float) -> Result:
    """From the first image's pixels to this one's."""
    if zoom == 1:
        return result
    target, context, velocity = result.responses.target, result.responses.context, result.velocity
    return dataclasses.replace(
        result,
        box=_scaled(result.box, zoom),
        velocity=velocity and (velocity[0] * zoom, velocity[1] * zoom),
        responses=Responses(
            ResponseMap(target.values, _scaled(target.region, zoom)),
            context and ResponseMap(context.values, _scaled(context.region, zoom)),
        ),
    )
