"""A range from the box's height needs a box that shrinks with its target."""

import pytest
from walk import FOCAL, Base, Walk

from ssr_tracking_ros import create_tracker


@pytest.mark.parametrize("seed", [0, 3, 9])
def test_the_box_shrinks_with_a_walker_who_stands_and_then_leaves_a_still_camera(seed):
    walk, base, tracker = Walk(seed), Base(), create_tracker()
    walk.view(0, base)
    tracker.initialize(walk.view(0, base)[0], walk.box(0, base))
    result = [tracker.update(walk.view(number / 30, base)[0]) for number in range(1, 100)][-1]
    ahead = base.sees(walk.place(99 / 30))[0]
    assert result.box.height == pytest.approx(walk.size[1] * FOCAL / ahead, rel=0.15)
