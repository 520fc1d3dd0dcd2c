"""The decoder against cv_bridge. `.ci/run` runs this with the system's Python, which has it and NumPy 1."""

import numpy as np
import pytest
from image_samples import BAYER_ENCODINGS, compressed, encoded, raw

from ssr_tracking_ros.media.encodings import ImageDecoder, decode_depth, in_metres

if not np.__version__.startswith("1."):
    pytest.skip("cv_bridge crashes the process under NumPy 2", allow_module_level=True)
bridge = pytest.importorskip("cv_bridge").CvBridge()

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "bgra8", "rgba8", "yuv422", *BAYER_ENCODINGS])
def test_colour_is_bit_equal(encoding):
    message = encoded(NOISE, encoding)
    np.testing.assert_array_equal(ImageDecoder().decode(message), bridge.imgmsg_to_cv2(message, "bgr8"))


@pytest.mark.parametrize(("pixels", "encoding"), [(NOISE[..., 0], "mono8"), (NOISE[..., 0], "8UC1"), (NOISE, "8UC3")])
def test_plain_pixels_are_bit_equal(pixels, encoding):
    message = raw(pixels, encoding)
    np.testing.assert_array_equal(ImageDecoder().decode(message), bridge.imgmsg_to_cv2(message))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_compressed_is_bit_equal(suffix):
    message = compressed(NOISE, suffix, suffix[1:])
    np.testing.assert_array_equal(ImageDecoder().decode(message), bridge.compressed_imgmsg_to_cv2(message, "bgr8"))


@pytest.mark.parametrize(("dtype", "encoding", "unit"), [(">u2", "16UC1", 0.001), ("<f4", "32FC1", 1)])
def test_depth_is_bit_equal_but_for_its_unit(dtype, encoding, unit):
    message = raw((NOISE[..., 0] * 7.0 + 1).astype(dtype), encoding)
    np.testing.assert_array_equal(in_metres(decode_depth(message)), bridge.imgmsg_to_cv2(message) * np.float32(unit))
