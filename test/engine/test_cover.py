"""What comes into the box from outside."""

import numpy as np
import pytest
from worlds import START, TARGET, frame_of, sprite, texture, view

from ssr_tracking_ros import Box, Status, create_tracker
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.track.cover import Cover
from ssr_tracking_ros.engine.track.tuning import COVER

HEADINGS = (1, 0), (-1, 0), (0, 1), (0.7, -0.7)


def shares(shots):
    """For each (image, box)."""
    cover = Cover()
    return np.array([cover.follow(frame_of(image), box) or cover.share for image, box in shots])


@pytest.mark.parametrize("heading", HEADINGS)
@pytest.mark.parametrize("speed", [0.7, 3])
def test_a_double_that_slides_over_the_target_is_seen_to_cover_it(heading, speed):
    doubles = (START.moved(np.multiply(heading, -away)) for away in np.arange(60, 0, -speed))
    covered = shares((view((TARGET, START), (TARGET, double)), START) for double in doubles)
    assert covered[0] == 0 and covered[-1] > COVER.covered


@pytest.mark.parametrize("heading", HEADINGS)
def test_a_target_that_passes_in_front_is_not_covered(heading):
    boxes = [START.moved(np.multiply(heading, away)) for away in range(-60, 60, 2)]
    assert shares((view((TARGET, START), (TARGET, box)), box) for box in boxes).max() < COVER.covered / 2


def test_a_target_that_changes_its_looks_is_not_covered():
    looks = (((1 - part) * TARGET + part * sprite(5)).astype(np.uint8) for part in np.linspace(0, 1, 20))
    assert shares((view((one, START)), START) for one in looks).max() < COVER.covered / 2


def test_a_box_that_slides_onto_the_background_holds_what_was_outside():
    assert shares((view((TARGET, START)), START.moved((2 * i, 0))) for i in range(24))[-1] > 2 * COVER.covered


def test_the_share_falls_again_once_a_post_has_passed():
    post = texture(7, (120, 30), 9, (170, 140, 80))
    covered = shares((view((TARGET, START), (post, Box(x, 56, 30, 120))), START) for x in range(80, 260, 2))
    assert covered.max() > COVER.covered > 2 * covered[-1]


def test_a_covered_target_is_doubted_and_a_correction_clears_the_doubt():
    tracker, passer = create_tracker(), TARGET // 2 + sprite(10) // 2
    tracker.initialize(view((TARGET, START)), START)
    for away in range(70, 8, -2):
        image = view((TARGET, START), (passer, START.moved((away, 0))))
        result = tracker.update(image)
    assert result.cues["covered"] < 0
    tracker.correct(image, START)
    result = tracker.update(image)
    assert result.cues["covered"] >= 0 and result.status is Status.TRACKING and overlap(result.box, START) > 0.7
