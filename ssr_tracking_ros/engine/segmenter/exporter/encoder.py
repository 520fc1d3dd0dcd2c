"""The Hiera image encoder and its neck.

Tokens stay in Z order within each 32 px square. Every attention window and every pooled group is then a run of
rows, so nothing is transposed between blocks.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..layout import CELLS, GRID, MASK_SIDE, SIDE, TRAINED_SIDE
from .graph import Affine, Graph, Tensor
from .weights import Weights

_MEAN, _DEVIATION = 255 * np.array([[0.406, 0.456, 0.485], [0.225, 0.224, 0.229]])[..., None, None]
"""Blue first."""
_SQUARES = SIDE // 32
_POOLING_BLOCKS = 1, 3, 10
_HEAD_WIDTH = 96


def z_order(squares: int, side: int) -> np.ndarray:
    """The raster index of each token of a `side` by `side` grid that is in Z order within each of `squares`² parts."""
    levels = (side // squares).bit_length() - 1
    raster = np.arange(side * side).reshape([squares, *[2] * levels] * 2)
    return raster.transpose([axis + half for axis in range(levels + 1) for half in (0, levels + 1)]).ravel()


def encoder_graph(weights: Weights, graph: Graph) -> bytes:
    """BGR planes to `coarse` in raster order, and `middle` and `fine` in Z order within each coarse cell."""
    hiera, neck = weights / "vision_encoder.backbone", weights / "vision_encoder.neck.convs"
    tokens = _embedded(hiera, graph.input("patch", 1, 3, SIDE, SIDE))

    def blocks(x: Tensor, indices: range, windows: int) -> Tensor:
        for i in indices:
            x = _block(hiera / "blocks" / i, x, windows, pools=i in _POOLING_BLOCKS)
        return x

    def projected(x: Tensor, level: int) -> Tensor:
        return x.linear(neck.affine(3 - level).then(weights.affine(f"mask_decoder.conv_s{level}")))

    # One row of squares at a time stays in the processor's cache, and gets a range of its own in 8 bits.
    first = [blocks(strip, range(1), _SQUARES) for strip in graph.node("Split", [tokens], outputs=_SQUARES)]
    second = [blocks(strip, range(1, 3), _SQUARES) for strip in first]
    fine, middle = (graph.stack([projected(x, level) for x in strips]) for level, strips in enumerate((first, second)))
    third = blocks(blocks(graph.stack(second), range(3, 4), _SQUARES**2), range(4, 10), 1)
    fourth = blocks(third, range(10, 12), 1)
    cells = np.argsort(z_order(_SQUARES, GRID))
    return graph.model(
        coarse=third.linear(neck.affine(1)).take(cells) + fourth.linear(neck.affine(0)).take(cells // 4),
        middle=middle.reshape(CELLS, -1).take(cells),
        fine=fine.reshape(CELLS, -1).take(cells),
    )


def _embedded(weights: Weights, patch: Tensor) -> Tensor:
    kernel, bias = weights["patch_embed.projection.weight"][:, ::-1], weights["patch_embed.projection.bias"]
    whole = cv2.resize(
        weights["pos_embed"][0].transpose(1, 2, 0), (TRAINED_SIDE // 4,) * 2, None, 0, 0, cv2.INTER_CUBIC
    )
    middle = slice((TRAINED_SIDE - SIDE) // 8, (TRAINED_SIDE + SIDE) // 8)
    places = whole[middle, middle] + np.tile(weights["pos_embed_window"][0].transpose(1, 2, 0), (_SQUARES, _SQUARES, 1))
    order = z_order(_SQUARES, MASK_SIDE)
    x = (patch + -_MEAN).op("Conv", kernel / _DEVIATION, bias, strides=(4, 4), pads=(3,) * 4)
    return x.transpose(0, 2, 3, 1).reshape(len(order), -1).take(order) + places.reshape(len(order), -1)[order]


def _block(weights: Weights, x: Tensor, windows: int, pools: bool) -> Tensor:
    normed, undo = _balanced(weights / "layer_norm1", x)
    qkv = undo.then(weights.affine("attn.qkv"))
    width = len(qkv.bias) // 3

    def pooled(tokens: Tensor) -> Tensor:
        return tokens.reshape(-1, 4, width).op("ReduceMax", axes=[1], keepdims=0)

    query, key, value = (normed.linear(qkv[i * width : (i + 1) * width]) for i in range(3))
    if pools:
        x, query = pooled(normed.linear(undo.then(weights.affine("proj")))), pooled(query)
    query, key, value = (each.reshape(windows, -1, width) for each in (query, key, value))
    attended = query.op("MultiHeadAttention", key, value, num_heads=width // _HEAD_WIDTH)
    x += attended.reshape(-1, width).linear(weights.affine("attn.proj"))
    normed, undo = _balanced(weights / "layer_norm2", x)
    return x + normed.linear(undo.then(weights.affine("mlp.proj_in"))).op("Gelu").linear(weights.affine("mlp.proj_out"))


def _balanced(weights: Weights, x: Tensor) -> tuple[Tensor, Affine]:
    """A layer norm with half of its gain, and the rest for the next layer to absorb. Both then round better."""
    rest = np.sqrt(np.maximum(np.abs(weights["weight"]), 0.05))
    return x.op("LayerNormalization", weights["weight"] / rest, epsilon=1e-6), Affine(np.diag(rest), weights["bias"])
