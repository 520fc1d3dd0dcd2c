"""SAM 2.1's published weights to ONNX models. It needs no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from .decoder_graph import decoder
from .encoder_graph import encoder
from .graph import Graph
from .memory_graph import age_tables, memory_attention, memory_encoder
from .weights import Weights

REPOSITORY = "facebook/sam2.1-hiera-tiny"


def export(folder: Path, file: str) -> dict[str, Any]:
    weights = Weights(load_file(file or hf_hub_download(REPOSITORY, "model.safetensors")))
    for build in encoder, memory_attention, decoder, memory_encoder:
        for precision in "int8", "float32":
            (folder / f"{build.__name__}.{precision}.onnx").write_bytes(build(weights, Graph(precision == "int8")))
    for name, table in age_tables(weights).items():
        np.save(folder / f"aged_{name}.npy", table)
    return {}
