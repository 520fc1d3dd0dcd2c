"""The queue and the watchdog, with a fake clock and no DDS."""

import cv2
import numpy as np
import pytest
from pipeline_bench import PERIOD, Bench

from ssr_tracking_ros import Status, TrackerError, TrackSet
from ssr_tracking_ros.engine.geometry import overlap

TRACKING, LOST = Status.TRACKING, Status.LOST


def test_when_frames_stop_every_track_is_lost_once(scene):
    bench = Bench(scene).follow()
    assert bench.run(0.49) == [TRACKING]
    assert bench.run(0.02) == [LOST]
    told = len(bench.answers)
    bench.run(100)
    bench.pipeline.stop()
    assert len(bench.answers) == told
    assert bench.show(2) == [TRACKING]


@pytest.mark.parametrize("cycle", [[3], [2, 3], [0, 1, 2, 3]])
def test_repeated_messages_are_no_new_frames(scene, cycle):
    bench = Bench(scene).follow()
    bench.show(2)
    bench.show(3)
    told = len(bench.answers)
    for number in cycle * 20:
        statuses = bench.show(number)
    assert (statuses, len(bench.answers)) == ([LOST], told + 1)
    assert bench.logged("repeats a message")
    assert bench.show(4) == [TRACKING]


@pytest.mark.parametrize("stamp", [0, PERIOD])
def test_new_pixels_under_one_stamp_are_new_frames(scene, stamp):
    bench = Bench(scene).follow()
    assert all(bench.show(number, stamp=stamp) == [TRACKING] for number in range(2, 25))
    assert not bench.queue.is_frozen()


@pytest.mark.parametrize("stamp", [0, PERIOD])
def test_a_box_applies_to_the_held_frame_though_stamps_stand_still(scene, stamp):
    bench = Bench(scene)
    bench.show(89, stamp=stamp)
    bench.show(0, stamp=stamp)
    *_, held = bench.pipeline.hold_frame()
    for number in range(1, 46):  # the square goes to the far side of its orbit
        bench.show(number, stamp=stamp)
    bench.init(0, stamp=held)
    assert bench.show(46, stamp=stamp) == [TRACKING]
    assert overlap(bench.answers[-1].reports[0].result.box, scene.box(46)) > 0.6
    bench.run(60)
    bench.show(47, stamp=stamp)
    with pytest.raises(TrackerError, match="no longer held"):
        bench.init(1, stamp=held)


def test_a_removal_does_not_wait_for_the_next_target_to_start(scene):
    bench = Bench(scene).follow()
    bench.pipeline.tracks.remove("1")
    bench.init(1, number=1)
    assert bench.show(2, starts=False) == []


