"""The loops of `filters/mixture.py`."""

import numpy as np

from libc.math cimport pow
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from .fourier cimport add_correlation, add_score, longest_channel, require_spectrum
from .loops cimport floats, inner, require, vectorised


def insert(float[:, :, ::1] samples, double[::1] weights, double[:, ::1] gram, const float[:, ::1] sample, double rate):
    cdef Py_ssize_t slots = samples.shape[0]
    require(slots > 1 and weights.shape[0] == gram.shape[0] == gram.shape[1] == slots, "the slots differ in number")
    require(samples.shape[1] == 2, "a spectrum has the wrong shape")
    require_spectrum(sample, samples.shape[2])
    with nogil:
        _insert(samples, weights, gram, &sample[0, 0], rate)


cdef vectorised _insert(
    float[:, :, ::1] samples, double[::1] weights, double[:, ::1] gram, const float* sample, double rate
) nogil:
    cdef Py_ssize_t j, slots = weights.shape[0], size = 2 * samples.shape[2], new = _lightest(weights)
    cdef double total = 0
    memcpy(&samples[new, 0, 0], sample, size * sizeof(float))
    for j in range(slots):
        weights[j] = rate if j == new else weights[j] * (1 - rate)
        if weights[j] > 0:
            gram[new, j] = gram[j, new] = inner(&samples[j, 0, 0], sample, size)
    j = _lightest(weights)
    if weights[j] <= rate * pow(1 - rate, 2 * (slots - 1)):  # a free slot, or one nearly forgotten
        weights[j] = 0
    else:
        _merge_nearest(samples, weights, gram)
    for j in range(slots):
        total += weights[j]
    for j in range(slots):
        weights[j] /= total


cdef inline Py_ssize_t _lightest(double[::1] weights) nogil:
    cdef Py_ssize_t j, lightest = 0
    for j in range(weights.shape[0]):
        if weights[j] < weights[lightest]:
            lightest = j
    return lightest


cdef inline void _merge_nearest(float[:, :, ::1] samples, double[::1] weights, double[:, ::1] gram) nogil:
    cdef Py_ssize_t i, j, slots = weights.shape[0], kept = 0, freed = 1
    cdef double distance, nearest = 1e30
    for i in range(slots):
        for j in range(i + 1, slots):
            distance = gram[i, i] + gram[j, j] - 2 * gram[i, j]
            if distance < nearest:
                kept, freed, nearest = i, j, distance
    cdef double share = weights[freed] / (weights[kept] + weights[freed])
    cdef float* merged = &samples[kept, 0, 0]
    cdef const float* other = &samples[freed, 0, 0]
    for i in range(2 * samples.shape[2]):
        merged[i] += <float>share * (other[i] - merged[i])
    for j in range(slots):
        gram[kept, j] += share * (gram[freed, j] - gram[kept, j])
    for i in range(slots):
        gram[i, kept] += share * (gram[i, freed] - gram[i, kept])
    weights[kept] += weights[freed]
    weights[freed] = 0


def normal(
    const float[:, :, ::1] samples, const double[::1] weights, const float[:, ::1] coefficients,
    const int64_t[::1] starts,
):
    cdef Py_ssize_t size = samples.shape[2], length = longest_channel(starts, size)
    require(samples.shape[0] == weights.shape[0] and samples.shape[1] == 2, "each spectrum needs a weight")
    require_spectrum(coefficients, size)
    result = np.zeros((2, size), np.float32)
    cdef float[:, ::1] out = result
    cdef list memory = []
    cdef float* score = floats(memory, 2 * length)
    with nogil:
        _normal(samples, weights, &coefficients[0, 0], starts, score, length, &out[0, 0])
    return result


cdef vectorised _normal(
    const float[:, :, ::1] samples, const double[::1] weights, const float* coefficients, const int64_t[::1] starts,
    float* score, Py_ssize_t length, float* out,
) nogil:
    cdef Py_ssize_t i, j, size = samples.shape[2]
    for j in range(weights.shape[0]):
        if weights[j] > 0:
            memset(score, 0, 2 * length * sizeof(float))
            add_score(&samples[j, 0, 0], coefficients, size, starts, score, length)
            for i in range(2 * length):
                score[i] *= <float>weights[j]
            add_correlation(&samples[j, 0, 0], out, size, starts, score, length)
