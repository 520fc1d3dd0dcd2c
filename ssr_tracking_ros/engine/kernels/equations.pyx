"""The normal equations of SSR Eq. 5: the Gram matrix, the spatial penalty, and Gauss-Seidel sweeps over both."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t
from libc.string cimport memset

from .arrays cimport INT64, Array, read, write, zeros
from .fourier cimport Channels, channels_of, conjugate_multiply_add, multiply_add, spectrum_of
from .gil cimport LONG_WORK, release, resume
from .loops cimport In, Out, padded, require, vectorised
from .solver cimport Term

cdef enum:
    MOST_BLOCKS = 16


cdef struct Gram:
    # See `RunningGram`.
    float* real
    float* imaginary
    const int64_t* pairs
    const int64_t* starts
    Py_ssize_t channels


cdef struct Stencil:
    # Of one block; see `Penalty`. Frequencies lie within `reach` of a plane's centre, taps within `margin` of them.
    Channels channels
    const int64_t* places
    const int64_t* offsets
    const float* taps
    Py_ssize_t place_count, tap_count, reach, margin
    float diagonal


cdef class GramTerm(Term):
    cdef object _arrays
    cdef Gram gram

    def __cinit__(self, products, pairs, starts):
        cdef Channels layout = channels_of(starts, starts[len(starts) - 1])
        cdef Array ends = read(pairs, 1, INT64)
        cdef const int64_t* at = <const int64_t*>ends.start
        cdef Py_ssize_t c, d, shared, channels = layout.count
        require(ends.size == channels * channels + 1 and at[0] == 0, "the pairs do not match the channels")
        for c in range(channels):
            for d in range(channels):
                shared = min(layout.starts[c + 1] - layout.starts[c], layout.starts[d + 1] - layout.starts[d])
                require(at[c * channels + d + 1] - at[c * channels + d] == shared * (c <= d), "a pair is out of place")
        write(products, 2)
        cdef float* real = spectrum_of(products, at[channels * channels])
        self._arrays, self.size = (products, pairs, starts), 2 * layout.size
        self.gram = Gram(real, real + at[channels * channels], at, layout.starts, channels)

    def blend(self, sample, float rate):
        cdef const float* given = spectrum_of(sample, self.size // 2)
        released = release(LONG_WORK)
        _blend_gram(self.gram, given, given + self.size // 2, rate)
        resume(released)

    cdef void add(self, const float* vector, float* out, float* work) nogil:
        cdef Py_ssize_t c, size = self.size // 2
        for c in range(self.gram.channels):
            _add_row(self.gram, c, vector, vector + size, out + self.gram.starts[c], out + size + self.gram.starts[c])


cdef vectorised _blend_gram(Gram gram, const float* real, const float* imaginary, float rate) nogil:
    cdef Py_ssize_t c, d, a, b, at
    for c in range(gram.channels):
        for d in range(c, gram.channels):
            a, b, at = gram.starts[c], gram.starts[d], gram.pairs[c * gram.channels + d]
            _blend_pair(
                real + a, imaginary + a, real + b, imaginary + b, rate,
                gram.real + at, gram.imaginary + at, gram.pairs[c * gram.channels + d + 1] - at,
            )


cdef inline void _blend_pair(In ar, In ai, In br, In bi, float rate, Out real, Out imaginary, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        real[i] += rate * (ar[i] * br[i] + ai[i] * bi[i] - real[i])
        imaginary[i] += rate * (ar[i] * bi[i] - ai[i] * br[i] - imaginary[i])


cdef vectorised _add_row(
    Gram gram, Py_ssize_t c, const float* real, const float* imaginary, float* out_real, float* out_imaginary
) nogil:
    """Add channel c of the Gram matrix times a vector."""
    cdef Py_ssize_t d, pair, at, b, count
    for d in range(gram.channels):
        pair = min(c, d) * gram.channels + max(c, d)
        at, b, count = gram.pairs[pair], gram.starts[d], gram.pairs[pair + 1] - gram.pairs[pair]
        if d >= c:
            multiply_add(gram.real + at, gram.imaginary + at, real + b, imaginary + b, out_real, out_imaginary, count)
        else:
            conjugate_multiply_add(
                gram.real + at, gram.imaginary + at, real + b, imaginary + b, out_real, out_imaginary, count
            )


cdef class PenaltyTerm(Term):
    cdef object _arguments
    cdef Stencil stencils[MOST_BLOCKS]
    cdef Py_ssize_t blocks

    def __cinit__(self, planes, taps, float diagonal, Py_ssize_t size):
        cdef Array weights = read(taps, 1), places, offsets
        cdef Stencil stencil
        planes = tuple(map(tuple, planes))
        require(len(planes) <= MOST_BLOCKS, "there are too many feature maps")
        self._arguments, self.size = (planes, taps, diagonal, size), 2 * size
        for plane in planes:
            stencil.channels = channels_of(plane[0], size)
            places, offsets = read(plane[1], 1, INT64), read(plane[2], 1, INT64)
            require(offsets.size == weights.size, "each tap needs an offset")
            require(
                stencil.channels.longest == places.size
                and stencil.channels.starts[stencil.channels.count] - stencil.channels.starts[0]
                == stencil.channels.count * places.size,
                "each frequency needs a place",
            )
            stencil.places, stencil.offsets = <const int64_t*>places.start, <const int64_t*>offsets.start
            stencil.place_count, stencil.tap_count = places.size, weights.size
            stencil.reach, stencil.margin = _farthest(places), _farthest(offsets)
            stencil.taps, stencil.diagonal = weights.data, diagonal
            self.stencils[self.blocks] = stencil
            self.blocks, self.room = self.blocks + 1, max(self.room, 2 * _plane_size(stencil))

    def __reduce__(self):
        return PenaltyTerm, self._arguments

    cdef void add(self, const float* vector, float* out, float* work) nogil:
        cdef Py_ssize_t block, c, a, size = self.size // 2
        cdef Stencil stencil
        cdef float* plane
        cdef float* total
        for block in range(self.blocks):
            stencil = self.stencils[block]
            plane, total = work + stencil.reach + stencil.margin, work + _plane_size(stencil) + stencil.reach
            memset(work, 0, _plane_size(stencil) * sizeof(float))
            for c in range(stencil.channels.count):
                a = stencil.channels.starts[c]
                _unfold(stencil, vector + a, vector + size + a, plane)
                _convolve(stencil, plane - stencil.reach, total - stencil.reach)
                _add_folded(stencil, total, out + a, out + size + a)


cdef Py_ssize_t _farthest(Array offsets) nogil:
    cdef Py_ssize_t i, farthest = 0
    for i in range(offsets.size):
        farthest = max(farthest, (<const int64_t*>offsets.start)[i], -(<const int64_t*>offsets.start)[i])
    return farthest


cdef inline Py_ssize_t _plane_size(Stencil stencil) nogil:
    return padded(2 * stencil.reach + 1) + padded(2 * stencil.margin)


cdef inline void _unfold(Stencil stencil, In real, In imaginary, Out centre) nogil:
    """Spread one channel over a plane: re + im at each frequency, and re - im at its opposite."""
    cdef Py_ssize_t i
    for i in range(stencil.place_count):
        centre[stencil.places[i]] = real[i] + imaginary[i]
        centre[-stencil.places[i]] = real[i] - imaginary[i]
    centre[0] *= sqrt(2)


cdef inline void _add_folded(Stencil stencil, In centre, Out real, Out imaginary) nogil:
    """Add the inverse of `_unfold`. The first place is the centre."""
    cdef Py_ssize_t i
    cdef float ahead, behind
    real[0] += centre[0] / sqrt(2)
    for i in range(1, stencil.place_count):
        ahead, behind = centre[stencil.places[i]], centre[-stencil.places[i]]
        real[i] += (ahead + behind) * <float>0.5
        imaginary[i] += (ahead - behind) * <float>0.5


cdef vectorised _convolve(Stencil stencil, In plane, Out total) nogil:
    """Two pairs of taps at a time, which halves the stores."""
    cdef Py_ssize_t i, t, one, other, size = padded(2 * stencil.reach + 1)
    cdef float tap, next_tap
    for i in range(size):
        total[i] = stencil.diagonal * plane[i]
    for t in range(0, stencil.tap_count, 2):
        tap, one, next_tap, other = stencil.taps[t], stencil.offsets[t], 0, 0
        if t + 1 < stencil.tap_count:
            next_tap, other = stencil.taps[t + 1], stencil.offsets[t + 1]
        for i in range(size):
            total[i] += tap * (plane[i + one] + plane[i - one]) + next_tap * (plane[i + other] + plane[i - other])


def gauss_seidel(GramTerm data not None, PenaltyTerm penalty not None, right_side, start, Py_ssize_t iterations):
    cdef Py_ssize_t size = data.size // 2, block, c, first = 0, _
    require(penalty.size == data.size, "the terms differ in size")
    for block in range(penalty.blocks):
        for c in range(penalty.stencils[block].channels.count + 1):
            require(
                first + c <= data.gram.channels
                and data.gram.starts[first + c] == penalty.stencils[block].channels.starts[c],
                "the terms differ in their channels",
            )
        first += penalty.stencils[block].channels.count
    result = start.copy()
    cdef float* vector = spectrum_of(result, size)
    cdef const float* wanted = spectrum_of(right_side, size)
    cdef list memory = []
    cdef float* work = zeros(memory, penalty.room + 2 * size)
    released = release(LONG_WORK)
    for _ in range(iterations):
        first = 0
        for block in range(penalty.blocks):
            _sweep(data.gram, penalty.stencils[block], first, wanted, vector, size, work)
            first += penalty.stencils[block].channels.count
    resume(released)
    return result


cdef void _sweep(
    Gram gram, Stencil stencil, Py_ssize_t first, const float* right_side, float* vector, Py_ssize_t size, float* work
) nogil:
    """Over the channels of one feature map, from `first`."""
    cdef Py_ssize_t c, a, i, part, count = stencil.place_count
    cdef float* plane = work + stencil.reach + stencil.margin
    cdef float* wanted = plane + _plane_size(stencil)
    cdef float* rest = work + 2 * _plane_size(stencil)
    cdef const float* own
    memset(work, 0, 2 * _plane_size(stencil) * sizeof(float))
    for c in range(first, first + stencil.channels.count):
        # The channel's right side once the other channels are accounted for, and its own energy.
        a, own = gram.starts[c], gram.real + gram.pairs[c * gram.channels + c]
        for part in range(2):
            for i in range(count):
                rest[part * count + i] = -right_side[part * size + a + i] - own[i] * vector[part * size + a + i]
        _add_row(gram, c, vector, vector + size, rest, rest + count)
        for i in range(2 * count):
            rest[i] = -rest[i]
        _unfold(stencil, rest, rest + count, wanted)
        _unfold(stencil, vector + a, vector + size + a, plane)
        for i in range(count):
            _relax(stencil, plane, wanted, stencil.places[i], own[i])
            _relax(stencil, plane, wanted, -stencil.places[i], own[i])
        for part in range(2):
            memset(vector + part * size + a, 0, count * sizeof(float))
        _add_folded(stencil, plane, vector + a, vector + size + a)


cdef inline void _relax(Stencil stencil, float* plane, const float* wanted, Py_ssize_t at, float energy) nogil:
    """Solve one equation for its own unknown."""
    cdef float total = wanted[at]
    cdef Py_ssize_t t
    for t in range(stencil.tap_count):
        total -= stencil.taps[t] * (plane[at + stencil.offsets[t]] + plane[at - stencil.offsets[t]])
    plane[at] = total / (energy + stencil.diagonal)
