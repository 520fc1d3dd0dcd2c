"""Sparse optical flow by the pyramidal method of Lucas and Kanade, and the similarity that most of it agrees with.

They follow OpenCV's `calcOpticalFlowPyrLK` and `estimateAffinePartial2D`, whose set-up costs many times the arithmetic
on pictures as small as ours.
"""

import numpy as np

from libc.math cimport floor, log, sqrt
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .arrays cimport Array, floats, new, read, write
from .gil cimport release, resume
from .loops cimport LANES, In, Out, bounded, fabsf, mirrored, opaque, require, vectorised

cdef enum:
    WIDEST = LANES - 3  # a window and its margins are one register wide
    MARGIN = LANES + 1
    MOST_LEVELS = 8


cdef struct Level:
    # Both pictures' first pixels. Each is mirrored into a margin.
    float* before
    float* after
    Py_ssize_t rows, columns, pitch


cdef struct Search:
    int window, steps
    float precision, least_texture


def optical_flow(before, after, points, int window, int halvings, int steps, float precision, float least_texture):
    cdef Array first = read(before, 2), second = read(after, 2), starts = read(points, 2)
    require(before.shape == after.shape and first.size > 0, "the pictures differ in shape")
    require(starts.shape[1] == 2, "a point is x and y")
    require(3 <= window <= WIDEST and 0 <= halvings < MOST_LEVELS, "the window or the pyramid is out of range")
    cdef list memory = []
    cdef Level levels[MOST_LEVELS]
    cdef Py_ssize_t rows = first.shape[0], columns = first.shape[1], top = 0, y, i, level
    cdef float* line = floats(memory, columns + 8)
    levels[0] = _level(memory, rows, columns)
    for y in range(rows):
        memcpy(levels[0].before + y * levels[0].pitch, first.data + y * columns, columns * sizeof(float))
        memcpy(levels[0].after + y * levels[0].pitch, second.data + y * columns, columns * sizeof(float))
    _mirror(levels[0])
    while top < halvings and min(rows + 1, columns + 1) // 2 > window:
        top, rows, columns = top + 1, (rows + 1) // 2, (columns + 1) // 2
        levels[top] = _level(memory, rows, columns)
        _halve(levels[top - 1].before, levels[top - 1].pitch, line, levels[top].before, levels[top])
        _halve(levels[top - 1].after, levels[top - 1].pitch, line, levels[top].after, levels[top])
        _mirror(levels[top])
    cdef float* ends
    result, found = new((starts.shape[0], 2), &ends), np.empty(starts.shape[0], bool)
    cdef char* followed = <char*>write(found, 1, b"?").start
    for i in range(starts.size):
        ends[i] = starts.data[i] / (2 << top)
    released = release(starts.shape[0] * window * window * steps)
    for level in range(top, -1, -1):
        _follow_all(
            levels[level], Search(window, steps, precision, least_texture), starts.data, 1.0 / (1 << level), ends,
            followed, starts.shape[0],
        )
    resume(released)
    return result, found


cdef Level _level(list memory, Py_ssize_t rows, Py_ssize_t columns) except *:
    cdef Py_ssize_t pitch = columns + 2 * MARGIN, size = (rows + 2 * MARGIN) * pitch
    cdef float* first = floats(memory, 2 * size) + MARGIN * pitch + MARGIN
    return Level(first, first + size, rows, columns, pitch)


cdef vectorised _mirror(Level level) nogil:
    _mirror_one(level.before, level)
    _mirror_one(level.after, level)


cdef inline void _mirror_one(float* picture, Level level) nogil:
    cdef Py_ssize_t i, y, to, source
    for i in range(2 * MARGIN):
        to = i - MARGIN if i < MARGIN else level.columns + i - MARGIN
        source = mirrored(to, level.columns)
        for y in range(level.rows):
            picture[y * level.pitch + to] = picture[y * level.pitch + source]
    for i in range(2 * MARGIN):
        to = i - MARGIN if i < MARGIN else level.rows + i - MARGIN
        source = mirrored(to, level.rows) * level.pitch
        memcpy(picture + to * level.pitch - MARGIN, picture + source - MARGIN, level.pitch * sizeof(float))


