"""Getting a person to the page: a browser where there is a display, and otherwise what to type or scan."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
from typing import TextIO

import cv2
import numpy as np

from .access import Access


def has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def announce(access: Access, stream: TextIO, browser: bool = True) -> None:
    """The addresses go to `stream`, and advice to standard error."""
    addresses = access.addresses
    print(*(f"open {address}" for address in addresses), sep="\n", file=stream, flush=True)
    if not access.is_local:
        if sys.stderr.isatty() and hasattr(cv2, "QRCodeEncoder"):  # Ubuntu 22.04's OpenCV has none
            print(qr_code(addresses[0]), file=sys.stderr)
        print("Anyone with this address steers the robot, and the link is not encrypted.", file=sys.stderr)
    elif not has_display():
        tunnel = f"ssh -L {access.port}:localhost:{access.port} {socket.gethostname()}"
        print(f"From another machine, first run: {tunnel}", file=sys.stderr)
    if browser and has_display():
        # In a process of its own: a browser may block, print among our rows, or take our Ctrl-C.
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-m", "webbrowser", "-t", addresses[-1]]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def qr_code(text: str) -> str:
    """For a terminal: black on white, with two rows of the code in each line."""
    dark = np.pad(cv2.QRCodeEncoder.create().encode(text) == 0, 2)
    blocks = np.array(list(" ▀▄█"))[dark[:-1:2] + 2 * dark[1::2]]
    return "\n".join(f"\033[30;107m{''.join(row)}\033[0m" for row in blocks)
