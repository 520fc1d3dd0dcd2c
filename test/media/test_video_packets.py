"""Video in ROS messages, against the same packets in a video file."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import BOX, EPOCH, boxes_of, clip, encode, packets_of, run, write_video_bag

from ssr_tracking_ros.engine.errors import ImageError
from ssr_tracking_ros.media.errors import InputError
from ssr_tracking_ros.media.frames import even_stamp
from ssr_tracking_ros.media.sources import open_source
from ssr_tracking_ros.media.video_packets import PacketDecoder, video_codec

COUNT, GROUP = 24, 8
X265 = f"log-level=none:keyint={GROUP}:min-keyint={GROUP}:scenecut=0:repeat-headers=1:pools=1:frame-threads=1"
STREAMS = {
    "h264": ("ts", "libx264", {"g": GROUP, "bf": 0, "sc_threshold": 0}),
    "h264 with B-frames": ("ts", "libx264", {"g": GROUP, "bf": 3, "b_strategy": 0, "sc_threshold": 0}),
    "h265": ("ts", "libx265", {"x265-params": f"{X265}:bframes=0:open-gop=0"}),
    "h265 with B-frames": ("ts", "libx265", {"x265-params": f"{X265}:bframes=3:b-adapt=0"}),
    "vp9": ("ivf", "libvpx-vp9", {"g": GROUP, "deadline": "realtime", "lag-in-frames": 0}),
    "av1": ("ivf", "libsvtav1", {"g": GROUP, "preset": 12, "svtav1-params": "pred-struct=1:lp=1"}),
}


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    """Gives, by name, the file, its packets and its images."""
    folder, made = tmp_path_factory.mktemp("streams"), {}
    for name, (suffix, codec, options) in STREAMS.items():
        path = encode(folder / f"{name}.{suffix}", clip(COUNT)[0], codec, **options)
        made[name] = path, packets_of(path), [frame.image for frame in open_source(path).frames()]
    return made.get


def numbers_of(bag, images):
    """Of the bag's frames, each of which must be that frame of the file, with its stamp."""
    frames = list(open_source(bag).frames())
    for frame in frames:
        np.testing.assert_array_equal(frame.image, images[frame.number])
        assert (frame.stamp, frame.frame_id) == (EPOCH + even_stamp(frame.number, 30), "optical")
    return [frame.number for frame in frames]


@pytest.mark.parametrize(
    ("stream", "message", "format_name", "kind"),
    [
        ("h264", "foxglove", "h264", "sqlite3"),
        ("h264", "foxglove", "h264", "ros1"),
        ("h264", "ffmpeg1", "h264_nvenc", "ros1"),
        ("h264", "compressed", "H264", "mcap"),
        ("h264 with B-frames", "ffmpeg", "libx264", "mcap"),
        ("h265", "foxglove", "h265", "mcap"),
        ("h265 with B-frames", "ffmpeg", "hevc;yuv420p;bgr8;bgr8", "mcap"),
        ("vp9", "foxglove", "vp9", "mcap"),
        ("av1", "foxglove", "av1", "mcap"),
    ],
)
def test_a_topic_gives_the_frames_of_the_file(streams, tmp_path, caplog, stream, message, format_name, kind):
    _, packets, images = streams(stream)
    bag = write_video_bag(tmp_path / "in.bag", packets, message, format_name, kind)
    assert numbers_of(bag, images) == list(range(COUNT)) and not caplog.text


def test_a_topic_gives_the_boxes_of_the_file(streams, tmp_path):
    video, packets, _ = streams("h264")
    from_file, from_bag = (run("track", each, "-b", BOX) for each in (video, write_video_bag(tmp_path / "in", packets)))
    assert boxes_of(from_bag.stdout).tolist() == boxes_of(from_file.stdout).tolist() != []


def test_b_frames_may_be_stamped_as_they_are_sent(streams, tmp_path):
    _, packets, images = streams("h264 with B-frames")
    assert packets != sorted(packets)
    bag = write_video_bag(tmp_path / "in", enumerate(data for _, data in packets))
    assert numbers_of(bag, images) == list(range(COUNT))


