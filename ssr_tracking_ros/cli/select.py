"""`ssr-tracking select`: start targets in a running node with the mouse."""

from __future__ import annotations

from typing import Annotated

import typer

from ..media.encodings import ImageDecoder
from ..media.errors import InputError
from .picker import pick_boxes


def select(
    node: Annotated[str, typer.Option(help="The tracker node's full name.")] = "/ssr_tracker",
    target_id: Annotated[str, typer.Option("--id", help="The target's id. A known one is replaced.")] = "",
    keep_memory: Annotated[
        bool, typer.Option("--keep-memory", help="Correct the target --id instead of replacing it.")
    ] = False,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds to wait for the node.")] = 10.0,
) -> None:
    """Freeze the node's newest image, and track the boxes that you drag on it."""
    # Imported here, so that the other commands start without ROS.
    from ssr_tracking_ros.srv import HoldFrame, InitTarget

    from ..ros.client import RequestError, TrackerClient
    from ..ros.messages import box_message

    if keep_memory and not target_id:
        raise InputError("--keep-memory needs the --id of the target to correct")
    with TrackerClient(node, timeout) as client:
        frozen = client.call(HoldFrame, "hold_frame").image
        boxes = pick_boxes(ImageDecoder().decode(frozen))
        if not boxes:
            raise InputError("cancelled; no target was started")
        refused = 0
        for number, box in enumerate(boxes, 1):
            name = f"{target_id}-{number}" if target_id and number > 1 else target_id
            request = {"id": name, "box": box_message(box), "stamp": frozen.header.stamp, "keep_memory": keep_memory}
            try:
                print(client.call(InitTarget, "init_target", **request).message)
            except RequestError as error:
                refused += 1
                typer.echo(f"error: {error}", err=True)
    raise typer.Exit(1 if refused else 0)
