"""The memory of the node and of `select` over an hour at 30 Hz, while targets, viewers and the camera come and go."""

from __future__ import annotations

import array
import asyncio
import contextlib
import itertools
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import aiohttp
import numpy as np
import psutil
import typer
from node_rig import VIEWS, Orbits, Program, Rig, is_tracking, paced, spinning, start_ros, wait_for
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from ssr_tracking_ros.srv import HoldFrame, InitTarget, RemoveTarget, RenameTarget
from std_msgs.msg import Header

from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.ros.messages import box_message, jpeg_message, time_message
from ssr_tracking_ros.ros.process import own_node

NAMESPACE, RATE, DAMAGED = "/soak", 30, 0.02


class Soak:
    """Each visit lasts a while, and is followed by a pause. Visits of different kinds run on threads of their own."""

    def __init__(self, rig: Rig, scene: Orbits, address: str) -> None:
        self.rig, self.scene, self.address = rig, scene, address
        self.done, self.counts = threading.Event(), Counter[str]()
        self._numbers, self._shown = itertools.count(), (0, 0)  # the last whole frame's number and stamp

    def repeat(self, visit: Callable[[np.random.Generator], None], longest_pause: float, seed: int) -> None:
        random = np.random.default_rng(seed)
        while not self.done.wait(random.uniform(0, longest_pause)):
            visit(random)
            self.counts[visit.__name__] += 1

    def camera(self, random: np.random.Generator) -> None:
        """Raw or JPEG, reliable or not, with a calibration and at times depth. Some frames are cut short."""
        is_raw, reliable, has_depth = (random.random(3) < (0.7, 0.7, 0.3)).tolist()
        scene, (width, height) = self.scene, (self.scene.width, self.scene.height)
        info = CameraInfo(width=width, height=height, k=[width, 0, width / 2, 0, width, height / 2, 0, 0, 1.0])
        millimetres = array.array("B", np.full((height, width), 2000, np.uint16).tobytes())
        depth = Image(width=width, height=height, encoding="16UC1", step=2 * width, data=millimetres)
        images = self.rig.camera(*(("image", Image) if is_raw else ("image/compressed", CompressedImage)), reliable)
        others = [(self.rig.camera("camera_info", CameraInfo), info)]
        others += [(self.rig.camera("depth"), depth)] if has_depth else []
        for number in paced(itertools.islice(self._numbers, round(RATE * random.uniform(15, 45))), RATE):
            message = scene.message(number) if is_raw else jpeg_message(Header(), scene.image(number))
            stamp = time.time_ns()
            for camera, other in others:
                camera.send(other, stamp)
            if random.random() < DAMAGED:
                images.send(type(message)(data=message.data[:100]), stamp)
            else:
                self._shown = number, images.send(message, stamp)
            self.counts["frames"] += 1
            if self.done.is_set():
                break
        for camera in (images, *(camera for camera, _ in others)):
            self.rig.sender.destroy_publisher(camera.publisher)

    def target(self, random: np.random.Generator) -> None:
        """Started by a box or a click, corrected on a held frame, renamed and removed."""
        square = int(random.integers(4))

        def place(service: str, **fields: object) -> Any:
            number, stamp = self._shown
            self.rig.call(HoldFrame, "hold_frame", stamp=time_message(stamp))
            box = box_message(self.scene.box(number, square))
            return self.rig.call(InitTarget, service, box=box, stamp=time_message(stamp), **fields)

        if (started := place("init_target_at" if random.random() < 0.2 else "init_target")).success:
            self.counts["started"] += 1
            self.done.wait(random.uniform(0, 4))
            place("init_target", id=started.id, keep_memory=True)
            self.rig.call(RenameTarget, "rename_target", id=started.id, new_id=f"{started.id}b")
            self.done.wait(random.uniform(0, 4))
            self.rig.call(RemoveTarget, "remove_target", id=f"{started.id}b")

    def viewer(self, random: np.random.Generator) -> None:
        """A DDS participant that reads every picture."""
        with own_node("viewer") as node:
            for topic, kind in VIEWS.items():
                node.create_subscription(kind, f"{NAMESPACE}/ssr_tracker/{topic}", lambda _: self._saw("viewed"), 1)
            with spinning(node, destroy=False):
                self.done.wait(random.uniform(1, 4))

    def page(self, random: np.random.Generator) -> None:
        async def watch(until: float) -> None:
            async with aiohttp.ClientSession() as session, session.ws_connect(self.address + "socket") as link:
                while time.monotonic() < until:
                    await link.receive_bytes()
                    await link.send_json({"action": "seen", "responses": True})
                    self._saw("page updates")

        asyncio.run(watch(time.monotonic() + random.uniform(1, 4)))

    def _saw(self, what: str) -> None:
        self.counts[what] += 1

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        visits = ((self.camera, 3), (self.target, 14), (self.target, 14), (self.viewer, 30), (self.page, 30))
        for kind, name in (
            *((InitTarget, name) for name in ("init_target", "init_target_at")),
            *((HoldFrame, "hold_frame"), (RenameTarget, "rename_target"), (RemoveTarget, "remove_target")),
        ):
            self.rig.client(kind, name)
        with ThreadPoolExecutor(len(visits)) as pool:
            jobs = [pool.submit(self.repeat, visit, pause, seed) for seed, (visit, pause) in enumerate(visits)]
            for job in jobs:
                job.add_done_callback(lambda _: self.done.set())
            try:
                yield
            finally:
                self.done.set()
        for job in jobs:
            job.result()


