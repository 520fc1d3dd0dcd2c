"""All the targets of one stream: their ids, and how they start, are corrected, and move on frame by frame."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .cycle import advance
from .errors import TrackerError
from .follower import Follower, Observation, Report
from .frame import checked_image
from .geometry import checked_box, checked_point
from .history import Capture, History
from .method import Recipe
from .result import Result, apart
from .target import Target, check_same_shape, check_start
from .timing import checked_time

MAX_ID_LENGTH = 64


@dataclass(frozen=True)
class RealTime:
    """How a track set keeps up with a camera. Requests may then come from other threads than the frames."""

    spawn: Callable[[Callable[[], None]], object]
    """Runs a target's start on another thread. Jobs must run one at a time, in order."""
    on_error: Callable[[str, Exception], None]
    """Is told what became of a target that failed, and why. The others go on."""
    clock: Callable[[], float] = time.monotonic
    catch_up_seconds: float = 1.0
    """Work spent on the frames since a new target's box. Each further round gets half of the last."""
    correction_seconds: float = 0.025
    """Work spent on the frames since the corrections, for which the present frame waits."""


def _raise(outcome: str, error: Exception) -> None:
    raise error


def check_id(target_id: str) -> None:
    if len(target_id) > MAX_ID_LENGTH or not target_id.isprintable():
        raise TrackerError(f"an id is at most {MAX_ID_LENGTH} printable characters")


_OFFLINE = RealTime(lambda job: job(), _raise, catch_up_seconds=math.inf, correction_seconds=math.inf)


@dataclass(eq=False)
class _Slot:
    """One id. A start goes from `waiting` to `starting`, `ready` and `running`; the one before runs until then."""

    id: str
    shape: tuple[int, ...] = ()
    """Of the image of its latest start."""
    waiting: Observation | None = None
    starting: Observation | None = None
    ready: Follower | None = None
    running: Follower | None = None
    correction: Observation | None = None


