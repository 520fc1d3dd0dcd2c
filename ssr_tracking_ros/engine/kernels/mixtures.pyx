"""The loops of `filters/mixture.py`."""

from libc.math cimport pow
from libc.string cimport memcpy, memset

from .arrays cimport Array, read, release, resume, write
from .fourier cimport Channels, add_correlation, add_score, channels_of, spectrum_of
from .loops cimport inner, require, vectorised
from .solver cimport Term


def insert(samples, weights, gram, sample, double rate):
    cdef Array held = write(samples, 3), shares = write(weights, 1, b"d"), products = write(gram, 2, b"d")
    cdef Py_ssize_t slots = held.shape[0], size = held.shape[2]
    require(slots > 1 and shares.size == products.shape[0] == products.shape[1] == slots, "the slots differ in number")
    require(held.shape[1] == 2, "a spectrum has the wrong shape")
    cdef const float* given = spectrum_of(sample, size)
    released = release(held.size)
    _insert(held.data, <double*>shares.start, <double*>products.start, slots, 2 * size, given, rate)
    resume(released)


cdef vectorised _insert(
    float* samples, double* weights, double* gram, Py_ssize_t slots, Py_ssize_t size, const float* sample, double rate
) nogil:
    cdef Py_ssize_t j, new = _lightest(weights, slots)
    cdef double total = 0
    memcpy(samples + new * size, sample, size * sizeof(float))
    for j in range(slots):
        weights[j] = rate if j == new else weights[j] * (1 - rate)
        if weights[j] > 0:
            gram[new * slots + j] = gram[j * slots + new] = inner(samples + j * size, sample, size)
    j = _lightest(weights, slots)
    if weights[j] <= rate * pow(1 - rate, 2 * (slots - 1)):  # a free slot, or one nearly forgotten
        weights[j] = 0
    else:
        _merge_nearest(samples, weights, gram, slots, size)
    for j in range(slots):
        total += weights[j]
    for j in range(slots):
        weights[j] /= total


cdef inline Py_ssize_t _lightest(const double* weights, Py_ssize_t slots) nogil:
    cdef Py_ssize_t j, lightest = 0
    for j in range(slots):
        if weights[j] < weights[lightest]:
            lightest = j
    return lightest


cdef inline void _merge_nearest(float* samples, double* weights, double* gram, Py_ssize_t slots, Py_ssize_t size) nogil:
    cdef Py_ssize_t i, j, kept = 0, freed = 1
    cdef double distance, nearest = 1e30
    for i in range(slots):
        for j in range(i + 1, slots):
            distance = gram[i * slots + i] + gram[j * slots + j] - 2 * gram[i * slots + j]
            if distance < nearest:
                kept, freed, nearest = i, j, distance
    cdef double share = weights[freed] / (weights[kept] + weights[freed])
    cdef float* merged = samples + kept * size
    cdef const float* other = samples + freed * size
    for i in range(size):
        merged[i] += <float>share * (other[i] - merged[i])
    for j in range(slots):
        gram[kept * slots + j] += share * (gram[freed * slots + j] - gram[kept * slots + j])
    for i in range(slots):
        gram[i * slots + kept] += share * (gram[i * slots + freed] - gram[i * slots + kept])
    weights[kept] += weights[freed]
    weights[freed] = 0


cdef class SampleTerm(Term):
    cdef object _arrays
    cdef const float* _samples
    cdef const float* _label
    cdef const double* _weights
    cdef Py_ssize_t _slots
    cdef Channels _channels

    def __cinit__(self, samples, weights, starts, label):
        cdef Array held = read(samples, 3), shares = read(weights, 1, b"d")
        require(held.shape[0] == shares.size and held.shape[1] == 2, "each spectrum needs a weight")
        self._arrays, self._channels = (samples, weights, starts, label), channels_of(starts, held.shape[2])
        self._samples, self._weights, self._slots = held.data, <const double*>shares.start, shares.size
        self._label = spectrum_of(label, self._channels.longest)
        self.size, self.room = 2 * held.shape[2], 2 * self._channels.longest

    cdef void add(self, const float* vector, float* out, float* work) nogil:
        _add_samples(self._samples, self._weights, self._slots, self._channels, vector, NULL, work, out)

    cdef void add_residual(self, const float* vector, float* out, float* work) nogil:
        _add_samples(self._samples, self._weights, self._slots, self._channels, vector, self._label, work, out)


cdef vectorised _add_samples(
    const float* samples, const double* weights, Py_ssize_t slots, Channels channels, const float* coefficients,
    const float* label, float* score, float* out,
) nogil:
    """Add each sample's weight times its conjugate times its score; or with a label, times what the score lacks."""
    cdef Py_ssize_t i, j, length = 2 * channels.longest
    cdef float weight
    for j in range(slots):
        if weights[j] > 0:
            weight = weights[j]
            memset(score, 0, length * sizeof(float))
            add_score(samples + 2 * j * channels.size, coefficients, channels, score)
            for i in range(length):
                score[i] = weight * (label[i] - score[i] if label else score[i])
            add_correlation(samples + 2 * j * channels.size, score, channels, out)
