"""Whatever the camera is and does: QoS, encodings, damage, stops, floods and jumps in time."""

import copy
import itertools
import math
import time

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from image_samples import COLOUR_ENCODINGS, compressed, encoded, raw, ros_message
from node_rig import Orbits, is_on, is_tracking, paced, wait_for
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage
from ssr_tracking_ros.msg import Track
from ssr_tracking_ros.srv import RemoveTarget

from ssr_tracking_ros import TrackSet
from ssr_tracking_ros.ros.messages import time_message, to_box, to_nanoseconds

PERIOD = 33_333_333


def jpeg(scene, number):
    return ros_message(compressed(scene.image(number), ".jpg", "rgb8; jpeg compressed bgr8"))


def value(status, key):
    return next(each.value for each in status.values if each.key == key)


def test_a_camera_may_start_late_and_restart_with_another_qos(rig, scene):
    rig.start()
    camera = rig.follow(scene, rig.camera(reliable=False))
    assert value(rig.diagnosed("tracking 1 target"), "reliability") == "best_effort"
    rig.sender.destroy_publisher(camera.publisher)
    camera = rig.camera(reliable=True)
    wait_for(lambda: value(rig.diagnostics()[-1], "reliability") == "reliable", "a reliable subscription")
    rig.warm_up(camera, scene.message(0))
    assert is_on(rig.step(camera, scene.message(1)).tracks[0], scene.box(1))


def test_every_5_megapixel_frame_of_a_reliable_camera_arrives(rig):
    rig.run_node(frame_timeout=60).wait_until_ready()  # in another process, so that the frames really travel
    scene = Orbits(2592, 1944)
    camera = rig.follow(scene)
    for number in range(1, 5):
        assert is_on(rig.step(camera, scene.message(number)).tracks[0], scene.box(number))


def test_a_forced_qos_that_cannot_match_is_diagnosed(rig):
    rig.start(reliability="reliable", frame_timeout=0.2)
    rig.camera(reliable=False)
    assert rig.diagnosed("set reliability to auto").level == DiagnosticStatus.ERROR


def test_frames_lost_on_best_effort_are_diagnosed(rig, scene):
    rig.start(buffer_seconds=30)
    camera = rig.camera(reliable=False)
    rig.warm_up(camera, scene.message(0))
    numbers = paced((number for number in range(1, 10_000) if number % 5 < 2), 50)
    status = rig.diagnosed("never arrive", lambda: camera.send(scene.message(0), next(numbers) * PERIOD))
    assert "fastdds_large_images.xml" in status.message


def test_no_frames_is_logged_and_diagnosed_with_the_topics_that_exist(rig, capfd):
    rig.start(frame_timeout=0.2)
    rig.camera("usb_cam/image_raw")
    status = rig.diagnosed("remap image to")
    assert status.level == DiagnosticStatus.ERROR
    assert f"{rig.namespace}/usb_cam/image_raw" in status.message
    assert f"{rig.namespace}/ssr_tracker/mask" not in status.message
    assert f"no images on {rig.namespace}/image" in capfd.readouterr().err


def test_only_compressed_is_diagnosed_when_raw_is_forced(rig, capfd):
    rig.start(image_transport="raw", frame_timeout=0.2)
    rig.camera("image/compressed", CompressedImage)
    rig.diagnosed("set image_transport to compressed")
    assert f"only {rig.namespace}/image/compressed is published" in capfd.readouterr().err


