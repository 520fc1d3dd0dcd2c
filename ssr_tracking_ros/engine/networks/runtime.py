"""Runs an exported model in ONNX Runtime."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from ..errors import SettingError, TrackerError

_CUDA = "CUDAExecutionProvider"
_NO_CUDA = (
    "device is cuda, but ONNX Runtime cannot use a GPU here: set device to cpu, or replace onnxruntime with "
    "onnxruntime-gpu[cuda,cudnn] and install NVIDIA's driver"
)


def _library() -> Any:
    # Its official builds otherwise store an id for the machine, and report their use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ModuleNotFoundError as error:
        raise TrackerError(
            f"this preset needs {error.name}, which is not installed: beside ROS, run pip install --user --no-deps "
            'onnxruntime; otherwise pip install ".[segment]" or ".[deep]" in the checkout; '
            "or choose a preset without a network, such as ssr-eco-hc"
        ) from error
    return onnxruntime


def wants_cuda(device: str) -> bool:
    offered = _CUDA in _library().get_available_providers()
    if device == "cuda" and not offered:
        raise SettingError(_NO_CUDA)
    return offered and device != "cpu"


def open_session(model: Path, device: str) -> Any:
    """An `InferenceSession` that runs on the calling thread alone, without the GIL. Threads may share it."""
    library = _library()
    options = library.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    providers = ["CPUExecutionProvider"]
    if wants_cuda(device):
        providers.insert(0, _CUDA)
        with contextlib.redirect_stdout(sys.stderr):  # it prints what is missing, and `track` prints its table
            library.preload_dlls()  # the CUDA that pip installs is not on the loader's path
    session = library.InferenceSession(os.fspath(model), options, providers=providers)
    if device == "cuda" and not on_gpu(session):  # it falls back by itself
        raise SettingError(_NO_CUDA)
    return session


def on_gpu(session: Any) -> bool:
    return _CUDA in session.get_providers()
