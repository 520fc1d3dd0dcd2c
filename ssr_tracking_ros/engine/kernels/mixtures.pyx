"""The loops of `filters/mixture.py`."""

import numpy as np

from libc.math cimport pow
from libc.stdint cimport int16_t
from libc.string cimport memcpy, memset

from .arrays cimport Array, floats, read, write
from .fourier cimport Channels, add_correlation, add_score, channels_of, spectrum_of
from .gil cimport release, resume
from .loops cimport In, Out, bounded, prefetch, require, vectorised
from .solver cimport Term

cdef enum:
    TOP = 32767
    LINE = 32  # stored values in a line of the cache
    AHEAD = 64 * LINE
    MOST_SLOTS = 64

cdef object empty = np.empty, int16 = np.dtype(np.int16)


cdef struct Mixture:
    # See `SampleMixture`. Each sample is `size` whole numbers of its unit.
    int16_t* samples[MOST_SLOTS]
    double* units
    double* weights
    Py_ssize_t slots, size


cdef Mixture _mixture(list samples, units, weights, Py_ssize_t size) except *:
    cdef Array steps = write(units, 1, b"d"), shares = write(weights, 1, b"d"), held
    require(len(samples) == steps.size == shares.size <= MOST_SLOTS, "each of up to 64 slots needs a unit and a weight")
    cdef Mixture mixture
    mixture.units, mixture.weights = <double*>steps.start, <double*>shares.start
    mixture.slots, mixture.size = shares.size, 2 * size
    cdef Py_ssize_t j
    for j in range(mixture.slots):
        held = read(samples[j], 2, b"h")
        require(held.shape[0] == 2 and held.shape[1] == size, "a spectrum has the wrong shape")
        mixture.samples[j] = <int16_t*>held.start
    return mixture


