"""Targets as rviz markers: a ray for a bearing, a ball for a position, and a label."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..drawing import target_colours
from ..engine.follower import Report
from .locator import Location
from .messages import point_message

RAY_LENGTH = 2.0
"""Metres, where the distance is unknown."""


def marker_array(header: Header, reports: Sequence[Report], locations: Sequence[Location]) -> MarkerArray:
    """Replaces all earlier markers, so those of lost and removed targets vanish."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    colours = target_colours(report.id for report in reports)
    for report, (ray, position) in zip(reports, locations):
        if ray is None:
            continue
        end = ray * RAY_LENGTH / np.linalg.norm(ray) if position is None else position
        above = Pose(position=point_message(np.add(end, (0, -0.15, 0))))
        parts = [
            Marker(type=Marker.ARROW, points=[Point(), point_message(end)], scale=Vector3(x=0.01, y=0.03, z=0.05)),
            Marker(type=Marker.TEXT_VIEW_FACING, text=report.id, pose=above, scale=Vector3(z=0.1)),
        ]
        if position is not None:
            at = Pose(position=point_message(position))
            parts.append(Marker(type=Marker.SPHERE, pose=at, scale=Vector3(x=0.12, y=0.12, z=0.12)))
        blue, green, red = (value / 255 for value in colours[report.id])
        for number, part in enumerate(parts):
            part.header, part.ns, part.id = header, report.id, number
            part.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        markers += parts
    return MarkerArray(markers=markers)
