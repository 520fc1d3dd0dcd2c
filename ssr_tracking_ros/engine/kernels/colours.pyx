"""Quantised colours: table look-ups, histograms, and the patch of an image that has a target's colours."""

import numpy as np

from libc.string cimport memset

from .arrays cimport Array, floats, ints, new, read, release, resume, zeros
from .loops cimport In, Indices, Out, Quad, level_of, mirrored, prefetch, require, sqrtf, total_of, vectorised
from .resampling cimport Patch, Pixels, plan_patch, region_of


cdef Py_ssize_t _bin_count(Py_ssize_t channels, int levels) except -1:
    require(channels in (1, 3) and 0 < levels <= 256, "a patch has 1 or 3 channels, of 1 to 256 levels")
    return levels if channels == 1 else levels * levels * levels


def pooled_rows(patch, table, int levels, Py_ssize_t cell):
    cdef Array pixels = read(patch, 3)
    cdef list memory = []
    cdef Pooling work = plan_pooling(memory, pixels.shape[0], pixels.shape[1], pixels.shape[2], table, levels, cell)
    cdef float* out
    result = new((work.table.shape[1], work.high, work.wide), &out)
    released = release(pixels.size)
    pool(work, pixels.data, out)
    resume(released)
    return result


cdef Pooling plan_pooling(
    list memory, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns, object table, int levels, Py_ssize_t cell
) except *:
    cdef Array entries = read(table, 2)
    require(entries.shape[0] == _bin_count(channels, levels), "the table needs a row for each colour")
    require(entries.shape[1] == 1 or entries.shape[1] >= 4, "the table needs one column, or at least four")
    require(cell > 0 and cell % 2 == 0, "a cell's side must be even")
    memory.append(table)
    cdef int* bins = ints(memory, rows * columns // 4)
    return Pooling(entries, channels, rows, columns, cell // 2, rows // cell, columns // cell, levels, bins)


cdef void pool(Pooling work, const float* patch, float* out) nogil:
    _pool(work, patch, out)


cdef vectorised _pool(Pooling work, const float* patch, float* out) nogil:
    """All the bins come first, so that the table's rows are on their way from memory before they are needed."""
    cdef Py_ssize_t half = work.half, wide = work.wide, blocks = wide * half, depth = work.table.shape[1], y, x
    cdef Py_ssize_t columns = work.columns, plane = work.rows * columns
    cdef int* bins
    for y in range(work.high * half):
        bins = work.bins + y * blocks
        if work.channels == 3:  # with a constant, the compiler unrolls a loop
            _block_bins(patch + 2 * y * columns, 3, plane, columns, work.levels, bins, blocks)
            for x in range(blocks if depth > 1 else 0):
                prefetch(work.table.data + bins[x] * depth + (x & 1) * (depth - 1))
        else:
            _block_bins(patch + 2 * y * columns, 1, plane, columns, work.levels, bins, blocks)
    for y in range(work.high):
        bins = work.bins + y * half * blocks
        if depth == 1:
            _average_one(work.table.data, bins, half, wide, out + y * wide)
        elif half == 2:
            _average(work.table.data, depth, bins, 2, wide, out + y * wide, work.high * wide)
        else:
            _average(work.table.data, depth, bins, half, wide, out + y * wide, work.high * wide)


cdef inline void _block_bins(
    In row, int channels, Py_ssize_t plane, Py_ssize_t columns, int levels, Indices bins, Py_ssize_t count
) nogil:
    cdef float gain = levels / 1024.0, top = levels - 1, total
    cdef Py_ssize_t x, at
    cdef int channel, found
    for x in range(count):
        found = 0
        for channel in range(channels):
            at = channel * plane + 2 * x
            total = row[at] + row[at + 1] + row[at + columns] + row[at + columns + 1]
            found = found * levels + level_of(total * gain, top)
        bins[x] = found


cdef inline void _average_one(In table, const int* bins, Py_ssize_t half, Py_ssize_t wide, Out out) nogil:
    cdef Py_ssize_t x, j, i
    memset(out, 0, wide * sizeof(float))
    for j in range(half):
        for i in range(half):
            for x in range(wide):
                out[x] += table[bins[(j * wide + x) * half + i]] * (<float>1 / (half * half))


cdef inline void _average(
    In table, Py_ssize_t depth, const int* bins, Py_ssize_t half, Py_ssize_t wide, Out out, Py_ssize_t plane
) nogil:
    """From the bins of `half` rows of blocks to one row of cells in each plane of `out`, four planes at a time."""
    cdef Py_ssize_t x, d, j, i, group
    cdef float share = 1.0 / (half * half)
    cdef float parts[4]
    cdef Quad total
    for group in range((depth + 3) // 4):
        d = min(4 * group, depth - 4)
        for x in range(wide):
            total = (<const Quad*>(table + bins[x * half] * depth + d))[0]
            for j in range(half):
                for i in range(j == 0, half):
                    total += (<const Quad*>(table + bins[(j * wide + x) * half + i] * depth + d))[0]
            (<Quad*>parts)[0] = total * share
            for i in range(4):
                out[(d + i) * plane + x] = parts[i]


cdef class Binned:
    cdef list _memory
    cdef int* _bins
    cdef Py_ssize_t _rows, _columns, _count

    def __cinit__(
        self, Pixels pixels not None, box, double angle, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns,
        int levels,
    ):
        cdef list memory = []
        cdef Patch patch = plan_patch(memory, channels, rows, columns)
        cdef float* planes = floats(memory, channels * rows * columns)
        self._memory, self._rows, self._columns, self._count = [], rows, columns, _bin_count(channels, levels)
        self._bins = ints(self._memory, rows * columns)
        pixels.cut(region_of(box, angle), patch, planes)
        _quantise(planes, channels, rows * columns, levels, self._bins)

    def histograms(self, masks):
        cdef Array weights = read(masks, 2)
        cdef Py_ssize_t mask, i, size = self._rows * self._columns
        require(weights.shape[1] == size, "a mask needs a weight for each pixel")
        cdef float* out
        result = new((weights.shape[0], self._count), &out)
        memset(out, 0, weights.shape[0] * self._count * sizeof(float))
        for mask in range(weights.shape[0]):
            for i in range(size):
                if weights.data[mask * size + i] != 0:
                    out[mask * self._count + self._bins[i]] += weights.data[mask * size + i]
        return result

    def back_projection(self, values):
        cdef Array table = read(values, 1)
        require(table.size == self._count, "each colour needs a value")
        cdef float* out
        result = new((self._rows, self._columns), &out)
        cdef Py_ssize_t i
        for i in range(self._rows * self._columns):
            out[i] = table.data[self._bins[i]]
        return result


cdef vectorised _quantise(In planes, Py_ssize_t channels, Py_ssize_t size, int levels, Indices bins) nogil:
    cdef float gain = levels / 256.0, top = levels - 1
    cdef Py_ssize_t channel, i
    memset(bins, 0, size * sizeof(int))
    for channel in range(channels):
        for i in range(size):
            bins[i] = bins[i] * levels + level_of(planes[channel * size + i] * gain, top)


def window_means(values, Py_ssize_t wide, Py_ssize_t high):
    cdef Array given = read(values, 2)
    cdef Py_ssize_t rows = given.shape[0], columns = given.shape[1]
    require(given.size > 0 and wide >= 0 and high >= 0, "the map is empty, or the window is")
    cdef list memory = []
    cdef float* sums = floats(memory, rows * columns)
    cdef float* out
    result = new((rows, columns), &out)
    _slide(given.data, rows, columns, high, sums, 1)
    _transpose(sums, rows, columns, out)
    _slide(out, columns, rows, wide, sums, 1.0 / ((2 * wide + 1) * (2 * high + 1)))
    _transpose(sums, columns, rows, out)
    return result


cdef inline void _transpose(In values, Py_ssize_t rows, Py_ssize_t columns, Out out) nogil:
    cdef Py_ssize_t y, x
    for y in range(rows):
        for x in range(columns):
            out[x * rows + y] = values[y * columns + x]


cdef vectorised _slide(In values, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t reach, Out out, float gain) nogil:
    """Sums of the rows within `reach` of each row."""
    cdef Py_ssize_t y, x, joins, leaves
    memset(out, 0, columns * sizeof(float))
    for y in range(-reach, reach + 1):
        joins = mirrored(y, rows) * columns
        for x in range(columns):
            out[x] += gain * values[joins + x]
    for y in range(1, rows):
        joins, leaves = mirrored(y + reach, rows) * columns, mirrored(y - reach - 1, rows) * columns
        for x in range(columns):
            out[y * columns + x] = out[(y - 1) * columns + x] + gain * (values[joins + x] - values[leaves + x])


def blend_histograms(held, seen, float rate):
    cdef Array old = read(held, 2), given = read(seen, 2)
    cdef Py_ssize_t bins = old.shape[1]
    require(old.shape[0] == given.shape[0] == 2 and given.shape[1] == bins, "histograms come in pairs of one length")
    cdef float* blended
    cdef float* chances
    result = new((2, bins), &blended), new((bins,), &chances)
    _blend(old.data, given.data, rate, bins, blended, chances)
    return result


cdef vectorised _blend(In held, In seen, float rate, Py_ssize_t bins, Out blended, Out chances) nogil:
    cdef Py_ssize_t i
    for i in range(2 * bins):
        blended[i] = max(held[i] + rate * (seen[i] - held[i]), <float>1e-12)  # never denormal, which is slow
    for i in range(bins):
        chances[i] = blended[i] / (blended[i] + blended[bins + i] + <float>1e-4)


def compare_histograms(held, chances, seen):
    cdef Array old = read(held, 2), shares = read(chances, 1), given = read(seen, 2)
    require(old.shape[0] == given.shape[0] == 2, "histograms come in pairs")
    require(old.shape[1] == given.shape[1] == shares.size, "the histograms differ in length")
    cdef float out[2]
    _compare(old.data, shares.data, given.data, shares.size, out)
    return out[0], out[1]


cdef vectorised _compare(In held, In chances, In seen, Py_ssize_t bins, Out out) nogil:
    cdef float likeness = 0, contrast = 0
    cdef Py_ssize_t i
    for i in range(bins):
        likeness += sqrtf(held[i] * seen[i])
        contrast += (seen[i] - seen[bins + i]) * chances[i]
    out[0], out[1] = likeness, contrast
