"""Draws the pictures in this folder from the built-in scene: python docs/images/redraw.py"""

from pathlib import Path

import cv2
import numpy as np

from ssr_tracking_ros import MdpState, Result, create_tracker
from ssr_tracking_ros.cli.main import main
from ssr_tracking_ros.drawing import TILE, draw_responses, draw_tracks
from ssr_tracking_ros.media.scene import Scene

HERE = Path(__file__).parent


def panel(scene: Scene, number: int, result: Result) -> np.ndarray:
    """The part of the frame around the target, above its responses."""
    left = int(np.clip(result.box.x - 130, 0, 640 - 2 * TILE))
    view = draw_tracks(scene.image(number), {"1": result})[96:346, left : left + 2 * TILE]
    return np.vstack([view, draw_responses({"1": result})])


def three_states() -> np.ndarray:
    """A frame in each MDP state: the robot in full view, going behind something, and hidden."""
    scene, tracker = Scene(), create_tracker()
    results = [tracker.initialize(scene.image(0), scene.box(0))]
    results += [tracker.update(scene.image(number)) for number in range(1, scene.count)]
    panels = []
    for state, wanted in ((MdpState.TARGET, 55), (MdpState.CONTEXT, 86), (MdpState.NO_UPDATE, 196)):
        number = min(
            (n for n, result in enumerate(results) if result.mdp_state == state), key=lambda n: abs(n - wanted)
        )
        panels.append(panel(scene, number, results[number]))
    gap = np.full((len(panels[0]), 6, 3), 255, np.uint8)
    return np.hstack([panels[0], gap, panels[1], gap, panels[2]])


if __name__ == "__main__":
    cv2.imwrite(str(HERE / "demo.jpg"), three_states(), [cv2.IMWRITE_JPEG_QUALITY, 92])
    main(["track", "scene", "--output", str(HERE / "run.png"), "--force"])
