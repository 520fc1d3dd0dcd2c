"""`ssr-tracking select`: the operator's page for a running node."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from ..media.errors import InputError
from .interrupts import stop_requests


def select(
    node: Annotated[str, typer.Option(help="The tracker node's full name.")] = "/ssr_tracker",
    target_id: Annotated[str, typer.Option("--id", help="The first target's id. A known one is replaced.")] = "",
    keep_memory: Annotated[
        bool, typer.Option("--keep-memory", help="Correct the target --id instead of replacing it.")
    ] = False,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds to wait for the node.")] = 10.0,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port. 0: any free one.")] = 0,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 opens the page to the network.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open a browser, where there is a display.")] = True,
) -> None:
    """Serve a page with the node's live video, on which to start, correct and remove targets."""
    # Imported here, so that the other commands start without ROS.
    from ssr_tracking_ros.srv import HoldFrame

    from ..page.announce import announce
    from ..page.server import PageServer
    from ..page.state import State
    from ..ros.client import TrackerClient
    from ..ros.messages import time_message
    from .select_actions import Actions
    from .select_feed import Feed

    if keep_memory and not target_id:
        raise InputError("--keep-memory needs the --id of the target to correct")
    with TrackerClient(node, timeout) as client:
        first = State(client.target, live=True, next_id=target_id, corrects=keep_memory)
        with PageServer(first, host, port) as page:
            # Now, since a press must be held before its frame leaves the buffer. No image has this stamp.
            client.connect(HoldFrame, "hold_frame", stamp=time_message(1))
            feed = Feed(client, page)
            actions = Actions(client, page, feed)
            with stop_requests() as client.stop:
                announce(page.access, sys.stdout, browser)
                while not (page.ending or client.stop.is_set()):
                    client.executor.spin_once(0.02)
                    page.serve(actions.perform)
                    feed.refresh()
