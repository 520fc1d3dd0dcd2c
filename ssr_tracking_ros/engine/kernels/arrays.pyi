import numpy as np

def matrix_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b`, always on the calling thread."""
