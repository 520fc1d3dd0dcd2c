"""Starting from one point, with and without the segmenter."""

import functools

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worlds import START, grey, scene, texture, view, walk

from ssr_tracking_ros import Box, BoxError, Status, create_tracker
from ssr_tracking_ros.engine.click import guess_box
from ssr_tracking_ros.engine.frame import checked_image
from ssr_tracking_ros.engine.geometry import checked_box
from ssr_tracking_ros.engine.networks.settings import NetworkSettings
from ssr_tracking_ros.engine.presets import PRESET_NAMES, preset_settings
from ssr_tracking_ros.engine.segmenter.click import box_at
from ssr_tracking_ros.engine.segmenter.network import SegmenterSettings, load_network

LIGHT = [name for name in PRESET_NAMES if not isinstance(preset_settings(name), NetworkSettings)]
PLAIN = texture(5, (80, 80), 20, (30, 30, 60), 12)
"""Unlike the world in colour and in grey."""


@pytest.fixture(scope="module")
def segmented():
    pytest.importorskip("onnx", reason="needs the [segment] extra")
    return functools.partial(box_at, load_network(SegmenterSettings()))


@pytest.fixture(scope="module", params=["guessed", "segmented"])
def find(request):
    return guess_box if request.param == "guessed" else request.getfixturevalue("segmented")


@pytest.mark.parametrize("convert", [np.asarray, grey])
def test_it_boxes_a_distinct_thing_of_any_size_shape_or_place(find, convert):
    boxes = Box(150, 100, 20, 20), Box(100, 90, 90, 40), Box(200, 50, 36, 110), Box(90, 50, 130, 130), Box(0, 0, 50, 44)
    overlaps = [
        find(checked_image(convert(view((PLAIN, box)))), (box.x + 0.4 * box.width, box.y + 0.6 * box.height)).overlap(
            box
        )
        for box in boxes
    ]
    assert min(overlaps) > 0.5 and np.mean(overlaps) > 0.75


def test_the_segmenter_takes_the_whole_person_and_not_the_suit_that_was_clicked(segmented):
    astronaut = pytest.importorskip("skimage.data").astronaut()[..., ::-1]
    assert segmented(checked_image(astronaut), (170, 330)).overlap(Box(20, 15, 345, 497)) > 0.8


@st.composite
def clicked_images(draw):
    rows, columns = (draw(st.sampled_from([16, 17, 50, 400])) for _ in range(2))
    image = texture(draw(st.integers(0, 3)), (rows, columns), spread=draw(st.sampled_from([0, 45])))
    x, y = (draw(st.sampled_from([0, side - 1e-6]) | st.floats(0, side - 1)) for side in (columns, rows))
    image[int(y), :: draw(st.sampled_from([1, 999]))] = 255  # a line too thin to track
    return checked_image(grey(image) if draw(st.booleans()) else image), (x, y)


@settings(max_examples=15)
@given(clicked_images())
def test_any_click_gives_a_box_that_can_be_tracked(find, clicked):
    pixels, point = clicked
    assert checked_box(find(pixels, point), pixels.shape).share_in_view(pixels.shape) == pytest.approx(1)


@pytest.mark.parametrize("preset", LIGHT)
def test_every_light_preset_follows_from_a_click(preset):
    tracker = create_tracker(preset)
    assert tracker.initialize_at(scene(), START.centre).box.overlap(START) > 0.7
    for image, truth in walk(6):
        result = tracker.update(image)
        assert result.status is Status.TRACKING and result.box.overlap(truth) > 0.6


@pytest.mark.parametrize(
    ("image", "point", "reason"),
    [
        (np.full((90, 120), 80, np.uint8), (60, 40), "blank"),
        (scene(), (320, 10), "not in the image"),
        (scene(), (np.nan, 10), "not in the image"),
        (scene(), START, "two numbers"),
    ],
)
def test_a_bad_click_is_refused_with_the_reason_and_the_track_goes_on(image, point, reason):
    tracker = create_tracker()
    tracker.initialize(scene(), START)
    with pytest.raises(BoxError, match=reason):
        tracker.initialize_at(image, point)
    assert tracker.update(scene()).box.overlap(START) > 0.9


def test_the_guess_scales_with_the_image():
    large = cv2.resize(scene(), None, fx=6, fy=6)
    assert guess_box(checked_image(large), START.zoomed(6).centre).overlap(START.zoomed(6)) > 0.7
