"""Ways to run a cut network: ONNX Runtime on the CPU, where it beats torch, and torch on a GPU."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable

import numpy as np
import onnx  # noqa: F401  (torch's exporter needs it, and would say so only by an error of its own)
import onnxruntime
import torch

from ..errors import SettingError
from .cnn_network import trial_input

Runner = Callable[[np.ndarray], list[np.ndarray]]


def chosen_device(device: str) -> str:
    """cpu or cuda."""
    if device != "cpu" and torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise SettingError("device is cuda, but torch finds no GPU: set device to cpu, or install torch for CUDA")
    return "cpu"


def onnx_runner(network: torch.nn.Module, strides: tuple[int, ...]) -> Runner:
    """Runs on the calling thread alone, without the GIL."""
    exported = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but takes a fraction of a second
        torch.onnx.export(
            network,
            (trial_input(strides),),
            exported,  # type: ignore[arg-type]
            input_names=["images"],
            dynamic_axes={"images": {0: "count", 2: "rows", 3: "columns"}},
            dynamo=False,
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported.getvalue(), options, providers=["CPUExecutionProvider"])

    def run(images: np.ndarray) -> list[np.ndarray]:
        # One image at a time stays in the processor's cache, and its result does not depend on the others.
        results = [session.run(None, {"images": image[None]}) for image in images]
        return results[0] if len(results) == 1 else [np.concatenate(maps) for maps in zip(*results)]

    return run


def torch_runner(network: torch.nn.Module, device: str) -> Runner:
    network = network.to(device)
    return lambda images: [found.cpu().numpy() for found in network(torch.from_numpy(images).to(device))]
