"""A real node on real DDS. It runs on a thread of the test's process, which saves seconds of start-up."""

import itertools

import pytest
import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from node_rig import Orbits, Rig, spinning, wait_for
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from ssr_tracking_ros.ros.node import TrackerNode
from ssr_tracking_ros.ros.process import own_node

_numbers = itertools.count()


class NodeRig(Rig):
    def start(self, *arguments, activate=True, **parameters):
        """A slow test machine must not look like a stopped camera, so the timeout is long unless given."""
        overrides = [Parameter(name, value=value) for name, value in {"frame_timeout": 60, **parameters}.items()]
        node = TrackerNode(namespace=self.namespace, parameter_overrides=overrides, cli_args=["--ros-args", *arguments])
        if activate:
            node.trigger_configure()
            node.trigger_activate()
        self.enter_context(spinning(node))
        self.callback(lambda: wait_for(node.executor.create_task(node.stop_tracking).done, "the node to stop"))
        return node

    def run_node(self, *arguments, **options):
        self.renew_sender()
        return super().run_node(*arguments, **options)

    def renew_sender(self):
        """Send images from a new DDS participant. What Fast DDS sent to processes that have ended stays in the
        sender's shared memory, and can leave it without a gap that holds an image."""
        self.sender = self.enter_context(own_node("camera", ["--ros-args", "-r", f"__ns:={self.namespace}"]))

    def follow(self, scene, camera=None, targets=1):
        """Start targets on the scene's first frame; returns the camera."""
        camera = camera or self.camera()
        self.warm_up(camera, scene.message(0))
        for target in range(targets):
            assert self.init(scene.box(0, target)).success
        self.step(camera, scene.message(0), targets=targets)
        return camera

    def until(self, camera, message, condition, what):
        """Repeat an image until `condition(answer)`, for inputs and outputs that connect a little later."""
        return wait_for(lambda: condition(answer := self.step(camera, message)) and answer, what)

    def change(self, transition):
        """Whether the lifecycle transition of that name succeeded."""
        wanted = Transition(id=getattr(Transition, f"TRANSITION_{transition}"))
        return self.call(ChangeState, "change_state", transition=wanted).success

    def diagnosed(self, words, keep_going=lambda: None):
        def found():
            keep_going()
            return [status for status in self.diagnostics() if words in status.message]

        return wait_for(found, f"{words!r} in the diagnostics")[-1]


@pytest.fixture(scope="session")
def ros():
    context = rclpy.get_default_context()
    if not context.ok():
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)


@pytest.fixture
def rig(ros):
    with NodeRig(f"/test{next(_numbers)}") as rig:
        yield rig


@pytest.fixture(scope="session")
def scene():
    return Orbits(320, 240)
