"""Targets in metres, from boxes that a known scene projects into a moving camera. It needs no tf2."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import chi2
from sensor_msgs.msg import CameraInfo

from ssr_tracking_ros import Box, Status
from ssr_tracking_ros.engine.follower import Report
from ssr_tracking_ros.ros.camera_model import CameraModel
from ssr_tracking_ros.ros.metric_filter import Measurement, MetricFilter
from ssr_tracking_ros.ros.settings import NodeSettings
from ssr_tracking_ros.ros.world import CameraPose, RangeSource, Viewpoint, World

SHAPE, FOCAL, HEIGHT = (480, 640), 300.0, 1.7
CAMERA = CameraModel(CameraInfo(width=640, height=480, k=[FOCAL, 0, 319.5, 0, FOCAL, 239.5, 0, 0, 1.0]), SHAPE)
OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
TRACKING, OCCLUDED, LOST = Status.TRACKING, Status.OCCLUDED, Status.LOST


class Bench:
    """The target walks at `velocity`, while the camera drives on and sways to and fro."""

    def __init__(self, velocity=(0.8, 0.2, 0), pitch=0.0, start=3.0, eye=1.0, is_fixed=True, **parameters):
        self.velocity, self.pitch, self.start, self.is_fixed = np.array(velocity), pitch, start, is_fixed
        self.eye = eye
        self.warnings, self.seconds, self.serial, self.class_id = [], 0.0, 1, ""
        self.world, self.settings = World(self.warnings.append), NodeSettings(**parameters)

    @property
    def place(self):
        return (self.start, 0, HEIGHT / 2) + self.velocity * self.seconds

    def step(self, status=TRACKING, depth=1.0, shift=0.0, gap=1 / 30, confidence=1.0):
        """`depth` is what is measured, as a share of the true range, and `shift` moves the box."""
        self.seconds += gap
        turn = Rotation.from_euler("ZY", (0.4 * math.sin(2 * self.seconds), self.pitch)).as_matrix() @ OPTICAL
        pose = CameraPose(turn, np.array([0.5 * self.seconds, 0, self.eye]), True)
        top, bottom = ((np.add(self.place, (0, 0, up)) - pose.translation) @ turn for up in (HEIGHT / 2, -HEIGHT / 2))
        (x, y), (x_low, y_low) = (FOCAL * each[:2] / each[2] + (320, 240) for each in (top, bottom))
        box = Box.around(((x + x_low) / 2 + shift, (y + y_low) / 2), ((y_low - y) / 3, y_low - y))
        position = depth * (top + bottom) / 2 if depth and status is TRACKING else None
        view = Viewpoint(self.seconds, SHAPE, CAMERA, pose if self.is_fixed else CameraPose())
        report = Report("a", SimpleNamespace(box=box, status=status, confidence=confidence), 0, self.serial)
        return self.world.update(view, [report], [position], {"a": self.class_id}, self.settings)[0]

    def run(self, seconds, **options):
        return [self.step(**options) for _ in range(round(30 * seconds))][-1]


@pytest.mark.parametrize("velocity", [(0, 0, 0), (0.8, 0.2, 0)])
def test_the_cameras_motion_is_not_the_targets(velocity):
    bench = Bench(velocity)
    found = bench.run(2)
    assert found.position == pytest.approx(bench.place, abs=0.01)
    assert found.velocity == pytest.approx(velocity, abs=0.02)
    assert (found.is_seen, found.source) == (True, RangeSource.DEPTH)
    heading = math.atan2(found.offset[1], found.offset[0])
    assert found.facing == pytest.approx(Rotation.from_euler("z", heading).as_matrix())
    assert found.bearing[0] == pytest.approx(heading - 0.4 * math.sin(2 * bench.seconds))


def test_a_hidden_target_coasts_past_a_dragged_box_with_a_growing_covariance():
    bench = Bench()
    bench.run(2)
    for shift in (2, 4, 6, 8):
        bench.step(shift=shift)
    coasted = [bench.step(OCCLUDED, shift=50) for _ in range(30)]
    assert coasted[-1].position == pytest.approx(bench.place, abs=0.03)
    assert not any(each.is_seen for each in coasted)
    assert (np.diff([each.covariance[:3, :3].trace() for each in coasted]) > 0).all()
    assert bench.step().covariance[0, 0] < 0.1 * coasted[-1].covariance[0, 0]


def test_a_lost_track_coasts_only_in_a_fixed_frame_and_only_while_images_come():
    fixed, optical = Bench(), Bench(is_fixed=False)
    assert fixed.run(1) and optical.run(1)
    assert optical.step(OCCLUDED) and not optical.step(LOST)
    assert fixed.run(1.4, status=LOST).position == pytest.approx(fixed.place, abs=0.05)
    assert not fixed.step(LOST, gap=0)
    assert not fixed.run(0.2, status=LOST)


def test_a_box_that_slides_onto_something_nearer_does_not_take_the_estimate_along():
    bench = Bench()
    bench.run(2)
    for number in range(36):
        found = bench.step(depth=0.6 if number % 5 < 4 else 0, shift=2 * number)
        assert not found.is_seen
    assert found.position == pytest.approx(bench.place, abs=0.03)
    assert bench.step().is_seen
    found = bench.run(2, depth=0.6)  # but what lasts is believed
    assert found.is_seen
    assert np.linalg.norm(found.offset) < 0.65 * np.linalg.norm(bench.place - found.position + found.offset)


def test_doubtful_sightings_count_unless_they_leave_the_targets_course():
    bench = Bench(target_height=HEIGHT)
    bench.run(2, depth=0)
    assert bench.run(0.2, depth=0, confidence=0.6).is_seen
    for number in range(30):  # the box rides on an occluder's edge, at about 1.5 m/s
        found = bench.step(depth=0, shift=4 * number, confidence=0.6)
    assert not found.is_seen
    assert found.position == pytest.approx(bench.place, abs=0.25)
    assert bench.step(depth=0, confidence=0.6).is_seen
    bench.run(1, depth=0)
    assert not bench.step(depth=0, shift=150, confidence=0.6).is_seen
    bench.run(1.6, depth=0, shift=150, confidence=0.6)
    assert all(bench.step(depth=0, shift=150, confidence=0.6).is_seen for _ in range(60))  # what lasts is believed


def test_a_correction_is_a_jump_and_a_replacement_starts_afresh():
    bench = Bench((0, 0, 0), start=4)
    bench.run(1)
    bench.start, bench.velocity = 3, np.array([0, 1, 0]) / bench.seconds
    found = bench.step(gap=1e-3)
    assert found.position == pytest.approx(bench.place, abs=0.1)
    assert np.linalg.norm(found.velocity) < 0.1
    bench.serial += 1
    assert bench.step(depth=0) is None


@pytest.mark.parametrize("pitch", [-0.3, 0, 0.35])
def test_without_depth_the_range_is_from_the_height_and_is_less_sure(pitch):
    bench, wrong = (Bench(pitch=pitch, target_height=HEIGHT * factor) for factor in (1, 1.12))
    found, off = bench.run(3, depth=0), wrong.run(3, depth=0)
    assert found.source == RangeSource.HEIGHT
    assert found.position[:2] == pytest.approx(bench.place[:2], abs=0.05)
    error = off.position - wrong.place
    assert np.linalg.norm(error) > 0.3
    assert error @ np.linalg.solve(off.covariance[:3, :3], error) < chi2.ppf(0.95, 3)
    assert Bench(pitch=pitch).run(1, depth=0) is None


def test_a_height_that_depth_has_shown_bridges_its_holes():
    bench = Bench(target_height=1.2)
    bench.run(1, depth=0)
    assert bench.step().position == pytest.approx(bench.place, abs=0.05)
    bench.run(1)
    assert bench.run(4, depth=0).position == pytest.approx(bench.place, abs=0.1)


@pytest.mark.parametrize(
    ("options", "words"), [({"start": 1.0}, "cuts its box"), ({"pitch": 0.82, "start": 3, "eye": 4}, "upright")]
)
def test_a_height_that_cannot_be_measured_gives_no_range_and_says_why(options, words):
    bench = Bench(target_height=HEIGHT, **options)
    assert bench.run(3, depth=0) is None
    assert words in bench.warnings[-1]


def test_a_detectors_box_gives_a_range_once_it_is_whole():
    bench = Bench(target_height=HEIGHT, start=1.0)
    bench.class_id = "person"
    assert bench.step(depth=0) is None
    assert bench.run(4, depth=0).position == pytest.approx(bench.place, abs=0.1)


def test_the_filters_covariance_is_that_of_its_errors():
    random, squares, step = np.random.default_rng(0), [], 1 / 30
    for _ in range(20):
        place, velocity, filter = np.array([5.0, 0, 0]), np.zeros(3), None
        for _ in range(60):
            change = random.normal(0, 0.4 * step**0.5, 3)
            place, velocity = place + (velocity + change / 2) * step, velocity + change
            distance = np.linalg.norm(place)
            direction = place / distance + random.normal(0, 0.005, 3)
            seen = Measurement(
                np.zeros(3), direction / np.linalg.norm(direction), 0.005, distance * random.normal(1, 0.01), 0.01
            )
            if filter:
                filter.predict(step, 0.4)
                filter.observe(seen)
            filter = filter or MetricFilter(seen)
            error = filter.state - np.append(place, velocity)
            squares.append(error @ np.linalg.solve(filter.covariance, error))
    assert np.mean(squares) == pytest.approx(6, rel=0.15)


STEPS = st.tuples(
    st.sampled_from(Status), st.sampled_from([0, 0.05, 0.6, 1, 50]), st.floats(-300, 300), st.floats(0, 1)
)


@settings(max_examples=40)
@given(st.lists(STEPS, max_size=25), st.booleans())
def test_any_sightings_leave_a_finite_estimate_and_a_positive_covariance(steps, is_fixed):
    bench = Bench(is_fixed=is_fixed, target_height=HEIGHT)
    for step in steps:
        if found := bench.step(*step):
            assert np.isfinite([*found.position, *found.velocity, *found.bearing]).all()
            assert np.linalg.eigvalsh(found.covariance).min() > 0
