"""Felzenszwalb's histograms of oriented gradients."""

import numpy as np

from libc.string cimport memset

from .loops cimport In, Out, Quad, clamp, fabsf, floats, ints, require, sqrtf, vectorised

cdef enum:
    BINS = 18
    HALF = 9
    CHANNELS = 31


cdef struct Work:
    Py_ssize_t rows, columns, cell, high, wide
    # For each pixel.
    float* magnitude
    int* orientation
    # For each column: the cell at its left, in quads of `votes`; and its shares of that cell and the next, twice.
    int* slot
    float* shares
    # (1 + high, 1 + wide, BINS, 4): from the pixels between the centres of four cells, to each of these.
    float* votes
    # (BINS, cells), (cells), (high + 1, wide + 1) and (4, cells).
    float* histograms
    float* energy
    float* blocks
    float* gains


def hog_batch(const float[:, :, :, ::1] patches, Py_ssize_t cell):
    cdef Py_ssize_t rows = patches.shape[2], columns = patches.shape[3]
    require(patches.shape[1] in (1, 3), "a patch has 1 or 3 channels")
    require(0 < cell <= min(rows, columns), "a patch must hold a cell")
    cdef Py_ssize_t high = rows // cell, wide = columns // cell, cells = high * wide, corners = (high + 1) * (wide + 1)
    cdef list memory = []
    cdef Work work = Work(
        rows=rows, columns=columns, cell=cell, high=high, wide=wide,
        magnitude=floats(memory, rows * columns), orientation=ints(memory, rows * columns),
        slot=ints(memory, columns), shares=floats(memory, 4 * columns), votes=floats(memory, corners * BINS * 4),
        histograms=floats(memory, BINS * cells), energy=floats(memory, cells),
        blocks=floats(memory, corners), gains=floats(memory, 4 * cells),
    )
    result = np.empty((patches.shape[0], CHANNELS, high, wide), np.float32)
    cdef float[:, :, :, ::1] out = result
    with nogil:
        _hog_batch(patches, work, out)
    return result


cdef vectorised _hog_batch(const float[:, :, :, ::1] patches, Work work, float[:, :, :, ::1] out) nogil:
    cdef Py_ssize_t n, x
    cdef double position
    for x in range(work.columns):
        position = _among_cells(x, work.cell, work.wide)
        work.slot[x] = (1 + <int>position) * BINS
        work.shares[4 * x + 1] = work.shares[4 * x + 3] = position - <int>position
        work.shares[4 * x] = work.shares[4 * x + 2] = 1 - work.shares[4 * x + 1]
    for n in range(patches.shape[0]):
        if patches.shape[1] == 3:  # a constant count lets the compiler unroll the channels
            _gradients(&patches[n, 0, 0, 0], 3, work.rows, work.columns, work.magnitude, work.orientation)
        else:
            _gradients(&patches[n, 0, 0, 0], 1, work.rows, work.columns, work.magnitude, work.orientation)
        _vote(work)
        _collect(work)
        _gains(work)
        _normalise(work, &out[n, 0, 0, 0])


cdef inline double _among_cells(Py_ssize_t pixel, Py_ssize_t cell, Py_ssize_t cells) nogil:
    """A vote beyond the outer cells' centres goes wholly to them."""
    return clamp((pixel + 0.5) / cell - 0.5, 0, cells - 1)


cdef inline void _gradients(
    In patch, int channels, Py_ssize_t rows, Py_ssize_t columns, Out magnitude, int* orientation
) nogil:
    """Each pixel's gradient in its strongest channel. Those of the outermost pixels mean nothing."""
    cdef Py_ssize_t i, at, size = rows * columns
    cdef int channel, step
    cdef float dx, dy, energy, other_dx, other_dy, other, run, rise
    for i in range(columns, size - columns):
        dx, dy = patch[i + 1] - patch[i - 1], patch[i + columns] - patch[i - columns]
        energy = dx * dx + dy * dy
        for channel in range(1, channels):
            at = channel * size + i
            other_dx, other_dy = patch[at + 1] - patch[at - 1], patch[at + columns] - patch[at - columns]
            other = other_dx * other_dx + other_dy * other_dy
            dx = other_dx if other > energy else dx
            dy = other_dy if other > energy else dy
            energy = other if other > energy else energy
        # The nearest of 0, 20, 40, 60 and 80 degrees changes at the tangents of 10, 30, 50 and 70.
        run, rise = fabsf(dx), fabsf(dy)
        step = <int>(rise > run * <float>0.17632698) + <int>(rise > run * <float>0.57735027)
        step += <int>(rise > run * <float>1.19175359) + <int>(rise > run * <float>2.74747742)
        step = HALF - step if dx < 0 else step
        orientation[i] = BINS - step if (dy < 0) & (step > 0) else step
        magnitude[i] = sqrtf(energy)


