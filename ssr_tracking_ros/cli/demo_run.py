"""The demo's three processes: it starts the camera and the node, and is itself their client."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import yaml
from sensor_msgs.msg import Image

from ssr_tracking_ros.msg import TrackArray
from ssr_tracking_ros.srv import InitTarget

from ..engine.geometry import Box
from ..evaluation.contenders import Preset
from ..media.errors import InputError
from ..media.frames import Source
from ..media.progress import frame_progress
from ..ros.client import TrackerClient
from ..ros.messages import box_message
from ..ros.parameter_files import NODE_NAME
from ..ros.settings import ENGINE_PREFIX
from .demo_record import VIEWS, DemoRecord
from .interrupts import stop_requests

_QUEUE = 60
_PATIENCE = 600.0
"""Seconds for start-up, which may include downloading a network."""
_QUIET = 0.7


def keep_on_loopback() -> None:
    """For this process and those that it starts: no discovery beyond this machine, and a domain of their own."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(1 + os.getpid() % 100))
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


class _Child:
    """A Python process of ours, whose output is kept for when it fails."""

    def __init__(self, name: str, folder: Path, *arguments: str) -> None:
        self.name, self._log = name, folder / f"{name}.log"
        with self._log.open("w") as log:
            command = [sys.executable, "-m", *arguments]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def press_enter(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def close(self) -> None:
        self.press_enter()
        self.process.terminate()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class _Client:
    def __init__(
        self, client: TrackerClient, record: DemoRecord, tracker: _Child, camera: _Child, stop: threading.Event
    ) -> None:
        self._client, self._record, self._tracker, self._camera, self._stop = client, record, tracker, camera, stop
        client.node.create_subscription(TrackArray, f"{client.target}/tracks", record.on_tracks, _QUEUE)
        for view in VIEWS:
            topic = f"{client.target}/debug/{view}"
            client.node.create_subscription(Image, topic, partial(record.on_view, view), _QUEUE)

    def _until(self, done: Callable[[], object], awaited: str, seconds: float = _PATIENCE) -> None:
        deadline = time.monotonic() + seconds
        while not (done() or self._stop.is_set()):
            self._client.executor.spin_once(0.05)
            failed = self._tracker if self._tracker.process.poll() is not None else None
            failed = failed or (self._camera if self._camera.process.poll() else None)
            if failed and not self._stop.wait(0.2):  # Ctrl-C reaches them too
                raise InputError(f"the {failed.name} stopped:\n{failed.output.strip()}")
            if time.monotonic() > deadline:
                raise InputError(f"gave up waiting for {awaited}; the node said:\n{self._tracker.output.strip()}")

    def start_target(self, box: Box) -> None:
        self._until(lambda: self._record.connected, "the first frame")
        if not self._stop.is_set():
            print(f"calling init_target with the box {','.join(f'{value:g}' for value in box)}", file=sys.stderr)
            self._client.call(InitTarget, "init_target", box=box_message(box))
            self._until(lambda: self._record.tracks, "the first track")
        if self._stop.is_set():
            raise KeyboardInterrupt

    def follow(self, total: int | None) -> None:
        self._camera.press_enter()
        with frame_progress(total) as progress:

            def ended() -> bool:
                progress.set_postfix_str(self._record.latest, refresh=False)
                progress.update(len(self._record.tracks) - progress.n)
                return self._camera.process.poll() == 0 and time.monotonic() > self._record.heard + _QUIET

            self._until(ended, "the camera", float("inf"))


def _parameter_file(folder: Path, preset: Preset, namespace: str) -> Path:
    values = {"tracker": preset.preset, **{ENGINE_PREFIX + name: value for name, value in preset.settings.items()}}
    values["frame_timeout"] = 60.0  # the camera is paused until the target has started
    for view in VIEWS:  # a viewer wants only the newest; a recording wants them all
        values[f"qos_overrides.{namespace}/ssr_tracker/debug/{view}.publisher.depth"] = _QUEUE
    (folder / "node.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": values}}))
    return folder / "node.yaml"


def run_demo(
    source: Source, playing: Sequence[str], total: int | None, preset: Preset, box: Box, video: Path
) -> tuple[str, bool]:
    """`playing` are the arguments of `play` for the source. Returns the summary, and whether it ran to the end."""
    keep_on_loopback()
    namespace = f"/ssr_demo_{os.getpid()}"
    ros = ("--ros-args", "-r", f"__ns:={namespace}")
    print("starting the camera and the node", file=sys.stderr)
    with stop_requests() as stop, ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = ("--params-file", str(_parameter_file(folder, preset, namespace)))
        tracker = stack.enter_context(closing(_Child("node", folder, "ssr_tracking_ros.ros.main", *ros, *settings)))
        play = ("ssr_tracking_ros.cli", "play", *playing, "--paused", "--clock", *ros, "-r", "/clock:=clock")
        camera = stack.enter_context(closing(_Child("camera", folder, *play)))
        record = stack.enter_context(closing(DemoRecord(source, video)))
        connection = stack.enter_context(TrackerClient(f"{namespace}/{NODE_NAME}", timeout=60))
        client = _Client(connection, record, tracker, camera, stop)
        client.start_target(box)
        client.follow(total)
        published = None if stop.is_set() else re.search(r"published (\d+) frames", camera.output)
    return record.summary(preset.name, int(published[1]) if published else None), not stop.is_set()
