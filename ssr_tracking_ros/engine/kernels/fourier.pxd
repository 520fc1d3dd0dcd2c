"""Loops over spectra, stored as `filters/spectra.py` describes, and the checks that make them safe."""

from libc.math cimport M_PI, cos, sin
from libc.stdint cimport int64_t

from .loops cimport In, Out, require


cdef inline Py_ssize_t longest_channel(const int64_t[::1] starts, Py_ssize_t size) except -1:
    """Checks that the channels lie in order within a spectrum of `size` coefficients."""
    cdef Py_ssize_t c, longest = 0, channels = starts.shape[0] - 1
    require(channels > 0 and starts[0] >= 0 and starts[channels] <= size, "the channels must lie in the spectrum")
    for c in range(channels):
        require(starts[c] < starts[c + 1], "the channels must be in order")
        longest = max(longest, starts[c + 1] - starts[c])
    return longest


cdef inline Py_ssize_t radius_of(const int64_t[:, ::1] waves, Py_ssize_t count) except -1:
    """Checks that the first `count` frequencies lie within the ring of the last."""
    require(waves.shape[0] == 2 and 0 < count <= waves.shape[1], "too few frequencies")
    cdef int64_t radius = waves[0, count - 1], signs = 0
    cdef Py_ssize_t i
    for i in range(count):
        signs |= waves[0, i] | (radius - waves[0, i]) | (radius + waves[1, i]) | (radius - waves[1, i])
    require(signs >= 0 and radius < count, "the frequencies must be ordered by rings")
    return radius


cdef inline int require_spectrum(const float[:, ::1] spectrum, Py_ssize_t size) except -1:
    return require(spectrum.shape[0] == 2 and spectrum.shape[1] == size, "a spectrum has the wrong shape")


cdef inline void multiply_add(In ar, In ai, In br, In bi, Out real, Out imaginary, Py_ssize_t count) nogil:
    """Add a * b."""
    cdef Py_ssize_t i
    for i in range(count):
        real[i] += ar[i] * br[i] - ai[i] * bi[i]
        imaginary[i] += ar[i] * bi[i] + ai[i] * br[i]


cdef inline void conjugate_multiply_add(In ar, In ai, In br, In bi, Out real, Out imaginary, Py_ssize_t count) nogil:
    """Add conj(a) * b."""
    cdef Py_ssize_t i
    for i in range(count):
        real[i] += ar[i] * br[i] + ai[i] * bi[i]
        imaginary[i] += ar[i] * bi[i] - ai[i] * br[i]


cdef inline void add_score(
    const float* sample, const float* coefficients, Py_ssize_t size,
    const int64_t[::1] starts, float* score, Py_ssize_t length,
) nogil:
    """To a (2, length) score, add the sum over channels of the product of two (2, size) spectra."""
    cdef Py_ssize_t c, a
    for c in range(starts.shape[0] - 1):
        a = starts[c]
        multiply_add(
            sample + a, sample + size + a, coefficients + a, coefficients + size + a,
            score, score + length, starts[c + 1] - a,
        )


cdef inline void add_correlation(
    const float* sample, float* out, Py_ssize_t size, const int64_t[::1] starts, const float* score, Py_ssize_t length
) nogil:
    """The adjoint of `add_score` in its coefficients."""
    cdef Py_ssize_t c, a
    for c in range(starts.shape[0] - 1):
        a = starts[c]
        conjugate_multiply_add(
            sample + a, sample + size + a, score, score + length, out + a, out + size + a, starts[c + 1] - a
        )


cdef inline void _powers(double turns, Py_ssize_t radius, float* middle) nogil:
    """exp(2 pi i k turns) for k from -radius to radius, as pairs of floats around `middle`."""
    cdef double step_real = cos(2 * M_PI * turns), step_imaginary = sin(2 * M_PI * turns), real = 1, imaginary = 0
    cdef Py_ssize_t k
    for k in range(radius + 1):
        middle[-2 * k], middle[1 - 2 * k] = real, -imaginary
        middle[2 * k], middle[1 + 2 * k] = real, imaginary
        real, imaginary = real * step_real - imaginary * step_imaginary, real * step_imaginary + imaginary * step_real


cdef inline Py_ssize_t phases_size(Py_ssize_t count, Py_ssize_t radius) nogil:
    return 2 * count + 4 * (2 * radius + 1)


cdef inline void phases(const int64_t[:, ::1] waves, double x, double y, float* out) nogil:
    """exp(2 pi i k . (x, y)) for each frequency k, as (2, n) at the start of `phases_size` floats."""
    cdef Py_ssize_t i, count = waves.shape[1], radius = waves[0, count - 1]
    cdef float* along_x = out + 2 * count + 2 * radius
    cdef float* along_y = along_x + 2 * (2 * radius + 1)
    cdef float p, q, r, s
    _powers(x, radius, along_x)
    _powers(y, radius, along_y)
    for i in range(count):
        p, q = along_x[2 * waves[0, i]], along_x[2 * waves[0, i] + 1]
        r, s = along_y[2 * waves[1, i]], along_y[2 * waves[1, i] + 1]
        out[i], out[count + i] = p * r - q * s, p * s + q * r
