"""Which ranges are taken for those of something in front of the target."""

import numpy as np
import pytest

from ssr_tracking_ros import Box, MdpState, Result, Status
from ssr_tracking_ros.engine.follower import Report
from ssr_tracking_ros.ros.locator import Location
from ssr_tracking_ros.ros.occluders import Occluders

BOX, AHEAD = Box(100, 100, 40, 80), np.array([0.0, 0.0, 1.0])


def believed(*frames):
    """Each is a range, and perhaps a box and a status. They come ten a second."""
    occluders, found = Occluders(), []
    for number, frame in enumerate(frames):
        metres, box, status = (*frame, BOX, Status.TRACKING)[:3] if len(frame) == 1 else frame
        report = Report("a", Result(box, status, MdpState.TARGET, 1.0, None), 0, 1)
        (location,) = occluders.removed(number / 10, [report], [Location(AHEAD, metres and metres * AHEAD)])
        found.append(location.position is not None)
    return found


@pytest.mark.parametrize(("known", "withheld"), [(20, 20), (300, 100)])
def test_a_nearer_range_is_withheld_for_as_long_as_the_first_was_known_up_to_a_limit(known, withheld):
    found = believed(*[(3.0,)] * known, *[(1.0,)] * 150)
    assert found.count(False) == pytest.approx(withheld, abs=1) and not found[known] and found[-1]


def test_a_target_that_came_nearer_unmeasured_has_grown():
    assert believed(*[(3.0,)] * 20, (None,), (2.0, BOX.scaled(1.5), Status.TRACKING))[-1]


@pytest.mark.parametrize("between", [(None, BOX, Status.LOST), (None, BOX.moved((60, 0)), Status.TRACKING)])
def test_a_target_that_was_lost_or_moved_by_a_correction_starts_afresh(between):
    assert believed(*[(3.0,)] * 20, between, (1.0,))[-1]
