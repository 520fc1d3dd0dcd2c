"""Bearings against independent lens models."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, RegionOfInterest

from ssr_tracking_ros.media.encodings import ImageDecoder, decode_depth, in_metres
from ssr_tracking_ros.ros.camera_model import CalibrationError, CameraModel, bearing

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


@given(st.booleans(), st.floats(-0.5, 0.5), st.floats(-0.3, 0.3), st.floats(1, 10))
def test_a_right_stereo_camera_places_a_point_in_the_frame_that_p_projects_from(rectified, x, y, z):
    point, baseline = np.array([x, y, z]), np.array([0.12, 0, 0])
    projection = np.array([[400, 0, 640, -400 * 0.12], [0, 400, 360, 0], [0, 0, 1, 0]])
    rotation = Rotation.from_rotvec([0.01, -0.05, 0.02]).as_matrix()
    calibration = info("plumb_bob", p=projection.ravel().tolist(), r=rotation.ravel().tolist())
    if rectified:
        u, v, depth = projection @ [*point, 1]
        pixel = np.array([u, v]) / depth + 0.5
    else:
        u, v, depth = rotation.T @ (point - baseline)
        pixel = sensor_point(u / depth, v / depth, "plumb_bob")
    camera = CameraModel(calibration, (720, 1280), rectified)
    np.testing.assert_allclose(camera.origin + camera.ray(pixel) * depth, point, atol=2e-3)

    own = CameraModel(calibration, (720, 1280), rectified, own_frame=True)
    np.testing.assert_allclose(own.origin + own.ray(pixel) * depth, point - baseline, atol=2e-3)


def test_a_pixel_that_no_ray_reaches_has_none():
    assert CameraModel(info("plumb_bob", d=[-0.5, 0.0, 0.0, 0.0, 0.0]), (720, 1280)).ray((0, 0)) is None


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"k": [0.0] * 9}, "uncalibrated"),
        ({"k": [*K[:8], 0.0]}, "last row"),
        ({"k": [*K[:8], 2.0]}, "last row"),
        ({"k": np.reshape(K, (3, 3)).T.ravel().tolist()}, "last row"),
        ({"k": np.eye(3).ravel().tolist()}, "focal lengths"),
        ({"k": [-500.0, *K[1:]]}, "focal lengths"),
        ({"k": [1e300, *K[1:]]}, "focal lengths"),
        ({"k": [math.inf, *K[1:]]}, "not finite"),
        ({"k": np.diag([500.0, 500.0, 1.0]).ravel().tolist()}, "principal point"),
        ({"r": [1.0] * 9}, "rotation"),
        ({"p": [0.0, 0.0, 0.0, -40.0, *[0.0] * 8]}, "P has the focal"),
        ({"roi": RegionOfInterest(x_offset=900, width=1280, height=720)}, "outside"),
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
                    assert 0.2 < np.nanmedian(in_metres(decode_depth(message))) < 10, (bag.name, kind)
                else:
                    assert ImageDecoder().decode(message).std() > 5, (bag.name, kind)
                seen.add(kind)
    assert any("compressedDepth" in kind for kind in seen)
    assert "16UC1" in seen
