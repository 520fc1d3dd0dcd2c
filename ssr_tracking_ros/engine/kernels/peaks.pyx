"""The values and the peaks of a response."""

import numpy as np

from libc.math cimport M_PI, cos, fabs, sin, sqrt
from libc.string cimport memcpy, memset

from .arrays cimport Array, floats, ints, new, product, read, zeros
from .gil cimport release, resume
from .loops cimport In, Out, bounded, clamp, place_of_extreme, require, scatter_of, vectorised

cdef enum:
    NEWTON_STEPS = 5
    MOST_WAVES = 512

cdef object float32 = np.dtype(np.float32)


cdef struct Derivatives:
    double value, x, y, xx, xy, yy


cdef class Rings:
    def __cinit__(self, frequencies):
        self._frequencies = frequencies
        waves = np.ascontiguousarray(frequencies, np.intc)
        cdef Array pairs = read(waves, 2, b"i")
        cdef Py_ssize_t count = pairs.shape[1], i, k
        require(pairs.shape[0] == 2 and count > 0, "frequencies are pairs")
        cdef Py_ssize_t radius = np.abs(waves).max(), half = radius + 1, side = 2 * radius + 1
        require(waves[0].min() >= 0 and count == 2 * radius * half + 1 and half <= MOST_WAVES, "these are no rings")
        self.radius, self.count = radius, count
        self._memory = memory = [waves]
        self.x, self.y = <int*>pairs.start, <int*>pairs.start + count
        self.signs, self.places = floats(memory, count), ints(memory, count)
        self.synthesis, self.transposed = floats(memory, 2 * half * side), floats(memory, 2 * half * side)
        for i in range(count):
            self.signs[i] = 1 if self.y[i] >= 0 else -1
            self.places[i] = max(self.y[i], -self.y[i]) * 2 * half + self.x[i]
        for i in range(side):
            _waves((i + 0.5) / side - 0.5, half, self.synthesis + i * 2 * half)
            for k in range(2 * half):
                self.transposed[k * side + i] = self.synthesis[i * 2 * half + k]

    def __reduce__(self):
        return Rings, (self._frequencies,)


cdef inline void _waves(double turns, Py_ssize_t half, float* out) nogil:
    """The cosines of the first `half` multiples of an angle, and then their sines."""
    cdef double step_real = cos(2 * M_PI * turns), step_imaginary = sin(2 * M_PI * turns), real = 1, imaginary = 0
    cdef Py_ssize_t k
    for k in range(half):
        out[k], out[half + k] = real, imaginary
        real, imaginary = real * step_real - imaginary * step_imaginary, real * step_imaginary + imaginary * step_real