def test_a_picture_is_frozen_only_while_it_never_changes(scene):
    bench = Bench(scene)
    for number in range(40):  # a simulator that publishes faster than it renders
        bench.add(number, image=scene.image(number // 4))
    assert not bench.queue.is_frozen()
    for number in range(40, 80):
        bench.add(number, image=scene.image(10))
    assert bench.queue.is_frozen()


def test_the_first_camera_keeps_the_topic_while_it_lives(scene):
    bench = Bench(scene).follow()
    for number in range(2, 25):
        bench.add(number + 45, frame_id="rear")
        assert bench.show(number) == [TRACKING]
    assert {answer.frame.message.header.frame_id for answer in bench.answers} == {"camera"}
    assert bench.logged("ignoring 'rear'")
    for number in range(70, 90):
        bench.show(number, frame_id="rear")
    last_of_first = [answer for answer in bench.answers if answer.frame.message.header.frame_id == "camera"][-1]
    assert last_of_first.reports[0].result.status is LOST
    assert bench.answers[-1].frame.message.header.frame_id == "rear"
    with pytest.raises(TrackerError, match="older than the buffer"):
        bench.init(1, stamp=25 * PERIOD)


def test_no_request_revives_a_track_after_the_camera_died(scene):
    bench = Bench(scene).follow(2)
    bench.run(1)
    told = len(bench.answers)
    bench.pipeline.tracks.remove("1")
    assert bench.run() == [LOST]
    bench.init(1, "2", 1, keep_memory=True)
    assert bench.run() == [LOST]
    bench.init(2, number=1)
    assert bench.run() == [LOST, LOST]
    assert {report.result.status for answer in bench.answers[told:] for report in answer.reports} == {LOST}
    assert bench.show(2) == [TRACKING, TRACKING]


def test_changes_during_a_short_pause_are_shown_on_the_last_frame(scene):
    bench = Bench(scene).follow(2)
    bench.pipeline.tracks.remove("1")
    assert bench.run(0.2) == [TRACKING]
    assert bench.answers[-1].frame is bench.answers[-2].frame


@pytest.mark.parametrize("cause", ["a sighting", "the frame"])
def test_if_tracks_cannot_be_sent_lost_is(scene, cause):
    bench = Bench(scene).follow()
    bench.refuses = {
        "a sighting": lambda answer: answer.reports[0].result.status is TRACKING,
        "the frame": lambda answer: answer.frame.index == 2,
    }[cause]
    assert bench.show(2) == [LOST]
    assert bench.logged("tracks could not be sent")
    bench.refuses = lambda answer: False
    assert bench.show(3) == [TRACKING]


def test_lost_is_sent_as_soon_as_anything_can_be(scene):
    bench = Bench(scene).follow()
    bench.refuses = lambda answer: True
    bench.show(2)
    bench.refuses = lambda answer: False
    assert bench.run(1) == [LOST]


def test_a_failure_of_the_whole_step_is_lost_too(scene, monkeypatch):
    bench = Bench(scene).follow()
    monkeypatch.setattr(TrackSet, "advance", lambda *_: 1 / 0)
    assert bench.show(2) == [LOST]
    assert bench.logged("ZeroDivisionError")


def test_a_correction_after_the_image_changed_shape_replaces_the_target(scene):
    bench = Bench(scene).follow()
    assert bench.show(2, image=scene.image(2)[:, :240]) == [LOST]
    assert bench.init(0, "1", 2, keep_memory=True) == "replaced"
    assert bench.show(3, image=scene.image(3)[:, :240]) == [TRACKING]


@pytest.mark.parametrize("keep_memory", [False, True])
def test_an_image_too_small_to_track_in_is_refused(scene, keep_memory):
    bench = Bench(scene).follow()
    bench.show(2, image=scene.image(2)[:12, :12])
    with pytest.raises(TrackerError, match="12x12"):
        bench.pipeline.init_target("1", (2, 2, 8, 8), 0, keep_memory)


def test_position_is_of_the_target_last_asked_for_and_never_passes_to_another(scene):
    bench = Bench(scene).follow(3)
    assert bench.followed() == ["3"]
    bench.init(0, "1", 1, keep_memory=True)
    bench.show(2)
    assert bench.followed() == ["3"]
    bench.init(3, "2", 2)
    bench.show(3, starts=False)
    assert bench.followed() == []  # the old target 2 is still running, and nobody asked for it
    bench.show(4)
    assert bench.followed() == ["2"]
    bench.pipeline.tracks.remove("2")
    bench.show(5)
    assert bench.followed() == []
    bench.pipeline.configure(bench.pipeline.configuration.changed({"position_target": "1"}))
    assert bench.followed() == ["1"]


def test_frames_wait_for_the_first_target_but_not_for_long(scene):
    bench = Bench(scene)
    bench.show(0)
    bench.init(0)
    for number in range(1, 6):
        bench.show(number, starts=False)
    bench.run()
    assert [len(answer.reports) for answer in bench.answers] == [0, 1, 1, 1, 1, 1]

    bench.pipeline.tracks.remove("1")
    bench.init(0, number=5)
    for number in range(6, 46):
        bench.show(number, starts=False)
    assert len(bench.answers) > 6
    assert bench.show(46) == [TRACKING]
    assert overlap(bench.answers[-1].reports[0].result.box, scene.box(46)) > 0.6


@pytest.mark.parametrize(("cost", "taken"), [(0.001, 0), (0.024, 14), (0.1, 19)])
def test_only_a_worker_that_keeps_up_works_off_a_backlog(scene, cost, taken):
    bench = Bench(scene)
    for number in range(20):
        bench.add(number)
    assert bench.queue.take(cost).index == taken
    bench.queue.clear()
    assert bench.queue.counts.dropped == 19
    bench.add(20)
    assert (bench.queue.take(cost).index, bench.queue.counts.dropped) == (20, 19)


def test_the_other_buffers_count_against_buffer_megabytes(scene):
    bench = Bench(scene, buffer_megabytes=3)
    for number in range(20):
        bench.add(number, elsewhere=2_000_000)
    assert len(bench.queue.history.captures) == 1_000_000 // scene.image(0).nbytes


def test_catching_up_does_not_move_the_contrast_window(scene):
    def play(bench, late_box):
        for number in range(21):
            if number == 20 and late_box:
                bench.init(0, stamp=PERIOD)
            grey = cv2.cvtColor(scene.image(number), cv2.COLOR_BGR2GRAY)
            bench.show(number, image=(7000 + 20 * number + 4.0 * grey).astype(np.uint16), encoding="mono16")
        return bench.answers[-1]

    caught_up, undisturbed = play(Bench(scene), True), play(Bench(scene), False)
    assert caught_up.reports
    np.testing.assert_array_equal(caught_up.image, undisturbed.image)


def test_missing_frames_are_judged_by_the_stamps(scene):
    for keep, missing in ((4, 0), (2, 0.5)):
        bench = Bench(scene)
        for number in range(100):
            if number % 4 < keep:
                bench.add(number)
        assert bench.queue.share_missing() == pytest.approx(missing, abs=0.03)


def test_an_initial_box_waits_while_the_image_is_blank(scene):
    bench = Bench(scene, initial_box="{},{},{},{}".format(*scene.box(0)))
    bench.add(0, image=np.full_like(scene.image(0), 255))
    assert bench.run() == []
    assert "waits for an image" in bench.log[-1]
    for number in (1, 2):
        bench.add(number)
        statuses = bench.run()
    assert statuses == [TRACKING]
