"""Starting, replacing, correcting and removing targets, through the node's services."""

import math
import threading

import numpy as np
import pytest
import rclpy
from node_rig import FRAME_ID, is_on, spinning, texture, wait_for
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from ssr_tracking_ros.msg import Track
from ssr_tracking_ros.srv import HoldFrame, InitTarget, RemoveTarget
from std_msgs.msg import Header

from ssr_tracking_ros.engine.target import Target
from ssr_tracking_ros.media.encodings import ImageDecoder
from ssr_tracking_ros.ros.client import RequestError, TrackerClient
from ssr_tracking_ros.ros.messages import box_message, image_message, to_nanoseconds
from ssr_tracking_ros.ros.pipeline import Pipeline
from ssr_tracking_ros.ros.services import HELD_IMAGE_BYTES

PERIOD = 33_333_333


def ids(answer):
    return [track.id for track in answer.tracks]


@pytest.fixture
def slow_start(monkeypatch):
    """While the event is clear, no target finishes starting."""
    gate, initialize = threading.Event(), Target.__init__
    gate.set()
    monkeypatch.setattr(Target, "__init__", lambda *arguments: gate.wait(30) and initialize(*arguments))
    yield gate
    gate.set()


def test_a_track_carries_the_images_header_and_the_targets_motion(rig, scene):
    rig.start()
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    rig.step(camera, scene.message(0), PERIOD)
    assert rig.init(scene.box(0), "cup").id == "cup"
    for number in range(1, 24):
        answer = rig.step(camera, scene.message(number), (number + 1) * PERIOD, targets=1)
        assert is_on(answer.tracks[0], scene.box(number))
    (track,) = answer.tracks
    assert (answer.header.frame_id, answer.image_width, answer.image_height) == (FRAME_ID, 320, 240)
    assert (track.id, track.last_seen) == ("cup", answer.header.stamp)
    assert track.mdp_state != Track.CONTEXT
    assert 0.5 <= track.confidence <= 1
    assert track.has_velocity
    speed = 2 * math.pi * (240 / 9) / 3  # a quarter of the way round, the square moves to the left
    assert (track.velocity_x, track.velocity_y) == pytest.approx((-speed, 0), abs=0.5 * speed)
    assert not track.has_bearing
    assert not track.has_position


def test_bad_requests_are_refused_with_the_reason_and_lose_no_track(rig, scene):
    rig.start(max_targets=1)
    assert "no image has arrived" in rig.init(scene.box(0)).message
    camera = rig.follow(scene)
    refusals = {
        "positive width": rig.init((10, 10, 0, 20), "1"),
        "not finite": rig.init((math.nan, 10, 20, 20), "1"),
        "outside": rig.init((900, 10, 20, 20), "1", keep_memory=True),
        "older than the buffer": rig.init(scene.box(0), "1", stamp=5),
        "no image has the stamp": rig.init(scene.box(0), "1", stamp=2**31 * 10**9 - 1),
        "max_targets": rig.init(scene.box(0, 1)),
        "the targets are: '1'": rig.call(RemoveTarget, "remove_target", id="cup"),
    }
    for reason, response in refusals.items():
        assert not response.success
        assert reason in response.message
    assert is_on(rig.step(camera, scene.message(1)).tracks[0], scene.box(1))


def test_several_targets_are_replaced_and_removed_by_id(rig, scene):
    rig.start()
    camera = rig.follow(scene, targets=3)
    assert "replaced" in rig.init(scene.box(0, 3), "2").message
    rig.until(camera, scene.message(0), lambda answer: is_on(answer.tracks[1], scene.box(0, 3)), "the replacement")
    assert rig.call(RemoveTarget, "remove_target", id="1").success
    for number in range(1, 10):
        answer = rig.step(camera, scene.message(number))
    assert ids(answer) == ["2", "3"]
    assert is_on(answer.tracks[0], scene.box(9, 3))
    assert is_on(answer.tracks[1], scene.box(9, 2))


def test_a_starting_target_does_not_stall_the_others_and_then_catches_up(rig, scene, slow_start):
    rig.start(buffer_seconds=0.1)
    camera = rig.follow(scene)
    slow_start.clear()
    assert rig.init(scene.box(0, 1)).success
    for number in range(1, 40):
        assert ids(rig.step(camera, scene.message(number))) == ["1"]
    slow_start.set()
    assert is_on(rig.step(camera, scene.message(39), targets=2).tracks[1], scene.box(39, 1))


def test_a_box_applies_to_the_frame_that_its_stamp_names(rig, scene):
    rig.start(buffer_seconds=30)
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    for number in range(30):  # by now the square has left its first box altogether
        rig.step(camera, scene.message(number), (number + 1) * PERIOD)
    assert rig.init(scene.box(0), stamp=PERIOD + 300).success
    answer = wait_for(lambda: rig.tracks[-1].tracks and rig.tracks[-1], "a track without a further image")
    assert to_nanoseconds(answer.header.stamp) == 30 * PERIOD
    assert is_on(answer.tracks[0], scene.box(29))


def test_the_queues_of_dds_count_against_buffer_megabytes(rig, scene):
    rig.start(buffer_seconds=30, buffer_megabytes=3)  # 13 of these images, of which DDS may hold 5
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    for number in range(1, 21):
        rig.step(camera, scene.message(number), number * 10**9)
    assert "older than the buffer" in rig.init(scene.box(12), stamp=12 * 10**9).message
    assert rig.init(scene.box(13), stamp=13 * 10**9).success