def insert(list samples not None, units, weights, gram, sample, double rate):
    cdef Py_ssize_t size = read(sample, 2).shape[1], new, kept
    cdef const float* given = spectrum_of(sample, size)
    cdef Mixture mixture = _mixture(samples, units, weights, size)
    cdef Array products = write(gram, 2, b"d")
    require(products.shape[0] == products.shape[1] == mixture.slots > 1, "the slots differ in number")
    cdef list memory = []
    cdef float* work = floats(memory, mixture.size)
    stored, merged = empty((2, size), int16), empty((2, size), int16)
    cdef int16_t* room = <int16_t*>write(merged, 2, b"h").start
    new = _lightest(mixture.weights, mixture.slots)
    samples[new], mixture.samples[new] = stored, <int16_t*>write(stored, 2, b"h").start
    released = release(mixture.slots * mixture.size // 8)
    _insert(&mixture, new, <double*>products.start, given, rate, work, room, &kept)
    resume(released)
    if kept >= 0:
        samples[kept] = merged


cdef vectorised _insert(
    Mixture* mixture, Py_ssize_t new, double* gram, const float* sample, double rate, float* work, int16_t* room,
    Py_ssize_t* kept,
) nogil:
    """If two samples merge, `room` gets their mean and `kept` its slot; otherwise that is -1."""
    cdef double* weights = mixture.weights
    cdef Py_ssize_t j, slots = mixture.slots, size = mixture.size
    cdef double total = 0
    _store(mixture, new, sample)
    for j in range(slots):
        weights[j] = rate if j == new else weights[j] * (1 - rate)
        if weights[j] > 0:
            gram[new * slots + j] = mixture.units[j] * _inner(mixture.samples[j], sample, size)
            gram[j * slots + new] = gram[new * slots + j]
    j = _lightest(weights, slots)
    if weights[j] <= rate * pow(1 - rate, 2 * (slots - 1)):  # a free slot, or one nearly forgotten
        weights[j], kept[0] = 0, -1
    else:
        kept[0] = _merge_nearest(mixture, gram, work, room)
    for j in range(slots):
        total += weights[j]
    for j in range(slots):
        weights[j] /= total


cdef inline void _store(Mixture* mixture, Py_ssize_t slot, In sample) nogil:
    cdef Py_ssize_t i, size = mixture.size
    cdef int bits, greatest = 0
    cdef float largest
    for i in range(size):  # magnitudes are in the order of their bits, and the maximum of integers vectorises
        memcpy(&bits, sample + i, 4)
        greatest = max(greatest, bits & 0x7FFFFFFF)
    memcpy(&largest, &greatest, 4)
    cdef float gain = TOP / max(largest, <float>1e-20)
    cdef int16_t* out = mixture.samples[slot]
    mixture.units[slot] = 1.0 / gain
    for i in range(size):  # rounded while positive
        out[i] = <int>bounded(sample[i] * gain + <float>(TOP + 0.5), 0, 2 * TOP) - TOP


cdef inline float _inner(const int16_t* a, In b, Py_ssize_t count) nogil:
    """It fetches well ahead in `a`, since the processor's own fetching stops at each page."""
    cdef float sums[2 * LINE]
    cdef Py_ssize_t i, run, runs = count // (2 * LINE)
    cdef float total = 0
    memset(sums, 0, sizeof(sums))
    for run in range(runs):
        prefetch(a + AHEAD)
        prefetch(a + AHEAD + LINE)
        for i in range(2 * LINE):
            sums[i] += a[i] * b[i]
        a, b = a + 2 * LINE, b + 2 * LINE
    for i in range(2 * LINE):
        total += sums[i]
    for i in range(count % (2 * LINE)):
        total += a[i] * b[i]
    return total


cdef inline Py_ssize_t _lightest(const double* weights, Py_ssize_t slots) nogil:
    cdef Py_ssize_t j, lightest = 0
    for j in range(slots):
        if weights[j] < weights[lightest]:
            lightest = j
    return lightest


cdef inline Py_ssize_t _merge_nearest(Mixture* mixture, double* gram, Out merged, int16_t* room) nogil:
    cdef double* weights = mixture.weights
    cdef Py_ssize_t i, j, slots = mixture.slots, size = mixture.size, kept = 0, freed = 1
    cdef double distance, nearest = 1e30
    for i in range(slots):
        for j in range(i + 1, slots):
            distance = gram[i * slots + i] + gram[j * slots + j] - 2 * gram[i * slots + j]
            if distance < nearest:
                kept, freed, nearest = i, j, distance
    cdef double share = weights[freed] / (weights[kept] + weights[freed])
    cdef float own = (1 - share) * mixture.units[kept], other = share * mixture.units[freed]
    cdef const int16_t* first = mixture.samples[kept]
    cdef const int16_t* second = mixture.samples[freed]
    for i in range(size):
        merged[i] = own * first[i] + other * second[i]
    mixture.samples[kept] = room
    _store(mixture, kept, merged)
    for j in range(slots):
        gram[kept * slots + j] += share * (gram[freed * slots + j] - gram[kept * slots + j])
    for i in range(slots):
        gram[i * slots + kept] += share * (gram[i * slots + freed] - gram[i * slots + kept])
    weights[kept] += weights[freed]
    weights[freed] = 0
    return kept


cdef class SampleTerm(Term):
    cdef object _arrays
    cdef Mixture _mixture
    cdef Channels _channels
    cdef const float* _label

    def __cinit__(self, list samples not None, units, weights, starts, label):
        units, weights = units.copy(), weights.copy()
        self._arrays = samples.copy(), units, weights, starts, label
        self._mixture = _mixture(samples, units, weights, starts[len(starts) - 1])
        self._channels = channels_of(starts, self._mixture.size // 2)
        self._label = spectrum_of(label, self._channels.longest)
        self.size, self.room = self._mixture.size, 2 * self._channels.longest

    cdef void add(self, const float* vector, float* out, float* work) nogil:
        _add_samples(&self._mixture, self._channels, vector, NULL, work, out)

    cdef void add_residual(self, const float* vector, float* out, float* work) nogil:
        _add_samples(&self._mixture, self._channels, vector, self._label, work, out)


cdef vectorised _add_samples(
    Mixture* mixture, Channels channels, const float* coefficients, const float* label, float* score, float* out
) nogil:
    """Add each sample's weight times its conjugate times its score; or with a label, times what the score lacks."""
    cdef Py_ssize_t i, j, longest = channels.longest
    cdef int16_t* sample
    cdef float unit, weight
    for j in range(mixture.slots):
        if mixture.weights[j] > 0:
            sample, unit = mixture.samples[j], mixture.units[j]
            weight = mixture.weights[j] * unit
            memset(score, 0, 2 * longest * sizeof(float))
            add_score(sample, coefficients, channels, score)
            for i in range(2 * longest):
                score[i] = weight * (label[i] - unit * score[i] if label else unit * score[i])
            add_correlation(sample, score, channels, out)
