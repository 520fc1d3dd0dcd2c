"""The settings as ROS parameters: declared with their ranges, and validated before they apply."""

from __future__ import annotations

from collections.abc import Callable

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..engine.errors import SettingError
from ..engine.settings import SettingSpec
from .settings import OWNED_BY_ROS, READ_ONLY, Configuration, resembles


class Parameters:
    """Declares the parameters on a node that has declared its overrides automatically.

    Raises `SettingError` for an override that is misspelt or out of range.
    """

    def __init__(self, node: Node, on_change: Callable[[Configuration], None]) -> None:
        self._on_change = on_change
        given = {name: node.get_parameter(name).value for name in node.get_parameters_by_prefix("")}
        defaults = Configuration.from_parameters({name: value for name, value in given.items() if name == "tracker"})
        ours = {name: value for name, value in given.items() if resembles(name, defaults.names())}
        for name in sorted(given.keys() - ours.keys()):
            if not name.startswith(OWNED_BY_ROS):
                node.get_logger().warning(f"ignoring the parameter {name!r}, which this node does not have")
        self.current = defaults.changed(ours)
        for name in ours:
            node.undeclare_parameter(name)
        for spec in self.current.parameters():
            node.declare_parameter(spec.name, spec.value, _descriptor(spec), ignore_override=True)
        node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        known = self.current.names()
        try:
            self.current = self.current.changed({each.name: each.value for each in parameters if each.name in known})
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._on_change(self.current)
        return SetParametersResult(successful=True)


def _descriptor(spec: SettingSpec) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=spec.description,
        read_only=spec.name in READ_ONLY,
        dynamic_typing=spec.type is float,  # so that 1 may stand for 1.0
        additional_constraints=f"one of: {', '.join(spec.choices)}" if spec.choices else "",
    )
    if spec.minimum is not None and spec.maximum is not None:
        if spec.type is int:
            descriptor.integer_range = [IntegerRange(from_value=int(spec.minimum), to_value=int(spec.maximum))]
        else:
            limits = FloatingPointRange(from_value=float(spec.minimum), to_value=float(spec.maximum))
            descriptor.floating_point_range = [limits]
    return descriptor
