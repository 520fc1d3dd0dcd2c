"""Ids, starts, corrections and replay: offline, and in real time with a fake clock and a hand-run starter."""

import copy
import weakref
from dataclasses import replace

import numpy as np
import pytest
from worlds import START, TARGET, sprite, view

from ssr_tracking_ros import Box, History, ImageError, Status, Tracker, TrackerError, TrackSet, load_preset
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.history import Capture
from ssr_tracking_ros.engine.target import Target
from ssr_tracking_ros.engine.track_set import RealTime

OTHER, OTHER_BOX = sprite(5, (170, 140, 80)), Box(30, 30, 40, 40)


def box(i):
    return START.moved((4 * i, 0))


IMAGES = [view((TARGET, box(i)), (OTHER, OTHER_BOX)) for i in range(24)]


@pytest.fixture(scope="module")
def recipe():
    return load_preset("eco-hc")


def play(tracks, numbers):
    return [tracks.update(IMAGES[i], i / 30) for i in numbers][-1]


def is_on(result, where):
    return result.status is Status.TRACKING and overlap(result.box, where) > 0.6


class Live:
    """A track set whose starts run when told to, and for which reading a frame takes 10 ms."""

    def __init__(self, recipe, **budgets):
        self.jobs, self.errors, self.reads, self.now = [], [], [], 0.0
        pace = RealTime(self.jobs.append, lambda *error: self.errors.append(error), lambda: self.now, **budgets)
        self.tracks = TrackSet(recipe, History(seconds=10), pace)

    def show(self, i, image=None):
        image = IMAGES[i] if image is None else image

        def read():
            self.now += 0.01
            self.reads.append(i)
            return image

        capture = Capture(i, i / 30, read, image.nbytes, 1000 + i)
        self.tracks.history.add(capture, i / 30)
        return {report.id: report for report in self.tracks.advance(capture, image)}

    def run_starts(self):
        while self.jobs:
            self.jobs.pop(0)()

    def follow(self, *boxes):
        self.show(0)
        for each in boxes:
            self.tracks.start(each)
        self.run_starts()
        return self


def test_a_late_start_gives_what_a_tracker_started_on_time_does(recipe):
    tracks, tracker = TrackSet(recipe), Tracker(recipe)
    buffer = IMAGES[0].copy()
    for i in range(12):
        buffer[:] = IMAGES[i]  # as a capture loop reuses its array
        assert tracks.update(buffer, i / 30) == {}
    assert tracks.start(box(2), at=2 / 30) == "1"
    tracker.initialize(IMAGES[2], box(2), 2 / 30)
    expected = [tracker.update(IMAGES[i], i / 30).box for i in range(3, 13)]
    assert [tracks.results["1"].box, play(tracks, [12])["1"].box] == expected[-2:]


def test_a_late_correction_is_replayed_to_the_present(recipe):
    tracks = TrackSet(recipe)
    for i in range(10):
        tracks.update(view((TARGET, box(i)), (TARGET, box(i).moved((-110, 80)))), i / 30)
        if i == 0:
            tracks.start(box(0).moved((-110, 80)), "twin")
    tracks.correct(box(2), "twin", at=2 / 30)
    assert is_on(tracks.results["twin"], box(9))


def test_numbers_are_not_reused_and_a_replaced_target_keeps_its_place(recipe):
    tracks = TrackSet(recipe)
    play(tracks, [0])
    assert [tracks.start(box(0), name) for name in ("", "2", "")] == ["1", "2", "3"]
    tracks.remove("1")
    tracks.remove("3")
    assert [tracks.start(box(0)), tracks.start(OTHER_BOX, "2")] == ["4", "2"]
    results = play(tracks, [1])
    assert list(results) == ["2", "4"]
    assert is_on(results["2"], OTHER_BOX)


def test_what_is_refused_changes_nothing(recipe):
    tracks, untouched = TrackSet(recipe), TrackSet(recipe)
    with pytest.raises(TrackerError, match="no image"):
        tracks.start(box(0))
    for each in (tracks, untouched):
        play(each, [0])
        each.start(box(0))
    refusals = {
        "outside": lambda: tracks.start((900, 0, 20, 20), "1"),
        "printable": lambda: tracks.start(box(0), "x" * 65),
        "no image has the stamp": lambda: tracks.correct(box(0), "1", at=5.0),
        "finite": lambda: tracks.correct(box(0), "1", at=np.nan),
        "the targets are: '1'": lambda: tracks.correct(box(0), "cup"),
        "no target 'cup'": lambda: tracks.remove("cup"),
        "another shape": lambda: tracks.update(IMAGES[1][:, :240], 1 / 30),
        "uint8": lambda: tracks.update(IMAGES[1].astype(float)),
    }
    for reason, call in refusals.items():
        with pytest.raises(TrackerError, match=reason):
            call()
    assert play(tracks, [1, 2])["1"].box == play(untouched, [1, 2])["1"].box


