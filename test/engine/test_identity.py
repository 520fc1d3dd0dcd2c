"""Look-alikes, for one target and for several."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from worlds import TARGET, sprite, texture, view

from ssr_tracking_ros import Box, Status, create_tracker, update_all
from ssr_tracking_ros.engine.association import assign
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.method import SAME_OBJECT, Candidate, Proposal
from ssr_tracking_ros.engine.scene import CameraChange
from ssr_tracking_ros.engine.track.course import Trail

LEFT, RIGHT = Box(40, 100, 30, 36), Box(250, 104, 30, 36)
COVER = texture(7, (120, 120), 9, (170, 140, 80))


def started(image, *boxes):
    trackers = [create_tracker() for _ in boxes]
    for tracker, box in zip(trackers, boxes):
        tracker.initialize(image, box)
    return trackers


def holds(result, box):
    return result.status is Status.TRACKING and overlap(result.box, box) > 0.5


@given(st.lists(st.dictionaries(st.integers(0, 3), st.floats(-2, 9)), min_size=2, max_size=4))
def test_the_assignment_is_the_best_of_all_that_give_no_object_twice(bids):
    proposals = [Proposal([Candidate(LEFT.moved((50 * at, 0)), margin) for at, margin in bid.items()]) for bid in bids]
    chosen = [one for one in assign(proposals, [1.0] * len(bids)) if one]
    ways = itertools.permutations([*range(4), *[None] * len(bids)], len(bids))
    best = max(sum(max(bid.get(at, 0), 0) for bid, at in zip(bids, way)) for way in ways)
    assert sum(one.margin for one in chosen) == pytest.approx(best)
    assert len({one.box for one in chosen}) == len(chosen)


@given(st.lists(st.lists(st.tuples(st.floats(0, 40), st.floats(0.1, 9)), max_size=3), min_size=2, max_size=5))
def test_no_two_assigned_boxes_are_of_one_object(bids):
    proposals = [Proposal([Candidate(LEFT.moved((x, 0)), margin) for x, margin in bid]) for bid in bids]
    for first, second in itertools.combinations(filter(None, assign(proposals, [1.0] * len(bids))), 2):
        assert overlap(first.box, second.box) <= SAME_OBJECT + 1e-9


def test_an_identical_twin_in_view_all_along_is_never_taken_however_long_the_target_is_hidden():
    (tracker,) = started(view((TARGET, LEFT), (TARGET, RIGHT)), LEFT)
    for i in range(1, 130):
        hidden = 20 <= i < 120
        result = tracker.update(view((COVER if hidden else TARGET, LEFT), (TARGET, RIGHT.moved((-0.7 * i, 0.3 * i)))))
        assert not (hidden and result.status is Status.TRACKING)
    assert holds(result, LEFT)


@pytest.mark.parametrize("both", [False, True], ids=["alone", "together"])
@pytest.mark.parametrize("in_front", [0, 1])
def test_twins_that_cross_keep_their_ids(both, in_front):
    trackers = started(view((TARGET, LEFT), (TARGET, RIGHT)), *(LEFT, RIGHT)[: 1 + both])
    for i in range(1, 66):
        boxes = LEFT.moved((3 * i, 0)), RIGHT.moved((-3 * i, 0))
        results = update_all(trackers, view((TARGET, boxes[1 - in_front]), (TARGET, boxes[in_front])))
        if both and all(result.status is Status.TRACKING for result in results):
            assert overlap(results[0].box, results[1].box) < 0.6
    assert all(map(holds, results, boxes))


def test_a_twin_that_was_never_seen_before_the_crossing_does_not_keep_the_track():
    (tracker,) = started(view((TARGET, LEFT)), LEFT)
    for i in range(1, 66):
        box, twin = LEFT.moved((3 * i, 0)), (TARGET, Box(250 - 3 * i, LEFT.y, *LEFT.size))
        result = tracker.update(view((TARGET, box), *[twin] * (i >= 32)))
    assert holds(result, box)


@pytest.mark.parametrize("step", [(-1, 2), (0, -2), (1, 1.5)])
@pytest.mark.parametrize("seed", [10, 11])
def test_a_track_that_a_passer_by_carries_off_returns_to_the_target_on_its_course(step, seed):
    passer, meeting = TARGET // 2 + sprite(seed) // 2, LEFT.moved((100, 0)).scaled(1.1)
    (tracker,) = started(view((TARGET, LEFT)), LEFT)
    for i in range(1, 76):
        box = LEFT.moved((2.5 * i, 0))
        result = tracker.update(view((TARGET, box), (passer, meeting.moved(np.multiply(step, i - 40)))))
        if result.status is Status.TRACKING:
            assert expit(sum(result.cues.values())) == pytest.approx(result.confidence)
    assert holds(result, box)


@pytest.mark.parametrize("turn", [(0, 2.5), (-2.5, 0), (0, 0)])
def test_a_target_that_leaves_its_course_behind_a_post_is_followed(turn):
    (tracker,), post = started(view((TARGET, LEFT)), LEFT), (COVER, Box(150, 60, 10, 110))
    for i in range(1, 70):
        box = LEFT.moved((2.5 * min(i, 47), 0)).moved(np.multiply(turn, max(i - 47, 0)))
        result = tracker.update(view((TARGET, box), post))
    assert holds(result, box)


def test_a_course_is_in_the_scene_however_long_the_camera_has_zoomed_and_panned():
    trail, camera = Trail(), CameraChange(1.02, -3 - 2j)
    for _ in range(3000):
        trail.add(camera, 1, LEFT, None, True)
    box = LEFT
    for _ in range(12):
        box = Box.around(camera.apply(box).centre, LEFT.size).moved((4, 0))
        trail.add(camera, 1, box, None, True)
        straight = box
    for _ in range(4):
        box, straight = (Box.around(camera.apply(one).centre, LEFT.size) for one in (box, straight))
        box, straight = box.moved((-4, 0)), straight.moved((4, 0))
        trail.add(camera, 1, box, None, True)
    assert overlap(trail.course_left(box).box, straight) > 0.75


def test_a_target_does_not_move_to_one_that_another_holds():
    trackers = started(view((TARGET, LEFT), (TARGET, RIGHT)), LEFT, RIGHT)
    for _ in range(80):
        gone, staying = update_all(trackers, view((TARGET, RIGHT)))
        assert gone.status is not Status.TRACKING and holds(staying, RIGHT)


def test_a_look_alike_in_view_lowers_the_confidence():
    alone, among = (started(view((TARGET, LEFT), (other, RIGHT)), LEFT)[0] for other in (COVER, TARGET))
    first, second = (
        one.update(view((TARGET, LEFT), (other, RIGHT))) for one, other in ((alone, COVER), (among, TARGET))
    )
    assert holds(second, LEFT) and second.cues["company"] < first.cues["company"] - 0.5


def test_of_two_that_cannot_be_told_apart_neither_is_reported():
    middle = Box(145, 100, 30, 36)
    (tracker,) = started(view((TARGET, middle)), middle)
    for _ in range(10):
        tracker.update(view((TARGET, middle)))
    result = tracker.update(view(*((TARGET, middle.moved((x, 0))) for x in (-24, 24))))
    assert result.confidence < 0.7
    assert result.cues["rivals"] < np.log(0.5)
