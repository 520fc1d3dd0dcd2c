"""The `tracker_node` executable."""

from __future__ import annotations

import os
import signal
import sys
import threading
import traceback

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from ..engine.errors import SettingError
from .arguments import split_files
from .node import TrackerNode
from .process import log_arguments, reuse_image_memory, settle
from .transport import separate_participants

_USAGE = "usage: tracker_node [--ros-args -r image:=TOPIC -p NAME:=VALUE --params-file FILE]"
_EXIT_GRACE = 1.5
"""Seconds after Ctrl-C at which the process ends, even in the middle of loading."""


def main() -> None:
    stopping = threading.Event()

    def stop(*_: object) -> None:
        stopping.set()
        threading.Timer(_EXIT_GRACE, os._exit, [0]).start()

    # Our own handlers, because rclpy's would close the publishers before the last, LOST, tracks are sent.
    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    reuse_image_memory()
    sys.setswitchinterval(0.0005)  # or a starting target keeps the interpreter 5 ms at a time
    try:
        arguments, _ = split_files(sys.argv)
        rclpy.init(args=[*arguments, *log_arguments()], signal_handler_options=SignalHandlerOptions.NO)
        if len(remove_ros_args(arguments)) > 1:
            sys.exit(_USAGE)
        separate_participants()
        node = TrackerNode(cli_args=sys.argv)
    except (SettingError, RuntimeError) as error:  # rcl's errors, such as a remapping that does not parse
        sys.exit(f"error: {str(error).partition(', at /')[0]}")
    if node.settings.current.node.autostart:
        if node.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            sys.exit(1)
        settle()
        node.trigger_activate()

    executor = SingleThreadedExecutor()
    executor.add_node(node)
    status = 0
    try:
        while not stopping.is_set():
            executor.spin_once()  # the node's timers wake it
    except Exception:  # say LOST first, and then fail, so that a supervisor starts the node again
        traceback.print_exc()
        status = 1
        threading.Timer(_EXIT_GRACE, os._exit, [status]).start()
    node.stop_tracking()
    node.destroy_node()
    rclpy.shutdown()
    os._exit(status)  # without waiting for a target that is still starting


if __name__ == "__main__":
    main()
