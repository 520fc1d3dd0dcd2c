"""Felzenszwalb's histograms of oriented gradients."""

from libc.string cimport memcpy, memset

from .arrays cimport Array, floats, new, read
from .gil cimport release, resume
from .loops cimport LANES, In, Indices, Out, Quad, clamp, fabsf, padded, require, sqrtf, vectorised

cdef enum:
    BINS = 18
    HALF = 9


def hog(patch, Py_ssize_t cell):
    cdef Array pixels = read(patch, 3)
    cdef list memory = []
    cdef Hog work = plan_hog(memory, pixels.shape[0], pixels.shape[1], pixels.shape[2], cell)
    cdef float* out
    result = new((HOG_CHANNELS, work.high, work.wide), &out)
    released = release(pixels.size)
    describe(work, pixels.data, out)
    resume(released)
    return result


cdef Hog plan_hog(list memory, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t cell) except *:
    require(channels in (1, 3), "a patch has 1 or 3 channels")
    require(0 < cell <= min(rows, columns), "a patch must hold a cell")
    cdef Py_ssize_t high = rows // cell, wide = columns // cell, plane = padded(high * wide) + LANES, x
    cdef Py_ssize_t band = padded(3 * cell * columns), line = padded(BINS * wide) + LANES
    cdef Py_ssize_t framed = padded((high + 2) * (wide + 2)) + 2 * LANES
    cdef Hog work
    work.channels, work.rows, work.columns, work.cell = channels, rows, columns, cell
    work.high, work.wide, work.plane = high, wide, plane
    work.magnitude = floats(memory, 2 * band + 5 * padded(columns) + (BINS + 4) * plane + 6 * line + 2 * framed + LANES)
    work.orientation = <int*>(work.magnitude + band)
    work.slot = work.orientation + band
    work.shares = <float*>(work.slot + padded(columns))
    work.histograms = work.shares + 4 * padded(columns)
    work.gains = work.histograms + BINS * plane
    work.votes = work.gains + 4 * plane + LANES
    work.above = work.votes + 4 * line
    work.below = work.above + line
    work.energy = work.below + line
    work.blocks = work.energy + framed
    memset(work.votes - LANES, 0, (LANES + 6 * line + 2 * framed) * sizeof(float))
    cdef double position
    for x in range(columns):
        position = _among_cells(x, cell, wide)
        work.slot[x] = <int>position
        work.shares[4 * x + 1] = work.shares[4 * x + 3] = position - <int>position
        work.shares[4 * x] = work.shares[4 * x + 2] = 1 - work.shares[4 * x + 1]
    return work


cdef void describe(Hog work, const float* patch, float* out) nogil:
    _describe(work, patch, out)


