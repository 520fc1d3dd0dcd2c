"""What the node publishes beside the box: bearing, position, markers, pictures and detections."""

import itertools
import math
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PointStamped
from image_samples import raw, ros_message
from node_rig import FRAME_ID, Orbits, is_tracking, paced, texture, wait_for
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from ssr_tracking_ros.msg import Track, TrackArray
from ssr_tracking_ros.srv import RemoveTarget
from std_msgs.msg import Header, String
from visualization_msgs.msg import Marker, MarkerArray

from ssr_tracking_ros import Box, MdpState, Result, Status
from ssr_tracking_ros.drawing import target_colours
from ssr_tracking_ros.engine.silhouette import Silhouette
from ssr_tracking_ros.media.encodings import ImageDecoder
from ssr_tracking_ros.ros import outputs
from ssr_tracking_ros.ros.diagnostics import Diagnostics
from ssr_tracking_ros.ros.locator import Locator
from ssr_tracking_ros.ros.messages import time_message, track_array_message, track_message
from ssr_tracking_ros.ros.node import TrackerNode
from ssr_tracking_ros.ros.preview import Preview
from ssr_tracking_ros.ros.problems import Problems
from ssr_tracking_ros.ros.settings import NodeSettings
from ssr_tracking_ros.ros.view import View

FOCAL = 300.0


def calibrate(rig, focal=FOCAL):
    """Like some drivers, it publishes once, latched."""
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    info = CameraInfo(width=320, height=240, k=[focal, 0.0, 159.5, 0.0, focal, 119.5, 0.0, 0.0, 1.0])
    rig.sender.create_publisher(CameraInfo, "camera_info", latched).publish(info)


def depth_of(scene):
    """Half the image's size: the first square at 1.5 m with holes in it, the second at 2 m, a wall at 4 m."""
    depth = np.full((240, 320), 4000, np.uint16)
    for target, millimetres in enumerate((1500, 2000)):
        x, y, width, height = map(int, scene.box(0, target))
        depth[y : y + height, x : x + width] = millimetres
    depth[::6] = 0
    return ros_message(raw(depth[::2, ::2], "16UC1"))


def with_depth(rig, scene, camera, frame_id=FRAME_ID, lag=0):
    publisher, depth = rig.camera("depth").connect().publisher, depth_of(scene)

    def step():
        stamp = time.time_ns()
        depth.header = Header(stamp=time_message(stamp - lag), frame_id=frame_id)
        publisher.publish(depth)
        return rig.step(camera, scene.message(0), stamp)

    return step


def test_bearing_position_and_markers_agree_with_the_scene(rig, scene):
    calibrate(rig)
    rig.start()
    points, markers = rig.listen(PointStamped, "ssr_tracker/position"), rig.listen(MarkerArray, "ssr_tracker/markers")
    step = with_depth(rig, scene, rig.follow(scene, targets=2))
    answer = wait_for(lambda: (each := step()).tracks[0].has_position and points and markers and each, "a position")

    left, right = answer.tracks
    x, y = (np.array(scene.box(0).centre) - (160, 120)) / FOCAL
    assert left.has_bearing
    assert right.azimuth < 0 < left.azimuth == pytest.approx(math.atan(-x), abs=0.01)
    assert 0 < left.elevation == pytest.approx(math.atan2(-y, math.hypot(x, 1)), abs=0.01)
    assert (left.position.x, left.position.y, left.position.z) == pytest.approx((1.5 * x, 1.5 * y, 1.5), abs=0.02)
    assert right.position.z == pytest.approx(2.0)
    assert {(point.header.frame_id, round(point.point.z, 3)) for point in points} == {(FRAME_ID, 2.0)}

    shown = wait_for(lambda: len(markers[-1].markers) == 7 and markers[-1].markers, "markers with positions")
    assert shown[0].action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in shown}) == 7  # rviz refuses duplicates
    assert [round(marker.pose.position.z, 3) for marker in shown if marker.type == Marker.SPHERE] == [1.5, 2.0]
    for target_id in "12":
        rig.call(RemoveTarget, "remove_target", id=target_id)
    wait_for(lambda: len(markers[-1].markers) == 1, "the markers to be cleared")


@pytest.mark.parametrize(
    ("fault", "fix"), [({"frame_id": "depth_frame"}, "aligned topic"), ({"lag": 100 * 10**9}, "depth_tolerance")]
)
def test_depth_that_does_not_belong_to_the_image_gives_no_position(rig, scene, fault, fix):
    calibrate(rig)
    rig.start()
    step = with_depth(rig, scene, rig.follow(scene), **fault)
    rig.diagnosed(fix, step)
    (track,) = step().tracks
    assert track.has_bearing
    assert not track.has_position


