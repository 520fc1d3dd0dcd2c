"""The prompt encoder and the mask decoder."""

from __future__ import annotations

import numpy as np
import onnx

from ..layout import CELLS, GRID, MASK_SIDE, SIDE, TRAINED_SIDE, WIDTH
from .encoder import z_order
from .graph import Affine, Graph, Tensor
from .weights import Weights

_HEADS = 8
_MASKS = 4


def decoder_graph(weights: Weights, graph: Graph) -> bytes:
    """Features and labelled points to four masks. Labels are SAM's: 1 a click, 2 and 3 a box's corners, -1 padding."""
    own = weights / "mask_decoder"
    learnt = np.vstack([own[f"{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")])
    prompts = graph.stack([learnt, _prompts(weights / "prompt_encoder", graph)])
    unmasked = weights["no_memory_embedding"][0] + weights["prompt_encoder.no_mask_embed.weight"]
    cells = graph.input("coarse", CELLS, WIDTH) + unmasked
    centres = (np.indices((GRID, GRID))[::-1].reshape(2, -1).T + 0.5) * SIDE / GRID
    angles = (centres - SIDE / 2) @ _frequencies(weights / "shared_image_embedding")
    tokens, cells = _two_way(own / "transformer", prompts, cells, np.hstack([np.sin(angles), np.cos(angles)]))

    middle = _doubled(own / "upscale_conv1", cells) + graph.input("middle", CELLS, WIDTH)
    middle = own.norm("upscale_layer_norm", middle.reshape(4 * CELLS, -1), 1e-6).op("Gelu")
    fine = _doubled(own / "upscale_conv2", middle) + graph.input("fine", CELLS, 2 * WIDTH).reshape(4 * CELLS, -1)
    kernels = [_head(own / "output_hypernetworks_mlps" / i, tokens.take([2 + i])) for i in range(_MASKS)]
    odds = graph.stack(kernels).dot_rows(fine.op("Gelu").reshape(16 * CELLS, -1))
    return graph.model(
        odds=odds.take(np.argsort(z_order(GRID, MASK_SIDE)), axis=1).reshape(_MASKS, MASK_SIDE, MASK_SIDE),
        quality=_head(own / "iou_prediction_head", tokens.take([1])).op("Sigmoid").reshape(_MASKS),
        presence=_head(own / "pred_obj_score_head", tokens.take([0])).reshape(1),
        pointers=_head(weights / "object_pointer_proj", tokens.take(2 + np.arange(_MASKS))),
    )


def _prompts(weights: Weights, graph: Graph) -> Tensor:
    points, labels = graph.input("points", "count", 2), graph.input("labels", "count", kind=onnx.TensorProto.INT64)
    angles = (points + -SIDE / 2).op("MatMul", _frequencies(weights / "shared_embedding"))
    kinds = graph.constant(np.vstack([weights["point_embed.weight"], weights["not_a_point_embed.weight"]]))
    placed = graph.constant([[1.0]] * 4 + [[0.0]])
    return angles.op("Sin").op("Concat", angles.op("Cos"), axis=1) * placed.take(labels) + kinds.take(labels)


def _frequencies(weights: Weights) -> np.ndarray:
    """In radians for each pixel from the middle."""
    return weights["positional_embedding"] * 4 * np.pi / TRAINED_SIDE


def _two_way(weights: Weights, prompts: Tensor, cells: Tensor, places: np.ndarray) -> tuple[Tensor, Tensor]:
    tokens = prompts
    for i in range(2):
        layer, placed = weights / "layers" / i, cells + places
        query = tokens + prompts if i else tokens
        attended = _attention(layer / "self_attn", query, query, tokens)
        tokens = layer.norm("layer_norm1", tokens + attended if i else attended)
        tokens += _attention(layer / "cross_attn_token_to_image", tokens + prompts, placed, cells)
        tokens = layer.norm("layer_norm2", tokens)
        tokens += tokens.linear(layer.affine("mlp.proj_in")).op("Relu").linear(layer.affine("mlp.proj_out"))
        tokens = layer.norm("layer_norm3", tokens)
        cells += _attention(layer / "cross_attn_image_to_token", placed, tokens + prompts, tokens)
        cells = layer.norm("layer_norm4", cells)
    tokens += _attention(weights / "final_attn_token_to_image", tokens + prompts, cells + places, cells)
    return weights.norm("layer_norm_final_attn", tokens), cells


def _attention(weights: Weights, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    width = len(weights["q_proj.bias"])
    query, key, value = (
        x.linear(weights.affine(f"{name}_proj")).reshape(1, -1, width) for name, x in zip("qkv", (query, key, value))
    )
    attended = query.op("MultiHeadAttention", key, value, num_heads=_HEADS)
    return attended.reshape(-1, width).linear(weights.affine("o_proj"))


def _doubled(weights: Weights, x: Tensor) -> Tensor:
    """A 2x2 transposed convolution. A row of the result holds a token's four children."""
    kernel = weights["weight"]
    return x.linear(Affine(kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1), np.tile(weights["bias"], 4)))


def _head(weights: Weights, x: Tensor) -> Tensor:
    for name in "proj_in", "layers.0":
        x = x.linear(weights.affine(name), exact=True).op("Relu")
    return x.linear(weights.affine("proj_out"), exact=True)
