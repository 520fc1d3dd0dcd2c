"""Tracks as `vision_msgs` detections. Importing this needs that package."""

from __future__ import annotations

from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from ssr_tracking_ros.msg import Track, TrackArray

from .messages import to_box

__all__ = ["Detection2DArray", "detection_array"]


def detection_array(tracks: TrackArray) -> Detection2DArray:
    """The visible targets. The class is unknown, so `class_id` is left empty."""
    array = Detection2DArray(header=tracks.header)
    for track in tracks.tracks:
        if track.status != Track.TRACKING:
            continue
        guess = ObjectHypothesisWithPose()
        guess.hypothesis.score = track.confidence
        guess.pose.pose.position = track.position
        detection = Detection2D(header=tracks.header, id=track.id, results=[guess])
        box, centre = to_box(track.box), detection.bbox.center.position
        centre.x, centre.y = box.centre
        detection.bbox.size_x, detection.bbox.size_y = box.size
        array.detections.append(detection)
    return array
