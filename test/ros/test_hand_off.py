"""A detector's late boxes. The logic runs without DDS; the adapter needs vision_msgs, which is not on PyPI."""

import importlib.util
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from node_rig import is_on, wait_for
from pipeline_bench import PERIOD, Bench
from ssr_tracking_ros.msg import TargetStateArray
from std_msgs.msg import Header

from ssr_tracking_ros import Box, SettingError, Status, TrackerError
from ssr_tracking_ros.engine.hand_off import Detection
from ssr_tracking_ros.ros.messages import time_message


class Detected(Bench):
    def __init__(self, scene, **parameters):
        super().__init__(scene, **{"tracker": "ssr-eco-hc", **parameters})
        self.number = -1

    def go(self, frames, hidden=None):
        """`hidden` is a square that the background covers."""
        for self.number in range(self.number + 1, self.number + 1 + frames):  # noqa: B020
            image = self.scene.image(self.number)
            if hidden is not None:
                x, y, width, height = map(int, self.scene.box(self.number, hidden))
                image[y : y + height, x : x + width] = self.scene.background[y : y + height, x : x + width]
            self.show(self.number, image=image)
        return self

    def detect(self, *targets, late=0, class_id="box", score=0.9, change=lambda box: box):
        made = self.number - late
        found = [Detection(change(self.scene.box(made, target)), class_id, score) for target in targets]
        self.pipeline.take_detections(found, self.pipeline.picture((made + 1) * PERIOD)[0])

    @property
    def held(self):
        """By id, the square that each target is on."""
        return {
            report.id: next(
                (n for n in range(4) if report.result.box.overlap(self.scene.box(self.number, n)) > 0.7), None
            )
            for report in self.answers[-1].reports
        }


def test_late_detections_start_targets_once_and_give_them_their_class(scene):
    bench = Detected(scene).go(25)
    bench.detect(0, 1, late=24)  # by now the squares have left those boxes altogether
    for late in (22, 12, 20):  # also frames that the new targets never reported
        bench.detect(1, 0, late=late)
        bench.go(1)
    bench.detect(0, class_id="crate", score=0.6)
    assert bench.go(1).held == {"1": 0, "2": 1}
    assert bench.pipeline.hand_off.classes == {"1": "box", "2": "box"}
    assert not bench.followed()


def test_only_confident_detections_of_the_chosen_classes_start_targets(scene):
    bench = Detected(scene, detection_classes="traffic light, box", max_targets=2).go(1)
    bench.detect(0, class_id="0")
    assert bench.logged("the latest are '0'")
    bench.detect(1, score=0.4)
    bench.detect(2, 2, class_id="traffic light")
    bench.detect(3, 0)
    assert bench.go(1).held == {"1": 2, "2": 3}
    assert bench.logged("max_targets is 2")


@pytest.mark.parametrize("shift", [9, 13])
def test_a_drifted_target_is_corrected_by_a_late_box(scene, shift):
    bench = Detected(scene).go(1)
    bench.detect(0, change=lambda box: box.moved((shift, 0)))
    assert bench.go(20).held == {"1": None}
    bench.detect(0, late=12)
    assert bench.go(2).held == {"1": 0}


def test_a_target_that_stays_lost_or_undetected_is_retired_but_not_for_a_silent_detector(scene):
    bench = Detected(scene, retire_lost=1.2, retire_undetected=0.5).go(1)
    bench.detect(0, 1, 2)
    assert list(bench.go(30, hidden=0).held) == ["1", "2", "3"]
    assert bench.go(10, hidden=0).held == {"2": 1, "3": 2}
    bench.detect(1)
    assert list(bench.go(1).held) == ["2", "3"]  # one miss is not enough
    bench.detect(1)
    assert bench.go(1).held == {"2": 1}


