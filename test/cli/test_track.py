import os
import signal
import subprocess
import time
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from recordings import (
    BOX,
    COMMAND,
    EPOCH,
    boxes_of,
    clip,
    rows_of,
    run,
    run_with_room,
    write_bag,
    write_folder,
    write_video,
)
from rosbags.highlevel import AnyReader

from ssr_tracking_ros import create_tracker
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.media.sources import open_source

IMAGES, TRUTH = clip()


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "clip.mkv", IMAGES)


def recorded_tracks(bag):
    """Read with nothing but the definitions in the bag, as Foxglove does."""
    with AnyReader([bag]) as reader:
        wanted = reader.topics["/ssr_tracker/tracks"].connections
        assert len({topic.msgcount for topic in reader.topics.values()}) == 1
        return [reader.deserialize(data, connection.msgtype) for connection, _, data in reader.messages(wanted)]


def test_every_container_gives_the_engines_own_boxes(tmp_path, video):
    tracker = create_tracker()
    expected = [tracker.initialize(IMAGES[0], TRUTH[0]).box] + [tracker.update(image).box for image in IMAGES[1:]]
    assert overlap(expected, TRUTH).min() > 0.7
    bags = [write_bag(tmp_path / name, IMAGES, name.removesuffix(".bag")) for name in ("mcap", "sqlite3", "ros1.bag")]
    for source in (video, write_folder(tmp_path / "images", IMAGES), *bags):
        assert boxes_of(run("track", source, "--box", BOX).stdout) == pytest.approx(np.array(expected), abs=0.00051)


def test_every_kind_of_output(tmp_path):
    bag = write_bag(tmp_path / "source", IMAGES)
    outputs = [tmp_path / name for name in ("run.csv", "run.mp4", "run.png", "run.mcap", "run")]
    boxes = ("--box", f"=$robot$={BOX}", "--box", "25,90,40,40")
    assert run("track", bag, *boxes, "--start", 0.1, *(f"--output={path}" for path in outputs)).returncode == 0
    rows = rows_of(outputs[0].read_text())
    assert [(row["frame"], row["id"]) for row in rows[:3]] == [("3", "'=$robot$"), ("3", "2"), ("4", "'=$robot$")]
    assert (len(rows), rows[0]["stamp"], rows[0]["status"]) == (18, "1700000000.100000000", "TRACKING")
    assert len(list(open_source(outputs[1]).frames())) == 9
    assert cv2.imread(str(outputs[2])).std() > 10
    for written in outputs[3:]:
        messages = recorded_tracks(written)
        first, track = messages[0], messages[-1].tracks[0]
        assert (first.header.stamp.sec, first.header.frame_id, first.image_width) == (EPOCH // 10**9, "optical", 240)
        assert (len(messages), track.id, f"{track.box.x:.3f}") == (9, "=$robot$", rows[-2]["x"])
    assert sorted(tmp_path.iterdir()) == sorted([bag, *outputs])


def test_a_point_starts_where_the_engine_does(video):
    expected = create_tracker().initialize_at(IMAGES[0], (94, 62)).box
    table = run("track", video, "--point", "robot=94,62", "--box", "25,90,40,40", "--point", "100,100").stdout
    assert [row["id"] for row in rows_of(table)[:3]] == ["1", "robot", "3"]
    assert boxes_of(table)[1] == pytest.approx(expected, abs=0.001)


def test_a_parameter_file_gives_the_settings_and_the_first_box(tmp_path, video):
    (tmp_path / "mine.yaml").write_text(f"tracker: eco-hc\ninitial_box: '{BOX}'\nengine.search_factor: 3.0\n")
    from_file = run("track", video, "-t", tmp_path / "mine.yaml").stdout
    assert from_file == run("track", video, "-t", "eco-hc", "--set", "search_factor=3", "--box", BOX).stdout
    assert from_file != run("track", video, "-t", "eco-hc", "--box", BOX).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--box", BOX, "-o", "kept.csv"], "kept.csv exists"),
        (["--box", "900,900,20,20", "-o", "kept.csv", "--force"], "outside the 240x160 image"),
        (["--box", "1,2,3", "-o", "kept.csv", "--force"], "four numbers"),
        (["--box", BOX, "-o", "kept.csv", "--force", "--start", "60"], "before the start time"),
        (["--box", BOX, "-o", "clip.mkv", "--force"], "would replace"),
        (["--box", BOX, "-o", "papers", "--force"], "will not be replaced"),
        (["--box", BOX, "-o", "run.xlsx"], "use .csv"),
        (["--box", BOX, "-o", "absent/run.csv"], "not a folder"),
        (["--box", BOX, "--set", "lerning_rate=0.1"], "did you mean 'engine.learning_rate'"),
        (["--box", f"a={BOX}", "--box", f"a={BOX}"], "two boxes"),
        (["--box", f"a={BOX}", "--point", "a=90,60"], "have the id 'a'"),
        (["--point", "900,60", "-o", "kept.csv", "--force"], "is not in the image"),
        (["--point", BOX], "a point is two numbers"),
        (["-o", "kept.csv", "--force"], "no display"),
    ],
)
def test_a_refusal_names_its_cause_and_loses_nothing(tmp_path, monkeypatch, video, arguments, cause):
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "papers").mkdir()
    for name in ("kept.csv", "papers/thesis.txt"):
        (tmp_path / name).write_text("precious")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    refused = run("track", video, *arguments)
    assert refused.returncode == 1 and cause in refused.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_force_replaces_a_bag_that_track_wrote(tmp_path, video):
    for duration in (0.2, 0.1):
        run("track", video, "-t", "eco-hc", "--box", BOX, "-o", tmp_path / "bag", "--force", "--duration", duration)
    assert len(recorded_tracks(tmp_path / "bag")) == 3


