import shutil
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import EPOCH, TOPIC, clip, write_bag

from ssr_tracking_ros.media.errors import InputError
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
