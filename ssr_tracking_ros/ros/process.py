"""Process-wide settings for a program that receives camera frames."""

from __future__ import annotations

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_image_memory() -> None:
    """Have glibc keep freed images for the next ones. Page faults are most of the cost of receiving one."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)


def settle() -> None:
    """Call it once the libraries are loaded. A full garbage collection through them would cost several frames."""
    gc.collect()
    gc.freeze()
