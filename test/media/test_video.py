import wave

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import clip, encode, spoil, write_video

from ssr_tracking_ros.media.errors import InputError
from ssr_tracking_ros.media.sources import open_source
from ssr_tracking_ros.media.video_writer import CODECS, VideoWriter

COUNT = 90
KINDS = {
    "ffv1.mkv": ("ffv1", "bgr0", {"g": 1}),
    "mjpeg.mkv": ("mjpeg", "yuvj420p", {}),
    "h264.mkv": ("libx264", "yuv420p", {"g": 10}),
    "vp8.webm": ("libvpx", "yuv420p", {"g": 10, "b": 400_000}),
    "mjpeg.avi": ("mjpeg", "yuvj420p", {}),
    "mpeg4.avi": ("mpeg4", "yuv420p", {"g": 10, "bf": 2, "qmin": 8, "qmax": 8}),
    "h264.avi": ("libx264", "yuv420p", {"g": 10}),
    "h264.mp4": ("libx264", "yuv420p", {"g": 10}),
    "h264.ts": ("libx264", "yuv420p", {"g": 10}),
}


def numbered(number):
    """Noise, under a row of blocks that spell the number in binary."""
    image = np.random.default_rng(number).integers(100, 156, (64, 128, 3), np.uint8)
    image[:16] = (255 * (number >> np.arange(8) & 1)).repeat(16)[:, None]
    return image


def number_in(image):
    return int((image[8, 8::16, 1] > 127) @ 2 ** np.arange(8))


IMAGES = list(map(numbered, range(COUNT)))


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    clusters = {"cluster_time_limit": "300"}
    return {
        name: encode(
            folder / name,
            IMAGES,
            codec,
            pixels,
            container=clusters if name.endswith(("mkv", "webm")) else None,
            **options,
        )
        for name, (codec, pixels, options) in KINDS.items()
    }


def frames_of(path):
    return list(open_source(path).frames())