@pytest.mark.parametrize("remapped_to", ["usb/image_raw", "usb/image_raw/compressed"])
def test_a_compressed_camera_is_found_and_a_corrupt_jpeg_skipped(rig, scene, remapped_to):
    rig.start("-r", f"image:={remapped_to}")
    camera = rig.camera("usb/image_raw/compressed", CompressedImage)
    rig.warm_up(camera, jpeg(scene, 0))
    rig.init(scene.box(0))
    broken = jpeg(scene, 1)
    broken.data = broken.data[: len(broken.data) // 2]
    camera.send(broken)
    for number in range(1, 8):
        answer = rig.step(camera, jpeg(scene, number), targets=1)
    assert is_on(answer.tracks[0], scene.box(7))
    assert value(wait_for(rig.diagnostics, "diagnostics")[-1], "image topic").endswith("/usb/image_raw/compressed")


def test_a_compressed_topic_of_any_name_is_read(rig, scene):
    rig.run_node().wait_until_ready()  # one process cannot have two types on a topic
    rig.warm_up(rig.camera("image", CompressedImage), jpeg(scene, 0))
    assert rig.tracks[-1].image_width == 320


def test_every_encoding_gives_the_track_of_bgr8(rig, scene):
    rig.start(tracker="eco-hc")
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))

    def grey(image):
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)

    encoders = {name: lambda image, name=name: encoded(image, name, padding=4) for name in COLOUR_ENCODINGS}
    encoders["mono8"] = lambda image: raw(grey(image), "mono8")
    encoders["8UC1"] = lambda image: raw(grey(image), "8UC1")
    encoders["mono16"] = lambda image: raw((7000 + 3.9 * grey(image)).astype(">u2"), "mono16", padding=2)
    ends = {}
    for name, encode in encoders.items():
        rig.step(camera, ros_message(encode(scene.image(0))), PERIOD)
        assert rig.init(scene.box(0), "square").success
        for number in range(1, 9):
            answer = rig.step(camera, ros_message(encode(scene.image(number))), (number + 1) * PERIOD, targets=1)
        assert is_on(answer.tracks[0], scene.box(8)), name
        ends[name] = to_box(answer.tracks[0].box)
        assert rig.call(RemoveTarget, "remove_target", id="square").success
    assert ends["rgb8"] == ends["rgba8"] == ends["bgra8"] == ends["8UC3"] == ends["bgr8"]
    for name, box in ends.items():
        np.testing.assert_allclose(box.centre, ends["bgr8"].centre, atol=1, err_msg=name)


def test_damaged_and_oversized_frames_are_skipped_with_one_error(rig, scene, capfd):
    rig.start(max_megapixels=0.1)
    camera = rig.follow(scene)
    truncated, unknown = copy.deepcopy(scene.message(1)), copy.deepcopy(scene.message(1))
    truncated.data, unknown.encoding = truncated.data[:1000], "h265"
    for number, bad in enumerate([truncated, unknown, Orbits(640, 480).message(0)], 1):
        camera.send(bad)
        time.sleep(0.1)
        assert is_on(rig.step(camera, scene.message(number)).tracks[0], scene.box(number))
    camera.send(truncated)
    assert rig.init(scene.box(3, 1)).success  # on the newest frame that is whole
    counts = rig.counts()
    assert counts["damaged"] >= 1
    assert counts["damaged"] + counts["dropped"] >= 4
    assert capfd.readouterr().err.count("skipped a frame") == 1


@pytest.mark.parametrize("clock", ["wall", "simulated and absent", "simulated and paused"])
def test_when_the_camera_stops_every_track_is_lost_once_and_then_resumes(rig, scene, clock):
    rig.start(frame_timeout=0.3, use_sim_time=clock != "wall")
    if clock == "simulated and paused":
        publisher = rig.sender.create_publisher(Clock, "/clock", 1)
        wait_for(publisher.get_subscription_count, "the node to listen to /clock")
        publisher.publish(Clock(clock=time_message(PERIOD)))
    camera = rig.follow(scene)
    seen = rig.step(camera, scene.message(1))
    wait_for(lambda: rig.tracks[-1].tracks[0].status == Track.LOST, "the news that frames have stopped")
    told, (track,) = len(rig.tracks), rig.tracks[-1].tracks
    assert (track.confidence, track.has_velocity, track.last_seen) == (0, False, seen.header.stamp)
    rig.diagnosed("no /clock" if clock == "simulated and absent" else "check the camera")
    assert len(rig.tracks) == told
    assert is_tracking(rig.step(camera, scene.message(2)))


def test_a_camera_that_sends_only_damage_counts_as_stopped(rig, scene):
    rig.start(frame_timeout=0.3)
    camera = rig.follow(scene)
    broken = copy.deepcopy(scene.message(0))
    broken.encoding = "h265"
    wait_for(lambda: camera.send(broken) and not is_tracking(rig.tracks[-1]), "LOST")
    assert rig.diagnosed("unknown image encoding", lambda: camera.send(broken)).level != DiagnosticStatus.OK


JUMPS = {
    "loop": [*range(100, 108), *range(1, 8)],
    "seek": [*range(1, 8), *range(9000, 9008)],
    "repeated stamps": [1, 2, 3, 4, 4, 4, 5, 6, 7],
    "no stamps": [1, 2, 3, 0, 0, 0],
    "two stamps a moment apart": [1, 2, 3, 4, 5, 5.001, 7, 8],  # a driver that stamps on receipt, after a stall
}


