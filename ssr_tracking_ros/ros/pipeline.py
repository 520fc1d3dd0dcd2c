"""The node without ROS: a queue and a watchdog around the track set."""

from __future__ import annotations

import dataclasses
import math
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..engine.errors import BlankBoxError, ImageError, TrackerError
from ..engine.follower import Report
from ..engine.frame import checked_image
from ..engine.geometry import Box, Point, checked_point
from ..engine.hand_off import Detection, HandOff
from ..engine.method import Recipe
from ..engine.presets import load_preset
from ..engine.track_set import RealTime, TrackSet
from ..media.frames import NANOSECONDS
from .frames import Arrival, FrameQueue
from .problems import Problems, cause
from .settings import Configuration
from .watchdog import Answer, Watchdog

HOLD_SECONDS = 60.0
FIRST_TARGET_PATIENCE = 1.0
"""How long frames wait for a starting target, when there is no other one to answer for."""


class Pipeline:
    """It has no thread of its own. Frames may come from one, requests from another, and `step` from a third.

    `spawn` runs slow jobs elsewhere, in order. `initial_boxes` are taken from that list as they start.
    """

    def __init__(
        self,
        configuration: Configuration,
        initial_boxes: list[Box],
        publish: Callable[[Answer], None],
        problems: Problems,
        spawn: Callable[[Callable[[], None]], object],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.configuration = configuration
        self.queue = FrameQueue(problems)
        self.tracks = TrackSet(_recipe(configuration), self.queue.history, RealTime(spawn, self._on_error, clock))
        self.hand_off = HandOff(self.tracks)
        self._watchdog = Watchdog(publish, problems)
        self._initial_boxes, self._problems, self._spawn, self._clock = initial_boxes, problems, spawn, clock
        self._costs, self._cost = deque([0.0], maxlen=15), 0.0  # seconds for the latest frames, and their median
        self._held, self._held_until = 0, -math.inf
        self._held_alias = 0  # the stamp that names the held frame, where its own does not
        self._class_was_seen = False
        self._clicked = math.inf  # the index of the frame in which a box is being looked for
        self._asked_for = "", 0  # an id, and the serial from which its starts count

    def configure(self, configuration: Configuration) -> None:
        """The engine's settings apply to the targets that are asked for afterwards."""

        def reload() -> None:
            with self._problems.guard("settings", "new targets keep the old engine settings", 30.0):
                self.tracks.recipe = _recipe(configuration)

        if configuration.engine != self.configuration.engine:
            self._spawn(reload)
        self.configuration = configuration

    def add_frame(self, message: object, bytes_elsewhere: int = 0) -> None:
        """`bytes_elsewhere` are in the node's other buffers, which share `buffer_megabytes`."""
        settings, history, now = self.configuration.node, self.queue.history, self._clock()
        history.seconds, history.megabytes = settings.buffer_seconds, settings.buffer_megabytes - bytes_elsewhere / 1e6
        self.queue.decoder.max_pixels = settings.max_pixels
        keep_from = min(self._held if now < self._held_until else math.inf, self._clicked, self.tracks.oldest_needed)
        self.queue.add(message, now, settings.frame_timeout, keep_from)

    def init_target(self, target_id: str, box: Iterable[float], stamp: int, keep_memory: bool) -> tuple[str, str]:
        """Returns the id and what was done, or raises a `TrackerError` and changes nothing."""
        return self._place_as_asked(target_id, box, self.picture(stamp)[0], keep_memory)

    def init_target_at(self, target_id: str, point: Point, stamp: int, keep_memory: bool) -> tuple[str, str]:
        """As `init_target`, from a pixel of the target. Frames are tracked and kept while its box is looked for."""
        frame, image = self.picture(stamp)
        pixels, self._clicked = checked_image(image), frame.index
        try:
            box = self.tracks.recipe.box_at(pixels, checked_point(point, pixels.shape))
            return self._place_as_asked(target_id, box, frame, keep_memory)
        finally:
            self._clicked = math.inf

    def rename_target(self, target_id: str, new_id: str) -> None:
        self.hand_off.rename(target_id, new_id)
        if self._asked_for[0] == target_id:
            self._asked_for = new_id, self._asked_for[1]
        elif self._asked_for[0] == new_id:  # the followed target is gone, and its name alone passes on
            self._asked_for = "", 0

    def take_detections(self, detections: Sequence[Detection], frame: Arrival) -> None:
        rules = self.configuration.node.hand_off_rules
        if self._asked_for[0] not in self.tracks.ids:  # or a new target that gets its number would be followed
            self._asked_for = "", 0
        if refused := self.hand_off.take(detections, frame, rules):
            text = f"{refused} detection(s) got no target, since max_targets is {rules.max_targets}"
            self._problems.report("room", text)
        seen = {each.class_id for each in detections}
        self._class_was_seen |= bool(seen & set(rules.classes))
        if rules.classes and seen and not self._class_was_seen:
            names = ", ".join(repr(name[:40]) for name in sorted(seen)[:8])
            self._problems.report("detector", f"no detection has had one of detection_classes; the latest are {names}")

    def hold_frame(self, stamp: int = 0) -> tuple[Arrival, np.ndarray, int]:
        """A frame, its image and a stamp for it. It is kept for `HOLD_SECONDS` or until another is held."""
        frame, image = self.picture(stamp)
        self.tracks.changed = True  # on a paused bag, the caller has yet to hear of the targets
        self._held, self._held_until = frame.index, self._clock() + HOLD_SECONDS
        stamps_stand_still = [each.stamp for each in self.queue.history.captures[-2:]] == [frame.stamp] * 2
        self._held_alias = frame.stamp + 1 if stamps_stand_still or not frame.stamp else 0
        return frame, image, self._held_alias or frame.stamp

    @property
    def followed(self) -> str:
        """The id of the target of `~/position`, or empty if there is none."""
        target_id = self.configuration.node.position_target or self._asked_for[0]
        return target_id if target_id in self.tracks.ids else ""

    @property
    def is_behind(self) -> bool:
        """Whether tracking takes all the time between the camera's frames, or nearly."""
        return not self.queue.keeps_up(self._cost)

    def is_followed(self, report: Report) -> bool:
        """Whether it is the target of `~/position`."""
        if named := self.configuration.node.position_target:
            return report.id == named
        target_id, serial = self._asked_for
        return report.id == target_id and report.serial >= serial

    def step(self) -> bool:
        """Answer a frame, or else do what the lack of one calls for. Returns whether one was taken."""
        started = self._clock()
        frame = None if self._awaits_first_target() else self.queue.take(self._cost)
        if frame and self._answer(frame):
            self._costs.append(self._clock() - started)
            self._cost = statistics.median(self._costs)
        elif last := self._watchdog.last:
            quiet = self._clock() - last.frame.arrived
            stale = quiet > self.configuration.node.frame_timeout
            if self.tracks.changed and quiet > max(0.1, 2 * self.queue.period) and not self.queue.waiting:
                self._watchdog.revise(self.tracks.refresh(), stale)
            if stale:
                self._watchdog.expire()
        return frame is not None

    def stop(self) -> None:
        """Report every target LOST and forget the frames. The targets carry on with the next frame."""
        self._watchdog.expire()
        self._watchdog.last = None
        self.queue.clear()

    def picture(self, stamp: int) -> tuple[Arrival, np.ndarray]:
        """The frame with that stamp; for zero, the newest one that is not damaged."""
        history = self.queue.history
        if not history.captures:
            raise TrackerError("no image has arrived yet; /diagnostics says why")
        if not stamp:
            return history.newest()
        if stamp == self._held_alias:
            for frame in history.between(self._held - 1, self._held):
                return frame, frame.read()
            raise TrackerError(f"the image is no longer held; set a box within {HOLD_SECONDS:g} s")
        try:
            frame = history.at(stamp / NANOSECONDS)
        except TrackerError as error:
            fix = "use a recent image's own stamp or zero, or raise buffer_seconds and buffer_megabytes"
            raise TrackerError(f"{error}; {fix}") from None
        return frame, frame.read()

    def _place_as_asked(
        self, target_id: str, box: Iterable[float], frame: Arrival, keep_memory: bool
    ) -> tuple[str, str]:
        done = self._place(target_id, box, frame, keep_memory)
        self._problems.resolve("initial_box")
        if frame.index == self._held:  # leave time for more boxes from the same drawing
            self._held_until = min(self._held_until, self._clock() + 2.0)
        return done

    def _place(self, target_id: str, box: Iterable[float], frame: Arrival, keep_memory: bool) -> tuple[str, str]:
        """A person's box."""
        box = Box(*box)
        target_id, done = self._start_or_correct(target_id, box, frame, keep_memory)
        self.hand_off.choose(target_id, box, frame, done != "corrected", self.configuration.node.hand_off_rules)
        return target_id, done

    def _start_or_correct(self, target_id: str, box: Box, frame: Arrival, keep_memory: bool) -> tuple[str, str]:
        ids, rules = self.tracks.ids, self.configuration.node.hand_off_rules
        if target_id in ids and keep_memory:
            try:
                self.tracks.correct(box, target_id, frame)
            except ImageError:  # what it has learned is of an image of another shape
                return self.tracks.start(box, target_id, frame), "replaced"
            return target_id, "corrected"
        if target_id not in ids and len(ids) >= rules.max_targets and not self.hand_off.has_spare(rules):
            raise TrackerError(f"the limit of {rules.max_targets} targets is reached; remove one, or raise max_targets")
        target_id = self.tracks.start(box, target_id, frame)
        if target_id != self._asked_for[0]:
            self._asked_for = target_id, self.tracks.serial
        return target_id, "replaced" if target_id in ids else "started"

    def _awaits_first_target(self) -> bool:
        if not self.tracks.ids or self.tracks.targets or self.is_behind:
            return False
        if self._watchdog.last and self._watchdog.last.reports:  # subscribers have yet to learn of a removal
            return False
        return any(self._clock() - frame.arrived < FIRST_TARGET_PATIENCE for frame in self.queue.waiting[:1])

    def _must_wait(self, box: Box, frame: Arrival) -> bool:
        """Start an initial box, unless the image is still blank there."""
        with self._problems.guard("initial_box", "initial_box was refused", math.inf):
            try:
                self._place("", box, frame, False)
            except BlankBoxError:
                self._problems.report("blank", "initial_box waits for an image with something in the box")
                return True
        return False

    def _answer(self, frame: Arrival) -> bool:
        image = None
        with self._problems.guard("image", "skipped a frame"):
            image = frame.decode()
        if image is None:
            self.queue.counts.damaged += 1
            return False
        self._initial_boxes[:] = [box for box in self._initial_boxes if self._must_wait(box, frame)]
        self.queue.counts.answered += 1
        with self._problems.guard("target", "a frame could not be tracked"):
            reports = self.tracks.advance(frame, image)
            self.hand_off.record(frame, frame.elapsed, reports, self.configuration.node.hand_off_rules)
            self._watchdog.send(Answer(frame, image, reports))
            return True
        self._watchdog.expire()
        return False

    def _on_error(self, outcome: str, error: Exception) -> None:
        self._problems.report("target", f"{outcome}: {cause(error)}", 10.0)


def _recipe(configuration: Configuration) -> Recipe:
    return load_preset(configuration.node.tracker, **dataclasses.asdict(configuration.engine))
