"""What early snapshots are kept for: a size that has drifted, and a track that has forgotten its target."""

import cv2
import pytest
from worlds import START, TARGET, frame_of, scene, sprite, view

from ssr_tracking_ros import Status, create_tracker, update_all
from ssr_tracking_ros.engine.geometry import overlap

OTHER = sprite(9, (190, 120, 50))
ELSEWHERE = START.moved((-100, 70))


@pytest.fixture
def tracker():
    made = create_tracker()
    made.initialize(scene(), START)
    return made


def resized(tracker, image, box):
    """The first box that the origin corrects this one to, if any."""
    origin = tracker._tracks.targets["target"]._method._settler._origin
    return next(filter(None, (origin.follow(frame_of(image), box, False) for _ in range(200))), None)


@pytest.mark.parametrize("drift", [0.75, 0.85, 1.25])  # more is beyond the reach of one correction
def test_a_box_that_has_drifted_gets_its_size_back(tracker, drift):
    truth = START.moved((30, -20)).scaled(1.3)
    assert overlap(resized(tracker, scene(truth), truth.scaled(drift)), truth) > 0.88


def test_a_right_box_and_a_changed_target_are_left_alone(tracker):
    assert resized(tracker, scene(START.scaled(1.3)), START.scaled(1.3)) is None
    assert resized(tracker, view((OTHER, START)), START.scaled(0.7)) is None


def test_a_corrected_size_is_not_taken_for_drift(tracker):
    part = START.scaled(0.75)
    tracker.correct(scene(), part)
    assert overlap(last(tracker, scene(), 160).box, part) > 0.8


def last(tracker, image, frames):
    return [tracker.update(image) for _ in range(frames)][-1]


def interrupt(tracker):
    assert last(tracker, view(), 8).status is not Status.TRACKING


def carry_off(tracker):
    """What it follows turns into something else, so slowly that the track goes along and the anchor is renewed."""
    for step in range(400):
        tracker.update(view((cv2.addWeighted(TARGET, 1 - step / 400, OTHER, step / 400, 0), START)))
    interrupt(tracker)
    result = last(tracker, view((OTHER, START)), 150)
    assert result.status is Status.TRACKING and overlap(result.box, START) > 0.5


def test_a_track_that_has_forgotten_its_target_returns_to_it(tracker):
    carry_off(tracker)
    result = last(tracker, view((OTHER, START), (TARGET, ELSEWHERE)), 60)
    assert result.status is Status.TRACKING and overlap(result.box, ELSEWHERE) > 0.7


def test_it_does_not_return_after_a_correction_onto_something_else(tracker):
    carry_off(tracker)
    tracker.correct(view((OTHER, START)), START)
    assert overlap(last(tracker, view((OTHER, START), (TARGET, ELSEWHERE)), 60).box, START) > 0.7


def test_it_does_not_return_to_what_another_target_holds(tracker):
    carry_off(tracker)
    both, second = view((OTHER, START), (TARGET, ELSEWHERE)), create_tracker()
    second.initialize(both, ELSEWHERE)
    results = [update_all([tracker, second], both) for _ in range(60)][-1]
    assert overlap([result.box for result in results], [START, ELSEWHERE]).min() > 0.5


def test_a_twin_does_not_take_a_track_whose_target_has_changed_a_little(tracker):
    changed = cv2.addWeighted(TARGET, 0.65, sprite(9), 0.35, 0)
    last(tracker, view((changed, START)), 20)
    interrupt(tracker)
    last(tracker, view((changed, START)), 3)
    both = view((changed, START), (TARGET, ELSEWHERE))
    assert min(overlap(tracker.update(both).box, START) for _ in range(100)) > 0.6
