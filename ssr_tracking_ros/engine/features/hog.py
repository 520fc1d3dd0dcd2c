"""Felzenszwalb's histograms of oriented gradients: 18 signed, 9 unsigned and 4 energy channels."""

import numpy as np

from ..kernels.gradients import hog_batch


def hog(patch: np.ndarray, cell: int) -> np.ndarray:
    features: np.ndarray = hog_batch(patch[None], cell)[0]
    return features
