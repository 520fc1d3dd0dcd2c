"""Quantised colours: table look-ups, histograms, and the patch of an image that has a target's colours."""

import numpy as np

from libc.string cimport memset

from .loops cimport In, Out, floats, ints, level_of, require, scratch, sqrtf, vectorised


cdef Py_ssize_t _bin_count(Py_ssize_t channels, int levels) except -1:
    require(channels in (1, 3) and 0 < levels <= 256, "a patch has 1 or 3 channels, of 1 to 256 levels")
    return levels if channels == 1 else levels * levels * levels


def pooled_rows(const float[:, :, ::1] patch, const float[:, ::1] table, int levels, Py_ssize_t cell):
    require(table.shape[0] == _bin_count(patch.shape[0], levels), "the table needs a row for each colour")
    require(cell > 0 and cell % 2 == 0, "a cell's side must be even")
    cdef Py_ssize_t depth = table.shape[1], wide = patch.shape[2] // cell
    result = np.empty((depth, patch.shape[1] // cell, wide), np.float32)
    cdef float[:, :, ::1] out = result
    cdef list memory = []
    cdef int* bins = ints(memory, wide * cell * cell // 4)
    with nogil:
        _pool(patch, table, levels, cell // 2, bins, out)
    return result


cdef vectorised _pool(
    const float[:, :, ::1] patch, const float[:, ::1] table, int levels, Py_ssize_t half, int* bins,
    float[:, :, ::1] out,
) nogil:
    cdef Py_ssize_t wide = out.shape[2], blocks = wide * half, y, j, channel, x
    cdef float gain = levels / 1024.0
    cdef const float* upper
    cdef const float* lower
    cdef int* line
    for y in range(out.shape[1]):
        memset(bins, 0, half * blocks * sizeof(int))
        for j in range(half):
            line = bins + j * blocks
            for channel in range(patch.shape[0]):
                upper, lower = &patch[channel, 2 * (y * half + j), 0], &patch[channel, 2 * (y * half + j) + 1, 0]
                for x in range(blocks):
                    line[x] = line[x] * levels + level_of(
                        (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) * gain, levels - 1
                    )
        if half == 2:  # the presets' cell: with a constant, the compiler unrolls the sum
            _average(table, bins, 2, wide, &out[0, y, 0], out.shape[1] * wide)
        else:
            _average(table, bins, half, wide, &out[0, y, 0], out.shape[1] * wide)


cdef inline void _average(
    const float[:, ::1] table, const int* bins, Py_ssize_t half, Py_ssize_t wide, Out out, Py_ssize_t plane
) nogil:
    """From the bins of `half` rows of blocks to one row of cells in each plane of `out`."""
    cdef Py_ssize_t x, d, j, i
    cdef float total, share = 1.0 / (half * half)
    for x in range(wide):
        for d in range(table.shape[1]):
            total = 0
            for j in range(half):
                for i in range(half):
                    total += table[bins[(j * wide + x) * half + i], d]
            out[d * plane + x] = total * share


cdef int* _binned(list memory, const float[:, :, ::1] patch, int levels) except NULL:
    cdef Py_ssize_t size = patch.shape[1] * patch.shape[2]
    cdef int* bins = ints(memory, size)
    with nogil:
        _quantise(&patch[0, 0, 0], patch.shape[0], size, levels, bins)
    return bins


cdef vectorised _quantise(In planes, Py_ssize_t channels, Py_ssize_t size, int levels, int* bins) nogil:
    cdef float gain = levels / 256.0
    cdef Py_ssize_t channel, i
    for channel in range(channels):
        for i in range(size):
            bins[i] = bins[i] * levels + level_of(planes[channel * size + i] * gain, levels - 1)


def weighted_histograms(const float[:, :, ::1] patch, int levels, const float[:, ::1] masks):
    require(masks.shape[1] == patch.shape[1] * patch.shape[2], "a mask needs a weight for each pixel")
    result = np.zeros((masks.shape[0], _bin_count(patch.shape[0], levels)), np.float32)
    cdef float[:, ::1] out = result
    cdef list memory = []
    cdef int* bins = _binned(memory, patch, levels)
    cdef Py_ssize_t mask, i
    with nogil:
        for mask in range(masks.shape[0]):
            for i in range(masks.shape[1]):
                if masks[mask, i] != 0:
                    out[mask, bins[i]] += masks[mask, i]
    return result


def back_projection(const float[:, :, ::1] patch, int levels, const float[::1] values):
    require(values.shape[0] == _bin_count(patch.shape[0], levels), "each colour needs a value")
    result = np.empty((patch.shape[1], patch.shape[2]), np.float32)
    cdef float[:, ::1] out = result
    cdef float* flat = &out[0, 0]
    cdef list memory = []
    cdef int* bins = _binned(memory, patch, levels)
    cdef Py_ssize_t i
    with nogil:
        for i in range(patch.shape[1] * patch.shape[2]):
            flat[i] = values[bins[i]]
    return result


def blend_histograms(const float[:, ::1] held, const float[:, ::1] seen, float rate):
    cdef Py_ssize_t bins = held.shape[1]
    require(held.shape[0] == seen.shape[0] == 2 and seen.shape[1] == bins, "histograms come in pairs of one length")
    histograms, chances = np.empty((2, bins), np.float32), np.empty(bins, np.float32)
    cdef float[:, ::1] blended = histograms
    cdef float[::1] out = chances
    with nogil:
        _blend(&held[0, 0], &seen[0, 0], rate, bins, &blended[0, 0], &out[0])
    return histograms, chances


cdef vectorised _blend(In held, In seen, float rate, Py_ssize_t bins, Out blended, Out chances) nogil:
    cdef Py_ssize_t i
    for i in range(2 * bins):
        blended[i] = max(held[i] + rate * (seen[i] - held[i]), <float>1e-12)  # never denormal, which is slow
    for i in range(bins):
        chances[i] = blended[i] / (blended[i] + blended[bins + i] + <float>1e-4)


def bhattacharyya(const float[::1] a, const float[::1] b):
    require(a.shape[0] == b.shape[0], "the histograms differ in length")
    cdef float total
    with nogil:
        _bhattacharyya(&a[0], &b[0], a.shape[0], &total)
    return total


cdef vectorised _bhattacharyya(In a, In b, Py_ssize_t count, Out out) nogil:
    cdef float total = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += sqrtf(a[i] * b[i])
    out[0] = total


def best_rectangle(const float[:, ::1] values, double threshold):
    cdef Py_ssize_t side = values.shape[0], turn, area
    require(values.shape[1] == side >= 5, "the map must be square, and at least 5 wide")
    cdef Py_ssize_t left = side // 4, top = left, right = 3 * side // 4, bottom = right
    cdef list memory = []
    cdef double* totals = <double*>scratch(memory, side + 1, sizeof(double))
    cdef double inside, outside
    with nogil:
        for turn in range(2):
            _best_span(&values[top, 0], side, 1, side, bottom - top, threshold, totals, &left, &right)
            _best_span(&values[0, left], side, side, 1, right - left, threshold, totals, &top, &bottom)
        area = (right - left) * (bottom - top)
        inside = _sum(values, left, top, right, bottom)
        outside = _sum(values, 0, 0, side, side) - inside
    return np.array((left, top, right, bottom)) * (2.0 / side), inside / area - outside / max(side * side - area, 1)


cdef void _best_span(
    In values, Py_ssize_t side, Py_ssize_t along, Py_ssize_t across, Py_ssize_t breadth, double threshold,
    double* totals, Py_ssize_t* low, Py_ssize_t* high,
) nogil:
    """Among runs of strips that reach the middle, that whose means exceed `threshold` by most in sum."""
    cdef Py_ssize_t i, j, start, end
    cdef double strip, best = -1e9
    for i in range(side):
        strip = 0
        for j in range(breadth):
            strip += values[i * along + j * across]
        totals[i + 1] = totals[i] + strip / breadth - threshold
    for start in range(side // 2 + 3):
        for end in range(max(start + side // 5, side // 2 - 2), side + 1):
            if totals[end] - totals[start] > best:
                best, low[0], high[0] = totals[end] - totals[start], start, end


cdef double _sum(
    const float[:, ::1] values, Py_ssize_t left, Py_ssize_t top, Py_ssize_t right, Py_ssize_t bottom
) nogil:
    cdef double total = 0
    cdef Py_ssize_t y, x
    for y in range(top, bottom):
        for x in range(left, right):
            total += values[y, x]
    return total
