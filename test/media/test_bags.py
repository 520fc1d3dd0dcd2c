import pickle
import shutil
import sqlite3
import struct
import tempfile
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType, IndexType, Writer
from recordings import EPOCH, TOPIC, clip, spoil, write_bag
from rosbags.rosbag1 import Reader

from ssr_tracking_ros.media.errors import InputError
from ssr_tracking_ros.media.frames import even_stamp
from ssr_tracking_ros.media.sources import open_source

KINDS = ("mcap", "mcap-zstd", "sqlite3", "ros1", "ros1-bz2", "ros1-lz4")
IMAGES = clip(30)[0]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The storage file of each kind of bag."""
    folder = tmp_path_factory.mktemp("bags")
    bags = {kind: write_bag(folder / (kind + ".bag" * kind.startswith("ros1")), IMAGES, kind) for kind in KINDS}
    return {kind: bag if bag.is_file() else next(bag.glob(f"{kind}.*")) for kind, bag in bags.items()}


def images_of(path):
    return [frame.image for frame in open_source(path).frames()]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_its_frames_with_their_headers(files, kind, caplog):
    source = open_source(files[kind])
    frames = list(source.frames())
    assert np.array_equal([frame.image for frame in frames], IMAGES)
    assert (frames[0].stamp, frames[0].frame_id, source.count, round(source.rate)) == (EPOCH, "optical", 30, 30)
    assert not caplog.text


@pytest.mark.parametrize("kind", KINDS)
def test_a_bag_cut_short_gives_its_front_and_says_so(files, kind, tmp_path, caplog):
    whole = files[kind].read_bytes()
    (tmp_path / files[kind].name).write_bytes(whole[: len(whole) * 6 // 10])
    images = images_of(tmp_path / files[kind].name if kind.startswith("ros1") else tmp_path)
    assert (10 if "-" in kind else 17) <= len(images) < 22
    assert np.array_equal(images, IMAGES[: len(images)])
    assert "cut short" in caplog.text


@settings(max_examples=40)
@given(st.sampled_from([kind for kind in KINDS if kind != "ros1-bz2"]), st.floats(0, 1))
def test_a_cut_anywhere_gives_true_frames_or_a_refusal(files, tmp_path_factory, kind, share):
    whole, path = files[kind].read_bytes(), tmp_path_factory.getbasetemp() / f"cut{files[kind].suffix}"
    path.write_bytes(whole[: int(len(whole) * share)])
    try:
        images = images_of(path)
    except InputError as error:
        # The first image must be whole. SQLite puts the page that lists its first rows after six of them.
        assert share < (0.22 if kind == "sqlite3" else 0.07), error
    else:
        assert np.array_equal(images, IMAGES[: len(images)])


def test_a_ros1_recorder_that_died_in_its_first_chunk(tmp_path, caplog):
    """It leaves a .active file whose header has no index, and whose chunk has no size."""
    data = bytearray(write_bag(tmp_path / "whole.bag", IMAGES[:5], "ros1").read_bytes())
    place = data.index(b"index_pos=") + 10
    data[place : place + 8] = bytes(8)
    chunk = data.rindex(b" ", 0, 4117) + 1  # after the padding of the file's header
    size = chunk + 4 + struct.unpack_from("<I", data, chunk)[0]
    end = size + 4 + struct.unpack_from("<I", data, size)[0]
    data[size : size + 4] = bytes(4)
    (tmp_path / "died.bag.active").write_bytes(data[:end])
    assert np.array_equal(images_of(tmp_path / "died.bag.active"), IMAGES[:5])
    assert "cut short" in caplog.text


def test_messages_still_in_sqlites_write_ahead_log_are_read(files, tmp_path, caplog):
    (tmp_path / "crashed").mkdir()
    with closing(sqlite3.connect(shutil.copy(files["sqlite3"], tmp_path / "a.db3"))) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("INSERT INTO messages SELECT id + 30, topic_id, timestamp, data FROM messages LIMIT 3")
        database.commit()
        for name in ("a.db3", "a.db3-wal"):
            shutil.copy(tmp_path / name, tmp_path / "crashed")
    assert len(images_of(tmp_path / "crashed")) == 33
    assert "never closed" in caplog.text


def test_the_parts_of_a_split_bag_without_metadata_are_read_in_order(tmp_path):
    for part, images in ((10, IMAGES[3:6]), (9, IMAGES[:3])):
        shutil.move(write_bag(tmp_path / "parts" / f"run_{part}", images) / f"run_{part}.mcap", tmp_path)
    assert np.array_equal(images_of(tmp_path), IMAGES[:6])


def test_several_topics_are_listed_and_one_can_be_chosen(tmp_path):
    bag = write_bag(tmp_path / "bag", IMAGES[:2], topics=("/left", "/right"))
    with pytest.raises(InputError, match=r"several image topics.*\n  /left  \(2 frames\)\n  /right"):
        open_source(bag)
    with pytest.raises(InputError, match="no images on /middle"):
        open_source(bag, "/middle")
    assert len(list(open_source(bag, "right").frames())) == 2


def test_a_damaged_message_is_skipped(tmp_path, caplog):
    source = open_source(write_bag(tmp_path / "bag", IMAGES[:4], cut=[2]), TOPIC)
    assert [frame.number for frame in source.frames()] == [0, 1, 3]
    assert "skipped frame 2" in caplog.text


def test_unstamped_images_take_the_time_of_recording(tmp_path):
    source = open_source(write_bag(tmp_path / "bag", IMAGES[:2], stamps=[0, 0]))
    assert [frame.stamp - EPOCH for frame in source.frames()] == [5, 33_333_338]


def test_one_stamp_on_every_image_gives_way_to_the_time_of_recording(tmp_path, caplog):
    source = open_source(write_bag(tmp_path / "bag", IMAGES, stamps=[36 * 10**9] * 30))
    assert [frame.stamp - EPOCH for frame in source.frames(duration=0.06)] == [5, 33_333_338]
    assert round(source.rate) == 30 and "one stamp" in caplog.text


@pytest.mark.parametrize("stuck", [0, 10**9 + 10**8])
def test_a_clock_that_stops_in_mid_recording_goes_on_by_the_recorders(tmp_path, stuck):
    source = open_source(
        write_bag(tmp_path / "bag", IMAGES[:5], stamps=[10**9, 10**9 + 10**8, stuck, stuck, 2 * 10**9])
    )
    assert [frame.stamp / 1e9 for frame in source.frames()] == pytest.approx([1, 1.1, 1.1333, 1.1667, 2], abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_chunking": False},
        {"use_statistics": False},
        {"index_types": IndexType.CHUNK},
        {"repeat_schemas": False},
    ],
)
def test_a_ros1_recording_in_mcap_is_read_however_it_is_indexed(files, tmp_path, caplog, options):
    with Reader(files["ros1"]) as bag, (tmp_path / "converted.mcap").open("wb") as file:
        writer = Writer(file, **options)
        writer.start("ros1")
        channel = writer.register_channel(TOPIC, "ros1", writer.register_schema("sensor_msgs/Image", "ros1msg", b""))
        for _, time, data in bag.messages():
            writer.add_message(channel, time, data, time)
        writer.finish()
    assert np.array_equal(images_of(tmp_path / "converted.mcap"), IMAGES) and not caplog.text


def test_a_recording_of_other_types_is_named_for_what_it_is(tmp_path):
    with (tmp_path / "foxglove.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        schema = writer.register_schema("foxglove.RawImage", "protobuf", b"")
        writer.add_message(writer.register_channel("/image", "protobuf", schema), 1, b"x", 1)
        writer.finish()
    with pytest.raises(InputError, match=r"it holds:\n  \S+  \(foxglove\.RawImage, 1\)"):
        open_source(tmp_path / "foxglove.mcap")


@pytest.mark.parametrize("kind", ["mcap-file", "sqlite3-file", "mcap-message", "sqlite3-message"])
def test_a_compressed_bag_is_read_whole_or_by_its_part(tmp_path, caplog, kind):
    bag = write_bag(tmp_path / "run", IMAGES, kind)
    (part,) = bag.glob("run.*")
    assert np.array_equal(images_of(bag), IMAGES) and np.array_equal(images_of(part), IMAGES) and not caplog.text
    part.write_bytes(part.read_bytes()[: part.stat().st_size * 3 // 4])
    images = images_of(bag)
    assert len(images) > 10 and np.array_equal(images, IMAGES[: len(images)]) and "cut short" in caplog.text


def test_a_compressed_file_is_unpacked_once_and_the_copy_is_removed(tmp_path, monkeypatch):
    bag, scratch = write_bag(tmp_path / "run", IMAGES, "sqlite3-file", calibrated=True), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    source = open_source(bag)
    sent = pickle.dumps(source)
    bag.rename(tmp_path / "away")
    assert source.camera_info() and len(list(source.frames())) == len(list(pickle.loads(sent).frames())) == 30
    del source
    assert not any(scratch.iterdir())
    (tmp_path / "away").rename(bag)
    assert len(list(pickle.loads(sent).frames())) == 30  # as on a worker that cannot see the copy


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("offered_qos_profiles: ''", "offered_qos_profiles: '- {history: 1, depth: 5, reliability: 2}'"),
        ("message_count: 30", "message_count: 0"),
        ("version: 8", "version: 10"),
    ],
)
def test_edited_metadata_does_not_hide_the_frames(tmp_path, caplog, kind, old, new):
    metadata = write_bag(tmp_path / "run", IMAGES, kind) / "metadata.yaml"
    assert old in metadata.read_text()
    metadata.write_text(metadata.read_text().replace(old, new))
    shutil.copy(next(metadata.parent.glob("run.*")), metadata.with_name("backup.mcap"))
    assert np.array_equal(images_of(metadata), IMAGES) and not caplog.text


@pytest.mark.parametrize("compression", list(CompressionType))
@pytest.mark.parametrize("checksums", [False, True])
def test_an_mcap_file_is_read_past_damage_and_its_frames_keep_their_numbers(
    files, tmp_path, caplog, compression, checksums
):
    with Reader(files["ros1"]) as bag, (tmp_path / "run.mcap").open("wb") as file:
        writer = Writer(file, chunk_size=300_000, compression=compression, enable_crcs=checksums)
        writer.start("ros1")
        schema = writer.register_schema("sensor_msgs/Image", "ros1msg", b"")
        channels = [writer.register_channel(topic, "ros1", schema) for topic in ("/other", TOPIC)]
        messages = list(bag.messages())
        messages[0], messages[5] = messages[5], messages[0]  # so that chunks overlap in time
        for _, time, data in messages:
            for channel in channels:
                writer.add_message(channel, time, data, time)
        writer.finish()
    frames = list(open_source(spoil(tmp_path / "run.mcap", 0.45, 0.6), TOPIC).frames())
    numbers = [frame.number for frame in frames]
    assert {*range(10), *range(21, 30)} < set(numbers) < set(range(30)) and "run.mcap is damaged" in caplog.text
    assert [frame.stamp for frame in frames] == [EPOCH + even_stamp(number, 30) for number in numbers]


def test_frames_after_a_damaged_part_keep_their_numbers(tmp_path, caplog):
    for part, images in ((0, IMAGES[:25]), (1, IMAGES[25:])):
        shutil.move(write_bag(tmp_path / "parts" / f"run_{part}", images, "mcap-zstd") / f"run_{part}.mcap", tmp_path)
    spoil(tmp_path / "run_0.mcap", 0.5, 0.6)
    frames = list(open_source(tmp_path).frames())
    assert frames[-1].number == 29 and 10 < len(frames) < 30 and "run_0.mcap is damaged" in caplog.text
    assert all(np.array_equal(frame.image, IMAGES[frame.number]) for frame in frames)
