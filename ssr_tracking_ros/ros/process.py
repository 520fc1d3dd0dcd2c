"""Setting up a process that uses ROS: its memory, its log and a node."""

from __future__ import annotations

import ctypes
import gc
import os
import platform
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rclpy.context import Context
from rclpy.node import Node

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def reuse_image_memory() -> None:
    """Have glibc keep freed images for the next ones. Page faults are most of the cost of receiving one."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
        libc.mallopt(_M_ARENA_MAX, 1)  # or each thread keeps what it has freed for itself


def log_arguments() -> list[str]:
    """Arguments that turn ROS's log file off if it cannot be written, where rcl would refuse to start."""
    home = os.environ.get("ROS_HOME") or "~/.ros"
    folder = os.environ.get("ROS_LOG_DIR") or f"{home}/log"
    try:
        if folder.startswith("~") and not os.environ.get("HOME"):
            raise OSError("HOME is not set")
        path = Path(folder).expanduser()
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        print(f"warning: no log file is kept ({error}); set ROS_LOG_DIR to a writable folder", file=sys.stderr)
        return ["--ros-args", "--disable-external-lib-logs"]
    return []


@contextmanager
def own_node(name: str, arguments: Sequence[str] = ()) -> Iterator[Node]:
    """A command's node. It has a ROS context of its own, and leaves the signals alone."""
    context = Context()
    context.init([*arguments, *log_arguments()])
    node = Node(name, context=context)
    try:
        yield node
    finally:
        node.destroy_node()
        context.shutdown()


def settle() -> None:
    """Call it once the libraries are loaded. A full garbage collection through them would cost several frames."""
    gc.collect()
    gc.freeze()
