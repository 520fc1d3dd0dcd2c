import numpy as np

def hog(patch: np.ndarray, cell: int) -> np.ndarray:
    """(1 or 3, rows, columns) to (31, rows // cell, columns // cell): 18 signed, 9 unsigned and 4 energy channels."""