@settings(max_examples=40)
@given(st.sampled_from(list(STREAMS)), st.integers(1, GROUP + 3))
def test_a_stream_that_is_joined_anywhere_begins_at_a_key_frame(streams, name, skipped):
    (_, packets, images), decoder = streams(name), PacketDecoder()
    pictures = [each for number, data in packets[skipped:] for each in decoder.decode(name, data, number, number)]
    pictures += decoder.flush()
    assert [picture.tag for picture in pictures] == sorted(number for number, _ in packets[skipped:])
    shown = [picture for picture in pictures if picture.bytes]
    first = next(number for number, _ in packets[skipped:] if number % GROUP == 0)
    assert [picture.tag for picture in shown] == list(range(first, COUNT))
    assert np.array_equal([picture.read() for picture in shown], images[first:])


def test_a_bag_that_starts_between_key_frames_says_so_once(streams, tmp_path, caplog):
    frames = list(open_source(write_video_bag(tmp_path / "in", streams("h264")[1][3:])).frames())
    assert (frames[0].number, frames[0].stamp, len(frames)) == (5, EPOCH + even_stamp(GROUP, 30), COUNT - GROUP)
    assert caplog.text.count("has not reached a key frame") == 1 and "5 frames in all" in caplog.text


@pytest.mark.parametrize("name", ["h264", "h265", "h264 with B-frames"])
def test_frames_after_a_damaged_message_keep_their_numbers(streams, tmp_path, name):
    _, packets, images = streams(name)
    bag = write_video_bag(tmp_path / "in", [(n, None if n == 3 else data) for n, data in packets], format_name=name)
    frames = {frame.number: frame.image for frame in open_source(bag).frames()}
    assert len(frames) < COUNT and np.array_equal([frames[number] for number in range(GROUP, COUNT)], images[GROUP:])


def test_parameter_sets_in_a_message_of_their_own_are_no_frame(streams, tmp_path, caplog):
    _, ((_, first), *rest), images = streams("h264")
    cut = first.index(b"\0\0\1\x65")
    bag = write_video_bag(tmp_path / "in", [(0, first[:cut]), (0, first[cut:]), *rest])
    assert numbers_of(bag, images) == list(range(COUNT)) and not caplog.text


def test_stamps_that_jump_back_stay_with_their_pictures(streams):
    (_, packets, images), decoder = streams("h264 with B-frames"), PacketDecoder()
    pictures = [each for number, data in packets * 2 for each in decoder.decode("h264", data, number, number)]
    pictures += decoder.flush()
    assert [picture.tag for picture in pictures] == [*range(COUNT)] * 2
    assert np.array_equal([picture.read() for picture in pictures], images * 2)


@pytest.mark.parametrize(
    ("format_name", "data", "cause"),
    [("theora", b"x", "'theora' is not read"), ("", b"x", "'' is not read"), ("h264", b"\0\0\2\7abc", "Annex B")],
)
def test_video_that_cannot_be_read_names_the_cause(tmp_path, format_name, data, cause):
    with pytest.raises(InputError, match=cause):
        list(open_source(write_video_bag(tmp_path / "in", [(0, data)], format_name=format_name)).frames())


def test_a_picture_over_the_limit_is_refused(streams):
    (picture,) = PacketDecoder(max_pixels=1000).decode("h264", streams("h264")[1][0][1], 0, None)
    with pytest.raises(ImageError, match="over the limit"):
        picture.read()


def test_still_images_are_not_taken_for_video():
    assert not any(map(video_codec, ["jpeg", "rgb8; jpeg compressed bgr8", "16UC1; compressedDepth png", ""]))


def test_without_pyav_it_imports_and_says_what_to_install():
    script = (
        "import sys; sys.modules['av'] = None\n"
        "from ssr_tracking_ros.media.video_packets import PacketDecoder\n"
        "PacketDecoder().decode('h264', b'', 0, None)"
    )
    last = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "InputError" in last and 'pip install "av' in last
