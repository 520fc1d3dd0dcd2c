"""The threads that track, so that the executor only queues.

The worker answers frames for the running targets, in parallel. The starter initialises new targets
and brings them up to the worker's frame, so that adding one does not stall the others.
"""

from __future__ import annotations

import dataclasses
import math
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..engine.errors import ImageError, TrackerError
from ..engine.geometry import checked_box
from ..engine.presets import create_tracker
from ..engine.tracker import Tracker
from ..media.encodings import ImageDecoder
from .frames import Frame, FrameBuffer, RequestError
from .problems import Problems
from .roster import Entry, Roster
from .settings import Configuration
from .target import Placement, Report, Target

HOLD_SECONDS = 60.0
CATCH_UP_SECONDS = 1.0
"""Work spent on the frames since a new target's box. Each further round gets half of the last."""
CORRECTION_SECONDS = 0.025
"""Work spent on the frames since a correction, during which the worker answers nothing."""
BACKLOG_SECONDS = 0.15
"""Work spent on waiting frames after a hiccup, by a worker that is faster than the camera."""
FIRST_TARGET_PATIENCE = 1.0
"""How long frames wait for a starting target, when there is no other one to answer for."""
_TICK = 0.025


class Answer(NamedTuple):
    frame: Frame
    image: np.ndarray
    reports: list[Report]
    expired: bool = False
    """Frames have stopped, and this repeats the last one with every target LOST."""


@dataclass
class Counts:
    """Frames since the node was configured. Each one received ends as one of the other three."""

    received: int = 0
    answered: int = 0
    dropped: int = 0
    damaged: int = 0


