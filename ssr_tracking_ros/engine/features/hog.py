"""Felzenszwalb's histograms of oriented gradients: 18 signed, 9 unsigned and 4 energy channels."""

import numpy as np

from ..compiled import kernel

HOG_CHANNELS = 31
BINS = 18
CLIP = np.float32(0.2)
TEXTURE_GAIN = np.float32(0.2357)
BORDERS = tuple(np.float32(np.tan(np.radians(degrees))) for degrees in (10, 30, 50, 70))
"""Slopes at which the nearest of the orientations 0, 20, 40, 60 and 80 degrees changes."""


def hog(patch: np.ndarray, cell: int) -> np.ndarray:
    features: np.ndarray = hog_batch(patch[None], cell)[0]
    return features


@kernel
def hog_batch(patches: np.ndarray, cell: int) -> np.ndarray:
    """(n, channels, rows, columns) patches, whole cells in size, to (n, 31, rows / cell, columns / cell)."""
    count, _, rows, columns = patches.shape
    out = np.empty((count, HOG_CHANNELS, rows // cell, columns // cell), np.float32)
    for n in range(count):
        magnitude, orientation = _gradients(patches[n])
        _normalise(_histograms(magnitude, orientation, rows, columns, cell), out[n])
    return out


@kernel
def _gradients(patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's gradient in its strongest channel, as flat magnitudes and orientation bins."""
    channels, rows, columns = patch.shape
    size = rows * columns
    inner = size - 2 * columns
    magnitude, orientation = np.zeros(size, np.float32), np.zeros(size, np.uint8)
    strength, bins = magnitude[columns:], orientation[columns:]
    planes = patch.reshape(channels, size)
    for channel in range(channels):
        plane = planes[channel]
        left, right, below = plane[columns - 1 :], plane[columns + 1 :], plane[2 * columns :]
        for i in range(inner):
            dx, dy = right[i] - left[i], below[i] - plane[i]
            run, rise = abs(dx), abs(dy)
            step = np.int32(rise > run * BORDERS[0]) + np.int32(rise > run * BORDERS[1])
            step += np.int32(rise > run * BORDERS[2]) + np.int32(rise > run * BORDERS[3])
            step = 9 - step if dx < 0 else step
            step = BINS - step if dy < 0 and step > 0 else step
            energy, best, held = dx * dx + dy * dy, strength[i], bins[i]
            bins[i] = np.uint8(step) if energy > best else held
            strength[i] = max(energy, best)
    for i in range(size):
        magnitude[i] = np.sqrt(magnitude[i])
    for y in range(rows):  # like the top and bottom rows, the side columns have no central difference
        magnitude[y * columns] = magnitude[(y + 1) * columns - 1] = 0
    return magnitude, orientation


@kernel
def _histograms(magnitude: np.ndarray, orientation: np.ndarray, rows: int, columns: int, cell: int) -> np.ndarray:
    """Bilinear votes into (18, cells); a vote beyond the outer cells' centres goes wholly to them."""
    high, wide = rows // cell, columns // cell
    # A pixel votes for two cells of its row; the row is then shared between two rows of cells.
    slot, share = np.empty(columns, np.uint32), np.empty(columns, np.float32)
    for x in range(columns):
        position = min(max((x + 0.5) / cell - 0.5, 0.0), wide - 1.0)
        slot[x], share[x] = int(position) * BINS, position - int(position)
    line = np.zeros(wide * BINS, np.complex64)  # the real part is a cell's, the imaginary its neighbour's
    votes = np.zeros((high + 1, wide * BINS * 2), np.float32)
    split = (1 - share + 1j * share).astype(np.complex64)
    pairs = line.view(np.float32)
    for y in range(1, rows - 1):
        strength, bins = magnitude[y * columns :], orientation[y * columns :]
        for x in range(columns):
            line[slot[x] + bins[x]] += complex(split[x].real * strength[x], split[x].imag * strength[x])
        position = min(max((y + 0.5) / cell - 0.5, 0.0), high - 1.0)
        upper, lower, down = votes[int(position)], votes[int(position) + 1], np.float32(position - int(position))
        for i in range(len(pairs)):
            upper[i] += pairs[i] - down * pairs[i]
            lower[i] += down * pairs[i]
            pairs[i] = 0
    out = np.empty((BINS, high * wide), np.float32)
    cells = votes.reshape(high + 1, wide, BINS, 2)
    for y in range(high):
        for b in range(BINS):
            carried = np.float32(0)
            for x in range(wide):
                out[b, y * wide + x] = cells[y, x, b, 0] + carried
                carried = cells[y, x, b, 1]
    return out


@kernel
def _normalise(histograms: np.ndarray, out: np.ndarray) -> None:
    """Divide by the energy of each of the four 2x2 blocks around a cell, clip, and sum."""
    _, high, wide = out.shape
    size = high * wide
    unsigned = histograms[:9] + histograms[9:]
    energy = np.zeros(size, np.float32)
    for b in range(9):
        values = unsigned[b]
        for i in range(size):
            energy[i] += values[i] * values[i]
    blocks = np.empty((high + 1, wide + 1), np.float32)
    for y in range(high + 1):
        upper, lower = energy[max(y - 1, 0) * wide :], energy[min(y, high - 1) * wide :]
        for x in range(wide + 1):
            a, b = max(x - 1, 0), min(x, wide - 1)
            blocks[y, x] = 1 / np.sqrt(upper[a] + upper[b] + lower[a] + lower[b] + np.float32(1))
    flat = out.reshape(HOG_CHANNELS, size)
    flat[:] = 0
    for corner in range(4):
        gain = blocks[corner // 2 : corner // 2 + high, corner % 2 : corner % 2 + wide].copy().ravel()
        texture = flat[27 + corner]
        for b in range(BINS):
            values, total = histograms[b], flat[b]
            for i in range(size):
                clipped = min(values[i] * gain[i], CLIP)
                total[i] += np.float32(0.5) * clipped
                texture[i] += TEXTURE_GAIN * clipped
        for b in range(9):
            values, total = unsigned[b], flat[BINS + b]
            for i in range(size):
                total[i] += np.float32(0.5) * min(values[i] * gain[i], CLIP)