class TrackSet:
    """Follows any number of targets through one stream. Bad input raises a `TrackerError` and changes nothing.

    Without `real_time`, every call finishes its work and a replay takes every frame, so results repeat.
    """

    def __init__(self, recipe: Recipe, history: History[Any] | None = None, real_time: RealTime | None = None) -> None:
        self.recipe = recipe
        """For the targets that start from now on."""
        self.history = history or History()
        self.serial = 0
        """Of the latest observation."""
        self.changed = False
        """Whether `refresh` has news."""
        self._pace = real_time or _OFFLINE
        self._lock: AbstractContextManager[Any] = threading.Lock() if real_time else nullcontext()
        self._slots: dict[str, _Slot] = {}
        self._last_number = 0
        self._index = -1  # of the present frame
        self._shape: tuple[int, ...] = ()

    @property
    def ids(self) -> list[str]:
        """Oldest first, with those that are still starting."""
        return list(self._slots)

    @property
    def results(self) -> dict[str, Result]:
        """In the present frame, after the starts and corrections since."""
        return {report.id: report.result for report in self.refresh()}

    @property
    def targets(self) -> dict[str, Target]:
        with self._lock:
            return {slot.id: each.target for slot in self._slots.values() if (each := slot.ready or slot.running)}

    @property
    def oldest_needed(self) -> float:
        """The index from which the history is still to be replayed."""
        with self._lock:
            pending = [each for slot in self._slots.values() for each in (slot.waiting, slot.starting, slot.correction)]
        return min((each.capture.index for each in pending if each), default=math.inf)

    def update(self, image: np.ndarray, timestamp: float | None = None) -> dict[str, Result]:
        """Track into the next image, and keep a copy of it in the history."""
        capture = self.next_capture(checked_image(image).copy(), timestamp)
        reports = self.advance(capture, capture.read())
        self.history.add(capture, capture.index / 30 if capture.timestamp is None else capture.timestamp)
        return {report.id: report.result for report in reports}

    def start(self, box: Iterable[float], target_id: str = "", at: Capture | float | None = None) -> str:
        """Follow what is in `box` in the frame `at`, a timestamp; by default the newest. Returns the id.

        An empty id gets a number. A current target with that id is replaced, once the new one has caught up.
        """
        check_id(target_id)
        capture, image = self._frame(at)
        checked = check_start(image, box)
        with self._lock:
            while not target_id:
                self._last_number += 1
                target_id = "" if str(self._last_number) in self._slots else str(self._last_number)
            slot = self._slots.setdefault(target_id, _Slot(target_id))
            self.serial += 1
            is_queued, slot.shape = slot.waiting, image.shape
            slot.waiting, slot.correction = Observation(capture, image, checked, self.serial), None
        if not is_queued:
            self._pace.spawn(partial(self._start, slot))
        return target_id

    def start_at(self, point: Iterable[float], target_id: str = "", at: Capture | float | None = None) -> str:
        """As `start`, from a pixel of the target. Finding its box may take some tenths of a second."""
        capture, image = self._frame(at)
        pixels = checked_image(image)
        return self.start(self.recipe.box_at(pixels, checked_point(point, pixels.shape)), target_id, capture)

    def correct(self, box: Iterable[float], target_id: str, at: Capture | float | None = None) -> None:
        """Move a target to `box` in the frame `at`, keep what it has learned, and replay the frames since."""
        capture, image = self._frame(at)
        checked = checked_box(box, checked_image(image).shape)
        with self._lock:
            slot = self._slot(target_id)
            check_same_shape(slot.shape, image.shape)
            self.serial += 1
            slot.correction, self.changed = Observation(capture, image, checked, self.serial), True
        if self._pace is _OFFLINE:
            self.refresh()

    def remove(self, target_id: str) -> None:
        with self._lock:
            del self._slots[self._slot(target_id).id]
            self.changed = True

    def rename(self, target_id: str, new_id: str) -> None:
        """It keeps its place among the targets."""
        check_id(new_id)
        with self._lock:
            slot = self._slot(target_id)
            if not new_id or self._slots.get(new_id, slot) is not slot:
                raise TrackerError(f"there is a target {new_id!r} already" if new_id else "the new id is empty")
            slot.id, self.changed = new_id, True
            self._slots = {each.id: each for each in self._slots.values()}

    def next_capture(self, image: np.ndarray, timestamp: float | None) -> Capture:
        """The frame after the present one. It borrows the image, and is not in the history."""
        index = self._index + 1
        return Capture(index, checked_time(timestamp), lambda: image, getattr(image, "nbytes", 0), index)

    def advance(self, capture: Capture, image: np.ndarray) -> list[Report]:
        """Track into a frame later than the present one. Adding it to the history is the caller's choice."""
        return advance_together([(self, capture)], image)[0]

    def refresh(self) -> list[Report]:
        """The reports for the present frame, after the starts and corrections since."""
        self._take_observations(self._index, self._index)
        return _apart([self._reports()])[0]

    def _slot(self, target_id: str) -> _Slot:
        if target_id not in self._slots:
            known = ", ".join(map(repr, self._slots)) or "none"
            raise TrackerError(f"there is no target {target_id[:MAX_ID_LENGTH]!r}; the targets are: {known}")
        return self._slots[target_id]

    def _frame(self, at: Capture | float | None) -> tuple[Capture, np.ndarray]:
        if at is None:
            return self.history.newest()
        capture = at if isinstance(at, Capture) else self.history.at(checked_time(at) or 0.0)
        image = capture.read()
        if capture.index < self._index and self._shape:
            check_same_shape(checked_image(image).shape, self._shape)
        return capture, image

    def _start(self, slot: _Slot) -> None:
        with self._lock:
            start, slot.starting, slot.waiting = slot.waiting, slot.waiting, None
        try:
            if start and slot in list(self._slots.values()):
                recipe = self.recipe if self._pace is _OFFLINE else self.recipe.live()
                self._catch_up(slot, Follower(slot.id, recipe, start))
        except Exception as error:
            with self._lock:
                slot.starting = slot.correction = None
                if self._slots.get(slot.id) is slot and not (slot.waiting or slot.ready or slot.running):
                    del self._slots[slot.id]
            self._pace.on_error(f"target {slot.id!r} could not be started", error)

    def _catch_up(self, slot: _Slot, follower: Follower) -> None:
        seconds = self._pace.catch_up_seconds
        while True:
            with self._lock:
                missed = self.history.between(follower.index, self._index)
                if not missed or seconds < 0.001 or self._slots.get(slot.id) is not slot:
                    slot.starting, slot.ready, self.changed = None, follower, True
                    return
            follower.replay(missed, seconds, self._pace.clock)
            seconds = seconds / 2 if seconds > 2 * follower.cost else 0.0

    def _take_observations(self, present: int, replay_to: int) -> list[Follower]:
        """Make that frame the present, and apply what was observed up to it. Returns who has yet to see it."""
        followers, corrections = [], []
        with self._lock:
            self._index, self.changed = present, False
            for slot in self._slots.values():
                if slot.ready and slot.ready.index <= present:
                    slot.running, slot.ready = slot.ready, None
                if not slot.running:
                    continue
                if slot.running.report.id != slot.id:
                    slot.running.report = slot.running.report._replace(id=slot.id)
                followers.append(slot.running)
                is_replaced = slot.waiting or slot.starting or slot.ready  # then the correction is for the new one
                if slot.correction and slot.correction.capture.index <= present and not is_replaced:
                    corrections.append((slot.running, slot.correction))
                    slot.correction = None
        for follower, correction in corrections:
            try:
                follower.correct(correction)
                missed = self.history.between(follower.index, replay_to)
                follower.replay(missed, self._pace.correction_seconds / len(corrections), self._pace.clock)
            except Exception as error:
                self._fail(follower, error)
        return [follower for follower in followers if follower.index < present]

    def _fail(self, follower: Follower, error: Exception) -> None:
        follower.report = follower.report.lost()
        self._pace.on_error(f"target {follower.report.id!r} is reported LOST", error)

    def _reports(self) -> list[Report]:
        with self._lock:
            return [slot.running.report for slot in self._slots.values() if slot.running]


