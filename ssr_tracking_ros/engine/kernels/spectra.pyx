"""Arithmetic on spectra."""

import numpy as np

from libc.stdint cimport int64_t

from .fourier cimport (
    add_correlation, add_score, longest_channel, multiply_add, phases, phases_size, radius_of, require_spectrum,
)
from .loops cimport In, Out, clamp, floats, inner, ints, require, sqrtf, vectorised


def combine(const float[:, :, ::1] products, const int64_t[:, ::1] waves, Py_ssize_t start, float[:, ::1] out):
    cdef Py_ssize_t channels = products.shape[0], side = products.shape[1], half = side // 2, channel, i
    cdef Py_ssize_t count = 2 * half * (half - 1) + 1
    require(products.shape[2] == side and radius_of(waves, count) < half, "the products do not match the frequencies")
    require(out.shape[0] == 2 and 0 <= start <= out.shape[1] - channels * count, "the channels do not fit")
    cdef list memory = []
    cdef int* places = ints(memory, count)
    cdef float* signs = floats(memory, count)
    with nogil:
        for i in range(count):
            signs[i] = 1 if waves[1, i] >= 0 else -1
            places[i] = max(waves[1, i], -waves[1, i]) * side + waves[0, i]
        for channel in range(channels):
            i = start + channel * count
            _combine(&products[channel, 0, 0], half, half * side, places, signs, &out[0, i], &out[1, i], count)


cdef inline void _combine(
    In plane, Py_ssize_t sine_x, Py_ssize_t sine_y, const int* places, In signs, Out real, Out imaginary,
    Py_ssize_t count,
) nogil:
    cdef Py_ssize_t i
    cdef const float* cosines
    for i in range(count):
        cosines = plane + places[i]
        real[i] = cosines[0] - signs[i] * cosines[sine_y + sine_x]
        imaginary[i] = -cosines[sine_x] - signs[i] * cosines[sine_y]


def shifted(const float[:, ::1] sample, const int64_t[::1] starts, const int64_t[:, ::1] waves, double x, double y):
    cdef Py_ssize_t size = sample.shape[1], count = waves.shape[1]
    require_spectrum(sample, size)
    require(longest_channel(starts, size) <= count, "too few frequencies")
    cdef list memory = []
    cdef float* turn = floats(memory, phases_size(count, radius_of(waves, count)))
    result = np.zeros((2, size), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        phases(waves, x, y, turn)
        _turn(sample, starts, turn, count, out)
    return result


cdef vectorised _turn(
    const float[:, ::1] sample, const int64_t[::1] starts, const float* turn, Py_ssize_t count, float[:, ::1] out
) nogil:
    cdef Py_ssize_t c, a
    for c in range(starts.shape[0] - 1):
        a = starts[c]
        multiply_add(&sample[0, a], &sample[1, a], turn, turn + count, &out[0, a], &out[1, a], starts[c + 1] - a)


def score(const float[:, ::1] sample, const float[:, ::1] coefficients, const int64_t[::1] starts):
    cdef Py_ssize_t size = sample.shape[1]
    require_spectrum(sample, size)
    require_spectrum(coefficients, size)
    result = np.zeros((2, longest_channel(starts, size)), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        _score(sample, coefficients, starts, out)
    return result


cdef vectorised _score(
    const float[:, ::1] sample, const float[:, ::1] coefficients, const int64_t[::1] starts, float[:, ::1] out
) nogil:
    add_score(&sample[0, 0], &coefficients[0, 0], sample.shape[1], starts, &out[0, 0], out.shape[1])


def correlate(const float[:, ::1] sample, const float[:, ::1] score, const int64_t[::1] starts):
    cdef Py_ssize_t size = sample.shape[1]
    require_spectrum(sample, size)
    require_spectrum(score, longest_channel(starts, size))
    result = np.zeros((2, size), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        _correlate(sample, score, starts, out)
    return result


cdef vectorised _correlate(
    const float[:, ::1] sample, const float[:, ::1] score, const int64_t[::1] starts, float[:, ::1] out
) nogil:
    add_correlation(&sample[0, 0], &out[0, 0], sample.shape[1], starts, &score[0, 0], score.shape[1])


def whitened(spectrum, const float[:, ::1] gains):
    cdef Py_ssize_t rows = gains.shape[0], columns = gains.shape[1]
    require(spectrum.dtype == np.complex64 and spectrum.shape == (rows, columns), "each complex64 value needs a gain")
    result = np.empty((rows, columns), np.complex64)
    cdef const float[:, ::1] parts = spectrum.view(np.float32)
    cdef float[:, ::1] out = result.view(np.float32)
    with nogil:
        _whiten(&parts[0, 0], &gains[0, 0], &out[0, 0], rows * columns)
    return result


cdef vectorised _whiten(In parts, In gains, Out out, Py_ssize_t count) nogil:
    cdef float real, imaginary, factor
    cdef Py_ssize_t i
    for i in range(count):
        real, imaginary = parts[2 * i], parts[2 * i + 1]
        factor = gains[i] / (sqrtf(real * real + imaginary * imaginary) + 1)
        out[2 * i], out[2 * i + 1] = real * factor, imaginary * factor


def cross_power(const float[:, ::1] a, const float[:, ::1] b):
    require(a.shape[0] == b.shape[0] and a.shape[1] == b.shape[1], "the spectra differ in shape")
    result = np.empty(a.shape[0] // 2, np.complex128)
    cdef double[::1] out = result.view(np.float64)
    with nogil:
        _cross_power(a, b, out)
    return result


cdef vectorised _cross_power(const float[:, ::1] a, const float[:, ::1] b, double[::1] out) nogil:
    cdef Py_ssize_t k, count = a.shape[0] // 2, length = a.shape[1]
    for k in range(count):
        out[2 * k] = inner(&a[k, 0], &b[k, 0], length) + inner(&a[count + k, 0], &b[count + k, 0], length)
        out[2 * k + 1] = inner(&a[k, 0], &b[count + k, 0], length) - inner(&a[count + k, 0], &b[k, 0], length)


def slid(const double[:, ::1] analysis, double offset):
    result = np.zeros((analysis.shape[0], analysis.shape[1]))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t step, k, below, last = analysis.shape[1] - 1
    cdef double source
    with nogil:
        for step in range(last + 1):
            source = clamp(step + offset, 0, last)
            below = <Py_ssize_t>source
            for k in range(analysis.shape[0]):
                out[k, below] += (1 - (source - below)) * analysis[k, step]
                out[k, min(below + 1, last)] += (source - below) * analysis[k, step]
    return result
