"""The node with `ssr-segment`, on the real weights."""

import numpy as np
import pytest
from node_rig import is_on
from sensor_msgs.msg import Image

pytest.importorskip("onnx", reason="needs the [segment] extra")


def test_masks_follow_the_targets_in_the_order_of_the_tracks(rig, scene):
    rig.start(tracker="ssr-segment")
    masks = rig.listen(Image, "ssr_tracker/mask")
    camera = rig.follow(scene, targets=2)
    for number in range(1, 15):
        rig.step(camera, scene.message(number))
    masks.clear()
    answer = rig.until(camera, scene.message(15), lambda _: len(masks) > 2, "masks")
    labels = np.frombuffer(masks[-1].data, np.uint8).reshape(masks[-1].height, masks[-1].width)
    for target, track in enumerate(answer.tracks):
        x, y = np.rint(scene.box(15, target).centre).astype(int)
        assert is_on(track, scene.box(15, target)) and labels[y, x] == target + 1
