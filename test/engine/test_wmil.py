"""The `wmil-dcf` tracker on made-up scenes, with real weights."""

import cv2
import numpy as np
import pytest
from skimage import data

from ssr_tracking_ros import create_tracker
from ssr_tracking_ros.engine.geometry import Box, overlap
from ssr_tracking_ros.engine.result import MdpState, Status
from ssr_tracking_ros.engine.wmil.model import Model

pytest.importorskip("timm", reason="needs the [deep] extra")

ROOM = cv2.resize(data.coffee()[..., ::-1], (320, 240), interpolation=cv2.INTER_AREA)
FACE = cv2.resize(data.astronaut()[40:200, 160:290, ::-1], (65, 80), interpolation=cv2.INTER_AREA)
START = Box(120, 90, 40, 50)


def scene(box):
    across, down = box.width / FACE.shape[1], box.height / FACE.shape[0]
    move = np.array([[across, 0, box.x + (across - 1) / 2], [0, down, box.y + (down - 1) / 2]])
    return cv2.warpAffine(FACE, move, (320, 240), ROOM.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def walk(count, step=(1.7, -0.6)):
    return [START._replace(x=START.x + step[0] * i, y=START.y + step[1] * i) for i in range(1, count + 1)]


def started(image=None, box=START, **changes):
    tracker = create_tracker("wmil-dcf", **changes)
    tracker.initialize(scene(box) if image is None else image, box)
    return tracker


def follow(tracker, boxes):
    return [tracker.update(scene(box)) for box in boxes]


def test_it_follows_and_repeats_itself_whatever_becomes_of_the_caller_s_image():
    state = np.random.get_state()[1].copy()
    results = follow(started(), walk(32))
    assert overlap([result.box for result in results], walk(32)).min() > 0.85
    assert {(result.status, result.mdp_state) for result in results} == {(Status.TRACKING, MdpState.TARGET)}
    buffer = scene(START)
    tracker = started(buffer)
    for box, result in zip(walk(32), results):
        buffer[:] = scene(box)
        assert tracker.update(buffer).box == result.box
    np.testing.assert_array_equal(np.random.get_state()[1], state)


@pytest.mark.parametrize(("interval", "updates"), [(10, [10, 20, 30]), (7, [10, 17, 24]), (0, [10])])
def test_it_trains_after_the_bootstrap_and_then_at_the_interval(monkeypatch, interval, updates):
    tracker, train, trained = started(update_interval=interval), Model.train, []
    monkeypatch.setattr(Model, "train", lambda model: (trained.append(number), train(model)))
    for number, box in enumerate(walk(29), 2):  # noqa: B007
        result = tracker.update(scene(box))
    assert trained == updates
    assert (result.status, result.mdp_state) == (Status.TRACKING, MdpState.TARGET if interval else MdpState.NO_UPDATE)


def test_the_bags_and_their_weights_reach_the_network():
    plain, *others = (
        follow(started(**changes), walk(10))[-1].responses.target.values
        for changes in ({}, {"bag_weight": 0.0}, {"equal_weights": True})
    )
    assert all(np.abs(other - plain).max() > 1e-3 for other in others)


def test_a_still_grey_video_does_not_creep():
    grey = cv2.cvtColor(scene(START), cv2.COLOR_BGR2GRAY)
    tracker, random = started(grey), np.random.default_rng(0)
    results = [tracker.update(cv2.add(grey, random.integers(0, 3, grey.shape, np.uint8))) for _ in range(150)]
    assert all(result.status is Status.TRACKING for result in results)
    assert np.abs(np.subtract([result.box for result in results], START)).max() < 0.75


def test_the_box_follows_a_zoom():
    boxes = [Box.around(START.centre, np.multiply(START.size, 2 ** (i / 60))) for i in range(1, 61)]
    assert overlap(follow(started(), boxes)[-1].box, boxes[-1]) > 0.85


@pytest.mark.parametrize("before", [3, 25])
@pytest.mark.parametrize("hidden", [ROOM, np.random.default_rng(0).integers(2, 10, ROOM.shape, np.uint8), 0 * ROOM])
def test_a_hidden_target_is_lost_and_nothing_is_learned(before, hidden):
    tracker, boxes = started(), walk(before)
    seen = follow(tracker, boxes)[-1]
    for _ in range(15):
        result = tracker.update(hidden)
        assert (result.status, result.mdp_state) == (Status.LOST, MdpState.NO_UPDATE)
        assert result.box.size == seen.box.size and 0 <= result.confidence < 0.5
    back = follow(tracker, boxes[-1:])[0]
    assert back.status is Status.TRACKING and overlap(back.box, boxes[-1]) > 0.85


def test_a_target_that_leaves_the_image_is_lost():
    boxes = walk(60, (-4, 0))
    results = follow(started(), boxes)
    assert {result.status for result, box in zip(results, boxes) if box.x > 0} == {Status.TRACKING}
    assert {result.status for result, box in zip(results, boxes) if box.x + box.width < 0} == {Status.LOST}


@pytest.mark.parametrize(
    "box", [Box(150.5, 60.25, 4, 4), Box(40, 100, 200, 10), Box(0, 0, 320, 240), Box(-18, 100, 40, 50)]
)
def test_odd_boxes_stay_put(box):
    tracker = started(ROOM, box)
    result = [tracker.update(ROOM) for _ in range(21)][-1]
    assert result.status is Status.TRACKING and overlap(result.box, box) > 0.8


def test_a_video_that_turns_blank_is_lost_where_it_began():
    tracker = started()
    result = [tracker.update(0 * ROOM) for _ in range(12)][-1]
    assert result.status is Status.LOST and result.box == START


@pytest.mark.parametrize("before", [0, 12])
def test_a_correction_moves_the_track(before):
    tracker, moved = started(), Box(240, 160, 52, 55)
    follow(tracker, walk(before))
    assert tracker.correct(scene(moved), moved).box == moved
    result = follow(tracker, [moved] * 3)[-1]
    assert result.status is Status.TRACKING and overlap(result.box, moved) > 0.85
