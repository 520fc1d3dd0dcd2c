"""A run of the segmenter, from its request to its late answer."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from ..geometry import Box
from ..scene import STILL, CameraChange
from .carrier import Carrier
from .segments import Segment
from .verdict import Subject


@dataclass
class Run:
    answer: Future[Segment | None]
    lag: int | None
    """Frames until the answer is taken; None for as soon as it is ready."""
    subject: Subject
    before: Carrier | None = None
    taken: Sequence[Box] = ()
    """In its frame: the last mask, and the other targets and distractors."""
    age: int = 0
    camera: CameraChange = STILL
    step: complex = 0j
    """Since its frame: the camera's motion, and the subject's own."""

    @property
    def is_ready(self) -> bool:
        """For the next frame."""
        return self.answer.done() if self.lag is None else self.age + 1 >= self.lag

    def follow(self, camera: CameraChange, step: complex) -> None:
        self.age, self.camera = self.age + 1, self.camera.then(camera)
        self.step += step * self.subject.is_track

    def carried(self, box: Box) -> Box:
        """From its frame to the last."""
        return self.camera.apply(box).moved((self.step.real, self.step.imag))


def submit(job: Callable[[], Segment | None], lag: int | None) -> Future[Segment | None]:
    if lag is None:
        return _worker(os.getpid()).submit(job)
    answer: Future[Segment | None] = Future()
    answer.set_result(job())
    return answer


@functools.cache
def _worker(process: int) -> ThreadPoolExecutor:
    """All targets take turns on one thread, which gives way to the boxes where cores are few."""
    return ThreadPoolExecutor(1, "segmenter", os.nice, (5,))
