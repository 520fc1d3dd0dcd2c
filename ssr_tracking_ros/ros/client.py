"""Calls to a running tracker node, for programs that have no executor of their own."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.client import Client
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.task import Future

from ..engine.errors import TrackerError
from .process import own_node

_RETRY_SECONDS, _POLL = 1.0, 0.1


class RequestError(TrackerError):
    """A request that the node refused, or did not answer."""


def first_reply(client: Any, wait: Callable[[Future, float], object], timeout: float, **fields: object) -> Any:
    """The reply to an empty request, or another harmless one, which is repeated until one comes; None after `timeout`.

    A service can be ready before it has discovered the way back to a client, and then drops its reply. An empty
    request changes nothing in the node. Once one is answered, the real one needs sending only once.
    `wait` spins until a future is done, for at most so many seconds.
    """
    deadline, patience = time.monotonic() + timeout, _RETRY_SECONDS
    while (left := deadline - time.monotonic()) > 0:
        future = client.call_async(client.srv_type.Request(**fields))
        wait(future, min(patience, left))
        if future.done():
            return future.result()
        client.remove_pending_request(future)
        patience *= 2  # or a link that is slower than that would never deliver a reply in time
    return None


class TrackerClient(ExitStack):
    """A context manager. A caller that subscribes through its `node` spins its `executor`.

    Once `stop` is set, a call that is waiting gives up.
    """

    def __init__(self, node_name: str, timeout: float) -> None:
        super().__init__()
        self.target = "/" + node_name.strip("/")
        self._timeout, self.stop = timeout, threading.Event()
        self.node = self.enter_context(own_node("ssr_tracking_client"))
        self.executor = SingleThreadedExecutor(context=self.node.context)
        self.executor.add_node(self.node)
        self.callback(self.executor.shutdown)
        self._clients: dict[str, Client] = {}  # those that the node has answered

    def connect(self, service_type: Any, name: str, **fields: object) -> Client:
        """A client that the service has answered, so that no reply to it is lost. See `first_reply`."""
        if name not in self._clients:
            client = self._discover(service_type, name)
            self._answered(first_reply(client, self._wait, self._timeout, **fields))
            self._clients[name] = client
        return self._clients[name]

    def call(self, service_type: Any, name: str, **fields: object) -> Any:
        """The response, or a `RequestError` that says why there is no successful one."""
        reply = self._request(service_type, name, **fields)
        if not reply.success:
            raise RequestError(reply.message)
        return reply

    def set_parameter(self, name: str, value: str) -> None:
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        (result,) = self._request(SetParameters, "set_parameters", parameters=parameters).results
        if not result.successful:
            raise RequestError(result.reason)

    def _request(self, service_type: Any, name: str, **fields: object) -> Any:
        future = self.connect(service_type, name).call_async(service_type.Request(**fields))
        self._wait(future, self._timeout)
        return self._answered(future.result())

    def _wait(self, future: Future, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not future.done() and time.monotonic() < deadline:
            self.executor.spin_once(_POLL)
            if self.stop.is_set():
                raise RequestError("stopped before the node answered")

    def _answered(self, reply: Any) -> Any:
        if reply is None:
            raise RequestError(f"{self.target} did not answer in {self._timeout:g} s; it may still be loading")
        return reply

    def _discover(self, service_type: Any, name: str) -> Client:
        try:
            client = self.node.create_client(service_type, f"{self.target}/{name}")
        except rclpy.exceptions.NameValidationException:
            raise RequestError(f"{self.target!r} is not a valid node name") from None
        deadline = time.monotonic() + self._timeout
        while not client.wait_for_service(_POLL):
            if self.stop.is_set() or time.monotonic() > deadline:
                raise RequestError(f"there is no tracker node named {self.target}; {self._where_else()}")
        return client

    def _where_else(self) -> str:
        names = [
            name.removesuffix("/init_target")
            for name, _ in self.node.get_service_names_and_types()
            if name.endswith("/init_target") and not name.startswith(f"{self.target}/")
        ]
        return f"there is {', '.join(names)}" if names else "start one, with the same ROS_DOMAIN_ID"
