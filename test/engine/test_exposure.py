"""The tone through which a target sees the images."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from worlds import SHAPE, START, scene, texture

from ssr_tracking_ros import Box
from ssr_tracking_ros.engine.exposure import Exposure
from ssr_tracking_ros.engine.frame import AS_IS, ImageView
from ssr_tracking_ros.engine.scene import CameraChange, Light

VIVID = texture(4, SHAPE, 6, (128, 128, 128), 70)


def through(exposure, image, box=START):
    return ImageView(image, SHAPE, True, exposure.tone).patch(box, (24, 24))


def lit(gain, lift=0, relit=False, unexplained=0):
    light = Light([120] * 3, [120 * (gain - 1) + lift] * 3, lift, lift / 2, 60, unexplained)
    return CameraChange(light=light, relit=relit)


def test_a_picture_with_enough_contrast_is_left_as_it_is():
    assert Exposure(VIVID, START).tone == pytest.approx(AS_IS)


@given(st.tuples(*[st.floats(0.25, 0.6)] * 3), st.floats(0, 90))
def test_dim_tinted_and_hazy_pictures_get_one_contrast(gains, lift):
    images = cv2.transform(VIVID, np.c_[np.diag(gains), [lift] * 3]), VIVID // 2
    first, second = (through(Exposure(image, START), image).std((1, 2)) for image in images)
    assert first == pytest.approx(second, rel=0.05)


def test_a_small_bright_target_in_a_dark_picture_keeps_its_pattern():
    image, box = VIVID // 8, Box(150, 100, 12, 12)
    image[100:112, 150:162] = 130 + VIVID[:12, :12] // 2
    assert (through(Exposure(image, box), image, box) == 255).mean() < 0.1


def test_a_change_of_light_is_undone():
    exposure = Exposure(VIVID, START)
    before = through(exposure, VIVID)
    exposure.undo(lit(0.5, 60))
    assert through(exposure, cv2.convertScaleAbs(VIVID, alpha=0.5, beta=60)) == pytest.approx(before, abs=1.5)


def test_a_small_change_counts_if_it_goes_on_and_not_if_it_is_noise():
    steady, noisy, gains = Exposure(VIVID, START), Exposure(VIVID, START), np.random.default_rng(0).normal(1, 0.004, 60)
    for gain in gains:
        steady.undo(lit(gain - 0.015, unexplained=4))
        noisy.undo(lit(gain, unexplained=4))
    assert steady.tone[0] * np.prod(gains - 0.015) == pytest.approx(1, abs=0.08)
    assert noisy.tone[0] == pytest.approx(1, abs=0.004)


@pytest.mark.parametrize("box", [START, None], ids=["seen", "unseen"])
@pytest.mark.parametrize("error", [0.999, 1.001])
def test_errors_do_not_add_up(box, error):
    exposure = Exposure(VIVID, START)
    for _ in range(3000):
        exposure.undo(lit(error))
        exposure.settle(VIVID, box)
    assert exposure.tone[0] == pytest.approx(1, abs=0.35)


def test_a_blank_wall_is_not_stretched_while_the_target_is_unseen():
    exposure = Exposure(VIVID, START)
    for _ in range(600):
        exposure.settle(100 + VIVID // 30, None)
    assert exposure.tone == pytest.approx(AS_IS)


@pytest.mark.parametrize("level", [3, 250])
def test_a_covered_lens_leaves_the_tone_as_it_was(level):
    hazy = 90 + VIVID // 3
    exposure = Exposure(hazy, START)
    before = exposure.tone
    for image in [np.full_like(hazy, level)] * 200 + [hazy]:
        exposure.settle(image, None)
    assert exposure.tone == pytest.approx(before)


def test_a_lamp_that_goes_off_while_the_target_is_unseen_stays_undone():
    exposure = Exposure(VIVID, START)
    exposure.undo(lit(0.5, relit=True))
    for _ in range(600):
        exposure.settle(VIVID // 2, None)
    assert exposure.tone[0] == pytest.approx(2)


@pytest.mark.parametrize("box", [START, None], ids=["seen", "unseen"])
def test_a_tone_that_clips_is_mended_within_two_seconds(box):
    exposure, measured = Exposure(scene() // 4, START), box or Box(0, 0, *SHAPE[::-1])
    assert (through(exposure, scene(), measured) == 255).mean() > 0.5
    for _ in range(60):
        exposure.settle(scene(), box)
    assert (through(exposure, scene(), measured) == 255).mean() < 0.05