@pytest.mark.parametrize("chosen_by", ["box", "name", "following"])
def test_a_persons_target_is_never_retired_or_moved_to_another_object(scene, chosen_by):
    followed = "1" if chosen_by == "following" else ""
    bench = Detected(scene, retire_lost=1.1, retire_undetected=0.1, position_target=followed).go(1)
    if chosen_by == "box":
        bench.init(0)
    bench.detect(0)
    if chosen_by == "name":
        bench.pipeline.rename_target("1", "cup")
    (name,) = bench.go(2).held
    assert bench.pipeline.hand_off.classes == {name: "box"}
    bench.go(5, hidden=0).detect(1)
    assert list(bench.go(35, hidden=0).held) == [name]  # it could have been the one that vanished
    bench.detect(1)
    bench.go(1, hidden=0).detect(1)
    assert bench.go(1, hidden=0).held["2"] == 1
    assert (bench.answers[-1].reports[0].id, bench.answers[-1].reports[0].result.status) == (name, Status.LOST)


def test_the_detectors_targets_give_way_to_a_persons(scene):
    bench = Detected(scene, max_targets=2).go(1)
    bench.detect(0, 1)
    bench.init(0, "cup")
    assert bench.go(1).held == {"2": 1, "cup": 0}
    bench.init(2, "cat", number=1)
    assert bench.go(1).held == {"cup": 0, "cat": 2}
    with pytest.raises(TrackerError, match="max_targets"):
        bench.init(3, number=2)


SIDES = st.one_of(st.floats(-50, 400), st.sampled_from([math.nan, math.inf, 0.0]))


@settings(max_examples=25)
@given(st.lists(st.lists(st.builds(Box, SIDES, SIDES, SIDES, SIDES), max_size=4), max_size=3))
def test_any_boxes_keep_to_the_limit_and_cost_a_person_no_target(scene, rounds):
    bench = Detected(scene, tracker="eco-hc", max_targets=3).go(1)
    bench.init(0, "cup")
    for boxes in rounds:
        bench.pipeline.take_detections([Detection(box) for box in boxes], bench.pipeline.picture(0)[0])
        assert bench.pipeline.tracks.ids[0] == "cup"
        assert len(bench.pipeline.tracks.ids) <= 3


@pytest.mark.skipif(bool(importlib.util.find_spec("vision_msgs")), reason="vision_msgs is installed")
def test_without_vision_msgs_the_remapping_is_refused(rig):
    with pytest.raises(SettingError, match="needs vision_msgs"):
        rig.start("-r", "detections:=people")


@pytest.mark.parametrize("topic", ["people", "detections"])
def test_the_node_takes_vision_msgs_and_passes_the_class_on(rig, scene, topic):
    vision = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not on PyPI")
    rig.start("-r", f"detections:={topic}", buffer_seconds=60, detection_classes="box")
    arrays = rig.listen(vision.Detection2DArray, "ssr_tracker/detections")
    states, camera = rig.listen(TargetStateArray, "ssr_tracker/states"), rig.camera()
    stamp = rig.warm_up(camera, scene.message(0))
    for number in range(1, 25):
        rig.step(camera, scene.message(number))
    guesses = [vision.ObjectHypothesis(class_id=name, score=score) for name, score in (("cat", 0.6), ("box", 0.8))]
    detection = vision.Detection2D(results=[vision.ObjectHypothesisWithPose(hypothesis=each) for each in guesses])
    detection.bbox.center.position.x, detection.bbox.center.position.y = scene.box(0).centre
    detection.bbox.size_x = detection.bbox.size_y = 30.0
    detector = rig.camera(topic, vision.Detection2DArray).connect()
    array = vision.Detection2DArray(header=Header(stamp=time_message(stamp), frame_id="rear"), detections=[detection])
    detector.publisher.publish(array)
    rig.diagnosed("they are in the frame 'rear'")
    detector.send(array, stamp)
    assert is_on(rig.step(camera, scene.message(24), targets=1).tracks[0], scene.box(24))
    rig.until(camera, scene.message(24), lambda _: arrays and arrays[-1].detections and states, "the outputs")
    assert arrays[-1].detections[0].results[0].hypothesis.class_id == "box"
    wait_for(lambda: [state.class_id for state in states[-1].states] == ["box"], "the class in the states")
