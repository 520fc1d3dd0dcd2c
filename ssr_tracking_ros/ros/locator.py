"""Bearings and positions for the boxes of one image, from camera_info and depth that belong to it."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine.result import Result, Status
from ..media.encodings import decode_depth
from ..media.frames import NANOSECONDS
from .camera_model import CalibrationError, CameraModel, same_proportions
from .depth import masked_depth, target_depth
from .messages import frame_of, to_nanoseconds
from .problems import Problems, cause
from .settings import NodeSettings

_SAME_INSTANT = 0.005
"""Seconds between stamps within which depth is the image's own, so that no better one will follow."""
_STAMPED_SKEW, _UNSTAMPED_SKEW = 1.0, 0.1
"""Seconds beyond `depth_tolerance` between the arrivals of an image and its depth. Where stamps are zero or
stand still, the time of arrival is all that tells fresh depth from stale."""
_MAX_DEPTHS, _MAX_CAMERAS = 32, 8


class Location(NamedTuple):
    """In the frame that the image's header names."""

    ray: np.ndarray | None = None
    position: np.ndarray | None = None


class _Received(NamedTuple):
    message: Any
    arrived: float


class Locator:
    """Inputs may be added from one thread while another locates. `clock` is the steady clock, in seconds."""

    def __init__(self, problems: Problems, clock: Callable[[], float] = time.monotonic, image_topic: str = "") -> None:
        self.camera: CameraModel | None = None
        """Of the image that was last located."""
        self._problems = problems
        self._clock = clock
        self._is_named_rectified = "/image_rect" in image_topic  # as image_proc and camera drivers name theirs
        self._model: tuple[object, CameraModel] | None = None  # with what it was made from
        self._changed = threading.Condition()  # guards what follows
        self._infos: dict[str, _Received] = {}  # by frame_id, oldest first
        self._depths: deque[_Received] = deque(maxlen=_MAX_DEPTHS)
        self._first_depth = 0.0  # when it arrived
        self._image_frame = ""
        self._last_image: tuple[int, float] | None = None  # its stamp and arrival
        self._stamps_advance = True
        self._depth_is_flowing = False

    @property
    def bytes(self) -> int:
        """The size of the depth that is kept."""
        with self._changed:
            return sum(len(each.message.data) for each in self._depths)

    def add_camera_info(self, message: Any) -> None:
        """A calibration does not age: many drivers publish it once."""
        frame = frame_of(message.header)
        with self._changed:
            self._infos.pop(frame, None)
            self._infos[frame] = _Received(message, self._clock())
            if len(self._infos) > _MAX_CAMERAS:
                del self._infos[next(each for each in self._infos if each != self._image_frame)]

    def add_depth(self, message: Any, max_bytes: int) -> None:
        """Keeps at most `max_bytes` of depth, but always the newest."""
        with self._changed:
            if not self._depths:
                self._first_depth = self._clock()
            self._depths.append(_Received(message, self._clock()))
            while len(self._depths) > 1 and self.bytes > max_bytes:
                self._depths.popleft()
            self._depth_is_flowing = True
            self._changed.notify_all()

    def clear(self) -> None:
        with self._changed:
            self._infos.clear()
            self._depths.clear()

    def locate(
        self, header: Any, arrived: float, image_shape: Sequence[int], results: Sequence[Result], settings: NodeSettings
    ) -> list[Location]:
        """One for each result. A LOST target has no ray, and only a sighting has a position.

        It never raises: what cannot be known is None, and the cause is reported.
        """
        locations = [Location()] * len(results)
        missing, self.camera = "bearing", None
        try:
            self._note_image(header, arrived)
            info = self._info_for(header, arrived)
            if info is None:
                return locations
            self.camera = camera = self._model_for(info, image_shape, settings)
            locations = [Location(None if r.status == Status.LOST else camera.ray(r.box.centre)) for r in results]
            missing = "position"
            if self._depths and any(result.status == Status.TRACKING for result in results):
                depth = self._depth_for(header, arrived, image_shape, settings)
                for index, (result, (ray, _)) in enumerate(zip(results, locations)):
                    if ray is not None and result.status == Status.TRACKING:
                        distance = _distance(depth, result, depth.shape[1] / image_shape[1])
                        locations[index] = Location(ray, None if distance is None else camera.origin + ray * distance)
        except Exception as error:  # an optional input must not stop the tracks
            self._problems.report("locator", f"no {missing}: {cause(error)}")
        return locations

    def _note_image(self, header: Any, arrived: float) -> None:
        stamp = to_nanoseconds(header.stamp)
        with self._changed:
            self._image_frame = frame_of(header)
            if self._last_image is None or arrived != self._last_image[1]:
                self._stamps_advance = stamp != 0 and (self._last_image is None or stamp != self._last_image[0])
                self._last_image = stamp, arrived

    def _model_for(self, info: Any, image_shape: Sequence[int], settings: NodeSettings) -> CameraModel:
        """Drivers repeat their calibration with every image, and checking it costs more than using it."""
        rectified = settings.rectified or (self._is_named_rectified and bool(info.p[0]))
        choices = tuple(image_shape), rectified, settings.own_stereo_frame
        lens = info.distortion_model, np.concatenate([info.k, info.p, info.r, info.d]).tobytes()
        key = choices, lens, info.width, info.height, info.binning_x, info.binning_y, info.roi
        if not self._model or self._model[0] != key:
            self._model = key, CameraModel(info, *choices)
        return self._model[1]

    def _info_for(self, header: Any, arrived: float) -> Any:
        with self._changed:
            infos = dict(self._infos)
            depth_seconds = arrived - self._first_depth if self._depths else 0.0
        if not infos:
            if depth_seconds > _STAMPED_SKEW:
                raise CalibrationError("depth arrives, but positions need camera_info too; remap it")
            return None
        ours = frame_of(header)
        chosen = infos.get(ours) or infos.get("")
        if not ours and len(infos) == 1:  # an image that names no frame contradicts none
            (chosen,) = infos.values()
        others = [name for name, each in infos.items() if each is not chosen]
        if chosen is None:
            raise CalibrationError(
                f"camera_info is for the frame {others[-1]!r} and the image is in {ours!r}; "
                "remap camera_info to this camera's"
            )
        if others and infos[others[-1]].arrived > arrived - _STAMPED_SKEW:
            self._problems.report(
                "locator", f"ignoring camera_info for the frame {others[-1]!r}, which is not the image's"
            )
        return chosen.message

    def _depth_for(self, header: Any, arrived: float, shape: Sequence[int], settings: NodeSettings) -> np.ndarray:
        skew = settings.depth_tolerance + (_STAMPED_SKEW if self._stamps_advance else _UNSTAMPED_SKEW)
        ours = frame_of(header)

        def faults(depth: _Received) -> tuple[bool, bool, float, float]:
            """Whether it is another camera's, whether it is stale, and how far off its stamp and its arrival are."""
            theirs, late = frame_of(depth.message.header), abs(depth.arrived - arrived)
            apart = abs(to_nanoseconds(depth.message.header.stamp) - to_nanoseconds(header.stamp)) / NANOSECONDS
            return bool(settings.check_depth_frame and ours and theirs and ours != theirs), late > skew, apart, late

        def has_its_own() -> bool:
            return any(faults(each) < (False, False, _SAME_INSTANT) for each in self._depths)

        with self._changed:
            patience = arrived + settings.depth_wait - self._clock()
            if self._depth_is_flowing and not self._changed.wait_for(has_its_own, patience):
                self._depth_is_flowing = False  # until more arrives, so that a stopped stream is not waited for
            nearest = min(reversed(self._depths), key=faults)
        foreign, stale, apart, _ = faults(nearest)
        if foreign:
            raise CalibrationError(
                f"depth is in the frame {frame_of(nearest.message.header)!r} and the image in {ours!r}; "
                "remap depth to the aligned topic, or turn check_depth_frame off if it is aligned"
            )
        if stale:
            raise CalibrationError("no depth arrived with the image; check that it is still published")
        if apart > settings.depth_tolerance:
            raise CalibrationError(
                f"the nearest depth is {apart:.3f} s from the image; "
                "check that it is still published, or raise depth_tolerance"
            )
        depth = decode_depth(nearest.message, settings.max_pixels)
        if not same_proportions(depth.shape, shape):
            raise CalibrationError(
                f"depth is {depth.shape[1]}x{depth.shape[0]} and the image {shape[1]}x{shape[0]}; "
                "remap depth to the aligned topic"
            )
        return depth


def _distance(depth: np.ndarray, result: Result, zoom: float) -> float | None:
    """`zoom` is from the image's pixels to the depth's."""
    if result.silhouette:
        mask, (rows, columns) = result.silhouette.window()
        if mask.any():
            return masked_depth(depth, mask, (columns.start, rows.start), zoom)
    return target_depth(depth, result.box.zoomed(zoom))