cdef inline void _vote(Work work) nogil:
    """Bilinear votes. A pixel's four lie side by side, so that they are one vector addition."""
    cdef Py_ssize_t y, pitch = (work.wide + 1) * BINS * 4
    cdef double position
    memset(work.votes, 0, (work.high + 1) * pitch * sizeof(float))
    for y in range(1, work.rows - 1):
        position = _among_cells(y, work.cell, work.high)
        _vote_row(
            work, work.magnitude + y * work.columns, work.orientation + y * work.columns, work.shares,
            position - <int>position, work.votes + (1 + <int>position) * pitch,
        )


cdef inline void _vote_row(Work work, In magnitude, const int* orientation, In shares, float down, Out votes) nogil:
    cdef float vertical[4]
    cdef Py_ssize_t x
    vertical[0] = vertical[1] = 1 - down
    vertical[2] = vertical[3] = down
    cdef Quad across_rows = (<Quad*>vertical)[0]
    for x in range(1, work.columns - 1):
        (<Quad*>votes)[work.slot[x] + orientation[x]] += (<const Quad*>shares)[x] * across_rows * magnitude[x]


cdef inline void _collect(Work work) nogil:
    """A cell's histogram is the sum of the votes from its four sides."""
    cdef Py_ssize_t y, x, b, cells = work.high * work.wide, step = BINS * 4, pitch = (work.wide + 1) * step
    cdef const float* votes
    for y in range(work.high):
        for x in range(work.wide):
            votes = work.votes + y * pitch + x * step
            for b in range(BINS):
                work.histograms[b * cells + y * work.wide + x] = (
                    votes[4 * b + pitch + step] + votes[4 * b + pitch + 1] + votes[4 * b + step + 2] + votes[4 * b + 3]
                )


cdef inline void _gains(Work work) nogil:
    """One over the norm of each of the four 2x2 blocks around each cell. Edge cells repeat."""
    cdef Py_ssize_t high = work.high, wide = work.wide, cells = high * wide, b, i, y, x, left, right
    cdef const float* upper
    cdef const float* lower
    cdef float both
    memset(work.energy, 0, cells * sizeof(float))
    for b in range(HALF):
        for i in range(cells):
            both = work.histograms[b * cells + i] + work.histograms[(HALF + b) * cells + i]
            work.energy[i] += both * both
    for y in range(high + 1):
        upper, lower = work.energy + max(y - 1, 0) * wide, work.energy + min(y, high - 1) * wide
        for x in range(wide + 1):
            left, right = max(x - 1, 0), min(x, wide - 1)
            work.blocks[y * (wide + 1) + x] = upper[left] + upper[right] + lower[left] + lower[right]
    for i in range((high + 1) * (wide + 1)):
        work.blocks[i] = 1 / sqrtf(work.blocks[i] + 1)
    for y in range(high):
        upper, lower = work.blocks + y * (wide + 1), work.blocks + (y + 1) * (wide + 1)
        for x in range(wide):
            i = y * wide + x
            work.gains[i], work.gains[cells + i] = upper[x], upper[x + 1]
            work.gains[2 * cells + i], work.gains[3 * cells + i] = lower[x], lower[x + 1]


cdef inline void _normalise(Work work, float* out) nogil:
    cdef Py_ssize_t b, cells = work.high * work.wide
    cdef float* texture = out + (BINS + HALF) * cells
    memset(texture, 0, 4 * cells * sizeof(float))
    for b in range(HALF):
        _normalise_opposites(
            work.histograms + b * cells, work.histograms + (HALF + b) * cells, work.gains, cells,
            out + b * cells, out + (HALF + b) * cells, out + (BINS + b) * cells,
            texture, texture + cells, texture + 2 * cells, texture + 3 * cells,
        )


cdef inline void _normalise_opposites(
    In ahead, In behind, In gains, Py_ssize_t cells, Out out_ahead, Out out_behind, Out out_both,
    Out texture_0, Out texture_1, Out texture_2, Out texture_3,
) nogil:
    """Scale two opposite orientations and their sum by each gain, and clip. Sum over gains, and over orientations."""
    cdef float a[4]
    cdef float b[4]
    cdef float both, half = 0.5, texture_gain = 0.2357
    cdef Py_ssize_t i, corner
    for i in range(cells):
        both = 0
        for corner in range(4):
            a[corner] = _clipped(ahead[i] * gains[corner * cells + i])
            b[corner] = _clipped(behind[i] * gains[corner * cells + i])
            both += _clipped((ahead[i] + behind[i]) * gains[corner * cells + i])
        out_ahead[i] = half * (a[0] + a[1] + a[2] + a[3])
        out_behind[i] = half * (b[0] + b[1] + b[2] + b[3])
        out_both[i] = half * both
        texture_0[i] += texture_gain * (a[0] + b[0])
        texture_1[i] += texture_gain * (a[1] + b[1])
        texture_2[i] += texture_gain * (a[2] + b[2])
        texture_3[i] += texture_gain * (a[3] + b[3])


cdef inline float _clipped(float value) nogil:
    return value if value < <float>0.2 else <float>0.2
