"""SAM 2.1's weights, under the names that transformers gives them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .graph import Affine, Tensor


@dataclass(frozen=True)
class Weights:
    """Those of one module: `weights / "child"` gives a child's, and `weights["name"]` an array."""

    arrays: Mapping[str, np.ndarray]
    prefix: str = ""

    def __truediv__(self, child: str | int) -> Weights:
        return Weights(self.arrays, f"{self.prefix}{child}.")

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[self.prefix + name]

    def affine(self, child: str | int) -> Affine:
        """Of a linear layer or a 1x1 convolution."""
        matrix = self[f"{child}.weight"]
        return Affine(matrix.reshape(len(matrix), -1).T, self[f"{child}.bias"])

    def norm(self, child: str, x: Tensor, epsilon: float = 1e-5) -> Tensor:
        return x.op("LayerNormalization", self[f"{child}.weight"], self[f"{child}.bias"], epsilon=epsilon)
