"""A target's distance in scenes whose answer is known: it is right or unknown, and never the background's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from ssr_tracking_ros import Box
from ssr_tracking_ros.media.encodings import decode_depth, in_metres
from ssr_tracking_ros.ros.depth import masked_depth, target_depth

BOX = Box(60, 40, 80, 100)
ROWS, COLUMNS = np.mgrid[:200, :200]
ACROSS, DOWN = (COLUMNS + 0.5 - 100) / 40, (ROWS + 0.5 - 90) / 50
ELLIPSE = np.hypot(ACROSS, DOWN) < 1
SHAPES = {
    "ellipse": ELLIPSE,
    "half the box": np.maximum(abs(ACROSS), abs(DOWN)) < 0.71,
    "left of centre": (ACROSS > -1) & (ACROSS < 0) & (abs(DOWN) < 1),
    "thin pole": ELLIPSE & (abs(COLUMNS - 100) < 9),
    "pole taller than the box": abs(ACROSS) < 0.25,
    "ring": ELLIPSE & (np.hypot(COLUMNS - 100, ROWS - 90) > 22),
    "two legs": (abs(abs(ACROSS) - 0.5) < 0.25) & (abs(DOWN) < 1),
}
BACKGROUNDS = {  # in multiples of the nearest distance within the box
    "wall": np.ones(ROWS.shape),
    "floor": 1 / (1 + 0.25 * (DOWN - 1)),
    "side wall": 1 / (1 + 0.2 * (ACROSS - 1)),
    "wall and floor": np.minimum(1.3, 1 / (1 + 0.25 * (DOWN - 1))),
    "wall under the sky": np.where(DOWN < -0.6, np.nan, 1),
}
shapes, backgrounds = st.sampled_from(list(SHAPES)), st.sampled_from(list(BACKGROUNDS))


def measured(depth, holes=0.0):
    random = np.random.default_rng(0)
    return np.where(random.random(ROWS.shape) < holes, np.nan, depth * random.normal(1, 0.01, ROWS.shape))


@given(shapes, backgrounds, st.floats(0.3, 20), st.floats(1.3, 10), st.floats(0, 0.4))
def test_depth_is_the_targets_whatever_the_background_and_holes(shape, background, distance, farther, holes):
    depth = measured(np.where(SHAPES[shape], distance, distance * farther * BACKGROUNDS[background]), holes)
    assert target_depth(depth, BOX) == pytest.approx(distance, rel=0.02)


@pytest.mark.parametrize("background", BACKGROUNDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_target_without_valid_depth_is_unknown(shape, background):
    noise = np.random.default_rng(1).uniform(0.1, 65, ROWS.shape)
    for name, value in {"hole": np.nan, "1 mm": 0.001, "huge": 3e38, "saturated": 65.0, "noise": noise}.items():
        for holes in (0, 0.2):
            depth = measured(np.where(SHAPES[shape], value, 4 * BACKGROUNDS[background]), holes)
            assert target_depth(depth, BOX) is None, (name, holes)


@given(shapes, backgrounds, st.floats(0, 1), st.sampled_from(["scattered", "from the top", "from the middle"]))
def test_a_target_with_holes_is_at_its_own_distance_or_unknown(shape, background, share, pattern):
    rank = {"scattered": np.random.default_rng(1).random(ROWS.shape), "from the top": DOWN}.get(pattern)
    rank = np.hypot(ACROSS, DOWN) if rank is None else rank
    target = np.where(rank <= np.quantile(rank[SHAPES[shape]], share), np.nan, 2.0)
    found = target_depth(measured(np.where(SHAPES[shape], target, 4 * BACKGROUNDS[background])), BOX)
    assert found == pytest.approx(2, rel=0.02) or (found is None and (shape != "ellipse" or share > 0.5))


@given(backgrounds, st.floats(0.07, 0.3), st.sampled_from([2.0, np.nan]))
def test_a_thin_target_never_gets_the_backgrounds_distance(background, width, value):
    depth = np.where((abs(ACROSS) < width) & (abs(DOWN) < 1), value, 4 * BACKGROUNDS[background])
    assert target_depth(measured(depth), BOX) in (None, pytest.approx(2, rel=0.02))


@given(st.floats(0.1, 0.45), st.floats(-0.6, 0.6), st.sampled_from([2.0, np.nan]))
def test_a_post_in_front_is_not_taken_for_the_target(width, place, value):
    depth = np.where(abs(ACROSS - place) < width, 1.0, np.where(ELLIPSE, value, 5.0))
    assert target_depth(depth, BOX) in (None, 2)


def test_a_narrow_post_in_front_and_a_wall_right_behind_do_not_mislead():
    assert target_depth(np.where(abs(COLUMNS - 90) < 8, 1.0, np.where(ELLIPSE, 2.0, 5.0)), BOX) == 2
    assert target_depth(np.full(ROWS.shape, 3.0), BOX) == 3
    assert target_depth(np.full(ROWS.shape, 3.0), Box(-30, 170, 60, 60)) == 3
    assert target_depth(measured(np.full(ROWS.shape, 3.0), holes=0.3), BOX) == pytest.approx(3, rel=0.02)


def test_a_hole_that_fills_the_view_or_stands_in_a_doorway_is_unknown():
    too_near = np.where(SHAPES["half the box"], np.nan, 5.0)
    assert target_depth(too_near[40:140, 60:140], Box(0, 0, 80, 100)) is None
    assert target_depth(np.where(abs(ACROSS) > 1, 2.0, too_near), BOX) is None
    assert target_depth(np.full(ROWS.shape, 3.0), Box(300, 300, 20, 20)) is None


def test_things_before_a_realsense_have_their_distance_until_they_are_blacked_out(shared):
    with AnyReader([shared / "data" / "bags" / "realsense_depth_color.bag"]) as reader:
        connection, _, data = next(reader.messages([c for c in reader.connections if "Depth_0/image/data" in c.topic]))
        depth = in_metres(decode_depth(reader.deserialize(data, connection.msgtype)))
    things = {
        "backpack": Box(265, 245, 95, 115),
        "bag": Box(305, 155, 45, 90),
        "cabinet": Box(225, 360, 135, 120),
        "whiteboard": Box(375, 60, 110, 200),
        "patch of wall": Box(80, 120, 100, 100),
    }
    for name, box in things.items():
        x, y, width, height = map(int, box)
        middle = np.s_[y + height // 7 : y + height * 6 // 7, x + width // 7 : x + width * 6 // 7]
        assert target_depth(depth, box) == pytest.approx(np.nanmedian(depth[middle]), rel=0.1), name
        black = depth.copy()
        black[middle] = np.nan
        assert target_depth(black, box) is None, name


def test_a_mask_that_spills_onto_the_background_gives_the_targets_depth_or_none():
    mask = np.ones((60, 40), bool)
    depth = np.full((100, 100), 5.0)
    depth[12:38, 22:38] = 2.0  # at half the image's size, and 4 of its pixels short of the mask on each side
    assert masked_depth(depth, mask, (40, 20), 0.5) == 2
    depth[12:38, 22:38] = np.nan
    assert masked_depth(depth, mask, (40, 20), 0.5) is None
