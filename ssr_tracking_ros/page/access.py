"""Who may reach the page. Whoever does steers the robot."""

from __future__ import annotations

import contextlib
import fcntl
import ipaddress
import os
import re
import secrets
import socket
import struct
from collections.abc import Awaitable, Callable

from aiohttp import web

from ..media.errors import InputError

LOOPBACK = "127.0.0.1"
TOKEN_VARIABLE = "SSR_TRACKING_TOKEN"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_GET_INTERFACE_ADDRESS = 0x8915
"""Linux's SIOCGIFADDR."""


class Access:
    """The listening socket, its addresses, and the check of every request. The token is the path's first part."""

    def __init__(self, host: str, port: int) -> None:
        self.token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(16)
        if not re.fullmatch("[A-Za-z0-9_-]{16,128}", self.token):
            raise InputError(f"{TOKEN_VARIABLE} must be 16 to 128 letters, digits, '-' and '_'")
        if not host:  # it would mean every address
            raise InputError("the host is empty; give 0.0.0.0 to listen on every address")
        try:
            self.socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, TypeError) as error:
            raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
        bound, self.port = self.socket.getsockname()[:2]
        self._bound = ipaddress.ip_address(bound)
        self.is_local = self._bound.is_loopback
        machine = socket.gethostname().lower()
        self._names = {"localhost", host.lower(), *(() if self.is_local else (machine, f"{machine}.local"))}

    @property
    def addresses(self) -> list[str]:
        """For a browser, with the token: one for each device that is listened on, and loopback last."""
        hosts = [f"[{self._bound}]" if self._bound.version == 6 else str(self._bound)]
        if self._bound.is_unspecified:
            hosts = [socket.gethostname()] if self._bound.version == 6 else _device_addresses()
        return [f"http://{host}:{self.port}/{self.token}/" for host in hosts]

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self._is_ours(host):
            raise web.HTTPForbidden(text="This is not a name of the server. Use the address that it printed.")
        if origin not in (None, f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="Another site may not call this page.")
        given = request.raw_path.removeprefix("/").partition("/")[0]
        if not (given.isascii() and secrets.compare_digest(given, self.token)):
            raise web.HTTPForbidden(text="The token is missing or wrong. Open the whole address that was printed.")
        return await handler(request)

    def _is_ours(self, host: str) -> bool:
        """Another site can point a name of its own at us, but not a numeric address. A tunnel may change the port."""
        name = re.sub(r":\d+$", "", host).lower()
        try:
            ipaddress.ip_address(name.strip("[]"))
        except ValueError:
            return name in self._names
        return True


def _device_addresses() -> list[str]:
    found = []
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        for _, device in socket.if_nameindex():
            with contextlib.suppress(OSError):  # it has none
                reply = fcntl.ioctl(probe, _GET_INTERFACE_ADDRESS, struct.pack("256s", device.encode()))
                found.append(socket.inet_ntoa(reply[20:24]))
    return sorted(found, key=LOOPBACK.__eq__)
