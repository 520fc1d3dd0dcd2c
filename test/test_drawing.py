import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssr_tracking_ros import Box, MdpState, ResponseMap, Responses, Result, Status
from ssr_tracking_ros.drawing import STATE_COLOURS, STATUS_COLOURS, TILE, beside, draw_responses, draw_tracks

BOX = Box(40, 60, 80, 40)


def peak_at(row, column):
    values = np.zeros((16, 16), np.float32)
    values[row, column] = 1
    return ResponseMap(values, BOX)


def result(status=Status.TRACKING, state=MdpState.TARGET, box=BOX, context=None):
    return Result(box, status, state, 0.7, Responses(peak_at(4, 12), context))


@pytest.mark.parametrize("state", MdpState)
def test_a_sighting_is_a_whole_box_in_its_states_colour(state):
    image = np.zeros((160, 240), np.uint8)
    drawn = draw_tracks(image, {"a": result(state=state)})
    assert tuple(drawn[80, 40]) == tuple(drawn[100, 80]) == STATE_COLOURS[state]
    assert not drawn[80, 80].any() and not image.any()


def test_a_lost_box_shows_only_red_corners():
    drawn = draw_tracks(np.zeros((160, 240, 3), np.uint8), {"a": result(Status.LOST)})
    assert tuple(drawn[100, 120]) == STATUS_COLOURS[Status.LOST]
    assert not drawn[100, 80].any()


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