cdef vectorised _describe(Hog work, const float* patch, float* out) nogil:
    """A band is the rows between the centres of one row of cells and the next. The outermost pixels do not vote."""
    cdef Py_ssize_t band, y, at, first = 1, end, columns = work.columns, size = work.rows * columns
    cdef const float* start
    memset(work.below, 0, BINS * work.wide * sizeof(float))
    for band in range(work.high):
        end = work.rows - 1 if band == work.high - 1 else min((band + 1) * work.cell + work.cell // 2, work.rows - 1)
        start, at = patch + first * columns, (end - first) * columns
        if work.channels == 3:  # a constant count lets the compiler unroll the channels
            _gradients(start, 3, size, columns, at, work.wide, work.magnitude, work.orientation)
        else:
            _gradients(start, 1, size, columns, at, work.wide, work.magnitude, work.orientation)
        for y in range(first, end):
            at = (y - first) * columns
            _vote(
                work.magnitude + at, work.orientation + at, work.slot, work.shares,
                _among_cells(y, work.cell, work.high) - band, columns, work.votes,
            )
        _collect(work.votes, work.above, work.below, padded(BINS * work.wide))
        memset(work.votes, 0, 4 * BINS * work.wide * sizeof(float))
        for y in range(BINS):
            _copy_row(work.above + y * work.wide, work.histograms + y * work.plane + band * work.wide, work.wide)
        first = max(first, end)
    _gains(work)
    _normalise(work, out)


cdef inline void _copy_row(In row, Out out, Py_ssize_t count) nogil:
    """In whole registers, so a little more than `count`."""
    cdef Py_ssize_t i = 0
    while i < count:
        memcpy(out + i, row + i, LANES * sizeof(float))
        i += LANES


cdef inline double _among_cells(Py_ssize_t pixel, Py_ssize_t cell, Py_ssize_t cells) nogil:
    """A vote beyond the outer cells' centres goes wholly to them."""
    return clamp((pixel + 0.5) / cell - 0.5, 0, cells - 1)


cdef inline void _gradients(
    In start, int channels, Py_ssize_t plane, Py_ssize_t columns, Py_ssize_t count, int wide, Out magnitude,
    Indices orientation,
) nogil:
    """Each pixel's gradient in its strongest channel."""
    cdef Py_ssize_t i, at
    cdef int channel, step
    cdef float dx, dy, energy, other_dx, other_dy, other, run, rise
    for i in range(count):
        dx, dy = start[i + 1] - start[i - 1], start[i + columns] - start[i - columns]
        energy = dx * dx + dy * dy
        for channel in range(1, channels):
            at = channel * plane + i
            other_dx, other_dy = start[at + 1] - start[at - 1], start[at + columns] - start[at - columns]
            other = other_dx * other_dx + other_dy * other_dy
            dx = other_dx if other > energy else dx
            dy = other_dy if other > energy else dy
            energy = other if other > energy else energy
        # The nearest of 0, 20, 40, 60 and 80 degrees changes at the tangents of 10, 30, 50 and 70.
        run, rise = fabsf(dx), fabsf(dy)
        step = <int>(rise > run * <float>0.17632698) + <int>(rise > run * <float>0.57735027)
        step += <int>(rise > run * <float>1.19175359) + <int>(rise > run * <float>2.74747742)
        step = HALF - step if dx < 0 else step
        orientation[i] = wide * (BINS - step if (dy < 0) & (step > 0) else step)
        magnitude[i] = sqrtf(energy)


cdef inline void _vote(
    In magnitude, const int* orientation, const int* slot, In shares, float down, Py_ssize_t columns, Out votes
) nogil:
    """One row's bilinear votes. A pixel's four lie side by side, so that they are one vector addition."""
    cdef float vertical[4]
    cdef Py_ssize_t x
    vertical[0] = vertical[1] = 1 - down
    vertical[2] = vertical[3] = down
    cdef Quad across_rows = (<Quad*>vertical)[0]
    for x in range(1, columns - 1):
        (<Quad*>votes)[<unsigned>(slot[x] + orientation[x])] += (<const Quad*>shares)[x] * across_rows * magnitude[x]


cdef inline void _collect(In votes, Out above, Out below, Py_ssize_t count) nogil:
    """A cell gets the left votes of its own slot and the right votes of the one before. The last slot has none."""
    cdef Py_ssize_t i
    for i in range(count):
        above[i] = below[i] + votes[4 * i] + votes[4 * i - 3]
        below[i] = votes[4 * i + 2] + votes[4 * i - 1]


cdef inline void _gains(Hog work) nogil:
    """One over the norm of each of the four 2x2 blocks around each cell. Edge cells repeat."""
    cdef Py_ssize_t high = work.high, wide = work.wide, pitch = wide + 2, y, corner
    cdef float* row
    _energies(work.histograms, work.plane, high * wide, work.gains)
    for y in range(high + 2):
        row = work.energy + y * pitch
        _copy_row(work.gains + min(max(y - 1, 0), high - 1) * wide, row + 1, wide)
        row[0], row[wide + 1] = row[1], row[wide]
    _blocks(work.energy, pitch, (high + 1) * pitch - 1, work.blocks)
    for corner in range(4):
        for y in range(high):
            row = work.blocks + (y + corner // 2) * pitch + corner % 2
            _copy_row(row, work.gains + corner * work.plane + y * wide, wide)


cdef inline void _energies(In histograms, Py_ssize_t plane, Py_ssize_t cells, Out out) nogil:
    cdef Py_ssize_t i, b
    cdef float both, energy
    for i in range(cells):
        energy = 0
        for b in range(HALF):
            both = histograms[b * plane + i] + histograms[(HALF + b) * plane + i]
            energy += both * both
        out[i] = energy


cdef inline void _blocks(In energy, Py_ssize_t pitch, Py_ssize_t count, Out out) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = <float>1 / sqrtf(energy[i] + energy[i + 1] + energy[i + pitch] + energy[i + pitch + 1] + <float>1)


cdef inline void _normalise(Hog work, float* out) nogil:
    cdef Py_ssize_t b, cells = work.high * work.wide
    cdef float* texture = out + (BINS + HALF) * cells
    memset(texture, 0, 4 * cells * sizeof(float))
    for b in range(HALF):
        _normalise_opposites(
            work.histograms + b * work.plane, work.histograms + (HALF + b) * work.plane, work.gains, work.plane, cells,
            out + b * cells, out + (HALF + b) * cells, out + (BINS + b) * cells,
            texture, texture + cells, texture + 2 * cells, texture + 3 * cells,
        )


cdef inline void _normalise_opposites(
    In ahead, In behind, In gains, Py_ssize_t plane, Py_ssize_t cells, Out out_ahead, Out out_behind, Out out_both,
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
            a[corner] = _clipped(ahead[i] * gains[corner * plane + i])
            b[corner] = _clipped(behind[i] * gains[corner * plane + i])
            both += _clipped((ahead[i] + behind[i]) * gains[corner * plane + i])
        out_ahead[i] = half * (a[0] + a[1] + a[2] + a[3])
        out_behind[i] = half * (b[0] + b[1] + b[2] + b[3])
        out_both[i] = half * both
        texture_0[i] += texture_gain * (a[0] + b[0])
        texture_1[i] += texture_gain * (a[1] + b[1])
        texture_2[i] += texture_gain * (a[2] + b[2])
        texture_3[i] += texture_gain * (a[3] + b[3])


cdef inline float _clipped(float value) nogil:
    return value if value < <float>0.2 else <float>0.2
