"""What `ssr-fusion` adds to the default, and when it pays for it."""

import cv2
import numpy as np
import pytest
from skimage import data
from worlds import START, TARGET, scene, sprite, view

from ssr_tracking_ros import Box, Status, create_tracker
from ssr_tracking_ros.engine.features.cnn import Backbone
from ssr_tracking_ros.engine.geometry import distance

pytest.importorskip("timm", reason="needs the [deep] extra")


def test_the_cnn_runs_only_when_due_while_nothing_changes_and_at_once_when_something_does(monkeypatch):
    tracker, runs, run = create_tracker("ssr-fusion", device="cpu"), [], Backbone.__call__
    tracker.initialize(scene(), START)
    for _ in range(20):
        tracker.update(scene())
    monkeypatch.setattr(Backbone, "__call__", lambda *given: runs.append(1) or run(*given))
    for _ in range(20):
        tracker.update(scene())
    due = len(runs)
    assert 4 <= due <= 7  # one frame in seven, and a look at another place in one of eleven
    assert tracker.update(view(((0.5 * TARGET + 0.5 * sprite(9)).astype(np.uint8), START))).status is Status.TRACKING
    assert len(runs) > due


def test_the_deep_filter_knows_a_face_that_turns_abruptly_from_another_thing():
    face, head = Box(0, 0, 60, 60).moved((130, 90)), data.astronaut()[40:200, 145:305, ::-1]

    def image(degrees):
        turn = cv2.getRotationMatrix2D((80, 80), degrees, 1)
        return view((cv2.warpAffine(head, turn, (160, 160), borderMode=cv2.BORDER_REFLECT), face))

    tracker, results = create_tracker("ssr-fusion"), []
    for later in (image(35), view((data.coffee()[40:340, 150:450, ::-1].copy(), face))):
        tracker.initialize(image(0), face)
        results.append(tracker.update(later))
    turned, other = results
    assert turned.status is Status.TRACKING and distance(turned.box, face) < 0.15
    assert turned.cues["deep peak"] > 0 > other.cues["deep peak"]
