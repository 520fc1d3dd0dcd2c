"""The page's web server. It has a thread of its own; its owner shows states and carries out the commands."""

from __future__ import annotations

import asyncio
import queue
import threading
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web

from ..engine.errors import TrackerError
from ..media.errors import InputError
from .access import HEADERS, LOOPBACK, Access
from .commands import Command, parse
from .state import State
from .viewer import Viewer

MAX_MESSAGE_BYTES = 4096
MAX_VIEWERS = 16
MAX_WAITING = 16
"""Commands that are yet to be carried out."""
GOODBYE_SECONDS = 1.0
FINISHED = 4000
"""The code that closes a page's socket when it has no reason to reconnect."""
_FILES = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class PageServer:
    """A context manager. Port 0 is any free one."""

    def __init__(self, state: State, host: str = LOOPBACK, port: int = 0) -> None:
        self.access = Access(host, port)
        self.state = state
        self.ending = ""
        """`finish` or `cancel`, once a page has asked for it."""
        self._viewers: tuple[Viewer, ...] = ()
        self._is_stopping = False
        self._waiting: queue.Queue[tuple[Viewer, Command]] = queue.Queue(MAX_WAITING)
        self._files = {path.name: path for path in _FILES.iterdir() if path.suffix in _TYPES}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="page", daemon=True)

    def __enter__(self) -> PageServer:
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def is_watched(self) -> bool:
        return bool(self._viewers)

    @property
    def wants_responses(self) -> bool:
        return any(viewer.wants_responses for viewer in self._viewers)

    def show(self, state: State) -> None:
        self.state = state
        for viewer in self._viewers:
            self._loop.call_soon_threadsafe(viewer.news.set)

    def serve(self, perform: Callable[[Command], str], timeout: float = 0.0) -> None:
        """Carry out the next command, if one comes in time. Its page is told what `perform` returns or raises."""
        try:
            viewer, command = self._waiting.get(timeout=timeout)
        except queue.Empty:
            return
        if command.action in ("finish", "cancel"):
            self.ending = command.action
            return
        try:
            outcome = True, perform(command)
        except (InputError, TrackerError) as error:
            outcome = False, str(error)
        self._loop.call_soon_threadsafe(viewer.reply, command.action, *outcome)

    def _run(self, job: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(job, self._loop).result()

    async def _start(self) -> None:
        app = web.Application(middlewares=[self.access.guard], client_max_size=MAX_MESSAGE_BYTES)
        app.router.add_get("/{token}/socket", self._socket)
        app.router.add_get("/{token}/{name:.*}", self._file)
        app.router.add_get("/{token}", self._to_page)
        self._runner = web.AppRunner(app, access_log=None)  # it would hold the token
        await self._runner.setup()
        await web.SockSite(self._runner, self.access.socket).start()

    async def _stop(self) -> None:
        self._is_stopping = True
        code = FINISHED if self.ending else 1001
        goodbyes = [asyncio.wait_for(viewer.socket.close(code=code), GOODBYE_SECONDS) for viewer in self._viewers]
        await asyncio.gather(*goodbyes, return_exceptions=True)
        for task in asyncio.all_tasks() - {asyncio.current_task()}:  # or aiohttp would wait a minute for them
            task.cancel()
        await self._runner.cleanup()

    async def _to_page(self, _: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{self.access.token}/")

    async def _file(self, request: web.Request) -> web.Response:
        if not (path := self._files.get(request.match_info["name"] or "index.html")):
            raise web.HTTPNotFound
        return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8", headers=HEADERS)

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        if self._is_stopping:  # a page that was just told so comes straight back
            raise web.HTTPServiceUnavailable(text="The server is stopping.")
        if len(self._viewers) >= MAX_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_VIEWERS} pages are open already.")
        socket = web.WebSocketResponse(heartbeat=10.0, compress=False, max_msg_size=MAX_MESSAGE_BYTES)
        await socket.prepare(request)
        viewer = Viewer(socket, lambda: self.state)
        self._viewers += (viewer,)
        viewer.news.set()
        sending = asyncio.create_task(viewer.send_updates())
        try:
            async for message in socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    self._receive(viewer, message.data)
        finally:
            self._viewers = tuple(each for each in self._viewers if each is not viewer)
            sending.cancel()
        return socket

    def _receive(self, viewer: Viewer, text: str | bytes) -> None:
        try:
            command = parse(text)
            if command.action == "seen":
                viewer.wants_responses = command.responses
                viewer.acknowledge()
            else:
                self._waiting.put_nowait((viewer, command))
        except InputError as error:
            viewer.reply("", False, str(error))
        except queue.Full:
            viewer.reply("", False, "too many commands are waiting; this one was dropped")
