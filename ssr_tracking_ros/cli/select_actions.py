"""The commands of the operator's page, as requests to a node."""

from __future__ import annotations

from dataclasses import replace

from ssr_tracking_ros.srv import HoldFrame, InitTarget, RemoveTarget, RenameTarget

from ..page.commands import Command
from ..page.server import PageServer
from ..page.state import to_pixels
from ..ros.client import RequestError, TrackerClient
from ..ros.messages import box_message, time_message, to_nanoseconds
from .select_feed import Feed


class Actions:
    def __init__(self, client: TrackerClient, page: PageServer, feed: Feed) -> None:
        self._client, self._page, self._feed = client, page, feed
        self._first_id, self._started = page.state.next_id, 0
        self._held: dict[int, int] = {}  # from the stamp of the picture that is held, to the node's name for it

    def perform(self, command: Command) -> str:
        """What the node did, which is also printed."""
        if self._feed.is_silent:  # or the command might wait for the node, and surprise the operator later
            raise RequestError(f"{self._client.target} is silent; nothing was sent")
        if command.action == "hold":
            self._held = {}
            held = self._client.call(HoldFrame, "hold_frame", stamp=time_message(command.stamp))
            self._held = {command.stamp: to_nanoseconds(held.image.header.stamp)}
            return ""
        actions = {
            "start": self._start,
            "correct": self._correct,
            "rename": self._rename,
            "remove": self._remove,
            "follow": self._follow,
        }
        done = actions[command.action](command)
        print(done, flush=True)
        return done

    def _start(self, command: Command) -> str:
        done = self._place(command, self._page.state.next_id, self._page.state.corrects)
        self._started += 1
        if self._first_id:
            self._page.show(replace(self._page.state, next_id=f"{self._first_id}-{self._started + 1}"))
        return done

    def _correct(self, command: Command) -> str:
        return self._place(command, self._current(command.id), keep_memory=True)

    def _rename(self, command: Command) -> str:
        return self._client.call(RenameTarget, "rename_target", id=command.id, new_id=command.new_id).message

    def _remove(self, command: Command) -> str:
        return self._client.call(RemoveTarget, "remove_target", id=command.id).message

    def _follow(self, command: Command) -> str:
        self._client.set_parameter("position_target", self._current(command.id))
        return f"following target {command.id!r}"

    def _current(self, target_id: str) -> str:
        """Another page may have removed it, and the node would take the id for a new target's."""
        if target_id not in (row.id for row in self._page.state.targets):
            raise RequestError(f"there is no target {target_id!r}")
        return target_id

    def _place(self, command: Command, target_id: str, keep_memory: bool) -> str:
        if not (tracks := self._feed.tracks):
            raise RequestError("the node has not yet said how large its images are; try again")
        return self._client.call(
            InitTarget,
            "init_target_at" if command.is_click else "init_target",
            id=target_id,
            box=box_message(to_pixels(command.box, (tracks.image_width, tracks.image_height))),
            stamp=time_message(self._held.get(command.stamp, command.stamp)),
            keep_memory=keep_memory,
        ).message
