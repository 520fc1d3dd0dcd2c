"""The trackers that can be scored: our presets, and OpenCV's."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2

from .. import engine
from ..drawing import as_bgr
from ..engine.geometry import Box
from ..engine.method import Recipe
from ..engine.presets import load_preset, preset_settings
from ..engine.result import Status
from ..engine.settings import Value, describe, unknown_name
from ..engine.tracker import Tracker
from ..media.errors import InputError
from ..media.frames import Frame
from .sequences import file_digest, package_digest

OPENCV_PREFIX = "opencv:"
OPENCV_TRACKERS = ("csrt", "kcf", "mil")


@dataclass(frozen=True)
class Preset:
    """One of our presets, with some settings changed."""

    name: str
    """What tables call it: the preset, or its parameter file."""
    preset: str
    settings: Mapping[str, Value]

    def load(self) -> Recipe:
        return load_preset(self.preset, **self.settings)

    def create(self) -> Tracker:
        return Tracker(self.load())

    def identity(self) -> dict[str, object]:
        """Everything that decides its results."""
        settings = {spec.name: spec.value for spec in describe(preset_settings(self.preset, **self.settings))}
        weights = Path(str(settings.get("weights", ""))).expanduser()
        contents = {"weights": file_digest(weights)} if weights.is_file() else {}
        return {"tracker": self.preset, "settings": settings, "engine": package_digest(engine), **contents}

    def follow(self, first: Frame, box: Box, rest: Iterable[Frame]) -> Iterator[tuple[Box, Status]]:
        """The box and status in the first frame and each later one."""
        tracker = self.create()
        tracker.initialize(first.image, box, 0.0)
        yield box, Status.TRACKING
        for frame in rest:
            result = tracker.update(frame.image, frame.seconds_since(first.stamp))
            yield result.box, result.status


@dataclass(frozen=True)
class OpenCvTracker:
    """`opencv:csrt` and its kin. When one reports a failure, its last box stands, as LOST."""

    name: str

    def __post_init__(self) -> None:
        if self.name.removeprefix(OPENCV_PREFIX) not in OPENCV_TRACKERS:
            raise unknown_name("tracker", self.name, [OPENCV_PREFIX + kind for kind in OPENCV_TRACKERS])
        if not hasattr(cv2, self._factory):
            raise InputError(f"{self.name} is not in this build of OpenCV; opencv-contrib-python has it")

    @property
    def _factory(self) -> str:
        return f"Tracker{self.name.removeprefix(OPENCV_PREFIX).upper()}_create"

    def identity(self) -> dict[str, object]:
        return {"tracker": self.name, "opencv": cv2.__version__}

    def follow(self, first: Frame, box: Box, rest: Iterable[Frame]) -> Iterator[tuple[Box, Status]]:
        cv2.setRNGSeed(0)
        ctypes.CDLL(None).srand(1)  # MIL draws from both generators
        tracker = getattr(cv2, self._factory)()
        try:
            tracker.init(as_bgr(first.image), tuple(map(round, box)))
        except cv2.error:
            raise InputError(f"OpenCV refuses the box {tuple(map(round, box))}") from None
        yield box, Status.TRACKING
        for frame in rest:
            try:
                found, rectangle = tracker.update(as_bgr(frame.image))
            except cv2.error:  # CSRT, once its box has left the image
                found = False
            box = Box(*rectangle) if found else box
            yield box, Status.TRACKING if found else Status.LOST


Contender = Preset | OpenCvTracker
