"""Input checks, settings and time, which all presets share."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worlds import START, scene, view, walk

from ssr_tracking_ros import BoxError, ImageError, SettingError, Status, TrackerError, create_tracker
from ssr_tracking_ros.engine.geometry import overlap


@pytest.fixture
def tracker():
    made = create_tracker()
    made.initialize(scene(), START, 0.0)
    return made


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ((10, 10, 0, 5), "positive"),
        ((10, 10, 20, -5), "positive"),
        ((10, np.nan, 20, 20), "not finite"),
        ((400, 10, 20, 20), "outside the 320x240 image"),
        ((310, 230, 40, 40), "at least half"),
        ((10, 10, 3, 20), "at least 4 pixels"),
        ((10, 10, 300, 5), "20 to 1"),
        ((10, 10, 20), "four numbers"),
        ("1234", "four numbers"),
        (None, "four numbers"),
        ([[1, 2]] * 4, "four numbers"),
    ],
)
def test_a_bad_box_is_refused_with_the_reason(tracker, box, reason):
    for call in (tracker.initialize, tracker.correct):
        with pytest.raises(BoxError, match=reason):
            call(scene(), box)
    assert tracker.update(scene()).status is Status.TRACKING


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (None, "NumPy array"),
        (np.zeros((240, 320), np.uint16), "uint8"),
        (np.zeros((240, 320, 4), np.uint8), "grey .* or BGR"),
        (np.zeros((0, 320, 3), np.uint8), "each side"),
        (np.zeros((240, 420, 3), np.uint8), "from 320x240 to 420x240"),
    ],
)
def test_a_bad_image_is_refused_with_the_reason(tracker, image, reason):
    with pytest.raises(ImageError, match=reason):
        tracker.update(image)


@pytest.mark.parametrize(
    ("preset", "values", "reason"),
    [
        ("ssr-eco-hd", {}, "did you mean 'ssr-eco-hc'"),
        ("eco-hc", {"learning_rat": 0.1}, "did you mean 'learning_rate'"),
        ("eco-hc", {"learning_rate": 2}, "from 0.0001 to 0.5"),
        ("eco-hc", {"learning_rate": float("nan")}, "from 0.0001 to 0.5"),
        ("eco-hc", {"update_interval": 2.5}, "whole number"),
        ("eco-hc", {"update_interval": True}, "whole number"),
        ("eco-hc", {"min_patch_side": 300}, "must not exceed max_patch_side"),
    ],
)
def test_a_bad_setting_is_refused_with_the_reason(preset, values, reason):
    with pytest.raises(SettingError, match=reason):
        create_tracker(preset, **values)


def test_update_needs_a_target_and_a_finite_time(tracker):
    with pytest.raises(TrackerError, match="call initialize first"):
        create_tracker().update(scene())
    with pytest.raises(TrackerError, match="finite number of seconds"):
        tracker.update(scene(), float("inf"))


@settings(max_examples=25)
@given(st.floats(-50, 330), st.floats(-50, 250), st.floats(1, 400), st.floats(1, 300), st.integers(16, 240))
def test_any_box_is_tracked_or_refused(x, y, width, height, rows):
    tracker = create_tracker()
    try:
        tracker.initialize(scene()[:rows], (x, y, width, height))
    except BoxError:
        return
    for image in (scene(), view(camera=(300, 100)), 0 * scene()):
        assert np.isfinite(tracker.update(image[:rows]).box).all()


def test_strided_and_read_only_images_give_the_same_box(tracker):
    other, image = create_tracker(), scene(START.moved((3, 2)))
    other.initialize(np.asfortranarray(scene()), START)
    padded = np.pad(image, ((0, 0), (0, 5), (0, 0)))[:, :-5]
    padded.flags.writeable = False
    assert other.update(padded).box == tracker.update(image).box


def test_steady_timestamps_give_velocity_and_the_same_boxes(tracker):
    untimed, jitter = create_tracker(), np.random.default_rng(0).uniform(-0.002, 0.002, 15)
    untimed.initialize(scene(), START)
    for i, (image, _) in enumerate(walk(15, (2, -1))):
        result, plain = tracker.update(image, (i + 1) / 20 + jitter[i]), untimed.update(image)
        assert result.box == plain.box
    assert plain.velocity is None
    assert result.velocity == pytest.approx((40, -20), abs=6)


@pytest.mark.parametrize("jump", [-5.0, 60.0])
def test_a_jump_in_time_gives_no_velocity(tracker, jump):
    frames = walk(8)
    for i, (image, _) in enumerate(frames):
        result = tracker.update(image, (i + 1) / 30 + jump * (i == 7))
    assert result.velocity is None
    assert overlap(result.box, frames[-1][1]) > 0.8


def test_two_stamps_a_moment_apart_give_no_wild_velocity(tracker):
    for (image, _), tick in zip(walk(8, (2, 0)), (1, 2, 3, 4, 5, 5.01, 7, 8)):
        assert 0 < tracker.update(image, tick / 30).velocity[0] < 90


def test_stamps_a_nanosecond_apart_give_no_velocity(tracker):
    assert {tracker.update(image, (i + 1) * 1e-9).velocity for i, (image, _) in enumerate(walk(5))} == {None}


def test_the_default_loads_no_heavy_library_and_nothing_in_mid_stream():
    program = """
import sys, numpy as np, ssr_tracking_ros
from ssr_tracking_ros.engine.features.colour import colour_table
tracker, random = ssr_tracking_ros.create_tracker(), np.random.default_rng(0)
assert colour_table.cache_info().currsize == 1
before = set(sys.modules)
for shape in ((200, 300, 3), (300, 200)):
    images = random.integers(0, 256, (2, *shape), np.uint8)
    tracker.initialize(images[0], (50, 50, 20, 60))
    for i in range(25):
        tracker.update(images[i // 15])
assert not [name for name in set(sys.modules) - before if not name.startswith("numpy.")]
assert not {"matplotlib", "rclpy", "skimage", "sklearn", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
