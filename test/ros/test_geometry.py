"""Bearings against independent lens models, and depth against scenes whose answer is known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import CameraInfo, RegionOfInterest

from ssr_tracking_ros import Box
from ssr_tracking_ros.media.encodings import ImageDecoder, decode_depth
from ssr_tracking_ros.ros.camera_model import CalibrationError, CameraModel, bearing
from ssr_tracking_ros.ros.depth import target_depth

K = [500.0, 0.0, 630.0, 0.0, 520.0, 350.0, 0.0, 0.0, 1.0]
LENSES = {
    "none": ("", []),
    "plumb_bob": ("plumb_bob", [-0.3, 0.1, 0.002, -0.001, -0.01]),
    "rational": ("rational_polynomial", [0.5, -0.1, 0.001, 0.001, 0.01, 0.8, 0.0, 0.02]),
    "fisheye": ("equidistant", [0.03, -0.02, 0.004, 0.0]),
    "ideal fisheye": ("equidistant", [0.0] * 4),
}


def info(lens="none", **fields):
    model, coefficients = LENSES[lens]
    return CameraInfo(**{"width": 1280, "height": 720, "k": K, "distortion_model": model, "d": coefficients, **fields})


def sensor_point(x, y, lens="none"):
    """Where the ray (x, y, 1) lands, in box coordinates on the whole sensor."""
    model, d = LENSES[lens]
    r2 = x * x + y * y
    if model == "equidistant":
        angle = math.atan(math.sqrt(r2))
        gain = angle * (1 + sum(k * angle ** (2 * n) for n, k in enumerate(d, 1))) / math.sqrt(r2) if r2 else 1
        x, y = gain * x, gain * y
    else:
        k1, k2, p1, p2, k3, k4, k5, k6 = [*d, *[0] * 8][:8]
        gain = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
        x, y = gain * x + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), gain * y + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
    return np.array([K[0] * x + K[2], K[4] * y + K[5]]) + 0.5


@given(st.sampled_from(list(LENSES)), st.floats(-1.2, 1.2), st.floats(-0.7, 0.7))
def test_a_ray_is_recovered_through_each_lens(lens, x, y):
    ray = CameraModel(info(lens), (720, 1280)).ray(sensor_point(x, y, lens))
    np.testing.assert_allclose(ray, (x, y, 1), atol=2e-4)


def test_binning_and_a_region_of_interest_are_undone():
    roi = RegionOfInterest(x_offset=200, y_offset=100, width=800, height=600)
    camera = CameraModel(info("plumb_bob", binning_x=4, binning_y=2, roi=roi), (300, 200))
    point = (sensor_point(0.4, -0.3, "plumb_bob") - (200, 100)) / (4, 2)
    np.testing.assert_allclose(camera.ray(point), (0.4, -0.3, 1), atol=1e-4)


def test_a_scaled_image_uses_the_same_calibration():
    np.testing.assert_allclose(CameraModel(info(), (360, 640)).ray(sensor_point(0.4, 0.2) / 2), (0.4, 0.2, 1))


def test_a_rectified_image_uses_the_projection_matrix_alone():
    projection = [400.0, 0.0, 639.5, -40.0, 0.0, 400.0, 359.5, 0.0, 0.0, 0.0, 1.0, 0.0]
    camera = CameraModel(info("fisheye", p=projection), (720, 1280), rectified=True)
    np.testing.assert_allclose(camera.ray((840, 260)), (0.5, -0.25, 1))


def test_a_pixel_that_no_ray_reaches_has_none():
    assert CameraModel(info("plumb_bob", d=[-0.5, 0.0, 0.0, 0.0, 0.0]), (720, 1280)).ray((0, 0)) is None


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"k": [0.0] * 9}, "uncalibrated"),
        ({"d": [math.nan]}, "uncalibrated"),
        ({"distortion_model": "double_sphere", "d": [0.1]}, "double_sphere"),
        ({"width": 640, "height": 480}, "640x480"),
    ],
)
def test_unusable_calibration_is_refused(fields, reason):
    with pytest.raises(CalibrationError, match=reason):
        CameraModel(info(**fields), (720, 1280))


def test_left_and_up_are_positive():
    assert bearing((-1, 0, 1)) == pytest.approx((math.pi / 4, 0))
    assert bearing((0, -1, 1)) == pytest.approx((0, math.pi / 4))


BOX = Box(60, 40, 80, 100)
ROWS, COLUMNS = np.mgrid[:200, :200]
ELLIPSE = ((COLUMNS - 100) / 40) ** 2 + ((ROWS - 90) / 50) ** 2 < 1
SHAPES = {
    "ellipse": ELLIPSE,
    "thin pole": ELLIPSE & (abs(COLUMNS - 100) < 9),
    "ring": ELLIPSE & (np.hypot(COLUMNS - 100, ROWS - 90) > 22),
}


@given(st.sampled_from(list(SHAPES)), st.floats(0.3, 20), st.floats(1.3, 10), st.floats(0, 0.4))
def test_depth_is_the_targets_whatever_the_background_and_holes(shape, distance, farther, holes):
    random = np.random.default_rng(0)
    depth = np.where(SHAPES[shape], distance, distance * farther) * random.normal(1, 0.01, ROWS.shape)
    depth[random.random(ROWS.shape) < holes] = np.nan
    assert target_depth(depth, BOX) == pytest.approx(distance, rel=0.02)


def test_a_post_in_front_and_a_wall_right_behind_do_not_mislead():
    assert target_depth(np.where(abs(COLUMNS - 90) < 8, 1.0, np.where(ELLIPSE, 2.0, 5.0)), BOX) == 2
    assert target_depth(np.full(ROWS.shape, 3.0), BOX) == 3
    assert target_depth(np.full(ROWS.shape, 3.0), Box(-30, 170, 60, 60)) == 3


def test_a_target_that_is_one_hole_has_no_depth_rather_than_the_backgrounds():
    assert target_depth(np.where(ELLIPSE, np.nan, 5.0), BOX) is None
    assert target_depth(np.full(ROWS.shape, 3.0), Box(300, 300, 20, 20)) is None


def test_the_messages_of_real_cameras_are_understood(shared):
    seen = set()
    for bag in sorted((shared / "data" / "bags").glob("*.bag")):
        with AnyReader([bag]) as reader:
            for connection, _, data in reader.messages():
                if not connection.msgtype.endswith("Image"):
                    continue
                message = reader.deserialize(data, connection.msgtype)
                kind = getattr(message, "encoding", None) or message.format
                if kind.startswith(("16UC1", "32FC1")):
                    assert 0.2 < np.nanmedian(decode_depth(message)) < 10, (bag.name, kind)
                else:
                    assert ImageDecoder().decode(message).std() > 5, (bag.name, kind)
                seen.add(kind)
    assert any("compressedDepth" in kind for kind in seen)
    assert "16UC1" in seen
