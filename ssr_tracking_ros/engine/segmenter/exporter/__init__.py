"""SAM 2.1's published weights to ONNX models. It needs no torch."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tqdm import tqdm

from ...networks.errors import reading_weights
from .decoder import decoder_graph
from .encoder import encoder_graph
from .graph import Graph
from .memory import age_tables, attention_graph, memory_graph
from .weights import Weights

REPOSITORY = "facebook/sam2.1-hiera-tiny"
_GRAPHS = {"encoder": encoder_graph, "attention": attention_graph, "decoder": decoder_graph, "memory": memory_graph}


def export(folder: Path, file: str) -> dict[str, Any]:
    with reading_weights(REPOSITORY, file):
        weights = Weights(load_file(file or hf_hub_download(REPOSITORY, "model.safetensors")))
    for name, precision in tqdm(list(itertools.product(_GRAPHS, ("int8", "float32"))), "exporting", disable=None):
        with reading_weights(REPOSITORY, file):  # another network's lack some names
            model = _GRAPHS[name](weights, Graph(quantised=precision == "int8"))
        (folder / f"{name}.{precision}.onnx").write_bytes(model)
    np.savez(folder / "ages.npz", *age_tables(weights))
    return {"weights": REPOSITORY, "licence": "Apache-2.0"}