def own_megabytes(process: psutil.Process) -> float:
    """Resident memory without mapped files. The kernel takes those back at will, which would hide a leak."""
    memory = process.memory_info()
    return float(memory.rss - memory.shared) / 1e6


def main(
    minutes: float = 60,
    height: Annotated[int, typer.Option(min=96, help="Of the images.")] = 240,
    tracker: Annotated[str, typer.Option(help="The preset.")] = DEFAULT_PRESET,
) -> None:
    start_ros()
    with Rig(NAMESPACE) as rig:
        node = rig.run_node(tracker=tracker).wait_until_ready()
        command = ["-m", "ssr_tracking_ros.cli", "select", "--no-browser", "--node", f"{NAMESPACE}/ssr_tracker"]
        select = rig.enter_context(Program(sys.executable, *command, "--timeout", "60"))
        address = wait_for(lambda: re.search(r"open (http://\S+)\s", select.output), "the page", 120)[1]
        soak = Soak(rig, Orbits(height * 4 // 3, height), address)
        processes, tenths = [psutil.Process(each.process.pid) for each in (node, select)], []
        print("| Tenth | Node, MB | select, MB | Node's threads | Its open files | Answers | All TRACKING |")
        print("|---" * 7 + "|")
        with soak.running():
            for tenth in range(1, 11):
                samples = []
                while len(samples) < 60 and not soak.done.wait(minutes / 10):
                    usage = [own_megabytes(each) for each in processes]
                    samples.append([*usage, processes[0].num_threads(), processes[0].num_fds()])
                if soak.done.is_set():  # a visit has failed
                    break
                tenths.append(np.median(samples, axis=0))
                answers, rig.tracks[:], rig.arrivals[:] = rig.tracks[:], [], []
                tracking = np.mean([is_tracking(each, len(each.tracks)) for each in answers if each.tracks] or np.nan)
                row = "| {:.1f} | {:.1f} | {:.0f} | {:.0f}".format(*tenths[-1])
                print(f"| {tenth} {row} | {len(answers)} | {tracking:.1%} |", flush=True)
        print(f"there were {dict(soak.counts)}; the node counted {rig.counts()}")
    growth = tenths[-1] / tenths[1] - 1
    print(f"from the second tenth to the last, the node grew by {growth[0]:+.1%} and select by {growth[1]:+.1%}")


if __name__ == "__main__":
    typer.run(main)