def test_a_box_that_overtakes_its_image_waits_for_it(rig, scene, monkeypatch):
    monkeypatch.setattr("ssr_tracking_ros.ros.services.IMAGE_WAIT", 20.0)
    rig.start()
    camera = rig.camera()
    stamp = rig.warm_up(camera, scene.message(0)) + PERIOD
    threading.Timer(0.5, camera.send, [scene.message(45), stamp]).start()
    assert rig.init(scene.box(45), stamp=stamp).success
    for number in range(46, 60):
        answer = rig.step(camera, scene.message(number), targets=1)
    assert is_on(answer.tracks[0], scene.box(59))


def test_a_held_frame_outlasts_the_buffer(rig, scene):
    rig.start(buffer_seconds=0.1, buffer_megabytes=5)
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    held = to_nanoseconds(rig.call(HoldFrame, "hold_frame").image.header.stamp)
    for number in range(1, 46):
        rig.step(camera, scene.message(number))
    assert rig.init(scene.box(0), stamp=held).success
    assert is_on(rig.step(camera, scene.message(45), targets=1).tracks[0], scene.box(45))


def test_an_earlier_frame_is_held_by_its_stamp_and_the_tracks_are_repeated(rig, scene):
    rig.start(buffer_seconds=30)
    camera = rig.follow(scene)
    shown = rig.step(camera, scene.message(1)).header
    last, heard = rig.step(camera, scene.message(2)), len(rig.tracks)
    held = rig.call(HoldFrame, "hold_frame", stamp=shown.stamp).image
    assert (held.header, len(held.data)) == (shown, 0)
    assert wait_for(lambda: rig.tracks[heard:], "the last tracks again") == [last]


def test_a_late_correction_moves_the_track_without_a_gap_or_a_new_start(rig, scene, slow_start):
    def twins(number):
        return image_message(Header(), np.hstack([scene.image(number)] * 2))

    def twins_box(number):
        return np.add(scene.box(number), (320, 0, 0, 0))

    rig.start(buffer_seconds=30)
    camera = rig.camera()
    rig.init(scene.box(0), stamp=rig.warm_up(camera, twins(0)))
    stamps = [to_nanoseconds(rig.step(camera, twins(number), targets=1).header.stamp) for number in range(8)]
    slow_start.clear()
    assert "corrected" in rig.init(twins_box(2), "1", stamps[2], keep_memory=True).message
    assert is_on(rig.step(camera, twins(8)).tracks[0], twins_box(8))


def test_initial_boxes_start_on_the_first_image_and_a_bad_one_is_diagnosed(rig, scene):
    rig.start(initial_box="{},{},{},{}; 900 900 20 20".format(*scene.box(0)))
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    assert is_on(rig.step(camera, scene.message(1), targets=1).tracks[0], scene.box(1))
    assert "outside the 320x240 image" in rig.diagnosed("initial_box").message


def test_twenty_calls_at_once_are_all_answered(rig, scene):
    node = rig.start(max_targets=4)
    rig.warm_up(rig.camera(), scene.message(0))
    client, busy = rig.client(InitTarget, "init_target"), threading.Event()
    node.executor.create_task(busy.wait, 30)
    replies = [client.call_async(InitTarget.Request(box=box_message(scene.box(0, n % 4)))) for n in range(20)]
    busy.set()
    wait_for(lambda: all(reply.done() for reply in replies), "20 replies")
    assert [reply.result().id for reply in replies if reply.result().success] == ["1", "2", "3", "4"]


def test_a_client_survives_a_lost_reply_and_starts_its_target_once(rig, scene, monkeypatch):
    """A service that is still discovering a client drops the reply; here the first one is withheld instead."""
    rig.start()
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    requests, init_target, second = [], Pipeline.init_target, threading.Event()
    monkeypatch.setattr(Pipeline, "init_target", lambda *given: requests.append(given) or init_target(*given))
    silent = rig.enter_context(spinning(rclpy.create_node("silent", namespace=rig.namespace)))

    async def relay(request, _):
        if not second.is_set():
            second.set()
            await Future()
        return await forward.call_async(request)

    forward = rig.client(InitTarget, "init_target")
    silent.create_service(InitTarget, "~/init_target", relay, callback_group=ReentrantCallbackGroup())
    silent.create_timer(0.05, lambda: None)  # wakes the relay
    with TrackerClient(f"{rig.namespace}/silent", 60) as client:
        assert client.call(InitTarget, "init_target", box=box_message(scene.box(0))).id == "1"
    assert [box for _, _, box, *_ in requests if box.width] == [scene.box(0)]


def test_a_client_that_is_told_to_stop_does_not_wait_out_its_timeout(rig):
    rig.sender.create_service(InitTarget, "~/init_target", lambda _, response: response)  # it never spins
    with TrackerClient(f"{rig.namespace}/camera", 3600) as client, pytest.raises(RequestError):
        threading.Timer(0.5, client.stop.set).start()
        client.call(InitTarget, "init_target")


def test_a_held_frame_keeps_its_size_in_pixels_but_not_in_bytes(rig):
    rig.start()
    rig.warm_up(rig.camera(), image_message(Header(), texture(0, 1280, 720, 8)))
    held = rig.call(HoldFrame, "hold_frame").image
    assert ImageDecoder().decode(held).shape == (720, 1280, 3)
    assert len(held.data) <= HELD_IMAGE_BYTES