cdef class Response:
    cdef readonly object score, values
    cdef Rings _rings
    cdef list _memory
    # The response at (x, y) is `_waves` of y, times this square, times `_waves` of x.
    cdef float* _square
    cdef float* _values
    cdef Py_ssize_t _half, _side

    def __cinit__(self, score, Rings rings not None):
        cdef Array series = read(score, 2)
        require(series.shape[0] == 2 and series.shape[1] == rings.count, "a spectrum has the wrong shape")
        cdef Py_ssize_t half = rings.radius + 1, both = 2 * half, side = both - 1, i
        self.score, self._rings, self._memory, self._half, self._side = score, rings, [], half, side
        self._square = floats(self._memory, both * both)
        self.values = new((side, side), &self._values)
        cdef list memory = []
        cdef float* work = floats(memory, both * side)
        released = release(both * both)
        memset(self._square, 0, both * both * sizeof(float))
        cdef float* at
        cdef float real, imaginary
        for i in range(rings.count):
            at, real, imaginary = self._square + rings.places[i], 2 * series.data[i], 2 * series.data[rings.count + i]
            at[0] += real
            at[half] -= imaginary
            at[half * both] -= rings.signs[i] * imaginary
            at[half * both + half] -= rings.signs[i] * real
        self._square[0] /= sqrt(2)
        product(self._square, both, rings.transposed, side, work, side, both, both, side)
        product(rings.synthesis, both, work, side, self._values, side, side, both, side)
        resume(released)

    def __reduce__(self):
        return Response, (self.score, self._rings)

    def at(self, double x, double y):
        cdef Derivatives at
        _differentiate(self._square, self._half, x, y, &at)
        return at.value

    def climb(self, double x, double y):
        return self._climb(x, y)

    def peak(self, bias=None):
        cdef Py_ssize_t side = self._side, place
        cdef list memory = []
        cdef Array added
        if bias is None:
            _highest(self._values, NULL, side * side, NULL, &place)
        elif isinstance(bias, int):
            place = bias
        else:
            bias = bias if bias.dtype is float32 else bias.astype(float32)
            added = read(bias, 2)
            require(added.shape[0] == added.shape[1] == side, "the bias must be shaped like the response")
            _highest(self._values, added.data, side * side, floats(memory, side * side), &place)
        return self._climb((place % side + 0.5) / side - 0.5, (place // side + 0.5) / side - 0.5)

    def spread(self):
        cdef float out[3]
        _spread(self._values, self._side * self._side, out)
        return out[0], out[1], (out[1] - out[0]) ** 2 / (out[2] + 1e-12)

    cdef tuple _climb(self, double x, double y):
        cdef double best_x = x, best_y = y, best = -1e30, reach = 0.5 / self._half, determinant, step_x, step_y
        cdef Derivatives at
        cdef int _
        for _ in range(NEWTON_STEPS):
            _differentiate(self._square, self._half, x, y, &at)
            if at.value < best - 1e-6:  # beyond rounding
                break
            best_x, best_y, best = x, y, at.value
            determinant = at.xx * at.yy - at.xy * at.xy
            if determinant < 1e-12 or at.xx >= 0:
                break
            step_x, step_y = (at.xy * at.y - at.yy * at.x) / determinant, (at.xy * at.x - at.xx * at.y) / determinant
            if fabs(step_x) + fabs(step_y) < 1e-5:
                break
            x, y = x + clamp(step_x, -reach, reach), y + clamp(step_y, -reach, reach)
        return best_x, best_y, best


cdef inline void _slopes(double turns, Py_ssize_t half, float* out) nogil:
    """`_waves`, and its first and second derivatives, in three rows."""
    cdef Py_ssize_t k
    cdef float rate
    _waves(turns, half, out)
    for k in range(half):
        rate = 2 * M_PI * k
        out[2 * half + k], out[3 * half + k] = -rate * out[half + k], rate * out[k]
        out[4 * half + k], out[5 * half + k] = -rate * rate * out[k], -rate * rate * out[half + k]


cdef void _differentiate(const float* square, Py_ssize_t half, double x, double y, Derivatives* out) nogil:
    cdef float across[6 * MOST_WAVES]
    cdef float down[6 * MOST_WAVES]
    cdef float rows[6 * MOST_WAVES]
    cdef Py_ssize_t k, both = 2 * half
    _slopes(x, half, across)
    _slopes(y, half, down)
    product(down, both, square, both, rows, both, 3, both, both)
    memset(out, 0, sizeof(Derivatives))
    for k in range(both):
        out.value += rows[k] * across[k]
        out.x += rows[k] * across[both + k]
        out.xx += rows[k] * across[2 * both + k]
        out.y += rows[both + k] * across[k]
        out.xy += rows[both + k] * across[both + k]
        out.yy += rows[2 * both + k] * across[k]


cdef vectorised _highest(In values, In bias, Py_ssize_t count, Out ranking, Py_ssize_t* place) nogil:
    cdef Py_ssize_t i
    if bias:
        for i in range(count):
            ranking[i] = values[i] + bias[i]
    place[0] = place_of_extreme(<const float*>ranking if bias else values, count, False)


cdef vectorised _spread(In values, Py_ssize_t count, Out out) nogil:
    out[0], out[1] = values[place_of_extreme(values, count, True)], values[place_of_extreme(values, count, False)]
    out[2] = scatter_of(values, out[0], count) / count


def local_maxima(values, float least, Py_ssize_t most):
    cdef Array grid = read(values, 2)
    cdef Py_ssize_t rows = grid.shape[0], columns = grid.shape[1], at, y, x
    cdef float value
    cdef bint highest
    cdef list found = []
    for at in range(grid.size):
        value = grid.data[at]
        if value > least:
            highest = True
            for y in range(max(at // columns - 1, 0), min(at // columns + 2, rows)):
                for x in range(max(at % columns - 1, 0), min(at % columns + 2, columns)):
                    highest &= value >= grid.data[y * columns + x]
            if highest:
                found.append((-value, at))
    found.sort()
    return [pair[1] for pair in found[:most]]


def turned(values, double angle):
    cdef Array given = read(values, 2)
    cdef Py_ssize_t side = given.shape[0], pitch = side + 3
    require(given.shape[1] == side and 0 < side < 1 << 15, "the map must be square")
    cdef list memory = []
    cdef float* framed = zeros(memory, pitch * pitch)
    cdef float* out
    result = new((side, side), &out)
    cdef Py_ssize_t y
    for y in range(side):
        memcpy(framed + (y + 1) * pitch + 1, given.data + y * side, side * sizeof(float))
    _turn(framed, side, cos(angle), sin(angle), out)
    return result


cdef vectorised _turn(In framed, int side, float c, float s, Out out) nogil:
    cdef float middle = (side - 1) / 2.0, u, v, above, below
    cdef int x, y, at, pitch = side + 3
    for y in range(side):
        for x in range(side):
            u = bounded(1 + middle + c * (x - middle) - s * (y - middle), 0, side + 1)
            v = bounded(1 + middle + s * (x - middle) + c * (y - middle), 0, side + 1)
            at, u, v = <int>v * pitch + <int>u, u - <int>u, v - <int>v
            above = framed[at] + u * (framed[at + 1] - framed[at])
            below = framed[at + pitch] + u * (framed[at + pitch + 1] - framed[at + pitch])
            out[y * side + x] = above + v * (below - above)
