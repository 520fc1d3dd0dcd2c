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
from ssr_tracking_ros.media.encodings import ENCODINGS, ImageDecoder, decode_depth, in_metres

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


@pytest.mark.parametrize(("suffix", "kind"), [(".jpg", "jpeg"), (".png", "png")])
def test_a_bayer_image_that_was_compressed_as_mono_is_grey(suffix, kind):
    image = decode(compressed(PICTURE[..., 0], suffix, f"bayer_rggb8; {kind} compressed mono8"))
    assert np.abs(patch_colours(image) - PATCHES[..., 0]).max() <= 2


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_a_step_may_count_every_plane(encoding):
    message = encoded(PICTURE, encoding)
    np.testing.assert_array_equal(decode(changed(message, step=len(message.data) // 48)), decode(message))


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


def test_without_adapting_the_window_is_used_and_never_moved():
    live, undisturbed = ImageDecoder(), ImageDecoder()
    scene, hot = raw(thermal_scene(), "mono16"), raw(thermal_scene() + 5000, "mono16")
    np.testing.assert_array_equal(live.decode(hot, adapt=False), decode(hot))  # there is no window yet
    for warmer in (0, 100, 200):
        message = raw(thermal_scene() + warmer, "mono16")
        np.testing.assert_array_equal(live.decode(message), undisturbed.decode(message))
        assert live.decode(hot, adapt=False).min() == 255
        assert np.ptp(live.decode(scene, adapt=False)) > 250


FAULTS = {
    "telemetry above": lambda noise: np.s_[:3],
    "telemetry below": lambda noise: np.s_[-4:],
    "stuck pixels": lambda noise: noise < 0.005,
    "many stuck pixels": lambda noise: noise < 0.02,
    "bad column": lambda noise: np.s_[:, 0],
    "bad row": lambda noise: np.s_[len(noise) // 2],
}


@given(
    st.sampled_from(list(FAULTS)),
    st.sampled_from([(60, 80), (120, 160), (512, 640)]),
    st.sampled_from([0, 1, 16383, 65535, None]),
    st.integers(0, 99),
)
def test_the_scene_sets_the_window_whatever_the_sensor_adds(fault, shape, value, seed):
    random = np.random.default_rng(seed)
    scene = cv2.resize(random.integers(7000, 7500, (6, 8)).astype(np.uint16), shape[::-1])
    spoilt, is_faulty = scene.copy(), np.zeros(shape, bool)
    is_faulty[FAULTS[fault](random.random(shape))] = True
    spoilt[is_faulty] = random.integers(0, 65536, is_faulty.sum()) if value is None else value
    assert np.ptp(decode(raw(spoilt, "mono16"))[~is_faulty]) > 170


def test_a_blank_border_does_not_set_the_window():
    image = decode(raw(np.pad(thermal_scene(), 20), "mono16"))
    assert np.ptp(image[20:-20, 20:-20]) > 250


@pytest.mark.parametrize(
    ("encoding", "dtype", "scale"), [("32FC1", "f4", 0.01), ("32FC1", "f4", 1e-6), ("16SC1", "i2", 1)]
)
def test_signed_and_radiometric_images_are_stretched_alike(encoding, dtype, scale):
    values = ((thermal_scene() - 7400.5) * scale).astype(dtype)
    assert np.abs(decode(raw(values, encoding)).astype(int) - decode(raw(thermal_scene(), "mono16"))).max() <= 1


def test_holes_in_a_radiometric_image_are_black_or_white():
    values = thermal_scene().astype(np.float32)
    values[20, 20:23] = np.nan, -np.inf, np.inf
    image = decode(raw(values, "32FC1"))
    assert (image[20, 20:23].tolist(), np.ptp(image[21])) == ([0, 0, 255], 255)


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
        raw(np.array([[1500, 0, 0, 65535]], "<u2"), "16UC1"),
        raw(np.array([[1500, 0, 0, 0]], ">u2"), "16UC1", padding=2),
        raw(np.array([[1.5, np.nan, np.inf, -np.inf]], "<f4"), "32FC1"),
        packed_depth([[1500, 0, 0, 65535]], "16UC1; compressedDepth png"),
        packed_depth([[1000, 0, 0, 0]], "32FC1; compressedDepth", a=3000, b=-1000),
    ],
)
def test_depth_is_in_metres_with_nan_for_holes(message):
    np.testing.assert_allclose(in_metres(decode_depth(message)), [[1.5, np.nan, np.nan, np.nan]], rtol=1e-6)


@pytest.mark.parametrize(
    ("message", "reason"),
    [(GOOD, "unknown depth encoding"), (JPEG, "not depth"), (changed(PNG, format="16UC1; compressedDepth rvl"), "png")],
)
def test_what_is_not_readable_depth_is_refused(message, reason):
    with pytest.raises(ImageError, match=reason):
        decode_depth(message)