def test_a_tracker_keeps_no_image_and_can_be_copied(recipe):
    tracker, images = Tracker(recipe), [image.copy() for image in IMAGES[:3]]
    tracker.initialize(images[0], box(0))
    tracker.update(images[1])
    tracker.correct(images[2], box(2))
    references = list(map(weakref.ref, images))
    images.clear()
    assert [reference() for reference in references] == [None] * 3
    assert copy.deepcopy(tracker).update(IMAGES[3]).box == tracker.update(IMAGES[3]).box


def test_a_replaced_target_stays_until_the_new_one_runs(recipe):
    live = Live(recipe).follow(box(0))
    live.tracks.start(OTHER_BOX, "1")
    assert is_on(live.show(1)["1"].result, box(1))
    live.run_starts()
    assert is_on(live.show(2)["1"].result, OTHER_BOX)


def test_a_failed_start_leaves_the_old_target_and_no_new_one(recipe):
    live = Live(recipe).follow(box(0))
    live.tracks.recipe = replace(recipe, start=lambda *_: 1 / 0)
    for name in ("1", "2"):
        live.tracks.start(OTHER_BOX, name)
    live.run_starts()
    assert is_on(live.show(1)["1"].result, box(1))
    assert live.tracks.ids == ["1"]
    assert [outcome for outcome, _ in live.errors] == [f"target '{name}' could not be started" for name in "12"]


def test_an_id_that_is_replaced_faster_than_it_starts_has_tracks_and_starves_no_other(recipe):
    def start_amid_requests(*arguments):
        for _ in range(3):
            live.tracks.start(box(0), "1")
        return recipe.start(*arguments)

    live = Live(replace(recipe, start=start_amid_requests))
    live.show(0)
    for name, where in (("1", box(0)), ("1", box(0)), ("2", OTHER_BOX)):
        live.tracks.start(where, name)
    live.jobs.pop(0)()
    live.jobs.pop(0)()
    assert list(live.show(1)) == ["1", "2"]
    assert len(live.jobs) == 1


def test_a_correction_during_a_replacement_is_for_the_new_target(recipe):
    live = Live(recipe).follow(box(0))
    live.tracks.start(OTHER_BOX.moved((6, 6)), "1")
    live.tracks.correct(OTHER_BOX, "1")
    assert live.tracks.results["1"].box == pytest.approx(box(0))
    live.run_starts()
    assert live.tracks.results["1"].box == pytest.approx(OTHER_BOX)


def test_a_target_removed_while_it_starts_never_appears(recipe):
    live = Live(replace(recipe, start=lambda *arguments: live.tracks.remove("1") or recipe.start(*arguments)))
    assert live.follow(box(0)).show(1) == {}


def test_catching_up_leaves_out_frames_evenly_to_keep_to_its_budget(recipe):
    live = Live(recipe, catch_up_seconds=0.1)
    for i in range(21):
        live.show(i)
    live.tracks.start(box(0), at=0.0)
    assert live.tracks.oldest_needed == 0
    live.reads.clear()
    live.run_starts()
    assert 8 <= len(live.reads) <= 11
    assert max(np.diff(live.reads)) <= 3
    (report,) = live.tracks.refresh()
    assert is_on(report.result, box(20))
    assert report.last_seen == 1020


def test_a_target_that_fails_is_lost_and_the_others_go_on(recipe, monkeypatch):
    live, propose = Live(recipe).follow(box(0), OTHER_BOX), Target.propose
    victim = live.tracks.targets["1"]
    with monkeypatch.context() as patch:
        patch.setattr(Target, "propose", lambda self, *frame: 1 / 0 if self is victim else propose(self, *frame))
        assert [report.result.status for report in live.show(1).values()] == [Status.LOST, Status.TRACKING]
    assert [outcome for outcome, _ in live.errors] == ["target '1' is reported LOST"]
    assert is_on(live.show(2)["1"].result, box(2))


def test_after_a_change_of_shape_old_targets_are_lost_and_new_ones_track(recipe):
    live = Live(recipe).follow(box(0))
    assert live.show(1, IMAGES[1][:, :240])["1"].result.status is Status.LOST
    with pytest.raises(ImageError, match="another shape"):
        live.tracks.correct(box(1), "1")
    with pytest.raises(ImageError, match="another shape"):
        live.tracks.start(OTHER_BOX, at=0.0)
    live.tracks.start(OTHER_BOX)
    live.run_starts()
    reports = live.show(2, IMAGES[2][:, :240])
    assert [report.result.status for report in reports.values()] == [Status.LOST, Status.TRACKING]
