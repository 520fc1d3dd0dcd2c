"""Loops over spectra, stored as `filters/spectra.py` describes, and the checks that make them safe."""

from libc.stdint cimport int16_t, int64_t

from .arrays cimport INT64, Array, read
from .loops cimport In, Out, require


ctypedef fused Stored:  # never written to, but Cython 0.29 cannot make it const
    float
    int16_t


cdef struct Channels:
    # Channel c of a (2, size) spectrum is from `starts[c]` to `starts[c + 1]`.
    const int64_t* starts
    Py_ssize_t count, size, longest


cdef inline Channels channels_of(object starts, Py_ssize_t size) except *:
    """Checks that they lie in order within the spectrum."""
    cdef Array bounds = read(starts, 1, INT64)
    cdef Channels channels
    cdef Py_ssize_t c
    channels.starts, channels.count, channels.size, channels.longest = <int64_t*>bounds.start, bounds.size - 1, size, 0
    require(channels.count > 0, "there are no channels")
    require(channels.starts[0] >= 0 and channels.starts[channels.count] <= size, "the channels do not fit")
    for c in range(channels.count):
        require(channels.starts[c] < channels.starts[c + 1], "the channels must be in order")
        channels.longest = max(channels.longest, channels.starts[c + 1] - channels.starts[c])
    return channels


cdef inline float* spectrum_of(object spectrum, Py_ssize_t size) except NULL:
    cdef Array parts = read(spectrum, 2)
    require(parts.shape[0] == 2 and parts.shape[1] == size, "a spectrum has the wrong shape")
    return parts.data


cdef inline void multiply_add(
    Stored* ar, Stored* ai, In br, In bi, Out real, Out imaginary, Py_ssize_t count
) nogil:
    """Add a * b."""
    cdef Py_ssize_t i
    for i in range(count):
        real[i] += ar[i] * br[i] - ai[i] * bi[i]
        imaginary[i] += ar[i] * bi[i] + ai[i] * br[i]


cdef inline void conjugate_multiply_add(
    Stored* ar, Stored* ai, In br, In bi, Out real, Out imaginary, Py_ssize_t count
) nogil:
    """Add conj(a) * b."""
    cdef Py_ssize_t i
    for i in range(count):
        real[i] += ar[i] * br[i] + ai[i] * bi[i]
        imaginary[i] += ar[i] * bi[i] - ai[i] * br[i]


cdef inline void add_score(Stored* sample, const float* coefficients, Channels channels, float* score) nogil:
    """To a (2, longest) score, add the sum over channels of the product of two spectra."""
    cdef Py_ssize_t c, a, size = channels.size
    for c in range(channels.count):
        a = channels.starts[c]
        multiply_add(
            sample + a, sample + size + a, coefficients + a, coefficients + size + a,
            score, score + channels.longest, channels.starts[c + 1] - a,
        )


cdef inline void add_correlation(Stored* sample, const float* score, Channels channels, float* out) nogil:
    """The adjoint of `add_score` in its coefficients."""
    cdef Py_ssize_t c, a, size = channels.size
    for c in range(channels.count):
        a = channels.starts[c]
        conjugate_multiply_add(
            sample + a, sample + size + a, score, score + channels.longest,
            out + a, out + size + a, channels.starts[c + 1] - a,
        )
