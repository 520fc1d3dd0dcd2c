"""Masks made from small grids, against shapes with known pixels."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssr_tracking_ros import Box
from ssr_tracking_ros.engine.silhouette import Silhouette

SHAPE = 90, 120
_OFFSETS = (np.arange(56) + 0.5) / 28 - 1
RADII = np.hypot(_OFFSETS, _OFFSETS[:, None]).astype(np.float32)
"""1 at the middle of each edge of the grid."""
regions = st.builds(Box, st.floats(-120, 150), st.floats(-120, 150), st.floats(8, 200), st.floats(8, 200))


def ellipse(region):
    """Half as wide and high as `region`."""
    return Silhouette(20 * (0.5 - RADII), region, SHAPE)


def radii_in(region, shape=SHAPE):
    rows, columns = np.indices(shape) + 0.5
    return 2 * np.hypot((columns - region.centre[0]) / region.width, (rows - region.centre[1]) / region.height)


@given(regions)
def test_the_mask_is_the_pixels_whose_centres_are_inside_wherever_the_region_is(region):
    mask, radii = ellipse(region).mask(), radii_in(region)
    assert mask.shape == SHAPE and mask.dtype == bool
    assert mask[radii < 0.495].all() and not mask[radii > 0.505].any()


@given(st.lists(regions, min_size=2, max_size=4))
def test_rivals_share_no_pixel_and_lose_only_what_they_contest(places):
    alone = [ellipse(region) for region in places]
    masks = [replace(each, rivals=tuple(other for other in alone if other is not each)).mask() for each in alone]
    claims = sum(each.mask().astype(int) for each in alone)
    assert np.sum(masks, 0).max() <= 1
    for mask, each in zip(masks, alone):
        assert mask[each.mask() & (claims == 1)].all() and not mask[~each.mask()].any()


def test_a_contested_pixel_goes_to_the_surer():
    left, right = ellipse(Box(0, 0, 100, 100)), ellipse(Box(20, 0, 100, 100))
    assert np.flatnonzero(replace(left, rivals=(right,)).mask()[50])[[0, -1]].tolist() == [25, 59]
    assert np.flatnonzero(replace(right, rivals=(left,)).mask()[50])[[0, -1]].tolist() == [60, 94]


def test_zoomed_it_covers_the_same_part_of_a_larger_image():
    region = Box(10.3, 5.6, 80, 60)
    mask, radii = ellipse(region).zoomed(2, (180, 240)).mask(), radii_in(region.zoomed(2), (180, 240))
    assert mask[radii < 0.495].all() and not mask[radii > 0.505].any()


def test_a_ring_has_two_outlines_in_image_pixels():
    ring = Silhouette(20 * (0.2 - abs(RADII - 0.6)), Box(30, 5, 80, 80), SHAPE)
    inner, outer = sorted((np.hypot(*(line + 0.5 - (70, 45)).T) for line in ring.outlines()), key=np.mean)
    np.testing.assert_allclose(inner, 16, atol=1.1)
    np.testing.assert_allclose(outer, 32, atol=1.1)


@pytest.mark.parametrize("region", [Box(-90, 10, 50, 50), Box(10, 95, 50, 50), Box(-45, 10, 50, 50)])
def test_out_of_view_there_is_no_mask_and_no_outline(region):
    assert not ellipse(region).mask().any() and ellipse(region).outlines() == []