class Pipeline:
    """Frames and requests in, from one thread; `publish` is called with the answers, from another."""

    def __init__(self, configuration: Configuration, publish: Callable[[Answer], None], problems: Problems) -> None:
        self.configuration = configuration
        self.counts = Counts()
        self._publish = publish
        self._problems = problems
        self._decoder = ImageDecoder()
        self._initial_boxes = configuration.node.initial_boxes()
        self._worker: threading.Thread | None = None
        self._costs = deque([0.0], maxlen=15)
        self._last: Answer | None = None

        self._changed = threading.Condition()  # guards what follows
        self._buffer = FrameBuffer()
        self._roster = Roster()
        self._cursor = -1  # the index of the last frame that the worker took
        self._held, self._held_until = 0, 0.0
        self._roster_changed = False
        self._active = False
        self._starter_busy = False

        self._new_tracker()  # compiles kernels and loads weights now, or fails now

    def start(self) -> None:
        self._active = True
        self._worker = threading.Thread(target=self._work, name="worker", daemon=True)
        self._worker.start()

    def stop(self) -> None:
        """Report every target LOST and forget the frames. The targets carry on after the next `start`."""
        with self._changed:
            self._active = False
            self._changed.notify()
        if self._worker:
            self._worker.join()
        with self._changed:
            self.counts.dropped += self._buffer.received - 1 - self._cursor
            self._cursor = self._buffer.received - 1
            self._buffer.clear()
        self._last = None

    def add_frame(self, message: Any) -> None:
        settings, now = self.configuration.node, time.monotonic()
        with self._changed:
            needed = [start.frame.index for _, start in self._roster.starting()]
            keep_from = min(self._held if now < self._held_until else math.inf, min(needed, default=math.inf))
            self._buffer.add(message, now)
            self._buffer.trim(settings.buffer_seconds, settings.buffer_megabytes * 10**6, keep_from)
            self.counts.received += 1
            self._changed.notify()

    def init_target(self, target_id: str, box: Iterable[float], stamp: int, keep_memory: bool) -> tuple[str, str]:
        """Returns the id and what was done, or raises a `TrackerError` and changes nothing."""
        frame, image = self._picture(stamp)
        done = self._place(target_id, Placement(frame, image, checked_box(box, image.shape)), keep_memory)
        self._problems.resolve("initial_box")
        if frame.index == self._held:  # leave time for more boxes from the same drawing
            self._held_until = min(self._held_until, time.monotonic() + 2.0)
        return done

    def remove_target(self, target_id: str) -> None:
        with self._changed:
            self._roster.remove(target_id)
            self._roster_changed = True

    def hold_frame(self) -> tuple[Frame, np.ndarray]:
        """The newest frame, which stays in the buffer for `HOLD_SECONDS` or until another is held."""
        frame, image = self._picture(0)
        self._held, self._held_until = frame.index, time.monotonic() + HOLD_SECONDS
        return frame, image

    def target_ids(self) -> list[str]:
        with self._changed:
            return self._roster.ids()

    def is_yet_to_come(self, stamp: int) -> bool:
        with self._changed:
            return self._buffer.is_yet_to_come(stamp)

    def share_missing(self) -> float:
        with self._changed:
            return self._buffer.share_missing()

    def _new_tracker(self) -> Tracker:
        configuration = self.configuration
        return create_tracker(configuration.node.tracker, **dataclasses.asdict(configuration.engine))

    def _decode(self, frame: Frame) -> np.ndarray:
        self._decoder.max_pixels = self.configuration.node.max_pixels
        return self._decoder.decode(frame.message)

    def _picture(self, stamp: int) -> tuple[Frame, np.ndarray]:
        """The frame with that stamp; for zero, the newest one that is not damaged."""
        with self._changed:
            if not self._buffer.frames:
                raise RequestError("no image has arrived yet; /diagnostics says why")
            frames = [self._buffer.stamped(stamp)] if stamp else self._buffer.frames[-5:]
        while True:
            frame = frames.pop()
            try:
                return frame, self._decode(frame)
            except ImageError:
                if not frames:
                    raise

    def _place(self, target_id: str, placement: Placement, keep_memory: bool) -> tuple[str, str]:
        with self._changed:
            done = self._roster.place(target_id, placement, keep_memory, self.configuration.node.max_targets)
            self._roster_changed |= done[1] != "started"  # a new target shows only once it has caught up
            if self._roster.starting() and not self._starter_busy:
                self._starter_busy = True
                threading.Thread(target=self._start_targets, name="starter", daemon=True).start()
        return done

    def _start_targets(self) -> None:
        while True:
            with self._changed:
                starting = self._roster.starting()
                if not starting:
                    self._starter_busy = False
                    return
            entry, start = starting[0]
            try:
                self._catch_up(entry, Target(entry.id, self._new_tracker(), start, self._decode))
            except Exception as error:  # one target's failure must not end the others
                self._problems.report("start", f"target {entry.id!r} could not be started: {error!r}", 30.0)
                with self._changed:
                    if entry in self._roster:
                        self._roster.remove(entry.id)

    def _catch_up(self, entry: Entry, target: Target) -> None:
        seconds = CATCH_UP_SECONDS
        while True:
            with self._changed:
                missed = self._buffer.between(target.index, self._cursor)
                if not missed or seconds < target.cost or entry not in self._roster:
                    entry.start, entry.target = None, target
                    self._roster_changed = True
                    self._changed.notify()
                    return
            target.replay(missed, seconds)
            seconds /= 2

    def _work(self) -> None:
        while self._active:
            with self._changed:
                frame = self._take_frame()
                if frame is None and self._active:
                    self._changed.wait(_TICK)
                    frame = self._take_frame()
            try:
                if not (frame and self._answer_new(frame)):
                    self._watch()
            except Exception as error:  # a dead worker would leave the last sighting standing
                self._problems.report("worker", f"a frame could not be answered: {error!r}")
        self._expire()

    def _take_frame(self) -> Frame | None:
        """The newest frame; but a worker that is faster than the camera works off a short backlog."""
        waiting = self._buffer.between(self._cursor)
        if not waiting:
            return None
        frame, cost = waiting[-1], statistics.median(self._costs)
        if cost < 0.8 * self._buffer.period:
            first_is_starting = self._roster.starting() and not self._roster.running()
            if first_is_starting and time.monotonic() - waiting[0].arrived < FIRST_TARGET_PATIENCE:
                return None
            frame = waiting[-max(1, int(BACKLOG_SECONDS / max(cost, 1e-3))) :][0]
        self.counts.dropped += frame.index - self._cursor - 1
        self._cursor = frame.index
        return frame

    def _answer_new(self, frame: Frame) -> bool:
        started = time.monotonic()
        try:
            image = self._decode(frame)
        except ImageError as error:
            self.counts.damaged += 1
            self._problems.report("image", f"skipped a frame: {error}")
            return False
        while self._initial_boxes:
            try:
                self._place("", Placement(frame, image, checked_box(self._initial_boxes.pop(0), image.shape)), False)
            except TrackerError as error:
                self._problems.report("initial_box", f"initial_box was refused: {error}", math.inf)
        self.counts.answered += 1
        self._answer(frame, image)
        self._costs.append(time.monotonic() - started)
        return True

    def _watch(self) -> None:
        """While there is no new image: show changes to the targets on the last one, and notice a stop."""
        if self._last is None:
            return
        quiet = time.monotonic() - self._last.frame.arrived
        with self._changed:
            paused = quiet > max(0.1, 2 * self._buffer.period) and not self._buffer.between(self._cursor)
        if self._roster_changed and paused:
            self._answer(self._last.frame, self._last.image)
        if quiet > self.configuration.node.frame_timeout:
            self._expire()

    def _expire(self) -> None:
        if self._last and self._last.reports and not self._last.expired:
            self._last = self._last._replace(reports=[report.lost() for report in self._last.reports], expired=True)
            self._publish(self._last)

    def _answer(self, frame: Frame, image: np.ndarray) -> None:
        with self._changed:
            running = [(entry, target) for entry, target in self._roster.running() if target.index <= frame.index]
            self._roster_changed = False
        reports = [self._step(*each, frame, image) for each in running]
        with self._changed:
            reports = [report for report, (entry, _) in zip(reports, running) if entry in self._roster]
        self._last = Answer(frame, image, reports)
        self._publish(self._last)

    def _step(self, entry: Entry, target: Target, frame: Frame, image: np.ndarray) -> Report:
        """Apply a waiting correction, and track the frame."""
        with self._changed:
            correction, missed = entry.correction, []
            if correction and correction.frame.index <= frame.index:
                entry.correction, missed = None, self._buffer.between(correction.frame.index, frame.index - 1)
            else:
                correction = None
        try:
            if correction:
                target.correct(correction)
                target.replay(missed, CORRECTION_SECONDS)
            return target.update(frame, image) if target.index < frame.index else target.report
        except Exception as error:
            return self._give_up(target, error)

    def _give_up(self, target: Target, error: Exception) -> Report:
        """One target's failure must not end the others."""
        self._problems.report("target", f"target {target.report.id!r} is reported LOST: {error!r}")
        return target.report.lost()
