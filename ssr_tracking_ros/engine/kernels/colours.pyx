"""Quantised colours: table look-ups, palettes, and the parts of an image that have a target's colours."""

import numpy as np

from libc.string cimport memset

from .arrays cimport Array, floats, ints, new, read
from .gil cimport release, resume
from .loops cimport In, Indices, Out, Quad, bounded, level_of, mirrored, prefetch, require, sqrtf, total_of, vectorised
from .resampling cimport Patch, Pixels, Region, plan_patch, region_of

cdef enum:
    STRIPES = 4
    # Of a palette: steps from blue to red and from purple to green; and of lightness, with colour and without.
    HUES = 5
    SHADES = 6
    GREYS = 16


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


def back_projection(
    Pixels pixels not None, box, double angle, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns, table, int levels
):
    cdef Array values = read(table, 2)
    require(values.shape[0] == values.size == _bin_count(channels, levels), "each colour needs one value")
    cdef list memory = []
    cdef Patch patch = plan_patch(memory, channels, rows, columns)
    cdef Region region = region_of(box, angle)
    cdef Py_ssize_t size = rows * columns, i
    cdef float* planes = floats(memory, channels * size)
    cdef int* bins = ints(memory, size)
    cdef float* out
    result = new((rows, columns), &out)
    released = release(size)
    pixels.cut(region, patch, planes)
    _quantise(planes, channels, size, levels, bins)
    for i in range(size):
        out[i] = values.data[bins[i]]
    resume(released)
    return result


def rare_projection(
    Pixels pixels not None, box, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns, histograms, int levels, float weight
):
    cdef Array held = read(histograms, 2)
    cdef Py_ssize_t count = _bin_count(channels, levels), size = rows * columns, i
    require(held.shape[0] == 2 and held.shape[1] == count, "two histograms need a share for each colour")
    cdef list memory = []
    cdef Patch patch = plan_patch(memory, channels, rows, columns)
    cdef Region region = region_of(box, 0)
    cdef float* planes = floats(memory, channels * size)
    cdef float* table = floats(memory, count)
    cdef int* bins = ints(memory, size)
    cdef float* out
    result = new((rows, columns), &out)
    released = release(size)
    pixels.cut(region, patch, planes)
    _quantise(planes, channels, size, levels, bins)
    memset(table, 0, count * sizeof(float))
    for i in range(size):
        table[bins[i]] += 1
    for i in range(count):
        table[i] = held.data[i] / (held.data[i] + held.data[count + i] + weight / size * table[i] + <float>1e-4)
    for i in range(size):
        out[i] = table[bins[i]]
    resume(released)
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
    released = release(given.size)
    _slide(given.data, rows, columns, high, sums, 1)
    _transpose(sums, rows, columns, out)
    _slide(out, columns, rows, wide, sums, 1.0 / ((2 * wide + 1) * (2 * high + 1)))
    _transpose(sums, columns, rows, out)
    resume(released)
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


def palette(patch, weights):
    cdef Array pixels = read(patch, 3), mask = read(weights, 2)
    cdef Py_ssize_t channels = pixels.shape[0], size = mask.size
    require(channels in (1, 3) and pixels.size == channels * size, "a patch has 1 or 3 channels, and a weight for each pixel")
    require(size > 0 and pixels.shape[1] % STRIPES == 0, "a patch's rows must divide into stripes")
    cdef Py_ssize_t count = HUES * HUES * SHADES if channels == 3 else GREYS
    cdef list memory = []
    cdef float* out
    result = new((STRIPES, count), &out)
    cdef int* bins = ints(memory, size)
    cdef float* upper = floats(memory, size)
    released = release(pixels.size)
    _palette(pixels.data, channels, mask.data, size, count, bins, upper, out)
    resume(released)
    return result


cdef vectorised _palette(
    In planes, Py_ssize_t channels, In weights, Py_ssize_t size, Py_ssize_t count, Indices bins, Out upper, Out out
) nogil:
    """A pixel's weight is split between its two nearest shades, so that a plain surface does not flip between bins."""
    cdef Py_ssize_t i, stripe, part = size // STRIPES
    cdef float blue, green, red, shade, gain
    cdef int lower, hue
    cdef float* held
    if channels == 3:
        for i in range(size):
            blue, green, red = planes[i], planes[size + i], planes[2 * size + i]
            shade = bounded(sqrtf((blue + green + red) * <float>(1 / 765.0)) * SHADES - <float>0.5, 0, SHADES - 1.001)
            gain, lower = 1 / (blue + green + red + 30), <int>shade  # dark pixels count as grey
            hue = level_of(16 * gain * (red - blue) + <float>(HUES / 2.0), HUES - 1) * HUES
            hue += level_of(12 * gain * (2 * green - red - blue) + <float>(HUES / 2.0), HUES - 1)
            bins[i], upper[i] = hue * SHADES + lower, weights[i] * (shade - lower)
    else:
        for i in range(size):
            shade = bounded(sqrtf(planes[i] * <float>(1 / 255.0)) * GREYS - <float>0.5, 0, GREYS - 1.001)
            bins[i], upper[i] = <int>shade, weights[i] * (shade - <int>shade)
    memset(out, 0, STRIPES * count * sizeof(float))
    for i in range(part):  # the stripes by turns, since an addition waits for the last one to the same bin
        for stripe in range(STRIPES):
            held = out + stripe * count + bins[stripe * part + i]
            held[0] += weights[stripe * part + i] - upper[stripe * part + i]
            held[1] += upper[stripe * part + i]
    gain = 1 / (total_of(weights, size) + <float>1e-6)
    for i in range(STRIPES * count):
        out[i] = sqrtf(out[i] * gain)
