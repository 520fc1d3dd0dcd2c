"""What keeps a subscriber on a slow link from holding up the process.

Fast DDS sends on the publishing thread, under one lock and through one socket for each participant. Once a slow link
has filled that socket's buffer, every topic of the participant waits. rclpy keeps the GIL meanwhile, so every thread
waits too.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.publisher import Publisher
from rclpy.serialization import serialize_message
from rclpy.utilities import get_rmw_implementation_identifier

_TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
_SEND_BUFFER = 16 << 20
"""Bytes asked for. Linux grants up to twice net.core.wmem_max."""
_NO_SHORTCUT = b"<dds><library_settings><intraprocess_delivery>OFF</intraprocess_delivery></library_settings></dds>"
_LOAD_XML = "_ZN8eprosima8fastrtps9xmlparser17XMLProfileManager13loadXMLStringEPKcm"
"""`XMLProfileManager::loadXMLString` of Fast DDS 2. Its environment variable takes one file, which is the user's."""

_rcl = ctypes.CDLL(rclpy_implementation.__file__)  # the symbols of the libraries that it links


class _SerializedMessage(ctypes.Structure):
    """`rmw_serialized_message_t`. Publishing does not use its allocator."""

    _fields_ = (
        ("buffer", ctypes.c_char_p),
        ("buffer_length", ctypes.c_size_t),
        ("buffer_capacity", ctypes.c_size_t),
        ("allocator", ctypes.c_void_p * 5),
    )


def publish_without_gil(publisher: Publisher, message: Any) -> None:
    """As `publisher.publish`, but other threads run while it waits for the link."""
    data = serialize_message(message)
    serialized = _SerializedMessage(data, len(data), len(data))
    with publisher.handle:
        address = ctypes.c_void_p(publisher.handle.pointer)
        if code := _rcl.rcl_publish_serialized_message(address, ctypes.byref(serialized), None):
            _rcl.rcutils_reset_error()
            raise RuntimeError(f"rcl could not publish, and returned {code}")


def separate_participants() -> None:
    """Call it before making a node. Otherwise Fast DDS has the participants of one process call into each other.

    Whenever the graph changed, the node would then wait for the locks of one that is waiting for its link.
    """
    with contextlib.suppress(OSError, AttributeError):  # another middleware
        middleware = ctypes.CDLL(f"lib{get_rmw_implementation_identifier()}.so")
        middleware[_LOAD_XML](_NO_SHORTCUT, ctypes.c_size_t(len(_NO_SHORTCUT)))


@contextlib.contextmanager
def dropping_when_full() -> Iterator[None]:
    """A participant that is made in this block loses packets to a full link instead of waiting; DDS resends them.

    Fast DDS has an option for that from Jazzy on, but only for its built-in transports. For the others, the sockets'
    buffers are made as large as they may be, so that the link's own queue overflows first.
    """
    chosen = os.environ.get(_TRANSPORTS)
    has_option = os.environ.get("ROS_DISTRO") not in ("humble", "iron")
    if has_option and chosen in (None, "DEFAULT", "DEFAULTv6", "UDPv4", "UDPv6"):
        os.environ[_TRANSPORTS] = f"{chosen or 'DEFAULT'}?non_blocking=true"
    try:
        yield
    finally:
        os.environ.pop(_TRANSPORTS, None)
        os.environ.update({} if chosen is None else {_TRANSPORTS: chosen})
    for link in Path("/proc/self/fd").glob("*"):
        with contextlib.suppress(OSError):  # closed in the meantime
            if os.readlink(link).startswith("socket:"):
                with socket.socket(fileno=os.dup(int(link.name))) as each:
                    if each.proto == socket.IPPROTO_UDP:
                        each.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
