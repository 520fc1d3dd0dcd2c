"""Writes an ONNX graph from NumPy weights, with its matrix products in float32 or in 8 bits."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = {"FusedMatMul", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention", "RotaryEmbedding"}
_OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
_IR_VERSION = 8


@dataclass(frozen=True)
class Affine:
    """x @ matrix + bias."""

    matrix: np.ndarray
    bias: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.matrix + self.bias

    def __getitem__(self, outputs: slice | np.ndarray) -> Affine:
        return Affine(self.matrix[:, outputs], self.bias[outputs])

    def then(self, other: Affine) -> Affine:
        return Affine(self.matrix @ other.matrix, other(self.bias))

    def scaled(self, gain: np.ndarray | float) -> Affine:
        return Affine(self.matrix * gain, self.bias * gain)


@dataclass(frozen=True)
class Tensor:
    graph: Graph
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> Tensor:
        return self.graph.node(kind, [self, *others], **attributes)[0]

    def __add__(self, other: Any) -> Tensor:
        return self.op("Add", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.op("Mul", other)

    def reshape(self, *shape: int) -> Tensor:
        return self.op("Reshape", shape)

    def transpose(self, *axes: int) -> Tensor:
        return self.op("Transpose", perm=axes)

    def take(self, indices: Any, axis: int = 0) -> Tensor:
        return self.op("Gather", indices, axis=axis)

    def dot_rows(self, other: Tensor, gain: float = 1.0) -> Tensor:
        """gain * self @ other.T"""
        return self.op("FusedMatMul", other, transB=1, alpha=gain)

    def linear(self, layer: Affine, exact: bool = False) -> Tensor:
        if exact or not self.graph.quantised:
            return self.op("MatMul", layer.matrix) + layer.bias
        # An x86 processor without VNNI adds the products of two neighbouring rows in 16 bits, which must not saturate.
        pairs = layer.matrix[::2] + layer.matrix[1::2]
        steps = np.maximum(np.abs(layer.matrix).max(0), np.abs(pairs).max(0, initial=1e-12)) / 127
        levels = np.rint(layer.matrix / steps).astype(np.int8)
        own, step, zero = self._levels
        return own.op("MatMulIntegerToFloat", levels, step, steps, zero, np.zeros(len(steps), np.int8), layer.bias)

    @functools.cached_property
    def _levels(self) -> list[Tensor]:
        """In 8 bits over its own range, with the step and the zero. A fixed range saves 2%, and errs more."""
        return self.graph.node("DynamicQuantizeLinear", [self], outputs=3)


class Graph:
    def __init__(self, quantised: bool) -> None:
        self.quantised = quantised
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, onnx.TensorProto] = {}

    def input(self, name: str, *shape: int | str, kind: int = onnx.TensorProto.FLOAT) -> Tensor:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return Tensor(self, name)

    def constant(self, value: Any) -> Tensor:
        array = np.asarray(value)
        tensor = numpy_helper.from_array(array.astype(np.float32) if array.dtype.kind == "f" else array)
        tensor.name = hashlib.sha256(tensor.SerializeToString()).hexdigest()[:16]
        self._constants[tensor.name] = tensor
        return Tensor(self, tensor.name)

    def node(self, kind: str, inputs: Sequence[Any], outputs: int = 1, **attributes: Any) -> list[Tensor]:
        """Inputs that are not tensors become constants."""
        name = f"{kind}{len(self._nodes)}"
        read = [(each if isinstance(each, Tensor) else self.constant(each)).name for each in inputs]
        written = [f"{name}.{i}" for i in range(outputs)]
        domain = _CONTRIB if kind in _CONTRIB_OPERATORS else ""
        self._nodes.append(helper.make_node(kind, read, written, name, domain=domain, **attributes))
        return [Tensor(self, each) for each in written]

    def stack(self, parts: Sequence[Any]) -> Tensor:
        return self.node("Concat", parts, axis=0)[0]

    def model(self, **outputs: Tensor) -> bytes:
        nodes = self._nodes + [helper.make_node("Identity", [each.name], [name]) for name, each in outputs.items()]
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(nodes, "graph", self._inputs, results, list(self._constants.values()))
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION).SerializeToString()
