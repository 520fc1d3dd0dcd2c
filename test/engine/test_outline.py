"""The foreground, what is measured at a box's edges, and what the fitted outline makes of it."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from worlds import texture

from ssr_tracking_ros import Box
from ssr_tracking_ros.engine.features.foreground import Foreground, foreground_features, glimpse
from ssr_tracking_ros.engine.frame import ImageView, checked_image
from ssr_tracking_ros.engine.kernels.foreground import EDGE_MEASURES, Edges, perceptron
from ssr_tracking_ros.engine.kernels.outline import scene_warp
from ssr_tracking_ros.engine.scene import STILL, CameraChange
from ssr_tracking_ros.engine.track.outline import Outline

BOX = Box(80.0, 60.0, 40.0, 40.0)
LOOKS = 0.9, 0.8, 0.7, 0.7, -0.6, -2.5
NOTHING = [()] * 4
_NOISE = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(160, 200)), (0, 0), 3)
GROUND = (120 + 30 * _NOISE / _NOISE.std()).clip(0, 255).astype(np.uint8)


def seen(image):
    return ImageView(checked_image(image), image.shape[:2], image.ndim == 3)


def disc(box, colour=(30, 30, 220)):
    ellipse = box.centre, box.size, 0
    return seen(cv2.ellipse(cv2.cvtColor(GROUND, cv2.COLOR_GRAY2BGR), ellipse, colour, cv2.FILLED))


def foreground_of(frame):
    return Foreground(glimpse(frame, BOX), frame.channels)


def test_the_contrast_is_high_only_on_the_target():
    model = foreground_of(disc(BOX))
    assert model.contrast(glimpse(disc(BOX), BOX)) > 0.7
    assert abs(model.contrast(glimpse(disc(BOX, (220, 30, 30)), BOX))) < 0.2
    assert model.contrast(glimpse(disc(BOX), BOX.moved((35, 0)))) < 0


def test_texture_tells_a_target_from_ground_of_its_own_grey():
    image = np.tile(np.linspace(90, 150, 200), (160, 1)).astype(np.uint8)
    image[60:100, 80:120] = np.random.default_rng(0).integers(90, 150, (10, 10)).repeat(4, 0).repeat(4, 1)
    assert foreground_of(seen(image)).contrast(glimpse(seen(image), BOX)) > 0.7


def test_the_filters_channel_shows_the_target_wherever_it_is():
    moved = disc(BOX.moved((-40, 20)))
    (channel,) = foreground_features(disc(BOX), BOX, 1.0).extract(moved.patch(moved.bounds, (160, 200)))
    assert channel.shape == (1, 40, 50)
    assert channel[0, 22:28, 12:18].min() > 0.95 > 0.5 > channel[0, :, 25:].max()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.tuples(*[st.floats(-0.015, 0.015)] * 2, *[st.floats(-0.04, 0.04)] * 2))
def test_the_flow_is_the_shift_and_growth_of_what_is_in_the_box(step):
    x, y, wider, higher = step
    scale, centre = np.array([1 + wider, 1 + higher]), np.subtract(BOX.centre, 0.5)
    matrix = np.column_stack([np.diag(scale), centre - scale * centre + np.multiply((x, y), BOX.size)])
    before, after = seen(GROUND), seen(cv2.warpAffine(GROUND, matrix, GROUND.shape[::-1], flags=cv2.INTER_CUBIC))
    chances = foreground_of(before).chances
    rows = Edges(glimpse(before, BOX), chances).measure(glimpse(after, BOX), chances, (1, 0, 5, 0, 1, 0), NOTHING)
    expected = [(-x, wider, higher), (-y, higher, wider), (x, wider, higher), (y, higher, wider)]
    assert rows.shape == (4, EDGE_MEASURES)
    assert_allclose(rows[:, 40:43], expected, rtol=0.25, atol=0.003)


@pytest.mark.parametrize("edge", range(4))
def test_a_profile_runs_outwards_through_its_edge(edge):
    grown = Box(BOX.x - 16 * (edge == 0), BOX.y - 16 * (edge == 1), 40 + 16 * (edge % 2 == 0), 40 + 16 * (edge % 2))
    chances = foreground_of(disc(BOX)).chances
    rows = Edges(glimpse(disc(BOX), BOX), chances).measure(glimpse(disc(grown), BOX), chances, None, NOTHING)
    beyond, at_first = rows[:, 7], rows[:, 17]
    assert beyond[edge] > 0.8 and np.delete(beyond, edge).max() < 0.4 and at_first.max() < 0.4


def test_the_warp_finds_the_same_scene_in_the_last_glimpse():
    camera, now = CameraChange(1.1 * np.exp(0.1j), 3 - 14j), Box(84.0, 62.0, 50.0, 36.0)
    turn = np.array([[camera.scale.real, -camera.scale.imag], [camera.scale.imag, camera.scale.real]])
    matrix = np.column_stack([turn, turn @ (0.5, 0.5) - 0.5 + (camera.shift.real, camera.shift.imag)])
    after = seen(cv2.warpAffine(GROUND, matrix, GROUND.shape[::-1])).turned(-0.3).patch(now.scaled(2), (40, 40))[0]
    before = seen(GROUND).turned(0.2).patch(BOX.scaled(2), (40, 40))[0]
    warp = np.reshape(scene_warp(now, -0.3, camera.scale, camera.shift, BOX, 0.2, 40), (2, 3))
    found = cv2.warpAffine(before, warp, (40, 40), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    assert np.abs(found - after)[10:30, 10:30].mean() < 3


def test_the_perceptron_is_a_sum_of_rectified_units():
    cues, layers = (np.random.default_rng(0).normal(size=shape).astype(np.float32) for shape in ((4, 70), (9, 72)))
    expected = np.maximum(cues @ layers[:, :70].T + layers[:, 70], 0) @ layers[:, 71]
    assert_allclose(perceptron(cues, layers), expected, atol=1e-4)


@pytest.mark.parametrize("truth", [BOX.scaled(1.35), BOX.scaled(0.65), BOX.moved((9, 0)), Box(70.0, 66.0, 60.0, 28.0)])
def test_the_outline_moves_a_stale_box_towards_the_target(truth):
    model = foreground_of(disc(BOX))
    outline, box = Outline(disc(BOX), BOX, model, 1.0), BOX
    for _ in range(15):
        box = outline.follow(disc(truth), box, model, STILL, LOOKS)
    assert outline.reported(box, 0.0).overlap(truth) > BOX.overlap(truth) + 0.05


def test_the_filter_is_left_alone_while_its_box_fits():
    frame = seen(texture(0, (160, 200)))
    model = foreground_of(frame)
    outline, box = Outline(frame, BOX, model, 1.0), BOX
    for _ in range(100):
        box = outline.follow(frame, box, model, STILL, (1.0, 0.3, 0.3, 0.95, -0.1, -0.8))
    assert box.overlap(BOX) > 0.9


@pytest.mark.parametrize("offset", [-9.0, 9.0])
def test_no_answer_makes_the_box_vanish_or_outgrow_the_image(monkeypatch, offset):
    monkeypatch.setattr("ssr_tracking_ros.engine.track.outline.perceptron", lambda *_: [offset, offset / 40] * 2)
    frame = disc(BOX)
    outline, box = Outline(frame, BOX, foreground_of(frame), 1.0), BOX
    for _ in range(60):
        box = outline.follow(frame, box, foreground_of(frame), STILL, LOOKS)
    assert outline.reported(box, 0.0).size == box.size == ((4, 4) if offset < 0 else (200, 160))


def test_wrong_shapes_are_refused():
    colour, grey = glimpse(disc(BOX), BOX), foreground_of(seen(GROUND))
    for call in (lambda: grey.contrast(colour), lambda: grey.learn(colour), lambda: Edges(colour, grey.chances)):
        with pytest.raises(ValueError):
            call()
    with pytest.raises(ValueError):
        perceptron(np.zeros((4, 5), np.float32), np.zeros((2, 5), np.float32))
