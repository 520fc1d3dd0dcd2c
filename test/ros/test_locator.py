"""Which camera_info and which depth belong to an image. Time is the test's own, but for the waits."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from image_samples import raw, ros_message
from rclpy.logging import get_logger
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from ssr_tracking_ros import Box, Status
from ssr_tracking_ros.ros.locator import Locator
from ssr_tracking_ros.ros.messages import time_message
from ssr_tracking_ros.ros.problems import Problems
from ssr_tracking_ros.ros.settings import NodeSettings

K = [100.0, 0.0, 79.5, 0.0, 100.0, 59.5, 0.0, 0.0, 1.0]
SIGHTING = SimpleNamespace(box=Box(80, 40, 40, 40), status=Status.TRACKING, silhouette=None)  # at x / z = 0.2


def header(stamp=0.0, frame="camera"):
    return Header(stamp=time_message(round(stamp * 1e9)), frame_id=frame)


class Bench:
    def __init__(self):
        self.now = 100.0
        self.problems = Problems(get_logger("test"))
        self.locator = Locator(self.problems, lambda: self.now)
        self.settings = NodeSettings(depth_wait=0)

    def info(self, frame="camera", **fields):
        self.locator.add_camera_info(
            CameraInfo(header=header(0, frame), **{"width": 160, "height": 120, "k": K} | fields)
        )

    def depth(self, stamp=0.0, millimetres=2000, frame="camera", max_bytes=10**8):
        values = np.full((120, 160), 5000, np.uint16)
        values[44:76, 84:116] = millimetres
        message = ros_message(raw(values, "16UC1"))
        message.header = header(stamp, frame)
        self.locator.add_depth(message, max_bytes)
        return message

    def locate(self, stamp=0.0, frame="camera", arrived=None):
        (location,) = self.locator.locate(
            header(stamp, frame), arrived or self.now, (120, 160), [SIGHTING], self.settings
        )
        return location

    def reported(self, words):
        return any(words in text for text in self.problems.current())


@pytest.fixture
def bench():
    bench = Bench()
    bench.info()
    return bench


def test_a_new_calibration_or_setting_applies_to_the_next_image(bench):
    assert bench.locate().ray == pytest.approx((0.2, 0, 1))
    bench.info(k=[200.0, *K[1:]], p=[50.0, 0, 79.5, 0, 0, 100, 59.5, 0, 0, 0, 1, 0])
    assert bench.locate().ray == pytest.approx((0.1, 0, 1))
    bench.settings = bench.settings.changed(rectified=True)
    assert bench.locate().ray == pytest.approx((0.4, 0, 1))


@pytest.mark.parametrize(
    ("topic", "focal", "x"),
    [("/left/image_rect_color/compressed", 50.0, 0.4), ("/left/image_raw", 50.0, 0.2), ("/left/image_rect", 0.0, 0.2)],
)
def test_a_topic_that_is_named_as_rectified_uses_the_projection_if_there_is_one(bench, topic, focal, x):
    bench.locator = Locator(bench.problems, lambda: bench.now, topic)
    bench.info(p=[focal, 0, 79.5, 0, 0, 100, 59.5, 0, 0, 0, 1, 0])
    assert bench.locate().ray == pytest.approx((x, 0, 1))


@pytest.mark.parametrize("millimetres", [0, 65535, 1])
def test_a_target_without_depth_has_a_bearing_and_no_position(bench, millimetres):
    bench.depth(millimetres=millimetres)
    ray, position = bench.locate()
    assert ray == pytest.approx((0.2, 0, 1))
    assert position is None


@pytest.mark.parametrize(("stamp", "step", "seconds"), [(0, 0, 0.2), (7, 0, 0.2), (7, 1e-9, 1.2)])
def test_depth_ages_whatever_the_stamps_say_but_a_calibration_does_not(bench, stamp, step, seconds):
    bench.depth(stamp)
    assert bench.locate(stamp).position == pytest.approx((0.4, 0, 2))
    bench.now += seconds
    assert bench.locate(stamp + step).position is None
    assert bench.reported("still published")
    bench.now += 10**6
    bench.depth(stamp, 3000)
    assert bench.locate(stamp).position[2] == pytest.approx(3)


def test_a_late_image_gets_the_depth_of_its_stamp_also_when_a_paused_bag_is_answered_again(bench):
    for number in range(1, 10):
        bench.depth(number / 10, 2000 + 100 * number)
        bench.now += 0.1
    arrived = bench.now
    assert bench.locate(0.3).position[2] == pytest.approx(2.3)
    bench.now += 60
    assert bench.locate(0.3, arrived=arrived).position[2] == pytest.approx(2.3)


def test_without_stamps_the_depth_that_arrived_with_the_image_is_used(bench):
    for millimetres in (2000, 2500, 3000):
        bench.depth(millimetres=millimetres)
        bench.now += 0.04
    assert bench.locate(arrived=100.041).position[2] == pytest.approx(2.5)


def test_depth_is_waited_for_while_it_flows_and_not_once_it_has_stopped(bench):
    def with_an_hour_to_wait(stamp):
        bench.now, found = 100.0 - 3600, []
        thread = threading.Thread(target=lambda: found.append(bench.locate(stamp, arrived=100.0)), daemon=True)
        thread.start()
        thread.join(0.1)
        bench.now = 100.0
        return lambda: thread.join(30) or found[0].position

    bench.depth(1)
    position = with_an_hour_to_wait(2)
    bench.depth(2, 3000)
    assert position()[2] == pytest.approx(3)
    assert bench.locate(3).position is None
    assert with_an_hour_to_wait(4)() is None


def test_depth_is_bounded_in_bytes_and_cleared(bench):
    for number in range(10):
        size = len(bench.depth(number, max_bytes=100_000).data)
    assert bench.locator.bytes == 2 * size
    bench.depth(10, max_bytes=1)
    assert bench.locator.bytes == size
    assert bench.locate(10).position is not None
    bench.locator.clear()
    assert bench.locator.bytes == 0
    assert bench.locate(10) == (None, None)


def test_another_cameras_inputs_are_reported_and_displace_nothing(bench):
    bench.depth(1)
    assert bench.locate(1, "other") == (None, None)
    assert bench.reported("'camera' and the image is in 'other'")
    bench.locate(1)
    for number in range(30):
        bench.info(f"camera{number}", k=[50.0, *K[1:]])
    bench.depth(1, 3000, frame="camera0")
    assert bench.locate(1).position == pytest.approx((0.4, 0, 2))
    assert bench.reported("ignoring camera_info for the frame 'camera29'")


@pytest.mark.parametrize(("info", "image"), [("", "camera"), ("camera", ""), ("/camera", "camera")])
def test_frames_that_do_not_contradict_each_other_match(info, image):
    bench = Bench()
    bench.info(info)
    assert bench.locate(frame=image).ray is not None
    assert not bench.problems.current()


def test_depth_without_camera_info_names_the_fix():
    bench = Bench()
    bench.depth()
    bench.now += 2
    assert bench.locate() == (None, None)
    assert bench.reported("need camera_info")


@pytest.mark.parametrize(("own_frame", "x"), [(False, 0.5), (True, 0.4)])
def test_the_second_camera_of_a_stereo_pair_adds_its_baseline(bench, own_frame, x):
    bench.info(p=[*K[:3], -10.0, *K[3:6], 0.0, *K[6:], 0.0])
    bench.settings = NodeSettings(rectified=True, own_stereo_frame=own_frame)
    bench.depth()
    assert bench.locate().position == pytest.approx((x, 0, 2))


def test_damaged_depth_leaves_the_bearing(bench):
    message = bench.depth()
    message.data = message.data[:100]
    ray, position = bench.locate()
    assert ray is not None
    assert position is None
    assert bench.reported("truncated")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(
    st.dictionaries(st.integers(0, 8), st.floats(), max_size=2),
    st.lists(st.floats(), max_size=16),
    st.sampled_from(["plumb_bob", "equidistant", ""]),
)
def test_any_calibration_gives_finite_values_or_none(changes, distortion, model):
    bench = Bench()
    bench.info(k=[changes.get(index, value) for index, value in enumerate(K)], d=distortion, distortion_model=model)
    bench.depth()
    assert all(value is None or np.isfinite(value).all() for value in bench.locate())