def test_frames_of_another_shape_are_skipped(tmp_path, caplog):
    folder = write_folder(tmp_path, [*IMAGES[:2], IMAGES[2][:50], IMAGES[3]])
    assert [row["frame"] for row in rows_of(run("track", folder, "--box", BOX).stdout)] == ["0", "1", "3"]
    assert "another shape" in caplog.text


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("run/metadata.yaml", "run/run.mcap"),
        ("run/metadata.yaml", "run"),
        ("run/run.mcap", "run"),
        ("run/run.mcap", "run/run_1.mcap"),
        ("run", "link.mcap"),
        ("linked", "frames/1.png"),
        ("frames", "frames/0.png"),
    ],
)
def test_no_part_of_the_source_is_replaced_by_any_name(tmp_path, source, output):
    write_bag(tmp_path / "run", IMAGES[:2])
    write_folder(tmp_path / "frames", IMAGES[:2])
    (tmp_path / "link.mcap").symlink_to("run/run.mcap")
    (write_folder(tmp_path / "linked", []) / "a.png").symlink_to("../frames/1.png")
    before = contents(tmp_path)
    refused = run("track", tmp_path / source, "--box", BOX, "-o", tmp_path / output, "--force")
    assert refused.returncode == 1 and "would replace" in refused.stderr and contents(tmp_path) == before


@pytest.mark.parametrize("name", ["run.mp4", "run.avi", "run.mkv", "run.png", "run.mcap", "run"])
def test_a_full_disk_is_an_error_that_leaves_every_earlier_output(tmp_path, video, name):
    arguments = ("track", video, "-t", "eco-hc", "--box", BOX, "-o", tmp_path / "run.csv", "-o", tmp_path / name)
    run(*arguments, "--duration", 0.1)
    before = contents(tmp_path)
    outcome = run_with_room(3000, *arguments, "--force")
    assert outcome.returncode == 1 and "error: cannot write" in outcome.stderr and "Traceback" not in outcome.stderr
    assert contents(tmp_path) == before


def test_skipped_frames_keep_their_places_in_the_video(tmp_path):
    (write_folder(tmp_path / "frames", IMAGES) / "4.png").write_bytes(b"")
    run("track", tmp_path / "frames", "-t", "eco-hc", "--box", BOX, "-o", tmp_path / "run.mkv")
    for frame, number in zip(open_source(tmp_path / "run.mkv").frames(), [0, 1, 2, 2, *range(4, 12)], strict=True):
        np.testing.assert_array_equal(frame.image[-30:], IMAGES[number][-30:])


@contextmanager
def long_run(folder, *outputs, options=()):
    """`track` in a process of its own, once it has written some rows."""
    frames = write_folder(folder / "long", IMAGES[:1], first=0)
    for number in range(1, 5000):
        os.link(frames / "0.png", frames / f"{number}.png")
    command = [*COMMAND, "track", frames, "--box", BOX, "--force", *options, *(f"--output={path}" for path in outputs)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(draft.stat().st_size > 500 for draft in folder.glob(".*/run.csv")):
            time.sleep(0.02)
        yield process


@pytest.mark.parametrize("keyframes", [(), (20, 4900)])
def test_ctrl_c_leaves_every_output_readable(tmp_path, keyframes):
    (tmp_path / "keys.csv").write_text("frame,x,y,w,h\n" + "".join(f"{frame},{BOX}\n" for frame in keyframes))
    options = ["--keyframes", tmp_path / "keys.csv"] if keyframes else []
    table, video, bag = outputs = [tmp_path / name for name in ("run.csv", "run.mp4", "run.mcap")]
    with long_run(tmp_path, *outputs, options=options) as process:
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "stopped early" in errors and "Traceback" not in errors
    assert len(rows_of(table.read_text())) == len(list(open_source(video).frames())) == len(recorded_tracks(bag)) < 5000


def test_a_kill_leaves_the_earlier_outputs_and_the_next_run_clears_up(tmp_path, video):
    outputs = [tmp_path / name for name in ("run.csv", "run.mp4", "run.mcap")]
    for path in outputs:
        path.write_text("precious")
    with long_run(tmp_path, *outputs) as process:
        process.kill()
    assert run("track", video, "-t", "eco-hc", "--box", BOX, "-o", tmp_path / "next.csv").returncode == 0
    assert [path.read_text() for path in outputs] == ["precious"] * 3 and not list(tmp_path.glob(".*"))


def test_every_real_camera_bag_tracks_or_is_refused_truly(shared):
    tracked = 0
    for bag in sorted((shared / "data/bags").glob("*.bag")):
        with AnyReader([bag]) as reader:
            topics = {name: info.msgcount for name, info in reader.topics.items() if info.msgtype.endswith("Image")}
        arguments = ("track", bag, "-t", "eco-hc", "--box", "60,50,60,60")
        if len(topics) > 1:
            assert all(topic in run(*arguments).stderr for topic in topics)
        for topic, count in topics.items():
            outcome = run(*arguments, *["--topic", topic] * (len(topics) > 1))
            if topic.endswith("compressedDepth"):
                assert "is depth, not a picture" in outcome.stderr
            else:
                assert len(rows_of(outcome.stdout)) == count
                tracked += 1
    assert tracked >= 11