cdef vectorised _halve(In picture, Py_ssize_t pitch, Out line, Out out, Level half) nogil:
    """Smoothed by (1, 4, 6, 4, 1) / 16, and rounded."""
    cdef Py_ssize_t y, x, at
    cdef float four = 4, six = 6, total
    for y in range(half.rows):
        for x in range(2 * half.columns + 4):
            at = 2 * y * pitch + x - 2
            line[x] = (
                picture[at - 2 * pitch] + picture[at + 2 * pitch] + four * (picture[at - pitch] + picture[at + pitch])
                + six * picture[at]
            )
        for x in range(half.columns):
            total = line[2 * x] + line[2 * x + 4] + four * (line[2 * x + 1] + line[2 * x + 3]) + six * line[2 * x + 2]
            out[y * half.pitch + x] = <int>(total * <float>(1.0 / 256) + <float>0.5)


cdef vectorised _follow_all(
    Level level, Search search, In starts, float zoom, Out ends, char* followed, Py_ssize_t count
) nogil:
    """`ends` come from the coarser level."""
    cdef Py_ssize_t i
    for i in range(count):
        ends[2 * i], ends[2 * i + 1] = 2 * ends[2 * i], 2 * ends[2 * i + 1]
        followed[i] = _follow(level, search, zoom * starts[2 * i], zoom * starts[2 * i + 1], ends + 2 * i)


cdef inline bint _in_reach(Level level, float left, float top, int window) nogil:
    return -window <= left < level.columns and -window <= top < level.rows


cdef inline void _window(In picture, Py_ssize_t pitch, float left, float top, int rows, Out out) nogil:
    """(rows, LANES), by linear interpolation."""
    cdef Py_ssize_t x = <Py_ssize_t>floor(left), y = <Py_ssize_t>floor(top), row, i, at
    cdef float across = left - x, down = top - y
    cdef float d = across * down, b = across - d, c = down - d, a = 1 - across - c
    for row in range(rows):
        for i in range(opaque(LANES)):
            at = (y + row) * pitch + x + i
            out[row * LANES + i] = (
                a * picture[at] + b * picture[at + 1] + c * picture[at + pitch] + d * picture[at + pitch + 1]
            )