def test_an_uncalibrated_camera_gives_no_bearing(rig, scene):
    calibrate(rig, focal=0.0)
    rig.start()
    camera = rig.follow(scene)
    rig.diagnosed("uncalibrated", lambda: rig.step(camera, scene.message(0)))
    assert not rig.step(camera, scene.message(0)).tracks[0].has_bearing


@pytest.mark.parametrize(("topic", "painter"), [("image", "draw_tracks"), ("response", "draw_responses")])
def test_pictures_are_drawn_only_for_a_subscriber_in_the_targets_colour(rig, scene, monkeypatch, topic, painter):
    drawn, draw = [], getattr(outputs, painter)
    monkeypatch.setattr(outputs, painter, lambda *arguments: drawn.append(1) or draw(*arguments))
    rig.start()
    camera = rig.follow(scene)
    assert not drawn
    pictures = rig.listen(Image, f"ssr_tracker/debug/{topic}")
    rig.until(camera, scene.message(0), lambda _: pictures, "a picture")
    answer = rig.step(camera, scene.message(0))
    wait_for(lambda: pictures[-1].header == answer.header, "the picture of that frame")
    (track,) = answer.tracks
    assert (ImageDecoder().decode(pictures[-1]) == target_colours([track.id])[track.id]).all(axis=2).sum() > 50


def test_the_compressed_picture_is_limited_in_size_and_rate_and_ends_on_the_newest_frame(rig):
    scene = Orbits(640, 480)
    rig.start(debug_jpeg_size=200, debug_jpeg_rate=2.0)
    camera = rig.follow(scene)
    started, pictures = time.monotonic(), rig.listen(CompressedImage, "ssr_tracker/debug/image/compressed")
    wait_for(lambda: pictures, "the latest picture, although no frame follows")
    for number in range(1, 30):
        answer = rig.step(camera, scene.message(number))
    wait_for(lambda: pictures[-1].header == answer.header, "the picture of the last frame")
    assert len(pictures) <= 1.5 + 2 * (time.monotonic() - started)
    assert ImageDecoder().decode(pictures[-1]).shape == (150, 200, 3)


@pytest.mark.parametrize(("rate", "megabits", "is_bound"), [(15, 3.5, True), (15, 2.5, True), (2, 3.5, False)])
def test_the_compressed_picture_keeps_to_its_bit_rate_and_is_no_coarser_than_that_needs(rate, megabits, is_bound):
    image, times = texture(0, 640, 480, 12), itertools.count(0, 1 / rate)
    preview, settings = Preview(lambda: next(times)), NodeSettings(debug_jpeg_megabits=megabits)
    best, *later = (len(preview.draw(Header(), image, {}, settings).data) for _ in range(15))
    assert np.mean(later[5:]) == pytest.approx(megabits * 1e6 / 8 / rate if is_bound else best, rel=0.05)


def test_a_view_takes_little_time_while_tracking_is_behind(rig):
    def draw(number):
        drawn.append(time.monotonic())
        done = time.thread_time() + 0.01
        while time.thread_time() < done:
            pass
        return String(data=str(number))

    drawn, heard = [], rig.listen(String, "view")
    view = View(rig.sender, String, "view", draw, Problems(rig.sender.get_logger()))
    rig.callback(view.close)
    for number in itertools.takewhile(lambda _: len(heard) < 4, paced(range(3000), 50)):
        view.show(number, share=0.01)
    assert drawn[3] - drawn[0] > 1.8  # at 1% of a core; unchecked, it would keep up with the items


def test_the_responses_are_also_sent_as_a_jpeg(rig, scene):
    rig.start()
    rig.follow(scene)
    whole = rig.listen(Image, "ssr_tracker/debug/response")
    small = rig.listen(CompressedImage, "ssr_tracker/debug/response/compressed")
    wait_for(lambda: whole and small and whole[-1].header == small[-1].header, "both pictures")
    first, second = (ImageDecoder().decode(each[-1]).astype(float) for each in (whole, small))
    assert abs(first - second).mean() < 0.25 * first.std()


