"""The Hiera image encoder and its neck.

Tokens stay in Z order within each 32 px square. Every attention window and every pooled group is then a run of
rows, so nothing is transposed between blocks.
"""

from __future__ import annotations

import cv2
import numpy as np

from .graph import Graph, Tensor
from .layout import CELLS, GRID, MASK_SIDE, SIDE
from .weights import Weights

_MEAN, _DEVIATION = 255 * np.array([[0.406, 0.456, 0.485], [0.225, 0.224, 0.229]])[..., None, None]
"""Blue first."""
_STAGES = (0,), (1, 2), (3, 4, 5, 6, 7, 8, 9), (10, 11)
_WINDOWS = 49, 49, 49, 49, 1, 1, 1, 1, 1, 1, 1, 1
"""How many each block has."""
_HEAD_WIDTH = 96
_EPSILON = 1e-6


def z_order(squares: int, side: int) -> np.ndarray:
    """The raster index of each token of a `side` by `side` grid that is in Z order within each of `squares`² parts."""
    levels = (side // squares).bit_length() - 1
    raster = np.arange(side * side).reshape([squares, *[2] * levels] * 2)
    return raster.transpose([axis + half for axis in range(levels + 1) for half in (0, levels + 1)]).ravel()


def encoder(weights: Weights, graph: Graph) -> bytes:
    """BGR planes to `coarse` in raster order, and `middle` and `fine` in Z order within each coarse cell."""
    hiera, neck = weights / "vision_encoder.backbone", weights / "vision_encoder.neck.convs"
    x = _embedded(hiera, graph.input("patch", 1, 3, SIDE, SIDE))
    maps = []
    for stage, blocks in enumerate(_STAGES):
        for block in blocks:
            x = _block(hiera / "blocks" / block, x, _WINDOWS[block], pools=stage > 0 and block == blocks[0])
        maps.append(x)
    cells = np.argsort(z_order(GRID // 2, GRID))
    coarse = maps[2].linear(neck.affine(1)).take(cells) + maps[3].linear(neck.affine(0)).take(cells // 4)
    fine, middle = (
        maps[i].linear(neck.affine(3 - i).then(weights.affine(f"mask_decoder.conv_s{i}"))).reshape(CELLS, -1)
        for i in range(2)
    )
    return graph.model(coarse=coarse, middle=middle.take(cells), fine=fine.take(cells))


def _embedded(weights: Weights, patch: Tensor) -> Tensor:
    kernel, bias = weights["patch_embed.projection.weight"][:, ::-1], weights["patch_embed.projection.bias"]
    background = cv2.resize(weights["pos_embed"][0].transpose(1, 2, 0), (MASK_SIDE,) * 2, None, 0, 0, cv2.INTER_CUBIC)
    places = background + np.tile(weights["pos_embed_window"][0].transpose(1, 2, 0), (GRID // 2, GRID // 2, 1))
    order = z_order(GRID // 2, MASK_SIDE)
    x = (patch + -_MEAN).op("Conv", kernel / _DEVIATION, bias, strides=(4, 4), pads=(3,) * 4)
    return x.transpose(0, 2, 3, 1).reshape(len(order), -1).take(order) + places.reshape(len(order), -1)[order]


def _block(weights: Weights, x: Tensor, windows: int, pools: bool) -> Tensor:
    normed, qkv = weights.norm("layer_norm1", x, _EPSILON), weights.affine("attn.qkv")
    width = len(qkv.bias) // 3

    def pooled(tokens: Tensor) -> Tensor:
        return tokens.reshape(-1, 4, width).op("ReduceMax", axes=[1], keepdims=0)

    query, key, value = (normed.linear(qkv[i * width : (i + 1) * width]) for i in range(3))
    if pools:
        x, query = pooled(normed.linear(weights.affine("proj"))), pooled(query)
    query, key, value = (each.reshape(windows, -1, width) for each in (query, key, value))
    attended = query.op("MultiHeadAttention", key, value, num_heads=width // _HEAD_WIDTH)
    x += attended.reshape(-1, width).linear(weights.affine("attn.proj"))
    hidden = weights.norm("layer_norm2", x, _EPSILON).linear(weights.affine("mlp.proj_in")).op("Gelu")
    return x + hidden.linear(weights.affine("mlp.proj_out"))
