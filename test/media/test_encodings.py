import contextlib
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from image_samples import COLOUR_ENCODINGS, EXACT_ENCODINGS, compressed, encoded, raw

from ssr_tracking_ros import ImageError
from ssr_tracking_ros.media.encodings import ENCODINGS, ImageDecoder, decode_depth

PATCHES = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (128, 128, 128)]], np.uint8)
PICTURE = PATCHES.repeat(24, 0).repeat(32, 1)


def decode(message):
    return ImageDecoder().decode(message)


def patch_colours(image):
    return image[12::24, 16::32].astype(int)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", COLOUR_ENCODINGS)
def test_colours_are_right_with_and_without_padded_rows(encoding, padding):
    image = decode(encoded(PICTURE, encoding, padding))
    assert image.shape == PICTURE.shape
    assert image.flags.c_contiguous
    assert np.abs(patch_colours(image) - PATCHES).max() <= 2
    if encoding in EXACT_ENCODINGS:
        np.testing.assert_array_equal(image, PICTURE)


@pytest.mark.parametrize("encoding", ["mono8", "8UC1"])
def test_grey_stays_grey(encoding):
    np.testing.assert_array_equal(decode(raw(PICTURE[..., 0], encoding, padding=3)), PICTURE[..., 0])


@pytest.mark.parametrize(
    ("pixels", "suffix", "format"),
    [
        (PICTURE, ".jpg", "jpeg"),
        (PICTURE, ".png", "rgb8; png compressed bgr8"),
        (PICTURE[..., ::-1], ".png", "rgb8; png compressed rgb8"),
        (cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA), ".png", "png"),
        (encoded(PICTURE, "bayer_grbg8").data.reshape(48, 64), ".png", "bayer_grbg8; png compressed "),
    ],
)
def test_compressed_colours_are_right(pixels, suffix, format):
    assert np.abs(patch_colours(decode(compressed(pixels, suffix, format))) - PATCHES).max() <= 2


def thermal_scene():
    return np.tile(np.linspace(7000, 8000, 64), (48, 1)).astype(np.uint16)


def test_byte_order_does_not_change_a_16_bit_image():
    big = decode(raw(thermal_scene().astype(">u2"), "mono16", padding=3))
    np.testing.assert_array_equal(big, decode(raw(thermal_scene(), "mono16")))


def test_thermal_contrast_is_stretched_and_does_not_jump_when_something_hot_appears():
    decoder, scene = ImageDecoder(), thermal_scene()
    before = decoder.decode(raw(scene, "mono16"))
    assert (before.dtype, before.min(), before.max()) == (np.uint8, 0, 255)
    scene[:8, :8] = 9000
    after = decoder.decode(raw(scene, "mono16"))
    assert np.abs(after[8:].astype(int) - before[8:]).max() <= 6
    scene[:8, :8] = 60_000
    assert np.abs(decoder.decode(raw(scene, "mono16"))[8:].astype(int) - after[8:]).max() <= 6


@pytest.mark.parametrize("first", [np.full((48, 64), 7500, np.uint16), thermal_scene() + 5000])
def test_the_stretch_recovers_at_once_from_a_closed_shutter_or_a_recalibration(first):
    decoder = ImageDecoder()
    decoder.decode(raw(first, "mono16"))
    np.testing.assert_array_equal(
        decoder.decode(raw(thermal_scene(), "mono16")), decode(raw(thermal_scene(), "mono16"))
    )


def changed(message, **fields):
    return SimpleNamespace(**{**vars(message), **fields})


GOOD, JPEG, PNG = raw(PICTURE, "bgr8"), compressed(PICTURE, ".jpg", "jpeg"), compressed(PICTURE, ".png", "png")


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (changed(GOOD, data=GOOD.data[:-1]), "truncated"),
        (changed(GOOD, step=10), "step of 10"),
        (changed(GOOD, width=0), "empty"),
        (changed(GOOD, encoding="h265"), "unknown image encoding 'h265'"),
        (changed(GOOD, width=2**31, height=2**31), "over the limit"),
        (changed(GOOD, encoding="nv12", height=31), "odd side"),
        (changed(JPEG, data=JPEG.data[:-40]), "truncated"),
        (changed(PNG, data=PNG.data[:-40]), "truncated"),
        (changed(JPEG, data=b""), "corrupt"),
        (changed(JPEG, format="16UC1; compressedDepth"), "is depth"),
    ],
)
def test_damage_is_named(message, reason):
    with pytest.raises(ImageError, match=reason):
        decode(message)


def test_a_compressed_image_is_held_to_the_limit():
    with pytest.raises(ImageError, match="64x48 image is over the limit"):
        ImageDecoder(max_pixels=1000).decode(PNG)


@given(
    st.sampled_from(ENCODINGS),
    st.integers(0, 9),
    st.integers(0, 9),
    st.integers(0, 80),
    st.integers(0, 900),
    st.booleans(),
)
def test_any_raw_message_gives_an_image_of_its_size_or_an_image_error(encoding, width, height, step, size, big):
    data = np.arange(size).astype(np.uint8)
    message = SimpleNamespace(encoding=encoding, width=width, height=height, step=step, data=data, is_bigendian=big)
    with contextlib.suppress(ImageError):
        image = decode(message)
        assert image.dtype == np.uint8
        assert image.shape in ((height, width), (height, width, 3))


@given(st.sampled_from([JPEG, PNG]), st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=4))
def test_any_damaged_file_gives_an_image_or_an_image_error(message, damage):
    data = message.data.copy()
    for place, value in damage:
        data[int(place * len(data))] = value
    with contextlib.suppress(ImageError):
        assert ImageDecoder(10**6).decode(changed(message, data=data)).dtype == np.uint8


def packed_depth(values, format, a=0.0, b=0.0):
    png = compressed(np.array(values, np.uint16), ".png", format)
    return changed(png, data=struct.pack("<iff", 0, a, b) + png.data.tobytes())


@pytest.mark.parametrize(
    "message",
    [
        raw(np.array([[1500, 0, 0, 0]], "<u2"), "16UC1"),
        raw(np.array([[1500, 0, 0, 0]], ">u2"), "16UC1", padding=2),
        raw(np.array([[1.5, np.nan, np.inf, -np.inf]], "<f4"), "32FC1"),
        packed_depth([[1500, 0, 0, 0]], "16UC1; compressedDepth png"),
        packed_depth([[1000, 0, 0, 0]], "32FC1; compressedDepth", a=3000, b=-1000),
    ],
)
def test_depth_is_in_metres_with_nan_for_holes(message):
    np.testing.assert_allclose(decode_depth(message), [[1.5, np.nan, np.nan, np.nan]], rtol=1e-6)


@pytest.mark.parametrize(
    ("message", "reason"),
    [(GOOD, "unknown depth encoding"), (JPEG, "not depth"), (changed(PNG, format="16UC1; compressedDepth rvl"), "png")],
)
def test_what_is_not_readable_depth_is_refused(message, reason):
    with pytest.raises(ImageError, match=reason):
        decode_depth(message)
