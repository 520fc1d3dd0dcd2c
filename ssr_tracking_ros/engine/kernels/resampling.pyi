import numpy as np

def resample(image: np.ndarray, regions: np.ndarray, out: np.ndarray) -> None:
    """Fill the (n, 1 or 3, height, width) planes of `out` from a uint8 (rows, columns, 1 or 3) image.

    `regions` is float64 (n, 4): x, y, width and height. Edge pixels repeat, and green stands in for grey.
    """
