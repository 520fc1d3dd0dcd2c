"""The trackers that can be scored: our presets, and OpenCV's."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from .. import engine
from ..drawing import as_bgr
from ..engine.geometry import Box
from ..engine.history import History
from ..engine.method import Recipe
from ..engine.presets import load_preset, preset_settings
from ..engine.result import Status
from ..engine.settings import Value, describe, unknown_name
from ..engine.track_set import TrackSet
from ..engine.tracker import Tracker
from ..media.errors import InputError
from .sequences import file_digest, package_digest

OPENCV_PREFIX = "opencv:"
OPENCV_TRACKERS = ("csrt", "kcf", "mil")


class Answer(Protocol):
    @property
    def box(self) -> Box: ...
    @property
    def status(self) -> Status: ...
    @property
    def mask(self) -> np.ndarray | None: ...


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

    def all_settings(self) -> dict[str, Value]:
        return {spec.name: spec.value for spec in describe(preset_settings(self.preset, **self.settings))}

    def identity(self) -> dict[str, object]:
        """Everything that decides its results."""
        settings = self.all_settings()
        weights = Path(str(settings.get("weights", ""))).expanduser()
        files = sorted(weights.iterdir()) if settings.get("weights") and weights.is_dir() else [weights]
        digests = [file_digest(file) for file in files if file.is_file()]
        contents = {"weights": " ".join(digests)} if digests else {}
        return {"tracker": self.preset, "settings": settings, "engine": package_digest(engine), **contents}

    def track_set(self) -> TrackSet:
        return TrackSet(self.load(), History(seconds=0))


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

    def track_set(self) -> _OpenCvSet:
        return _OpenCvSet(self._factory)


class _OpenCvAnswer(NamedTuple):
    box: Box
    status: Status
    mask: None = None


class _OpenCvSet:
    """The part of a `TrackSet` that a run uses. No tracker knows of the others."""

    def __init__(self, factory: str) -> None:
        cv2.setRNGSeed(0)
        ctypes.CDLL(None).srand(1)  # MIL draws from both generators
        self._factory = factory
        self._trackers: dict[str, tuple[Any, Box]] = {}

    def update(self, image: np.ndarray, timestamp: float) -> dict[str, _OpenCvAnswer]:
        self._image, answers = as_bgr(image), {}
        for name, (tracker, box) in self._trackers.items():
            try:
                found, rectangle = tracker.update(self._image)
            except cv2.error:  # CSRT, once its box has left the image
                found = False
            answers[name] = (
                _OpenCvAnswer(Box(*rectangle), Status.TRACKING) if found else _OpenCvAnswer(box, Status.LOST)
            )
            self._trackers[name] = tracker, answers[name].box
        return answers

    def start(self, box: Box, target_id: str) -> None:
        tracker = getattr(cv2, self._factory)()
        try:
            tracker.init(self._image, tuple(map(round, box)))
        except cv2.error:
            raise InputError(f"OpenCV refuses the box {tuple(map(round, box))}") from None
        self._trackers[target_id] = tracker, box

    def remove(self, target_id: str) -> None:
        del self._trackers[target_id]


Contender = Preset | OpenCvTracker
