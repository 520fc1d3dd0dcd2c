"""Patches of an image, at a cost that does not depend on the image's size.

An output pixel mixes two source pixels in each of two rows. They are neighbours when enlarging, which is linear
interpolation. They move apart when shrinking, which averages over the output pixel's footprint at the same cost.

Pixels are read as little-endian words, with the bytes that follow them in the upper row and those that precede them in
the lower one, so no word reaches outside the image.
"""

import numpy as np

from libc.math cimport cos, fabs, floor, sin
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .arrays cimport Array, floats, new, read
from .gil cimport release, resume
from .loops cimport In, Indices, Out, bounded, clamp, level_of, padded, prefetch, require, vectorised

cdef enum:
    RUN = 512  # pixels that are worked on together, within the first cache


cdef struct Axis:
    # A coordinate of the image: at the first output pixel, and its steps along and between output rows.
    double first, along, between
    # Between the two source pixels; the last place for the first of them; and the bytes of one step.
    int gap, last, unit


cdef Patch plan_patch(list memory, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns) except *:
    require(channels in (1, 3) and rows > 0 and 0 < columns < 1 << 24, "a patch has 1 or 3 channels, and some pixels")
    cdef Py_ssize_t run = padded(max(RUN, columns)) + padded(1)
    cdef float* block = floats(memory, 7 * run)
    return Patch(channels, rows, columns, <int*>block, block + run, block + 2 * run, block + 3 * run)


cdef Region region_of(object box, double angle) except *:
    cdef Region region
    region.x, region.y, region.width, region.height = box[0], box[1], box[2], box[3]
    region.angle = angle
    return region


cdef class Pixels:
    def __cinit__(self, image, tone, double zoom):
        cdef Array pixels = read(image, 3, b"B"), light = read(tone, 2)
        require(min(pixels.shape[0], pixels.shape[1]) >= 8 and pixels.size < 1 << 31, "no image has that size")
        require(pixels.shape[2] in (1, 3), "an image has 1 or 3 channels")
        require(light.shape[0] == 2 and light.shape[1] == 3, "blue, green and red each need a gain and a lift")
        self._image, self._bytes, self._zoom = image, <const uint8_t*>pixels.start, zoom
        self._rows, self._columns, self._depth = pixels.shape[0], pixels.shape[1], pixels.shape[2]
        memcpy(self._tone, light.data, sizeof(self._tone))

    def __reduce__(self):
        return Pixels, (self._image, np.float32(self._tone).reshape(2, 3), self._zoom)

    def patch(self, box, double angle, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns):
        cdef list memory = []
        cdef Patch patch = plan_patch(memory, channels, rows, columns)
        cdef Region region = region_of(box, angle)
        cdef float* out
        result = new((channels, rows, columns), &out)
        released = release(channels * rows * columns)
        self.cut(region, patch, out)
        resume(released)
        return result

    cdef void cut(self, Region region, Patch patch, float* out) nogil:
        cdef double zoom = self._zoom, c = cos(region.angle), s = sin(region.angle)
        cdef double wide = zoom * region.width / patch.columns, high = zoom * region.height / patch.rows
        cdef double middle_x = zoom * (region.x + region.width / 2), middle_y = zoom * (region.y + region.height / 2)
        cdef Axis x = _axis(patch, middle_x, c * wide, s * high, wide, self._columns, self._depth)
        cdef Axis y = _axis(patch, middle_y, -s * wide, c * high, high, self._rows, self._columns * self._depth)
        _cut(self._bytes, x, y, self._tone, patch, out)


cdef inline Axis _axis(Patch patch, double middle, double along, double between, double step, int size, int unit) nogil:
    cdef Axis axis
    # A pixel's centre is at its index plus a half.
    axis.first = middle - 0.5 - (patch.columns - 1) * along / 2 - (patch.rows - 1) * between / 2
    axis.along, axis.between, axis.gap = along, between, <int>clamp(floor(step / 2 + 0.5), 1, size - 1)
    axis.last, axis.unit = size - 1 - axis.gap, unit
    return axis