@pytest.mark.parametrize("jump", JUMPS)
def test_jumps_in_time_give_no_stall_and_no_wild_velocity(rig, scene, jump):
    rig.start(use_sim_time=True)
    camera = rig.follow(scene)
    for number, tick in enumerate(JUMPS[jump], 1):
        (track,) = rig.step(camera, scene.message(number), round(tick * PERIOD)).tracks
        assert is_on(track, scene.box(number))
        assert math.hypot(track.velocity_x, track.velocity_y) < 200, number  # the square moves at 56 px/s


def test_stamps_a_nanosecond_apart_give_no_velocity(rig, scene):
    rig.start()
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    rig.step(camera, scene.message(0), 1)
    assert rig.init(scene.box(0)).success
    for number in range(1, 8):
        (track,) = rig.step(camera, scene.message(number), 1 + number, targets=1).tracks
        assert is_on(track, scene.box(number))
        assert not track.has_velocity


def test_a_repeated_message_is_diagnosed_and_its_tracks_are_lost(rig, scene):
    rig.start(frame_timeout=0.3)
    camera = rig.follow(scene)
    status = rig.diagnosed("repeats a message", lambda: camera.send(scene.message(1), PERIOD))
    assert status.level != DiagnosticStatus.OK
    wait_for(lambda: camera.send(scene.message(1), PERIOD) and not is_tracking(rig.tracks[-1]), "LOST")


@pytest.mark.parametrize("stamp", [None, 0])
def test_a_frozen_picture_is_diagnosed_and_tracked(rig, scene, stamp):
    rig.start()
    camera = rig.follow(scene)
    status = rig.diagnosed("frozen", lambda: rig.step(camera, scene.message(0), stamp))
    assert status.level != DiagnosticStatus.OK
    assert is_tracking(rig.tracks[-1])


@pytest.mark.parametrize(("lag", "words"), [(600, "s after their stamps"), (-600, "s before their stamps")])
def test_stamps_far_from_their_arrival_are_diagnosed_and_tracked(rig, scene, lag, words):
    rig.start()
    camera, numbers = rig.follow(scene), itertools.count(1)
    rig.diagnosed(words, lambda: rig.step(camera, scene.message(next(numbers)), time.time_ns() - lag * 10**9))
    assert is_tracking(rig.tracks[-1])


@pytest.mark.parametrize("stamps", ["an old bag's", "zero", "simulated"])
def test_stamps_of_another_clock_are_not_called_late(rig, scene, stamps):
    rig.start(use_sim_time=stamps == "simulated")
    camera, clock = rig.camera().connect(), rig.sender.create_publisher(Clock, "/clock", 1)
    start = {"an old bag's": 10**18, "zero": 0, "simulated": time.time_ns() - 600 * 10**9}[stamps]
    numbers = paced(itertools.count(), 20)

    def reports_on_frames():
        number = next(numbers)
        clock.publish(Clock(clock=time_message(start + number)))
        camera.send(scene.message(number), start and start + number)
        return sum(float(value(status, "input rate (Hz)")) > 0 for status in rig.diagnostics())

    wait_for(lambda: reports_on_frames() > 1, "two reports")
    assert not any("their stamps;" in status.message for status in rig.diagnostics())


def test_in_a_flood_the_newest_frame_is_taken_and_drops_are_counted(rig, scene, monkeypatch):
    rig.start()
    camera = rig.follow(scene)
    before, seen, advance = rig.counts(), len(rig.tracks), TrackSet.advance
    monkeypatch.setattr(TrackSet, "advance", lambda *arguments: time.sleep(0.2) or advance(*arguments))
    stamps = [camera.send(scene.message(0)) for _ in paced(range(200), 100)]
    wait_for(lambda: to_nanoseconds(rig.tracks[-1].header.stamp) == stamps[-1], "an answer to the last frame")
    answered = len(rig.tracks) - seen
    counts = {name: count - before[name] for name, count in rig.counts().items()}
    assert answered < 100
    assert (counts["answered"], counts["dropped"]) == (answered, counts["received"] - answered)
    assert "always the newest" in rig.diagnosed("frames a second").message


def test_a_change_of_resolution_keeps_the_track(rig, scene):
    rig.start()
    camera = rig.follow(scene)
    answer = rig.step(camera, ros_message(raw(cv2.resize(scene.image(1), (640, 480)), "bgr8")))
    assert answer.image_width == 640
    assert is_on(answer.tracks[0], np.multiply(scene.box(1), 2))
