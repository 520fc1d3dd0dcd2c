"""A camera, a listener and a generated scene around a real node, for its benchmarks and tests."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from ssr_tracking_ros.msg import TargetStateArray, Track, TrackArray
from ssr_tracking_ros.srv import InitTarget
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ssr_tracking_ros import Box
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.ros.client import first_reply
from ssr_tracking_ros.ros.messages import box_message, image_message, time_message, to_box, to_nanoseconds
from ssr_tracking_ros.ros.process import reuse_image_memory

FRAME_ID = "camera_optical_frame"
TRACKER = ("-m", "ssr_tracking_ros.ros.main")
VIEWS = {
    **dict.fromkeys(("debug/image", "debug/response", "mask"), Image),
    **dict.fromkeys(("debug/image/compressed", "debug/response/compressed"), CompressedImage),
    "markers": MarkerArray,
    "states": TargetStateArray,
}
"""The node's topics that are made only for a subscriber."""


def start_ros() -> None:
    """On loopback, in a domain of its own."""
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(1 + os.getpid() % 100))
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    reuse_image_memory()
    rclpy.init(args=[])


def texture(seed: int, width: int, height: int, grain: int, low: int = 0, high: int = 256) -> np.ndarray:
    coarse = np.random.default_rng(seed).integers(low, high, (height // grain + 2, width // grain + 2, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


class Orbits:
    """Four patterned squares that circle on a calmer background, and are back after `PERIOD` frames."""

    PERIOD = 90

    def __init__(self, width: int = 640, height: int = 480) -> None:
        self.width, self.height = width, height
        self.background = texture(0, width, height, height // 20, 90, 150)
        self._squares = [texture(seed, height // 8, height // 8, height // 48) for seed in range(1, 5)]
        self._message = functools.cache(lambda number: image_message(Header(), self.image(number)))

    def box(self, number: int, target: int = 0) -> Box:
        angle, radius, side = 2 * math.pi * (number % self.PERIOD) / self.PERIOD, self.height / 9, self.height // 8
        x = self.width * (0.27 + 0.46 * (target % 2)) + radius * math.cos(angle) - side / 2
        y = self.height * (0.27 + 0.46 * (target // 2)) + radius * math.sin(angle) - side / 2
        return Box(round(x), round(y), side, side)

    def image(self, number: int) -> np.ndarray:
        image = self.background.copy()
        for target, square in enumerate(self._squares):
            x, y, width, height = map(int, self.box(number, target))
            image[y : y + height, x : x + width] = square
        return image

    def message(self, number: int) -> Image:
        return self._message(number % self.PERIOD)


def wait_for(condition: Callable[[], Any], what: str, timeout: float = 30.0) -> Any:
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.002)
    return value


def paced(items: Iterable[Any], rate: float) -> Iterator[Any]:
    """Like a camera, it does not make up for lost time with a burst."""
    due = time.monotonic()
    for item in items:
        time.sleep(max(0.0, due - time.monotonic()))
        due = max(due + 1 / rate, time.monotonic())
        yield item


@contextlib.contextmanager
def spinning(node: Node, destroy: bool = True) -> Iterator[Any]:
    """Run the node on a thread of its own."""
    executor, done = SingleThreadedExecutor(context=node.context), threading.Event()
    executor.add_node(node)

    def spin() -> None:
        while not done.is_set():
            executor.spin_once(0.1)

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield node
    finally:
        done.set()
        executor.wake()
        thread.join()
        executor.shutdown()
        if destroy:
            node.destroy_node()


class Program:
    """A child process whose output is kept, and which gets Ctrl-C when the `with` block ends."""

    def __init__(self, *command: str, **options: Any) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            command = ("env", "--default-signal=INT", *command)  # a background job inherits it ignored
            self.process = subprocess.Popen(command, stdout=log, stderr=log, stdin=subprocess.DEVNULL, **options)

    def __enter__(self) -> Program:
        return self

    def __exit__(self, *_: object) -> None:
        self.interrupt()
        self._folder.cleanup()

    @property
    def output(self) -> str:
        return self._log.read_text()

    def wait_until_ready(self) -> Program:
        wait_for(lambda: "ready to track" in self.output or self.process.poll() is not None, "the node", 600)
        if self.process.poll() is not None:
            raise RuntimeError(f"the node ended:\n{self.output}")
        return self

    def interrupt(self) -> int:
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()


class Camera:
    def __init__(self, node: Node, topic: str, message_type: type, reliable: bool) -> None:
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self.publisher = node.create_publisher(message_type, topic, QoSProfile(depth=5, reliability=reliability))

    def connect(self) -> Camera:
        wait_for(self.publisher.get_subscription_count, f"a subscriber to {self.publisher.topic_name}")
        return self

    def send(self, message: Any, stamp: int | None = None) -> int:
        """Publish with that stamp in nanoseconds, or the present time; returns the stamp."""
        stamp = time.time_ns() if stamp is None else stamp
        message.header = Header(stamp=time_message(stamp), frame_id=FRAME_ID)
        self.publisher.publish(message)
        return stamp


class Rig(contextlib.ExitStack):
    """The world of one tracker node, in a namespace. Whatever it starts ends with its `with` block."""

    def __init__(self, namespace: str) -> None:
        super().__init__()
        self.namespace = namespace
        self.tracks: list[TrackArray] = []
        self.arrivals: list[int] = []
        """When each of `tracks` arrived, in nanoseconds."""
        self.sender = rclpy.create_node("camera", namespace=namespace)
        self.callback(self.sender.destroy_node)
        self.listener = self.enter_context(spinning(rclpy.create_node("listener", namespace=namespace)))
        self._subscription = self.listener.create_subscription(TrackArray, "ssr_tracker/tracks", self._on_tracks, 1000)
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")
        self._clients: dict[str, Any] = {}

    def _on_tracks(self, message: TrackArray) -> None:
        self.arrivals.append(time.time_ns())
        self.tracks.append(message)

    def run_node(
        self, program: Sequence[str] = TRACKER, prefix: Sequence[str] = (), remap: Any = (), **parameters: object
    ) -> Program:
        rules = (("-p", parameters), ("-r", dict(remap)))
        arguments = [word for flag, each in rules for name in each for word in (flag, f"{name}:={each[name]}")]
        command = [*prefix, sys.executable, *program, "--ros-args", "-r", f"__ns:={self.namespace}", *arguments]
        return self.enter_context(Program(*command))

    def camera(self, topic: str = "image", message_type: type = Image, reliable: bool = True) -> Camera:
        return Camera(self.sender, topic, message_type, reliable)

    def listen(self, message_type: type, topic: str) -> list[Any]:
        """A list that fills with the topic's messages."""
        messages: list[Any] = []
        self.listener.create_subscription(message_type, topic, lambda message: messages.append(message), 100)
        return messages

    def client(self, service_type: Any, name: str) -> Any:
        """One that the service has answered, so that no reply to it is lost."""

        def wait(future: Any, seconds: float) -> None:
            with contextlib.suppress(TimeoutError):
                wait_for(future.done, "a reply", seconds)

        if name not in self._clients:
            qos = QoSProfile(depth=100)
            client = self._clients[name] = self.listener.create_client(
                service_type, f"ssr_tracker/{name}", qos_profile=qos
            )
            wait_for(client.service_is_ready, f"the service {name}")
            if first_reply(client, wait, 60) is None:
                raise TimeoutError(f"{name} did not answer")
        return self._clients[name]

    def call(self, service_type: Any, name: str, **fields: object) -> Any:
        future = self.client(service_type, name).call_async(service_type.Request(**fields))
        wait_for(future.done, f"a reply from {name}")
        return future.result()

    def init(self, box: Iterable[float], target_id: str = "", stamp: int = 0, keep_memory: bool = False) -> Any:
        request = {"id": target_id, "box": box_message(box), "stamp": time_message(stamp), "keep_memory": keep_memory}
        return self.call(InitTarget, "init_target", **request)

    def warm_up(self, camera: Camera, message: Any) -> int:
        """Repeat an image until the node answers; returns the stamp that it answered.

        Each wait is longer than the last, or a node that is always one image late would never count.
        """
        seen = len(self.tracks)
        for patience in 0.3 * 1.5 ** np.arange(14):
            stamp = camera.send(message)
            with contextlib.suppress(TimeoutError):
                wait_for(lambda stamp=stamp: self._answer(stamp, seen, 0), "an answer", patience)
                return stamp
        readers, answers = camera.publisher.get_subscription_count(), len(self.tracks) - seen
        writers = self.listener.count_publishers(self._subscription.topic_name)
        raise TimeoutError(
            f"the node answered no image: {readers} subscriber(s) to it, {writers} publisher(s) of tracks, "
            f"{answers} other answer(s); its last diagnostics: {self.diagnostics()[-1:]}"
        )

    def step(self, camera: Camera, message: Any, stamp: int | None = None, targets: int = 0) -> TrackArray:
        """Send one image, and wait for an answer to it that has at least so many tracks."""
        seen = len(self.tracks)
        stamp = camera.send(message, stamp)
        return wait_for(lambda: self._answer(stamp, seen, targets), f"{targets} track(s) for the stamp {stamp}")

    def _answer(self, stamp: int, seen: int, targets: int) -> TrackArray | None:
        answers = (each for each in self.tracks[seen:] if to_nanoseconds(each.header.stamp) == stamp)
        return next((each for each in answers if len(each.tracks) >= targets), None)

    def diagnostics(self) -> list[Any]:
        """This node's statuses so far."""
        name = f"{self.namespace.strip('/')}/ssr_tracker"
        return [status for array in self._diagnostics for status in array.status if status.name.startswith(name)]

    def counts(self) -> dict[str, int]:
        """Frames received, answered, dropped and damaged, from diagnostics made after this call."""
        seen = len(self.diagnostics())
        status = wait_for(lambda: self.diagnostics()[seen + 1 :], "diagnostics")[-1]
        return {each.key[7:]: int(each.value) for each in status.values if each.key.startswith("frames ")}


def is_tracking(message: TrackArray, targets: int = 1) -> bool:
    return [track.status for track in message.tracks] == [Track.TRACKING] * targets


def is_on(track: Track, box: Box) -> bool:
    return track.status == Track.TRACKING and overlap(to_box(track.box), box) > 0.6