cdef vectorised _cut(const uint8_t* image, Axis x, Axis y, const float* tone, Patch patch, float* out) nogil:
    cdef Py_ssize_t top = 0, row, count, at, plane = patch.rows * patch.columns, band = max(1, RUN // patch.columns)
    cdef uint64_t* upper = <uint64_t*>patch.pairs
    cdef uint64_t* lower = upper + padded(band * patch.columns)
    cdef int depth = x.unit, right = x.gap * depth, below = y.gap * y.unit
    cdef bint near = right + (depth if patch.channels == 3 else depth // 2 + 1) <= 8  # a word holds both pixels
    cdef int early = max(8 - right - depth, 0) if near else 4 - depth, second = right if near else 4
    cdef Py_ssize_t ahead = y.unit * <Py_ssize_t>clamp(band * y.between + 0.5, -y.last, y.last)
    cdef Py_ssize_t stride = <Py_ssize_t>clamp(64 / (fabs(x.along) * depth), 1, 16)
    while top < patch.rows:
        band = min(band, patch.rows - top)
        for row in range(band):  # each writes a little beyond its end, where the next begins
            at = row * patch.columns
            _place(x, y, top + row, padded(patch.columns), patch.offsets + at, patch.across + at, patch.down + at)
        count, at = band * patch.columns, top * patch.columns
        for row in range(count // stride):  # what the next band will read, once for each line of the cache
            prefetch(image + patch.offsets[row * stride] + ahead)
            prefetch(image + patch.offsets[row * stride] + ahead + below)
        if near:
            _gather_near(image, image + below - early, patch.offsets, upper, lower, count)
        else:
            _gather_far(image, image + below - early, right, patch.offsets, upper, lower, count)
        if patch.channels == 3 and depth == 3:
            _mix_colours(
                upper, lower, 8 * early, 8 * second, patch.across, patch.down, tone,
                out + at, out + plane + at, out + 2 * plane + at, count,
            )
        else:
            for row in range(patch.channels):
                _mix_grey(
                    upper, lower, 8 * (depth // 2), 8 * early, 8 * second, patch.across, patch.down,
                    tone + (row if patch.channels == 3 else 1), out + row * plane + at, count,
                )
        top += band


cdef inline void _place(Axis x, Axis y, Py_ssize_t row, int count, Indices offsets, Out across, Out down) nogil:
    cdef float x_first = x.first + row * x.between, x_step = x.along, x_lead = (x.gap - 1) / 2.0, x_share = 1.0 / x.gap
    cdef float y_first = y.first + row * y.between, y_step = y.along, y_lead = (y.gap - 1) / 2.0, y_share = 1.0 / y.gap
    cdef float x_last = x.last, y_last = y.last, at_x, at_y
    cdef int i, left, top
    for i in range(count):
        at_x, at_y = x_first + i * x_step, y_first + i * y_step
        left, top = level_of(at_x - x_lead, x_last), level_of(at_y - y_lead, y_last)
        offsets[i] = left * x.unit + top * y.unit
        across[i], down[i] = bounded((at_x - left) * x_share, 0, 1), bounded((at_y - top) * y_share, 0, 1)


cdef inline void _gather_near(
    const uint8_t* above, const uint8_t* below, const int* offsets, uint64_t* upper, uint64_t* lower, Py_ssize_t count
) nogil:
    cdef Py_ssize_t i, at
    for i in range(count):
        at = offsets[i]
        memcpy(upper + i, above + at, 8)
        memcpy(lower + i, below + at, 8)


cdef inline void _gather_far(
    const uint8_t* above, const uint8_t* below, Py_ssize_t right, const int* offsets, uint64_t* upper, uint64_t* lower,
    Py_ssize_t count,
) nogil:
    cdef Py_ssize_t i, at
    for i in range(count):
        at = offsets[i]
        upper[i] = _word(above + at) | _word(above + at + right) << 32
        lower[i] = _word(below + at) | _word(below + at + right) << 32


cdef inline uint64_t _word(const uint8_t* start) nogil:
    cdef uint32_t word
    memcpy(&word, start, 4)
    return word


cdef inline void _mix_colours(
    const uint64_t* upper, const uint64_t* lower, int early, int second, In across, In down, In tone,
    Out blue, Out green, Out red, Py_ssize_t count,
) nogil:
    """The right pixel is `second` bits after the left one, and the lower pair `early` bits into its word."""
    cdef Py_ssize_t i
    cdef uint32_t a, b, c, d
    for i in range(count):
        a, b, c, d = upper[i], upper[i] >> second, lower[i] >> early, lower[i] >> (early + second)
        blue[i] = _mixed(a, b, c, d, across[i], down[i], tone[0], tone[3])
        green[i] = _mixed(a >> 8, b >> 8, c >> 8, d >> 8, across[i], down[i], tone[1], tone[4])
        red[i] = _mixed(a >> 16, b >> 16, c >> 16, d >> 16, across[i], down[i], tone[2], tone[5])


cdef inline void _mix_grey(
    const uint64_t* upper, const uint64_t* lower, int first, int early, int second, In across, In down, In tone,
    Out out, Py_ssize_t count,
) nogil:
    """The channel that is `first` bits into each pixel."""
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = _mixed(
            upper[i] >> first, upper[i] >> (first + second), lower[i] >> (first + early),
            lower[i] >> (first + early + second), across[i], down[i], tone[0], tone[3],
        )


cdef inline float _mixed(
    uint32_t a, uint32_t b, uint32_t c, uint32_t d, float across, float down, float gain, float lift
) nogil:
    cdef float above = _between(a & 255, b & 255, across), below = _between(c & 255, d & 255, across)
    return bounded(gain * (above + down * (below - above)) + lift, 0, 255)


cdef inline float _between(int left, int right, float weight) nogil:
    return <float>left + weight * <float>(right - left)
