"""Several targets in one stream."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from worlds import START, TARGET, sprite, view

from ssr_tracking_ros import Box, ImageError, Status, TrackerError, create_tracker, update_all
from ssr_tracking_ros.engine.kernels.gil import take_turns
from ssr_tracking_ros.engine.scene import Scene

OTHERS = (sprite(5, (170, 140, 80)), Box(30, 30, 40, 40)), (sprite(6, (60, 170, 60)), Box(230, 150, 36, 50))
BOXES = START, *(box for _, box in OTHERS)


def image(i):
    """The camera pans, and the first target also moves."""
    things = (TARGET, START.moved((3 * i, 0))), *OTHERS
    return view(*((look, box.moved((-2 * i, -i))) for look, box in things), camera=(2 * i, i))


def started(presets=("ssr-eco-hc", "ssr-eco-hc", "eco-hc")):
    trackers = [create_tracker(preset) for preset in presets]
    for tracker, box in zip(trackers, BOXES):
        tracker.initialize(image(0), box, 0.0)
    return trackers


def facts(results):
    return [(result.box, result.status, result.confidence, result.velocity) for result in results]


def test_each_gets_what_it_would_alone_even_after_missing_a_frame():
    together, alone = started(), started()
    for i in range(1, 10):
        first = i == 4
        results = update_all(together[first:], image(i), i / 30)
        assert facts(results) == facts(tracker.update(image(i), i / 30) for tracker in alone[first:])
    assert {result.status for result in results} == {Status.TRACKING}


def test_the_camera_s_motion_is_measured_once(monkeypatch):
    trackers, measured, measure = started(["ssr-eco-hc"] * 3), [], Scene.since
    update_all(trackers, image(1))
    monkeypatch.setattr(Scene, "since", lambda *given: measured.append(1) or measure(*given))
    update_all(trackers, image(2))
    assert len(measured) == 1


def test_what_one_refuses_changes_none():
    trackers, untouched, square = started(), started(), create_tracker()
    square.initialize(image(0)[:, :240], START)
    with pytest.raises(ImageError, match="another shape"):
        update_all([*trackers, square], image(9))
    with pytest.raises(TrackerError, match="call initialize first"):
        update_all([*trackers, create_tracker()], image(9))
    with pytest.raises(TrackerError, match="same tracker twice"):
        update_all(trackers * 2, image(9))
    assert facts(update_all(trackers, image(1))) == facts(update_all(untouched, image(1)))
    assert update_all([], image(1)) == []


def test_a_thread_that_never_ends_its_turn_holds_up_no_other():
    expected, trackers = facts(update_all(started(), image(1))), started()
    with ThreadPoolExecutor(1) as idle:
        idle.submit(take_turns, True).result()
        assert facts(update_all(trackers, image(1))) == expected
        idle.submit(take_turns, False)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_in_a_process_forked_after_its_first_use():
    trackers = started()
    update_all(trackers, image(1))
    child = multiprocessing.get_context("fork").Process(target=update_all, args=(trackers, image(2)), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
