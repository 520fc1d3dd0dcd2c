"""Every SSR preset under changes of light, roll and zoom, and at a cut."""

import importlib.util

import cv2
import numpy as np
import pytest
from worlds import START, TARGET, grey, scene, view, walk

from ssr_tracking_ros import Box, Status, create_tracker
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.networks.settings import NetworkSettings
from ssr_tracking_ros.engine.presets import PRESET_NAMES, preset_settings

WALK = walk(24, (1.5, 0.5))
LIGHTS = {
    "dim": lambda image: cv2.convertScaleAbs(image, alpha=0.35),
    "clipped": lambda image: cv2.convertScaleAbs(image, alpha=1.7),
    "white balance": lambda image: cv2.transform(image, np.diag((1.3, 1.0, 0.7))),
    "night": lambda image: cv2.merge([grey(image)] * 3),
    "gain and offset": lambda image: cv2.convertScaleAbs(image, alpha=0.6, beta=80),
}


@pytest.fixture(params=[name for name in PRESET_NAMES if name.startswith("ssr-")])
def tracker(request):
    if isinstance(preset_settings(request.param), NetworkSettings) and not importlib.util.find_spec("timm"):
        pytest.skip("needs the [deep] extra")
    made = create_tracker(request.param)
    made.initialize(scene(), START)
    return made


def warped(image, degrees=0.0, zoom=1.0):
    matrix = cv2.getRotationMatrix2D(tuple(np.subtract(START.centre, 0.5)), degrees, zoom)
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("light", LIGHTS)
def test_a_change_of_light_and_its_end_lose_no_frame(tracker, light):
    for i, (image, truth) in enumerate(WALK):
        result = tracker.update(LIGHTS[light](image) if 6 <= i < 18 else image)
        assert result.status is Status.TRACKING
        assert overlap(result.box, truth) > 0.6


@pytest.mark.parametrize("lift", [0, 170], ids=["dusk", "fog"])
def test_a_slow_change_of_light_loses_no_frame(tracker, lift):
    for i, (image, truth) in enumerate(walk(60, (1, 0.3))):
        result = tracker.update(cv2.convertScaleAbs(image, alpha=0.98**i, beta=lift * (1 - 0.98**i)))
        assert result.status is Status.TRACKING and overlap(result.box, truth) > 0.6
    assert result.confidence > 0.9


def test_the_target_is_found_again_after_a_glare_that_the_camera_adapts_to(tracker):
    for gain in [60] * 3 + list(np.geomspace(3, 1, 8)) + [1] * 20:
        result = tracker.update(cv2.convertScaleAbs(scene(), alpha=gain))
    assert result.status is Status.TRACKING and overlap(result.box, START) > 0.7


@pytest.mark.parametrize("sign", [1, -1])
def test_the_camera_rolls_by_a_right_angle(tracker, sign):
    result = [tracker.update(warped(scene(), sign * 3 * i)) for i in range(1, 31)][-1]
    assert result.status is Status.TRACKING
    assert np.degrees(result.angle) == pytest.approx(sign * 90, abs=9)
    assert overlap(result.box, Box.around(START.centre, START.size[::-1])) > 0.8


def test_the_target_turns_before_a_still_background(tracker):
    disc = cv2.circle(np.zeros((240, 320, 1), np.uint8), tuple(map(round, START.centre)), 34, 1, -1) > 0
    result = [tracker.update(np.where(disc, warped(scene(), 3 * i), scene())) for i in range(1, 41)][-1]
    assert result.status is Status.TRACKING
    assert np.degrees(result.angle) == pytest.approx(120, abs=10)


@pytest.mark.parametrize("zoom", [0.55, 2.0])
def test_a_step_of_the_zoom(tracker, zoom):
    result = [tracker.update(warped(scene(), zoom=zoom if i > 3 else 1)) for i in range(12)][-1]
    assert result.status is Status.TRACKING
    assert overlap(result.box, START.scaled(zoom)) > 0.75


def test_a_cut_to_other_footage_is_not_the_target(tracker):
    for _ in range(5):
        tracker.update(scene())
    results = [tracker.update(view(camera=(500, 200))) for _ in range(12)]
    assert Status.TRACKING not in {result.status for result in results}
    assert results[-1].status is Status.LOST
    assert [tracker.update(view((TARGET, START))) for _ in range(8)][-1].status is Status.TRACKING
