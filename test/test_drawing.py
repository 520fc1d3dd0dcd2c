from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssr_tracking_ros import Box, MdpState, ResponseMap, Responses, Result, Status
from ssr_tracking_ros.drawing import (
    TARGET_COLOURS,
    TILE,
    beside,
    draw_responses,
    draw_tracks,
    place_labels,
    target_colours,
)
from ssr_tracking_ros.engine.silhouette import Silhouette

BOX = Box(40, 60, 80, 40)


def peak_at(row, column):
    values = np.zeros((16, 16), np.float32)
    values[row, column] = 1
    return ResponseMap(values, BOX)


def result(status=Status.TRACKING, state=MdpState.TARGET, box=BOX, context=None):
    return Result(box, status, state, 0.7, Responses(peak_at(4, 12), context))


def share_of_side(drawn, colour):
    """How much of the bottom side of `BOX` is drawn, and in how many pieces."""
    side = (drawn[100, 40:121] == colour).all(axis=1)
    return side.mean(), np.count_nonzero(np.diff(side, prepend=False)[side])


@pytest.mark.parametrize("state", MdpState)
def test_the_line_shows_the_status_and_the_colour_shows_the_target(state):
    image = np.zeros((160, 240), np.uint8)
    lost, occluded, tracking = (
        share_of_side(draw_tracks(image, {"a": result(status, state)}), target_colours("a")["a"]) for status in Status
    )
    assert tracking == (1, 1) and not image.any()
    assert 0.4 < occluded[0] < 0.8 and occluded[1] > 4
    assert lost[0] < 0.45 and lost[1] == 2


@given(st.lists(st.text(max_size=64) | st.integers(0, 30).map(str), max_size=len(TARGET_COLOURS), unique=True))
def test_targets_differ_in_colour_and_keep_theirs_when_another_starts(ids):
    colours = target_colours(ids)
    assert len(set(colours.values())) == len(ids)
    assert target_colours(ids[:-1]).items() <= colours.items()


def test_a_numbered_target_keeps_its_colour_when_an_older_one_goes():
    assert target_colours("23").items() <= target_colours("123").items()


boxes = st.builds(Box, st.floats(-50, 690), st.floats(-50, 530), st.floats(1, 700), st.floats(1, 500))


@given(st.lists(st.tuples(boxes | st.just(BOX), st.integers(30, 300)), max_size=8))
def test_labels_stay_in_view_and_cover_no_other(targets):
    sizes = [(width, 21) for _, width in targets]
    covered = np.zeros((480, 640), int)
    for (x, y), (width, height) in zip(place_labels([box for box, _ in targets], sizes, covered.shape, 3), sizes):
        covered[y : y + height, x : x + width] += 1
    assert np.count_nonzero(covered) == sum(width * height for width, height in sizes)


def test_two_labels_for_one_place_stay_at_their_box():
    assert place_labels([BOX, BOX], [(60, 20)] * 2, (480, 640), 0) == [(40, 40), (40, 100)]


@pytest.mark.parametrize("zoom", [1, 0.5])
def test_a_mask_is_outlined_and_tinted_with_its_hole_left_clear(zoom):
    radius = np.hypot(*np.mgrid[-31.5:32, -31.5:32])
    ring = Silhouette((8 - abs(radius - 20)).astype(np.float32), Box(200, 100, 256, 256), (480, 640))
    target = replace(result(box=Box(200, 100, 256, 256).zoomed(zoom)), silhouette=ring)
    drawn = draw_tracks(np.zeros((round(480 * zoom), round(640 * zoom), 3), np.uint8), {"6": target})
    ray = drawn[round(228 * zoom), round(328 * zoom) : round(450 * zoom), 0]
    edges = np.flatnonzero(ray > 150) / zoom
    assert (edges.min(), edges.max()) == pytest.approx((48, 112), abs=3)
    assert ray[round(20 * zoom)] == ray[round(118 * zoom)] == 0 < ray[round(80 * zoom)] < 100


@given(st.text(st.characters(codec="utf-8"), max_size=60), *[st.floats(-1e6, 1e6)] * 2, *[st.floats(1, 1e6)] * 2)
def test_any_target_leaves_a_label_in_view(name, x, y, width, height):
    drawn = draw_tracks(np.zeros((90, 120, 3), np.uint8), {name: result(box=Box(x, y, width, height))})
    assert drawn.shape == (90, 120, 3) and drawn.any()


def test_responses_keep_their_layout_and_colour_the_map_in_use():
    drawn = draw_responses({"a": result(state=MdpState.CONTEXT, context=peak_at(12, 4))})
    caption = (len(drawn) - TILE) // 2
    target, context = np.hsplit(drawn[caption:-caption].astype(int), 2)
    for tile, place in ((target, (4, 12)), (context, (12, 4))):
        assert tuple(np.array(np.unravel_index(tile.sum(2).argmax(), (TILE, TILE))) * 16 // TILE) == place
    assert np.ptp(target, axis=2).max() < 20 < 200 < np.ptp(context, axis=2).max()


def test_the_pictures_size_does_not_jump_when_the_first_target_starts():
    image = np.zeros((360, 640, 3), np.uint8)
    assert draw_responses({}).shape == draw_responses({"a": result()}).shape
    assert beside(image, draw_responses({})).shape[0] == 360