def advance_together(frames: Sequence[tuple[TrackSet, Capture]], image: np.ndarray) -> list[list[Report]]:
    """One joint step for the targets of several sets, each of which has its own capture of the image."""
    due = []
    for tracks, capture in frames:
        for follower in tracks._take_observations(capture.index, capture.index - 1):
            due.append((tracks, capture, follower))
    real_time = any(tracks._pace is not _OFFLINE for tracks, _ in frames)
    if due:
        step = _advance_survivors if real_time else advance
        outcomes = step([follower.target for _, _, follower in due], image, due[0][1].timestamp)
        for (tracks, capture, follower), outcome in zip(due, outcomes):
            if isinstance(outcome, Exception):
                tracks._fail(follower, outcome)
            else:
                follower.record(capture, outcome)
    for tracks, _ in frames:
        tracks._shape = image.shape
    return _apart([tracks._reports() for tracks, _ in frames])


def _apart(groups: list[list[Report]]) -> list[list[Report]]:
    """The reports of one image, with no pixel in two masks."""
    results = [report.result for reports in groups for report in reports]
    if not any(result.silhouette for result in results):
        return groups
    parted = iter(apart(results))
    return [[report._replace(result=next(parted)) for report in reports] for reports in groups]


def _advance_survivors(
    targets: Sequence[Target], image: np.ndarray, timestamp: float | None = None
) -> list[Result | Exception]:
    """As `advance`, but it never raises: a target that refuses the image does not hold up those that take it."""
    outcomes: dict[Target, Result | Exception] = {}
    for target in targets:
        try:
            target.check(image, timestamp)
        except TrackerError as error:
            outcomes[target] = error
    willing = [target for target in targets if target not in outcomes]
    try:
        outcomes.update(zip(willing, advance(willing, image, timestamp)))
    except Exception as error:
        outcomes.update(dict.fromkeys(willing, error))
    return [outcomes[target] for target in targets]