cdef inline bint _follow(Level level, Search search, float x, float y, float* end) nogil:
    cdef float framed[(WIDEST + 3) * LANES]
    cdef float seen[WIDEST * LANES]
    cdef float dx[WIDEST * LANES]
    cdef float dy[WIDEST * LANES]
    cdef int window = search.window, size = window * LANES, i, step
    cdef float reach = (window - 1) / 2.0, left = x - reach, top = y - reach
    if not _in_reach(level, left, top, window):
        return False
    _window(level.before, level.pitch, left - 1, top - 1, window + 2, framed)
    memset(framed + (window + 2) * LANES, 0, LANES * sizeof(float))
    cdef const float* own = framed + LANES + 1
    cdef float xx = 0, xy = 0, yy = 0, side = 3.0 / 32, middle = 10.0 / 32, share, rising, falling
    cdef float right = level.columns - left, bottom = level.rows - top, column, row
    for i in range(size):  # Scharr's derivatives, which fade to nothing outside the picture
        column, row = <int>(<unsigned>i % LANES), <int>(<unsigned>i // LANES)
        share = bounded(min(left + column + 1, right - column), 0, 1) * bounded(min(top + row + 1, bottom - row), 0, 1)
        share = share if column < window else 0
        falling, rising = own[i + LANES + 1] - own[i - LANES - 1], own[i - LANES + 1] - own[i + LANES - 1]
        dx[i] = share * (side * (falling + rising) + middle * (own[i + 1] - own[i - 1]))
        dy[i] = share * (side * (falling - rising) + middle * (own[i + LANES] - own[i - LANES]))
        xx, xy, yy = xx + dx[i] * dx[i], xy + dx[i] * dy[i], yy + dy[i] * dy[i]
    cdef float determinant = xx * yy - xy * xy, along_x, along_y, move_x, move_y, last_x = 0, last_y = 0
    if not (xx + yy - sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / (2 * window * window) >= search.least_texture:
        return False
    if not determinant > 0.125:
        return False
    for step in range(search.steps):
        if not _in_reach(level, end[0] - reach, end[1] - reach, window):
            return False
        _window(level.after, level.pitch, end[0] - reach, end[1] - reach, window, seen)
        along_x = along_y = 0
        for i in range(size):
            along_x += (seen[i] - own[i]) * dx[i]
            along_y += (seen[i] - own[i]) * dy[i]
        move_x, move_y = (xy * along_y - yy * along_x) / determinant, (xy * along_x - xx * along_y) / determinant
        end[0], end[1] = end[0] + move_x, end[1] + move_y
        if move_x * move_x + move_y * move_y <= search.precision * search.precision:
            break
        if step and fabsf(move_x + last_x) < 0.01 and fabsf(move_y + last_y) < 0.01:  # it swings to and fro
            end[0], end[1] = end[0] - move_x / 2, end[1] - move_y / 2
            break
        last_x, last_y = move_x, move_y
    return _in_reach(level, end[0] - reach, end[1] - reach, window)


cdef struct Similarity:
    # A point z goes to (a + ib) z + (x + iy).
    double a, b, x, y


def consensus(starts, ends, found, double tolerance, int trials):
    cdef Array before = read(starts, 2), after = read(ends, 2), usable = read(found, 1, b"?")
    require(before.size == after.size == 2 * usable.size, "each point needs a start, an end and a flag")
    cdef list memory = []
    cdef float* pairs = floats(memory, 4 * usable.size)
    cdef float* kept = floats(memory, 4 * usable.size)
    cdef Py_ssize_t i, count = 0, most = 1, agreeing, first, second
    for i in range(usable.size):
        memcpy(pairs + 4 * count, before.data + 2 * i, 2 * sizeof(float))
        memcpy(pairs + 4 * count + 2, after.data + 2 * i, 2 * sizeof(float))
        count += (<const char*>usable.start)[i] != 0
    cdef Similarity best = Similarity(1, 0, 0, 0), trial
    cdef uint64_t seed = <uint64_t>-1
    cdef double clean
    i = 0
    while i < trials and count > 2:
        i, first = i + 1, _draw(&seed, count)
        second = first
        while second == first:
            second = _draw(&seed, count)
        memcpy(kept, pairs + 4 * first, 4 * sizeof(float))
        memcpy(kept + 4, pairs + 4 * second, 4 * sizeof(float))
        trial = _least_squares(kept, 2)
        agreeing = _inliers(trial, pairs, count, tolerance, kept)
        if agreeing > most:  # stop once a pair of inliers has been drawn with a chance of 99%
            best, most, clean = trial, agreeing, <double>(agreeing * agreeing) / (count * count)
            trials = <int>min(trials, log(0.01) / log(1 - clean) + 0.5) if agreeing < count else 0
    if most < 2:
        return 1 + 0j, 0j, 0, count
    best = _least_squares(kept, _inliers(best, pairs, count, tolerance, kept))
    return complex(best.a, best.b), complex(best.x, best.y), most, count


cdef inline Py_ssize_t _draw(uint64_t* seed, Py_ssize_t count) nogil:
    """Marsaglia's multiply-with-carry generator."""
    seed[0] = <uint64_t><uint32_t>seed[0] * 4164903690U + (seed[0] >> 32)
    return <uint32_t>seed[0] % <uint32_t>count


cdef Py_ssize_t _inliers(Similarity fit, In pairs, Py_ssize_t count, double tolerance, Out kept) nogil:
    cdef Py_ssize_t i, agreeing = 0
    cdef double x, y
    for i in range(count):
        x = fit.a * pairs[4 * i] - fit.b * pairs[4 * i + 1] + fit.x - pairs[4 * i + 2]
        y = fit.b * pairs[4 * i] + fit.a * pairs[4 * i + 1] + fit.y - pairs[4 * i + 3]
        memcpy(kept + 4 * agreeing, pairs + 4 * i, 4 * sizeof(float))
        agreeing += x * x + y * y <= tolerance * tolerance
    return agreeing


cdef Similarity _least_squares(In pairs, Py_ssize_t count) nogil:
    cdef double mean[4]
    cdef double a = 0, b = 0, spread = 0, x, y
    cdef Py_ssize_t i
    memset(mean, 0, sizeof(mean))
    for i in range(4 * count):
        mean[i % 4] += pairs[i] / <double>count
    for i in range(count):
        x, y = pairs[4 * i] - mean[0], pairs[4 * i + 1] - mean[1]
        a += x * pairs[4 * i + 2] + y * pairs[4 * i + 3]
        b += x * pairs[4 * i + 3] - y * pairs[4 * i + 2]
        spread += x * x + y * y
    a, b = a / spread, b / spread
    cdef Similarity fit
    fit.a, fit.b, fit.x, fit.y = a, b, mean[2] - a * mean[0] + b * mean[1], mean[3] - b * mean[0] - a * mean[1]
    return fit
