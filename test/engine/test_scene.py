"""The camera's motion and the change of light, against known ones."""

import cv2
import numpy as np
import pytest
from worlds import START, grey, texture, view

from ssr_tracking_ros.engine.frame import checked_image
from ssr_tracking_ros.engine.scene import Scene


def change(before, after):
    return Scene(checked_image(after)).since(Scene(checked_image(before))).in_pixels(before.shape[1])


@pytest.mark.parametrize("shift", [(0, 0), (3, -2), (-40, 17)])
def test_a_pan(shift):
    found = change(view(), view(camera=shift))
    assert found.apply(START) == pytest.approx(START.moved(np.negative(shift)), abs=0.6)
    assert not found.relit


@pytest.mark.parametrize(("degrees", "zoom"), [(4, 1), (-4, 1), (0, 1.08), (0, 1.5), (0, 2), (0, 0.5)])
def test_a_roll_or_a_zoom(degrees, zoom):
    before, matrix = texture(3, (240, 320), 14), cv2.getRotationMatrix2D((140, 130), degrees, zoom)
    found = change(before, cv2.warpAffine(before, matrix, (320, 240), borderValue=(110, 120, 110)))
    assert np.degrees(found.roll) == pytest.approx(degrees, abs=0.5 / min(zoom, 1))
    assert found.apply(START).centre == pytest.approx(matrix @ (*START.centre, 1), abs=1.5 / min(zoom, 1))
    assert found.apply(START).width == pytest.approx(zoom * START.width, rel=0.02 / min(zoom, 1))


@pytest.mark.parametrize(
    ("gains", "lift", "relit"), [((0.4, 0.4, 0.4), 0, True), ((0.95, 1, 1.06), 0, False), ((0.7, 0.7, 0.7), 35, False)]
)
def test_a_change_of_light_while_the_camera_pans(gains, lift, relit):
    found = change(view(), cv2.transform(view(camera=(10, 0)), np.c_[np.diag(gains), [lift] * 3]))
    assert found.light.rises == pytest.approx(np.subtract(gains, 1) * found.light.levels + lift, abs=1)
    assert found.light.lift == pytest.approx(lift, abs=0.3 * lift + 3)  # a flat scene says little of it
    assert found.relit is relit


def test_night_mode_is_a_change_of_light_and_a_large_newcomer_is_not():
    assert change(view(), grey(view())).relit
    found = change(view(), view((np.full((9, 9, 3), 20, np.uint8), (0, 0, 90, 240))))
    assert not found.relit and found.light.step < 0.02


def test_a_cut_is_unknown_but_a_plain_sky_is_still():
    assert not change(view(), 0 * view()).known
    assert not change(view(), view(camera=(500, 200))).known
    noisy = np.random.default_rng(0).integers(198, 202, (2, 240, 320), np.uint8)
    assert change(*noisy).known
