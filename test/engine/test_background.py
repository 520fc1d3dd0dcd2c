"""What a filter would sooner follow than the target: the background in its first box, and burnt-in overlays."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from worlds import START, TARGET, WORLD, frame_of, scene, texture, view

from ssr_tracking_ros import Box, Status, create_tracker
from ssr_tracking_ros.engine.overlay import Overlay
from ssr_tracking_ros.engine.scene import CameraChange, Scene
from ssr_tracking_ros.engine.track.departure import Departure

PAN = CameraChange(shift=-2)


def test_a_box_that_stays_behind_is_moved_onto_what_has_left_it():
    loose = START.scaled(1.3)
    departure, box = Departure(frame_of(scene()), loose), loose
    for i in range(1, 11):
        box = departure.follow(frame_of(scene(START.moved((1.5 * i, 0)))), box) or box
    assert box.overlap(loose.moved((15, 0))) > 0.8


def test_a_box_is_not_moved_by_an_occluder_or_by_the_camera():
    departure, slab = Departure(frame_of(scene()), START), texture(7, (60, 60))
    for i in range(1, 20):
        box = START.moved((-2 * i, 0))
        image = view((TARGET, box), (slab, box.moved((3 * i - 60, 0))), camera=(2 * i, 0))
        assert departure.is_over or departure.follow(frame_of(image), box) is None


def with_reticle(image, x=152, y=116):
    for colour, width in (((0, 0, 0), 3), ((60, 255, 60), 1)):
        cv2.drawMarker(image, (x, y), colour, cv2.MARKER_CROSS, 50, width)
    return image


def test_a_reticle_is_painted_out_until_it_is_switched_off():
    overlay = Overlay()
    cleaned = [overlay.remove(with_reticle(view(camera=(2 * i, 0))), START, PAN) for i in range(8)][-1]
    truth = view(camera=(14, 0))
    assert cv2.norm(cleaned, truth, cv2.NORM_L1) < 0.25 * cv2.norm(with_reticle(truth.copy()), truth, cv2.NORM_L1)
    assert overlay.remove(view(camera=(16, 0)), START, PAN) is None


@given(st.integers(1, 4), st.sampled_from([0, 255]), st.integers(4, 40))
def test_lines_of_the_scene_and_a_target_held_still_are_no_overlay(width, level, size):
    world, overlay = cv2.line(WORLD.copy(), (0, 100), (1600, 100), (level,) * 3, width), Overlay()
    for i in range(8):
        image = world[:240, 2 * i : 2 * i + 320].copy()
        image[120 : 120 + size, 140 : 140 + size] = level
        assert overlay.remove(image, START, PAN) is None


def test_a_faint_target_is_followed_out_from_under_a_reticle():
    faint, box = texture(4, (60, 60), 10, (100, 115, 135), 30), Box.around((152, 116), (30, 30))
    tracker = create_tracker()
    tracker.initialize(with_reticle(view((faint, box))), box)
    for i in range(1, 50):
        result = tracker.update(with_reticle(view((faint, box.moved((-i, 0))), camera=(i, 0))))
    assert result.status is Status.TRACKING and result.box.overlap(box.moved((-49, 0))) > 0.6


def test_one_thing_that_moves_before_a_faint_background_is_not_the_camera():
    ground = texture(5, (240, 320), 24, spread=5)
    before, after = (Scene(cv2.circle(ground.copy(), (x, 120), 12, (20, 20, 20), -1)) for x in (160, 164))
    assert np.abs(after.since(before).in_pixels(320).shift) < 0.3
