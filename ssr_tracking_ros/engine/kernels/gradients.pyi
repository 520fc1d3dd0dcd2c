import numpy as np

def hog_batch(patches: np.ndarray, cell: int) -> np.ndarray:
    """(n, 1 or 3, rows, columns) patches, whole cells in size, to (n, 31, rows / cell, columns / cell)."""
