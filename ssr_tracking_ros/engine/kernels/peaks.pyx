"""The values and the peaks of a response."""

import numpy as np

from libc.math cimport M_PI, fabs, sqrt
from libc.stdint cimport int64_t

from .fourier cimport phases, phases_size, radius_of, require_spectrum
from .loops cimport In, clamp, floats, require, vectorised

cdef enum:
    NEWTON_STEPS = 5


cdef struct Derivatives:
    double value, x, y, xx, xy, yy


def separate(const float[:, ::1] score, const int64_t[:, ::1] waves):
    cdef Py_ssize_t count = waves.shape[1], half = radius_of(waves, count) + 1, i, x, y
    require_spectrum(score, count)
    result = np.zeros((2 * half, 2 * half), np.float32)
    cdef float[:, ::1] out = result
    cdef float real, imaginary, sign
    with nogil:
        for i in range(count):
            x, y, sign = waves[0, i], max(waves[1, i], -waves[1, i]), 1 if waves[1, i] >= 0 else -1
            real, imaginary = 2 * score[0, i], 2 * score[1, i]
            out[y, x] += real
            out[half + y, half + x] -= sign * real
            out[y, half + x] -= imaginary
            out[half + y, x] -= sign * imaginary
        out[0, 0] /= sqrt(2)
    return result


cdef float* _room_for_phases(list memory, const float[:, ::1] score, const int64_t[:, ::1] waves) except NULL:
    require_spectrum(score, waves.shape[1])
    return floats(memory, phases_size(waves.shape[1], radius_of(waves, waves.shape[1])))


def response_at(const float[:, ::1] score, const int64_t[:, ::1] waves, double x, double y):
    cdef list memory = []
    cdef float* turn = _room_for_phases(memory, score, waves)
    cdef Derivatives at
    with nogil:
        _differentiate(score, waves, x, y, turn, &at)
    return at.value


def climb(const float[:, ::1] score, const int64_t[:, ::1] waves, double x, double y):
    cdef list memory = []
    cdef float* turn = _room_for_phases(memory, score, waves)
    cdef double best_x = x, best_y = y, best = -1e30, reach = 0.5 / (waves[0, waves.shape[1] - 1] + 1)
    cdef double determinant, step_x, step_y
    cdef Derivatives at
    cdef int _
    with nogil:
        for _ in range(NEWTON_STEPS):
            _differentiate(score, waves, x, y, turn, &at)
            if at.value < best:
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


cdef vectorised _differentiate(
    const float[:, ::1] score, const int64_t[:, ::1] waves, double x, double y, float* turn, Derivatives* out
) nogil:
    cdef Py_ssize_t i, count = waves.shape[1]
    cdef double value = 0, dx = 0, dy = 0, dxx = 0, dxy = 0, dyy = 0, real, imaginary, u, v
    phases(waves, x, y, turn)
    for i in range(count):
        real = 2 * (score[0, i] * turn[i] - score[1, i] * turn[count + i])
        imaginary = 2 * (score[0, i] * turn[count + i] + score[1, i] * turn[i])
        u, v = 2 * M_PI * <int>waves[0, i], 2 * M_PI * <int>waves[1, i]
        value += real
        dx -= u * imaginary
        dy -= v * imaginary
        dxx -= u * u * real
        dxy -= u * v * real
        dyy -= v * v * real
    out.value = value - (2 - sqrt(2)) * score[0, 0]
    out.x, out.y, out.xx, out.xy, out.yy = dx, dy, dxx, dxy, dyy


def apce(values):
    cdef const float[::1] flat = np.asarray(values, np.float32).ravel()
    require(flat.shape[0] > 0, "the response is empty")
    cdef double ratio
    with nogil:
        _apce(&flat[0], flat.shape[0], &ratio)
    return ratio


cdef vectorised _apce(In values, Py_ssize_t count, double* out) nogil:
    cdef float low = values[0], high = values[0]
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(count):
        low, high = min(low, values[i]), max(high, values[i])
    for i in range(count):
        total += (values[i] - low) * (values[i] - low)
    out[0] = (high - low) * (high - low) / (total / count + 1e-12)
