"""The normal equations of SSR Eq. 5: the Gram matrix, the spatial penalty, and Gauss-Seidel sweeps over both."""

import numpy as np

from libc.math cimport sqrt
from libc.stdint cimport int64_t

from .fourier cimport conjugate_multiply_add, longest_channel, multiply_add, require_spectrum
from .loops cimport In, Out, floats, require, vectorised


cdef struct Gram:
    # See `RunningGram`.
    const float* real
    const float* imaginary
    const int64_t* pairs
    const int64_t* starts
    Py_ssize_t channels


cdef struct Stencil:
    # See `Penalty`. Frequencies lie within `reach` of a plane's centre, and their taps within `margin` of them.
    const int64_t* places
    const int64_t* offsets
    const float* taps
    Py_ssize_t place_count, tap_count, reach, margin
    float diagonal


cdef Gram _gram(
    const float[:, ::1] products, const int64_t[::1] pairs, const int64_t[::1] starts, const float[:, ::1] vector
) except *:
    cdef Py_ssize_t c, d, shared, channels = starts.shape[0] - 1
    longest_channel(starts, vector.shape[1])
    require_spectrum(vector, starts[channels])
    require(pairs.shape[0] == channels * channels + 1 and pairs[0] == 0, "the pairs do not match the channels")
    for c in range(channels):
        for d in range(channels):
            shared = min(starts[c + 1] - starts[c], starts[d + 1] - starts[d]) if c <= d else 0
            require(pairs[c * channels + d + 1] - pairs[c * channels + d] == shared, "a pair has the wrong length")
    require_spectrum(products, pairs[channels * channels])
    return Gram(&products[0, 0], &products[1, 0], &pairs[0], &starts[0], channels)


cdef Stencil _stencil(
    const int64_t[::1] places, const int64_t[::1] offsets, const float[::1] taps, float diagonal
) except *:
    require(places.shape[0] > 0 and offsets.shape[0] == taps.shape[0], "each tap needs an offset")
    cdef Py_ssize_t reach = _farthest(places), margin = _farthest(offsets)
    return Stencil(&places[0], &offsets[0], &taps[0], places.shape[0], taps.shape[0], reach, margin, diagonal)


cdef Py_ssize_t _farthest(const int64_t[::1] offsets) nogil:
    cdef Py_ssize_t i, farthest = 0
    for i in range(offsets.shape[0]):
        farthest = max(farthest, offsets[i], -offsets[i])
    return farthest


cdef float* _plane(list memory, Stencil stencil) except NULL:
    """The centre of a plane of zeros."""
    return floats(memory, 2 * (stencil.reach + stencil.margin) + 1) + stencil.reach + stencil.margin


def blend_gram(
    float[:, ::1] products, const int64_t[::1] pairs, const int64_t[::1] starts, const float[:, ::1] sample, float rate
):
    cdef Gram gram = _gram(products, pairs, starts, sample)
    with nogil:
        _blend_gram(gram, sample, rate, products)


cdef vectorised _blend_gram(Gram gram, const float[:, ::1] sample, float rate, float[:, ::1] products) nogil:
    cdef Py_ssize_t c, d, a, b, at
    for c in range(gram.channels):
        for d in range(c, gram.channels):
            a, b, at = gram.starts[c], gram.starts[d], gram.pairs[c * gram.channels + d]
            _blend_pair(
                &sample[0, a], &sample[1, a], &sample[0, b], &sample[1, b], rate,
                &products[0, at], &products[1, at], gram.pairs[c * gram.channels + d + 1] - at,
            )


