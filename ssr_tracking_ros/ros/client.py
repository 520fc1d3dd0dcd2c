"""Calls to a running tracker node, for programs that have no executor of their own."""

from __future__ import annotations

from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor

from .frames import RequestError


class TrackerClient:
    """A context manager with its own ROS context, so that it leaves the caller's alone."""

    def __init__(self, node_name: str, timeout: float) -> None:
        self._target = "/" + node_name.strip("/")
        self._timeout = timeout
        self._context = rclpy.Context()
        self._context.init(args=[])
        self._node = rclpy.create_node("ssr_tracking_client", context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._clients: dict[str, Any] = {}

    def __enter__(self) -> TrackerClient:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()

    def call(self, service_type: Any, name: str, **fields: object) -> Any:
        """The response, or a `RequestError` that says why there is no successful one."""
        if name not in self._clients:
            try:
                self._clients[name] = self._node.create_client(service_type, f"{self._target}/{name}")
            except rclpy.exceptions.NameValidationException:
                raise RequestError(f"{self._target!r} is not a valid node name") from None
        client = self._clients[name]
        if not client.wait_for_service(self._timeout):
            raise RequestError(f"there is no tracker node named {self._target}; {self._where_else()}")
        future = client.call_async(service_type.Request(**fields))
        self._executor.spin_until_future_complete(future, self._timeout)
        if not future.done():
            raise RequestError(f"{self._target} did not answer in {self._timeout:g} s; it may still be loading")
        if not future.result().success:
            raise RequestError(future.result().message)
        return future.result()

    def _where_else(self) -> str:
        names = [
            name.removesuffix("/init_target")
            for name, _ in self._node.get_service_names_and_types()
            if name.endswith("/init_target") and not name.startswith(f"{self._target}/")
        ]
        return f"there is {', '.join(names)}" if names else "start one, with the same ROS_DOMAIN_ID"
