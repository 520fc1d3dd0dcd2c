import numpy as np

def resample(image: np.ndarray, regions: np.ndarray, gains: np.ndarray, out: np.ndarray) -> None:
    """Fill the (n, 1 or 3, height, width) planes of `out` from a uint8 (rows, columns, 1 or 3) image.

    `regions` is float64 (n, 5): x, y, width, height, and the anticlockwise turn about the centre. Edge pixels repeat,
    and green stands in for grey. Blue, green and red are multiplied by `gains`, up to 255.
    """
