"""Takes page.png, of the operator's page on a real node: python docs/images/photograph_page.py"""

import itertools
import re
import sys
import threading
from functools import partial
from pathlib import Path

import cv2
import numpy as np

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parents[1] / folder) for folder in ("benchmarks", "test/support")]

import rclpy  # noqa: E402
from browser import ADDRESS, PHONE, chromium, expect, opened, row  # noqa: E402
from node_rig import Program, Rig, paced, wait_for  # noqa: E402
from sensor_msgs.msg import CameraInfo  # noqa: E402
from std_msgs.msg import Header  # noqa: E402

from ssr_tracking_ros.cli.demo_run import keep_on_loopback  # noqa: E402
from ssr_tracking_ros.media.scene import Scene  # noqa: E402
from ssr_tracking_ros.ros.messages import image_message  # noqa: E402

SELECT = sys.executable, "-m", "ssr_tracking_ros.cli", "select", "--no-browser", "--node", "/robot/ssr_tracker"
LAPTOP = {"viewport": {"width": 1240, "height": 700}}


def untroubled(page) -> bytes | None:
    before, shot, after = page.inner_text("header"), page.screenshot(scale="css"), page.inner_text("header")
    return shot if all(re.search(r"ssr_tracker\s+Live · 1\d fps", text) for text in (before, after)) else None


def photograph() -> list[bytes]:
    scene, done = Scene(), threading.Event()
    frames = [image_message(Header(), scene.image(number)) for number in range(31)]
    with Rig("/robot") as rig, chromium() as browser:
        rig.run_node().wait_until_ready()
        select = rig.enter_context(Program(*SELECT))
        address, shots = wait_for(lambda: ADDRESS.search(select.output), "the address", 120)[1], []
        camera = rig.camera()
        rig.warm_up(camera, frames[0])
        rig.camera("camera_info", CameraInfo).connect().send(CameraInfo(k=[500.0, 0, 320, 0, 500, 180, 0, 0, 1]))
        rig.init(scene.box(0))
        rig.init((478, 170, 76, 92), "tree")

        def stream() -> None:
            """To and fro, so that both stay in view."""
            for number in paced(itertools.cycle([*range(30), *range(30, 0, -1)]), 15):
                if done.is_set():
                    return
                camera.send(frames[number])

        streaming = threading.Thread(target=stream)
        streaming.start()
        rig.callback(streaming.join)
        rig.callback(done.set)
        for device in (LAPTOP, PHONE):
            with opened(browser, address, device) as page:
                if device is LAPTOP:
                    page.get_by_text("Responses").click()
                expect(row(page, "tree")).to_contain_text("TRACKING")
                row(page, "1").locator(".follow").click()
                page.wait_for_timeout(3000)
                shots.append(wait_for(partial(untroubled, page), "a moment when the machine keeps up", 120))
    return shots


if __name__ == "__main__":
    keep_on_loopback()
    rclpy.init(args=[])
    laptop, phone = (cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR) for shot in photograph())
    cv2.imwrite(str(HERE / "page.png"), np.hstack([laptop, np.full((len(laptop), 16, 3), 255, np.uint8), phone]))
