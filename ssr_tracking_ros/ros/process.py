"""Process-wide settings for a program that receives camera frames."""

from __future__ import annotations

import ctypes
import gc
import os
import platform
import sys
import tempfile
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_image_memory() -> None:
    """Have glibc keep freed images for the next ones. Page faults are most of the cost of receiving one."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)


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


def settle() -> None:
    """Call it once the libraries are loaded. A full garbage collection through them would cost several frames."""
    gc.collect()
    gc.freeze()