cdef inline void _blend_pair(In ar, In ai, In br, In bi, float rate, Out real, Out imaginary, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        real[i] += rate * (ar[i] * br[i] + ai[i] * bi[i] - real[i])
        imaginary[i] += rate * (ar[i] * bi[i] - ai[i] * br[i] - imaginary[i])


def gram_product(
    const float[:, ::1] products, const int64_t[::1] pairs, const int64_t[::1] starts, const float[:, ::1] vector
):
    cdef Gram gram = _gram(products, pairs, starts, vector)
    result = np.zeros((2, vector.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    cdef Py_ssize_t c
    with nogil:
        for c in range(gram.channels):
            _add_row(gram, c, &vector[0, 0], &vector[1, 0], &out[0, starts[c]], &out[1, starts[c]])
    return result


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


cdef inline void _unfold(Stencil stencil, In real, In imaginary, Out centre) nogil:
    """Spread one channel over a plane: re + im at each frequency, and re - im at its opposite."""
    cdef Py_ssize_t i
    for i in range(stencil.place_count):
        centre[stencil.places[i]] = real[i] + imaginary[i]
        centre[-stencil.places[i]] = real[i] - imaginary[i]
    centre[0] *= sqrt(2)


cdef inline void _fold(Stencil stencil, In centre, Out real, Out imaginary) nogil:
    """The inverse of `_unfold`."""
    cdef Py_ssize_t i
    cdef float ahead, behind
    for i in range(stencil.place_count):
        ahead, behind = centre[stencil.places[i]], centre[-stencil.places[i]]
        real[i], imaginary[i] = (ahead + behind) / 2, (ahead - behind) / 2
    real[0] /= sqrt(2)


def penalise(
    const float[:, ::1] spectrum, const int64_t[::1] starts, const int64_t[::1] places, const int64_t[::1] offsets,
    const float[::1] taps, float diagonal, float[:, ::1] out,
):
    cdef Stencil stencil = _stencil(places, offsets, taps, diagonal)
    cdef Py_ssize_t c, size = spectrum.shape[1]
    require_spectrum(spectrum, size)
    require_spectrum(out, size)
    longest_channel(starts, size)
    _require_places(starts, 0, starts.shape[0] - 1, stencil)
    cdef list memory = []
    cdef float* plane = _plane(memory, stencil)
    cdef float* total = floats(memory, 2 * stencil.reach + 1) + stencil.reach
    with nogil:
        for c in range(starts.shape[0] - 1):
            _unfold(stencil, &spectrum[0, starts[c]], &spectrum[1, starts[c]], plane)
            _convolve(stencil, plane - stencil.reach, total - stencil.reach)
            _fold(stencil, total, &out[0, starts[c]], &out[1, starts[c]])


cdef int _require_places(const int64_t[::1] starts, Py_ssize_t first, Py_ssize_t end, Stencil stencil) except -1:
    cdef Py_ssize_t c
    require(0 <= first <= end < starts.shape[0], "there are no such channels")
    for c in range(first, end):
        require(starts[c + 1] - starts[c] == stencil.place_count, "each frequency needs a place")
    return 0


cdef vectorised _convolve(Stencil stencil, In plane, Out total) nogil:
    """Two pairs of taps at a time, which halves the stores."""
    cdef Py_ssize_t i, t, one, other, size = 2 * stencil.reach + 1
    cdef float tap, next_tap
    for i in range(size):
        total[i] = stencil.diagonal * plane[i]
    for t in range(0, stencil.tap_count, 2):
        tap, one, next_tap, other = stencil.taps[t], stencil.offsets[t], 0, 0
        if t + 1 < stencil.tap_count:
            next_tap, other = stencil.taps[t + 1], stencil.offsets[t + 1]
        for i in range(size):
            total[i] += tap * (plane[i + one] + plane[i - one]) + next_tap * (plane[i + other] + plane[i - other])


def sweep(
    const float[:, ::1] products, const int64_t[::1] pairs, const int64_t[::1] starts,
    const int64_t[::1] places, const int64_t[::1] offsets, const float[::1] taps, float diagonal,
    const float[:, ::1] right_side, float[:, ::1] vector, Py_ssize_t first, Py_ssize_t end,
):
    cdef Gram gram = _gram(products, pairs, starts, vector)
    cdef Stencil stencil = _stencil(places, offsets, taps, diagonal)
    require_spectrum(right_side, vector.shape[1])
    _require_places(starts, first, end, stencil)
    cdef Py_ssize_t c, a, i, part, count = stencil.place_count
    cdef list memory = []
    cdef float* plane = _plane(memory, stencil)
    cdef float* wanted = _plane(memory, stencil)
    cdef float* rest = floats(memory, 2 * count)
    cdef const float* own
    with nogil:
        for c in range(first, end):
            # The channel's right side once the other channels are accounted for, and its own energy.
            a, own = starts[c], gram.real + gram.pairs[c * gram.channels + c]
            for part in range(2):
                for i in range(count):
                    rest[part * count + i] = -right_side[part, a + i] - own[i] * vector[part, a + i]
            _add_row(gram, c, &vector[0, 0], &vector[1, 0], rest, rest + count)
            for i in range(2 * count):
                rest[i] = -rest[i]
            _unfold(stencil, rest, rest + count, wanted)
            _unfold(stencil, &vector[0, a], &vector[1, a], plane)
            for i in range(count):
                _relax(stencil, plane, wanted, stencil.places[i], own[i])
                _relax(stencil, plane, wanted, -stencil.places[i], own[i])
            _fold(stencil, plane, &vector[0, a], &vector[1, a])


cdef inline void _relax(Stencil stencil, float* plane, const float* wanted, Py_ssize_t at, float energy) nogil:
    """Solve one equation for its own unknown."""
    cdef float total = wanted[at]
    cdef Py_ssize_t t
    for t in range(stencil.tap_count):
        total -= stencil.taps[t] * (plane[at + stencil.offsets[t]] + plane[at - stencil.offsets[t]])
    plane[at] = total / (energy + stencil.diagonal)
