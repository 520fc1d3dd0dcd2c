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
    return side_by_side(panels)


def side_by_side(panels: list[np.ndarray]) -> np.ndarray:
    gap = np.full((len(panels[0]), 6, 3), 255, np.uint8)
    return np.hstack([panels[0], gap, panels[1], gap, panels[2]])


def click() -> np.ndarray:
    """`ssr-segment` from one click on the cart: its outline then, behind a tree, and once it is out again."""
    scene, tracker = Scene(), create_tracker("ssr-segment")
    x, y = np.add(np.rint(scene.box(0).centre).astype(int), (62, 34))
    results = [tracker.initialize_at(scene.image(0), (x, y))]
    results += [tracker.update(scene.image(number)) for number in range(1, 131)]
    panels = []
    for number in (0, 80, 130):
        view = draw_tracks(scene.image(number), {"1": results[number]})
        if not number:
            pointer = np.add([(0, 0), (0, 17), (4, 13), (7, 20), (10, 19), (7, 12), (12, 12)], (x, y))
            cv2.polylines(cv2.fillPoly(view, [pointer], (255,) * 3), [pointer], True, (0,) * 3, 1, cv2.LINE_AA)
        left = max(int(scene.box(number).x) - 105, 0)
        panels.append(view[150:330, left : left + 270])
    return side_by_side(panels)


if __name__ == "__main__":
    cv2.imwrite(str(HERE / "demo.jpg"), three_states(), [cv2.IMWRITE_JPEG_QUALITY, 92])
    cv2.imwrite(str(HERE / "click.jpg"), click(), [cv2.IMWRITE_JPEG_QUALITY, 92])
    main(["track", "scene", "--output", str(HERE / "run.png"), "--force"])
