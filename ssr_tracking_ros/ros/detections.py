"""To and from `vision_msgs` detections. Importing this needs that package."""

from __future__ import annotations

import math
from collections.abc import Mapping

from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from ssr_tracking_ros.msg import Track, TrackArray

from ..engine.geometry import Box
from ..engine.hand_off import Detection
from .messages import to_box

__all__ = ["Detection2DArray", "detection_array", "to_detections"]


def detection_array(tracks: TrackArray, classes: Mapping[str, str]) -> Detection2DArray:
    """The visible targets. `class_id` is empty for those that no detection has matched."""
    array = Detection2DArray(header=tracks.header)
    for track in tracks.tracks:
        if track.status != Track.TRACKING:
            continue
        guess = ObjectHypothesisWithPose()
        guess.hypothesis.class_id, guess.hypothesis.score = classes.get(track.id, ""), track.confidence
        guess.pose.pose.position = track.position
        detection = Detection2D(header=tracks.header, id=track.id, results=[guess])
        box, centre = to_box(track.box), detection.bbox.center.position
        centre.x, centre.y = box.centre
        detection.bbox.size_x, detection.bbox.size_y = box.size
        array.detections.append(detection)
    return array


def to_detections(array: Detection2DArray) -> list[Detection]:
    """Each with its likeliest class. One without hypotheses has no class, and is certain."""
    found = []
    for detection in array.detections:
        pose, size = detection.bbox.center, (detection.bbox.size_x, detection.bbox.size_y)
        best = max((each.hypothesis for each in detection.results), key=lambda one: one.score, default=None)
        if math.isfinite(pose.theta) and (best is None or math.isfinite(best.score)):
            box = Box.around((pose.position.x, pose.position.y), size).enclosing(pose.theta)
            found.append(Detection(box, best.class_id, best.score) if best else Detection(box))
    return found
