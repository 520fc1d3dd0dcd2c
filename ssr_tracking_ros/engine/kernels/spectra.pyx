"""Arithmetic on spectra."""

from libc.math cimport M_PI, cos, sin
from libc.string cimport memset

from .arrays cimport floats, new, read
from .fourier cimport Channels, add_correlation, add_score, channels_of, multiply_add, spectrum_of
from .gil cimport release, resume
from .loops cimport require, vectorised
from .peaks cimport Rings


def shifted(sample, starts, Rings rings not None, double x, double y):
    cdef Channels channels = channels_of(starts, read(sample, 2).shape[1])
    cdef float* given = spectrum_of(sample, channels.size)
    cdef Py_ssize_t count = rings.count, radius = rings.radius, i
    require(channels.longest <= count, "too few frequencies")
    cdef list memory = []
    cdef float* turn = floats(memory, 2 * count + 4 * (2 * radius + 1))
    cdef float* along_x = turn + 2 * count + 2 * radius
    cdef float* along_y = along_x + 2 * (2 * radius + 1)
    cdef float p, q, r, s
    cdef float* out
    result = new((2, channels.size), &out)
    released = release(channels.size)
    memset(out, 0, 2 * channels.size * sizeof(float))
    _powers(x, radius, along_x)
    _powers(y, radius, along_y)
    for i in range(count):
        p, q = along_x[2 * rings.x[i]], along_x[2 * rings.x[i] + 1]
        r, s = along_y[2 * rings.y[i]], along_y[2 * rings.y[i] + 1]
        turn[i], turn[count + i] = p * r - q * s, p * s + q * r
    _turn(given, channels, turn, count, out)
    resume(released)
    return result


cdef object _zeros(Py_ssize_t size, float** out):
    result = new((2, size), out)
    memset(out[0], 0, 2 * size * sizeof(float))
    return result


cdef inline void _powers(double turns, Py_ssize_t radius, float* middle) nogil:
    """exp(2 pi i k turns) for k from -radius to radius, as pairs of floats around `middle`."""
    cdef double step_real = cos(2 * M_PI * turns), step_imaginary = sin(2 * M_PI * turns), real = 1, imaginary = 0
    cdef Py_ssize_t k
    for k in range(radius + 1):
        middle[-2 * k], middle[1 - 2 * k] = real, -imaginary
        middle[2 * k], middle[1 + 2 * k] = real, imaginary
        real, imaginary = real * step_real - imaginary * step_imaginary, real * step_imaginary + imaginary * step_real


cdef vectorised _turn(float* sample, Channels channels, const float* turn, Py_ssize_t count, float* out) nogil:
    cdef Py_ssize_t c, a, size = channels.size
    for c in range(channels.count):
        a = channels.starts[c]
        multiply_add(
            sample + a, sample + size + a, turn, turn + count, out + a, out + size + a, channels.starts[c + 1] - a
        )


def score(sample, coefficients, starts):
    cdef Channels channels = channels_of(starts, read(sample, 2).shape[1])
    cdef float* out
    result = _zeros(channels.longest, &out)
    cdef float* given = spectrum_of(sample, channels.size)
    cdef const float* weights = spectrum_of(coefficients, channels.size)
    released = release(channels.size)
    _score(given, weights, channels, out)
    resume(released)
    return result


cdef vectorised _score(float* sample, const float* coefficients, Channels channels, float* out) nogil:
    add_score(sample, coefficients, channels, out)


def correlate(sample, score, starts):
    cdef Channels channels = channels_of(starts, read(sample, 2).shape[1])
    cdef float* out
    result = _zeros(channels.size, &out)
    _correlate(spectrum_of(sample, channels.size), spectrum_of(score, channels.longest), channels, out)
    return result


cdef vectorised _correlate(float* sample, const float* score, Channels channels, float* out) nogil:
    add_correlation(sample, score, channels, out)
