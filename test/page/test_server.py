"""The page's server on loopback, through plain HTTP and a WebSocket: its guards, and its pace."""

import asyncio
import contextlib
import http.client
import json
import socket
import time

import aiohttp
import cv2
import numpy as np
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from ssr_tracking_ros.media.errors import InputError
from ssr_tracking_ros.page import server
from ssr_tracking_ros.page.access import TOKEN_VARIABLE
from ssr_tracking_ros.page.announce import qr_code
from ssr_tracking_ros.page.commands import parse
from ssr_tracking_ros.page.server import MAX_MESSAGE_BYTES, MAX_VIEWERS, MAX_WAITING, PageServer
from ssr_tracking_ros.page.state import Picture, State
from ssr_tracking_ros.page.viewer import PACE

UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE["Sec-WebSocket-Key"] = "dGhlIHNhbXBsZSBub25jZQ=="
PATHS = {"": 200, "page.js": 200, "icon.svg": 200, "socket": 101}
SEEN = {"action": "seen", "responses": False}


@pytest.fixture
def page():
    with PageServer(State("test", live=True)) as page:
        yield page


def get(page, path, **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", page.access.port, timeout=60)) as connection:
        connection.request("GET", path, headers={**(UPGRADE if path.endswith("socket") else {}), **headers})
        return connection.getresponse()


def talk(page, conversation):
    async def connected():
        async with aiohttp.ClientSession() as session, session.ws_connect(page.access.addresses[0] + "socket") as link:
            return await asyncio.wait_for(conversation(link), 60)

    return asyncio.run(connected())


async def update(link, acknowledge=True):
    header, _, jpegs = (await link.receive_bytes()).partition(b"\n")
    if acknowledge:
        await link.send_json(SEEN)
    return {**json.loads(header), "jpegs": jpegs}


async def replies(link):
    while not (found := (await update(link))["replies"]):
        pass
    return found


def test_it_listens_on_loopback_with_a_new_token_each_time(page):
    assert page.access.socket.getsockname()[0] == "127.0.0.1"
    assert page.access.addresses == [f"http://127.0.0.1:{page.access.port}/{page.access.token}/"]
    with PageServer(page.state) as other:
        assert other.access.token != page.access.token and len(other.access.token) >= 22


@pytest.mark.parametrize("path", PATHS)
def test_every_request_needs_the_token(page, path):
    token = page.access.token
    assert get(page, f"/{token}/{path}").status == PATHS[path]
    for wrong in ("", "/", f"/{token[:-1]}", f"/{token}x", f"/{token.swapcase()}", "/%C3%A9", f"/x/{token}"):
        refusal = get(page, f"{wrong}/{path}")
        assert refusal.status == 403 and token not in str(refusal.headers)


@pytest.mark.parametrize("path", PATHS)
def test_the_token_is_no_use_from_another_site_or_under_another_name(page, path):
    port, address = page.access.port, f"/{page.access.token}/{path}"
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}", f"http://localhost:{port}"):
        assert get(page, address, Origin=origin).status == 403
    for host in (f"other.example:{port}", "localhost.other.example", "127.0.0.1.other.example"):
        assert get(page, address, Host=host, Origin=f"http://{host}").status == 403
    for tunnel in ("localhost:9000", "[::1]:9000"):
        assert get(page, address, Host=tunnel, Origin=f"http://{tunnel}").status == PATHS[path]


def test_only_the_pages_files_are_served_and_no_site_may_frame_them(page):
    base = f"/{page.access.token}"
    assert get(page, base).headers["Location"] == f"{base}/"
    assert {get(page, f"{base}/{path}").status for path in ("../server.py", "..%2Fserver.py", "absent.js")} == {404}
    headers = get(page, f"{base}/").headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Referrer-Policy"] == "no-referrer"


def test_a_token_of_ones_own_must_be_long(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "robot")
    with pytest.raises(InputError, match="16 to 128"):
        PageServer(State("test", live=True))


def test_a_port_in_use_and_an_empty_host_are_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        PageServer(State("test", live=True), port=taken.getsockname()[1])
    with pytest.raises(InputError, match="host is empty"):
        PageServer(State("test", live=True), host="")


