"""Run a function of tensors as one CUDA graph: one launch, in place of one for each small step."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

_LAUNCHING = threading.RLock()
"""A graph has one set of buffers, and no other graph may be launched while one is recorded."""


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: Sequence[Tensor]


class Graphed:
    """`function` is recorded once for each set of input shapes. It must not branch on a tensor, or write to an input.

    The inputs may be on any device. The outputs are the caller's own, and the call does not wait for them.
    On the CPU, `function` is simply called.
    """

    def __init__(self, function: Callable[..., Sequence[Tensor]], device: str) -> None:
        self._function, self._device = function, device
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}

    def __call__(self, *inputs: Tensor) -> list[Tensor]:
        if self._device == "cpu":
            return list(self._function(*inputs))
        shapes = tuple(tensor.shape for tensor in inputs)
        with _LAUNCHING:
            recording = self._recordings.get(shapes) or self._recordings.setdefault(shapes, self._record(inputs))
            for buffer, tensor in zip(recording.inputs, inputs, strict=True):
                buffer.copy_(tensor, non_blocking=True)
            recording.graph.replay()
            return [tensor.clone() for tensor in recording.outputs]

    def _record(self, inputs: Sequence[Tensor]) -> _Recording:
        buffers = [tensor.to(self._device, copy=True, memory_format=torch.contiguous_format) for tensor in inputs]
        graph, (stream, pool) = torch.cuda.CUDAGraph(), _studio()
        stream.wait_stream(torch.cuda.current_stream())
        # By default, convolutions round to three digits and may differ between runs.
        with torch.cuda.stream(stream), torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            self._function(*buffers)  # libraries set themselves up on first use, which cannot be recorded
            with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
                outputs = self._function(*buffers)
        return _Recording(graph, buffers, outputs)


@functools.cache
def _studio() -> tuple[torch.cuda.Stream, Any]:
    """The stream to record on, and one pool for every graph's working memory, since they run one at a time."""
    return torch.cuda.Stream(), torch.cuda.graph_pool_handle()