def test_the_mask_labels_each_target_and_gives_its_depth(rig, scene, monkeypatch):
    """The second target's mask is a thin bar, in whose box the depth alone would find the wall."""
    odds, made, paint = np.full((30, 30), -8, np.float32), [], outputs._mask
    odds[:, 2:8] = 8
    bar, publish = Silhouette(odds, scene.box(0, 1), (240, 320)), TrackerNode._publish

    def with_mask(node, answer):
        reports = [r._replace(result=replace(r.result, silhouette=bar)) if r.id == "2" else r for r in answer.reports]
        publish(node, answer._replace(reports=reports))

    monkeypatch.setattr(TrackerNode, "_publish", with_mask)
    monkeypatch.setattr(outputs, "_mask", lambda shown: made.append(1) or paint(shown))
    calibrate(rig)
    rig.start(depth_tolerance=1.0)
    camera, depth = rig.follow(scene, targets=2), rig.camera("depth").connect()
    millimetres = ros_message(raw(np.where(bar.mask(), 1200, 4000).astype(np.uint16)[::2, ::2], "16UC1"))
    answer = wait_for(
        lambda: (a := rig.step(camera, scene.message(0), depth.send(millimetres))).tracks[1].has_position and a,
        "a position",
    )
    assert answer.tracks[1].position.z == pytest.approx(1.2)
    assert not made
    masks = rig.listen(Image, "ssr_tracker/mask")
    wait_for(lambda: masks and masks[-1].header == answer.header, "the mask")
    x, y, *_ = map(int, scene.box(0, 1))
    expected = np.zeros((240, 320), np.uint8)
    expected[y : y + 30, x + 2 : x + 8] = 2
    assert (masks[-1].encoding, bytes(masks[-1].data)) == ("mono8", expected.tobytes())


def test_a_picture_that_hangs_or_fails_delays_no_other_topic(rig, scene, monkeypatch):
    entered, gate = threading.Event(), threading.Event()
    monkeypatch.setattr(outputs, "draw_responses", lambda _: entered.set() or (gate.wait(60) and 1 / 0))
    rig.start()
    camera = rig.follow(scene)
    _, pictures = (rig.listen(Image, f"ssr_tracker/debug/{topic}") for topic in ("response", "image"))
    assert entered.wait(30)
    answer = rig.step(camera, scene.message(1))
    wait_for(lambda: pictures and pictures[-1].header == answer.header, "the other picture")
    gate.set()
    rig.diagnosed("~/debug/response failed: ZeroDivisionError", lambda: rig.step(camera, scene.message(1)))
    assert all(is_tracking(each) for each in rig.tracks if each.tracks)


def test_a_failure_in_an_optional_input_or_in_the_diagnostics_stops_no_track(rig, scene, monkeypatch, capfd):
    monkeypatch.setattr(Locator, "add_depth", lambda *_: 1 / 0)
    rig.start()
    step = with_depth(rig, scene, rig.follow(scene))
    rig.diagnosed("depth could not be taken", step)
    monkeypatch.setattr(Diagnostics, "publish", lambda *_: 1 / 0)
    wait_for(lambda: "diagnostics failed" in capfd.readouterr().err, "the failure in the log")
    assert is_tracking(step())


def test_cleanup_forgets_the_calibration_and_does_not_start_the_initial_box_again(rig, scene):
    rig.start(initial_box="{},{},{},{}".format(*scene.box(0)))
    camera, calibration = rig.camera(), rig.camera("camera_info", CameraInfo)
    rig.warm_up(camera, scene.message(0))
    info = CameraInfo(width=320, height=240, k=[FOCAL, 0.0, 159.5, 0.0, FOCAL, 119.5, 0.0, 0.0, 1.0])
    wait_for(
        lambda: calibration.send(info) and rig.step(camera, scene.message(0), targets=1).tracks[0].has_bearing,
        "a bearing",
    )
    assert all(rig.change(name) for name in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE"))
    rig.warm_up(camera, scene.message(0))
    assert rig.init(scene.box(0, 1), "cup").success
    (track,) = rig.step(camera, scene.message(0), targets=1).tracks
    assert (track.id, track.has_bearing) == ("cup", False)


def test_detections_are_the_visible_targets(rig, scene):
    messages = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not on PyPI")
    rig.start(frame_timeout=1)
    arrays = rig.listen(messages.Detection2DArray, "ssr_tracker/detections")
    rig.until(rig.follow(scene), scene.message(0), lambda _: arrays and arrays[-1].detections, "a detection")
    (detection,) = arrays[-1].detections
    centre = detection.bbox.center.position
    assert (centre.x, centre.y, detection.bbox.size_x) == pytest.approx((*scene.box(0).centre, 30), abs=2)
    assert detection.id == "1"
    assert detection.results[0].hypothesis.score >= 0.5
    wait_for(lambda: not arrays[-1].detections, "no detection once the target is LOST")


def test_numpy_scalars_are_cast_on_their_way_into_a_message():
    values = np.arange(1, 5, dtype=np.float32)
    result = Result(Box(*values), np.uint8(2), np.int8(-1), np.float32(0.5), None, tuple(values[:2]))
    track = track_message(np.str_("a"), result, np.int64(3 * 10**9 + 7), values[:2], values[:3])
    sent = track_array_message(Header(), np.array([48, 64]), [track])
    assert {type(value) for value in (track.box.x, track.velocity_y, track.azimuth, track.position.z)} == {float}
    assert deserialize_message(serialize_message(sent), TrackArray) == sent


def test_the_messages_constants_are_the_engines():
    for state in (*Status, *MdpState):
        assert getattr(Track, state.name) == state
    assert Track().status == Track.LOST
