"""The memory encoder, and the attention that reads its memories.

A key is linear in a memory and in the code for its age. So each memory's keys are made once, and the age's share is
a table. The attention has one head, so values stay at the memory's width, and are projected after they are mixed.
"""

from __future__ import annotations

import numpy as np

from ..layout import CELLS, GRID, MAX_RECENT, MEMORY_LAYERS, MEMORY_TOKENS, MEMORY_WIDTH, SIDE, WIDTH
from .graph import Affine, Graph, Tensor
from .weights import Weights

_PERIOD = 10000
_POINTER_AGES = 15
_EPSILON = 1e-6


def memory_graph(weights: Weights, graph: Graph) -> bytes:
    """Features, the chance that each pixel is the target's, and its pointer, to `keys` for each layer and `values`."""
    own = weights / "memory_encoder"
    x, side = graph.input("chances", 1, 1, SIDE, SIDE) * 20.0 + -10.0, SIDE
    for i in range(4):
        layer, side = own / "mask_downsampler.layers" / i, side // 2
        x = _planes(x, 2 * side) if i else x
        x = x.op("Conv", layer["conv.weight"], layer["conv.bias"], strides=(2, 2), pads=(1,) * 4)
        x = layer.norm("layer_norm", _tokens(x, side), _EPSILON).op("Gelu")
    x = x.linear(own.affine("mask_downsampler.final_conv"))
    x += graph.input("coarse", CELLS, WIDTH).linear(own.affine("feature_projection"))
    for i in range(2):
        layer = own / "memory_fuser.layers" / i
        kernel, bias = layer["depthwise_conv.weight"], layer["depthwise_conv.bias"]
        mixed = _tokens(_planes(x, GRID).op("Conv", kernel, bias, group=WIDTH, pads=(3,) * 4), GRID)
        hidden = layer.norm("layer_norm", mixed, _EPSILON).linear(layer.affine("pointwise_conv1")).op("Gelu")
        x += hidden.linear(layer.affine("pointwise_conv2").scaled(layer["scale"]))
    pointer = graph.input("pointer", WIDTH).reshape(-1, MEMORY_WIDTH)
    values = graph.stack([x.linear(own.affine("projection"), exact=True), pointer])
    placed = values + np.pad(_places(MEMORY_WIDTH), ((0, MEMORY_TOKENS - CELLS), (0, 0)))
    keys = [_rotated(placed, layer, MEMORY_TOKENS, exact=True) for layer in _key_layers(weights)]
    return graph.model(keys=graph.stack(keys).reshape(MEMORY_LAYERS, -1, WIDTH), values=values)


def age_tables(weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """What to add to the keys of cells, and of pointers, by age less one. The first memory's cells take the last."""
    matrices = np.stack([layer.matrix for layer in _key_layers(weights)])
    cells = weights["memory_temporal_positional_encoding"] @ matrices
    cells = (cells.astype(float).view(complex) * np.exp(1j * _angles(CELLS))).view(float)
    ages = np.arange(1, MAX_RECENT + 2)[:, None] / _POINTER_AGES
    angles = ages / _PERIOD ** (np.arange(WIDTH // 2) // 2 * 4 / WIDTH)
    codes = weights.affine("temporal_positional_encoding_projection_layer")(np.hstack([np.sin(angles), np.cos(angles)]))
    return cells.astype(np.float32), (codes[:, None, None] @ matrices).astype(np.float32)


def attention_graph(weights: Weights, graph: Graph) -> bytes:
    """Features to what the decoder takes in their place."""
    x = graph.input("coarse", CELLS, WIDTH) + 0.1 * _places(WIDTH)
    values = graph.input("values", "tokens", MEMORY_WIDTH)
    for i in range(MEMORY_LAYERS):
        layer = weights / "memory_attention.layers" / i
        own, normed = layer / "self_attn", layer.norm("layer_norm1", x)
        query, key = (_rotated(normed, own.affine(name), CELLS) for name in ("q_proj", "k_proj"))
        x += _attended(own, query, key, normed)
        own = layer / "cross_attn_image"
        query = _rotated(layer.norm("layer_norm2", x), own.affine("q_proj"), CELLS)
        x += _attended(own, query, graph.input(f"keys{i}", "tokens", WIDTH), values)
        x += layer.norm("layer_norm3", x).linear(layer.affine("linear1")).op("Relu").linear(layer.affine("linear2"))
    # The decoder adds the code for "no memory" to whatever it is given.
    return graph.model(attended=weights.norm("memory_attention.layer_norm", x) + -weights["no_memory_embedding"][0])


def _attended(weights: Weights, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    mixed = query.dot_rows(keys, WIDTH**-0.5).op("Softmax").op("MatMul", values)
    return mixed.linear(weights.affine("v_proj").then(weights.affine("o_proj")))


def _key_layers(weights: Weights) -> list[Affine]:
    return [weights.affine(f"memory_attention.layers.{i}.cross_attn_image.k_proj") for i in range(MEMORY_LAYERS)]


def _rotated(x: Tensor, layer: Affine, tokens: int, exact: bool = False) -> Tensor:
    angles, x = _angles(tokens), x.linear(layer, exact).reshape(1, tokens, WIDTH)
    return x.op("RotaryEmbedding", [0], np.cos(angles), np.sin(angles), interleaved=1).reshape(tokens, WIDTH)


def _angles(tokens: int) -> np.ndarray:
    """By which the rotary embedding turns each pair of channels. It leaves tokens after the cells as they are."""
    columns_and_rows = np.indices((GRID, GRID))[::-1].reshape(2, -1).T
    angles = (columns_and_rows[..., None] / _PERIOD ** np.arange(0, 1, 4 / WIDTH)).reshape(CELLS, -1)
    return np.pad(angles, ((0, tokens - CELLS), (0, 0)))


def _places(width: int) -> np.ndarray:
    """The sine embedding of each cell."""
    rows_and_columns = (np.indices((GRID, GRID)).reshape(2, -1).T + 1) * 2 * np.pi / GRID
    angles = rows_and_columns[..., None] / _PERIOD ** np.arange(0, 1, 4 / width)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(CELLS, width)


def _tokens(planes: Tensor, side: int) -> Tensor:
    return planes.transpose(0, 2, 3, 1).reshape(side * side, -1)


def _planes(tokens: Tensor, side: int) -> Tensor:
    return tokens.reshape(1, side, side, -1).transpose(0, 3, 1, 2)