def assert_numbered(frames, count=COUNT):
    assert [(frame.number, number_in(frame.image)) for frame in frames] == [(n, n) for n in range(count)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_video_gives_every_frame_at_its_time(videos, kind, caplog):
    frames = frames_of(videos[kind])
    assert_numbered(frames)
    assert [frame.stamp for frame in frames] == [round(number * 1e9 / 30) for number in range(COUNT)]
    assert not caplog.text


@pytest.mark.parametrize("kind", KINDS)
def test_frames_after_damage_keep_their_numbers(videos, kind, tmp_path, caplog):
    (tmp_path / kind).write_bytes(videos[kind].read_bytes())
    frames = frames_of(spoil(tmp_path / kind, 0.4, 0.55))
    assert len(frames) < COUNT and "damaged" in caplog.text
    for frame, number in zip(frames[:25] + frames[-20:], [*range(25), *range(COUNT - 20, COUNT)]):
        assert (frame.number, number_in(frame.image), round(frame.stamp * 30e-9)) == (number,) * 3


@settings(max_examples=60)
@given(st.sampled_from(list(KINDS)), st.floats(0.12, 0.6), st.floats(0.001, 0.1))
def test_the_last_frames_keep_their_numbers_wherever_the_damage_is(videos, tmp_path_factory, kind, start, length):
    path = tmp_path_factory.getbasetemp() / kind
    path.write_bytes(videos[kind].read_bytes())
    last = frames_of(spoil(path, start, start + length))[-10:]
    assert [(frame.number, number_in(frame.image)) for frame in last] == [(n, n) for n in range(COUNT - 10, COUNT)]


@pytest.mark.parametrize("name", ["varying.mp4", "varying.mkv"])
def test_a_varying_rate_is_not_damage(tmp_path, caplog, name):
    times = [0, 1, 2, 5, 6, 20, 21, 22, 23, 60]
    frames = frames_of(encode(tmp_path / name, IMAGES[:10], "libx264", times=times))
    assert_numbered(frames, 10)
    assert [frame.stamp * 30e-9 for frame in frames] == pytest.approx(times, abs=0.03)
    assert not caplog.text


@pytest.mark.parametrize(("name", "codec"), [("bare.h264", "libx264"), ("old.mpg", "mpeg2video")])
def test_streams_with_few_times_or_none(tmp_path, caplog, name, codec):
    frames = frames_of(encode(tmp_path / name, IMAGES, codec, bf=2))
    assert_numbered(frames)
    assert (np.diff([frame.stamp for frame in frames]) > 0).all() and not caplog.text


def test_transport_streams_that_were_joined_are_read_whole(tmp_path):
    parts = [encode(tmp_path / "part.ts", IMAGES[at : at + 30], "libx264").read_bytes() for at in (0, 30, 60)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert_numbered(frames_of(tmp_path / "joined.ts"))


def test_frames_that_an_edit_list_hides_have_no_number(tmp_path, caplog):
    """What a phone's trim, or `ffmpeg -ss` with `-c copy`, leaves."""
    frames = frames_of(encode(tmp_path / "trimmed.mp4", IMAGES[:20], "libx264", times=range(-6, 14)))
    assert [(frame.number, number_in(frame.image)) for frame in frames] == [(n, n + 6) for n in range(14)]
    assert not caplog.text


@pytest.mark.parametrize(("name", "codec"), [("cut.mkv", "FFV1"), ("cut.avi", "MJPG")])
def test_a_video_cut_short_gives_what_it_has_and_says_so(tmp_path, caplog, name, codec):
    path = write_video(tmp_path / name, clip(40)[0], codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 10 < len(frames_of(path)) < 30
    assert "of its 40 frames" in caplog.text


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_phone_video_is_turned_as_a_player_shows_it(tmp_path, degrees, mirrored):
    (frame,) = frames_of(encode(tmp_path / "phone.mov", IMAGES[1:2], "png", "rgb24", turn=(degrees, mirrored)))
    turned = np.rot90(IMAGES[1], degrees // 90)
    np.testing.assert_array_equal(frame.image, turned[:, ::-1] if mirrored else turned)


@pytest.mark.parametrize("layout", ["gray16le", "gray12le", "gbrp16le"])
def test_deep_video_is_stretched_as_the_same_frames_in_files_are(tmp_path, layout):
    images = [3000 + image.astype(np.uint16) for image in clip(3)[0]]
    images = [image[..., 1].copy() for image in images] if "gray" in layout else images
    video = encode(tmp_path / "thermal.mkv", images, "ffv1", layout, layout=layout)
    cv2.imwritemulti(
        str(tmp_path / "thermal.tif"), [image[..., ::-1] if image.ndim == 3 else image for image in images]
    )
    for frame, page in zip(frames_of(video), frames_of(tmp_path / "thermal.tif"), strict=True):
        assert len(np.unique(frame.image)) > 100 and np.abs(frame.image.astype(int) - page.image).max() <= 1


@pytest.mark.parametrize(("matrix", "space"), [("smpte170m", "ITU601"), ("bt709", "ITU709")])
def test_colours_follow_the_files_matrix(tmp_path, matrix, space):
    green = np.full((32, 32, 3), (40, 200, 60), np.uint8)
    planes = av.VideoFrame.from_ndarray(green, "bgr24").reformat(format="yuv420p", dst_colorspace=space).to_ndarray()
    with av.open(str(tmp_path / "green.mp4"), "w") as file:
        stream = file.add_stream("libx264", 30, {"colorspace": matrix, "crf": "1"}, width=32, height=32)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")) + stream.encode(None))
    assert np.abs(frames_of(tmp_path / "green.mp4")[0].image.astype(int) - green).max() <= 3


def test_a_file_of_sound_is_refused(tmp_path):
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(800))
    with pytest.raises(InputError, match="holds no video"):
        open_source(tmp_path / "sound.wav")


def written(path, images, stamps=None, rate=30):
    video = VideoWriter(path, rate)
    for image, stamp in zip(images, stamps or [None] * len(images)):
        video.write(image, stamp)
    video.close()
    return path


@pytest.mark.parametrize("rate", [0.2, 30000 / 1001, 29.98731, 240])
@pytest.mark.parametrize("suffix", CODECS)
def test_odd_sizes_are_written_with_every_pixel_in_its_place(tmp_path, caplog, suffix, rate):
    images = [image[:159, :237] for image in clip()[0]]
    source = open_source(written(tmp_path / f"odd{suffix}", images, rate=rate))
    assert source.rate == pytest.approx(rate, rel=0.01)
    for frame, image in zip(source.frames(), images, strict=True):
        assert np.abs(frame.image[:159, :237].astype(int) - image).mean() <= (0 if suffix == ".mkv" else 6)
    assert not caplog.text


def test_an_mp4_is_what_browsers_play(tmp_path):
    path = written(tmp_path / "a.mp4", IMAGES[:3])
    with av.open(str(path)) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.profile) == ("h264", "yuv420p", "High")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")  # it starts before it has all arrived


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_written_frames_keep_their_times_but_not_a_clocks_jumps(tmp_path, suffix):
    stamps = [round(seconds * 1e9) for seconds in (5, 5.1, 5.6, 5.6, 2, 1.7e9, 1.7e9 + 0.3)]
    frames = frames_of(written(tmp_path / f"a{suffix}", IMAGES[:7], stamps, rate=10))
    assert [frame.stamp / 1e9 for frame in frames] == pytest.approx([0, 0.1, 0.6, 0.7, 0.8, 0.9, 1.2], abs=0.001)


def test_tags_in_another_encoding_do_not_matter(tmp_path):
    path = encode(tmp_path / "tagged.mkv", IMAGES[:3], "ffv1", "bgr0")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert [number_in(frame.image) for frame in open_source(path).frames()] == [0, 1, 2]