def test_a_malformed_message_is_answered_with_its_fault_and_reaches_nothing(page):
    start = {"action": "start", "stamp": "1", "box": [0, 0, 1, 1]}
    faults = [
        ("{", "not JSON"),
        ("[" * 4000, "not JSON"),
        ("[]", "actions"),
        ({"action": ["remove"]}, "actions"),
        ({"action": "remove"}, "takes id"),
        ({"action": "remove", "id": 1}, "an id"),
        ({"action": "remove", "id": "a\x1b[2J"}, "an id"),
        ({"action": "rename", "id": "a", "new_id": "\ud800"}, "an id"),
        ({"action": "follow", "id": "a" * 65}, "an id"),
        ({**start, "stamp": "9" * 19}, "a stamp"),
        ({**start, "box": [0, 0, float("nan"), 1]}, "a box"),
        ({**start, "box": [0, 0, 10**400, 1]}, "a box"),
    ]

    async def conversation(link):
        for message, fault in faults:
            await link.send_str(message if isinstance(message, str) else json.dumps(message))
            (reply,) = await replies(link)
            assert not reply["success"] and fault in reply["message"]
        await link.send_json(start)
        await asyncio.to_thread(page.serve, lambda command: f"did {command.action} {command.box.width}", 60)
        assert await replies(link) == [{"action": "start", "success": True, "message": "did start 1.0"}]

    talk(page, conversation)


values = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=5), st.lists, max_leaves=5)


@given(st.sampled_from(["hold", "start", "rename"]), st.dictionaries(st.sampled_from(["id", "stamp", "box"]), values))
def test_any_message_is_a_command_or_a_refusal(action, fields):
    try:
        assert parse(json.dumps({"action": action, **fields})).action == action
    except InputError as error:
        assert len(str(error)) < 100


def test_an_oversized_message_closes_its_socket_alone(page):
    async def conversation(link):
        await link.send_json({"action": "remove", "id": "a" * MAX_MESSAGE_BYTES})
        async for _ in link:
            pass
        return link.close_code

    assert talk(page, conversation) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
    assert talk(page, update)["title"] == "test"


def test_waiting_commands_and_open_pages_are_limited(page):
    async def conversation(link):
        for _ in range(MAX_WAITING + 1):
            await link.send_json({"action": "remove", "id": "a"})
        assert "too many commands" in (await replies(link))[0]["message"]
        async with aiohttp.ClientSession() as session:
            others = [await session.ws_connect(page.access.addresses[0] + "socket") for _ in range(MAX_VIEWERS - 1)]
            await update(others[-1])
            assert get(page, f"/{page.access.token}/socket").status == 503

    talk(page, conversation)


def test_a_page_that_reconnects_while_the_server_stops_is_refused(monkeypatch):
    """It would hold the server up until its heartbeat failed."""
    statuses, close = [], web.WebSocketResponse.close

    async def reconnect_first(self, **options):
        if "code" in options:
            statuses.append((await asyncio.to_thread(get, page, path)).status)
        return await close(self, **options)

    monkeypatch.setattr(web.WebSocketResponse, "close", reconnect_first)
    monkeypatch.setattr(server, "GOODBYE_SECONDS", 60)
    with PageServer(State("test", live=True)) as page:
        path = f"/{page.access.token}/socket"
        link = http.client.HTTPConnection("127.0.0.1", page.access.port, timeout=60)
        link.request("GET", path, headers=UPGRADE)
        assert link.getresponse().status == 101
        while not page.is_watched:
            time.sleep(0.01)
    assert statuses == [503]


def test_a_page_that_falls_behind_gets_the_newest_picture_and_no_backlog(page):
    async def conversation(link):
        for number in range(1, 51):
            page.show(State("test", True, Picture(b"jpeg", number)))
            await asyncio.sleep(0.002)
        for _ in range(PACE.unacknowledged):
            await update(link, acknowledge=False)
        await link.send_json(SEEN)
        return (await update(link))["picture"]["stamp"]

    assert talk(page, conversation) == "50"


def test_pictures_get_smaller_while_they_are_slow_to_arrive(page):
    noise = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8))[1].tobytes()

    async def conversation(link):
        await update(link)
        while True:
            page.show(State("test", True, Picture(noise)))
            await asyncio.sleep(0.4)
            if 0 < len(jpeg := (await update(link))["jpegs"]) < len(noise) / 2:
                return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)

    assert talk(page, conversation).shape == (96, 128, 3)


def test_the_qr_code_reads_back_as_the_address():
    address = "http://192.0.2.1:40123/0123456789abcdefghijkl/"
    lines = [line.removeprefix("\033[30;107m").removesuffix("\033[0m") for line in qr_code(address).splitlines()]
    light = [[block not in dark for block in line] for line in lines for dark in ("▀█", "▄█")]
    assert cv2.QRCodeDetector().detectAndDecode(np.kron(light, np.full((8, 8), 255)).astype(np.uint8))[0] == address
