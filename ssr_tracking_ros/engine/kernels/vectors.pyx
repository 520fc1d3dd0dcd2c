"""Products of float32 vectors that must not go to BLAS, which would wake its threads for them."""

import numpy as np

from .loops cimport In, Out, inner, require, sqrtf, vectorised


def dot(a, b):
    cdef const float[::1] x = a.ravel(), y = b.ravel()
    cdef double total
    require(x.shape[0] == y.shape[0], "the arrays differ in size")
    with nogil:
        _row_dots(&x[0], 1, &y[0], y.shape[0], &total)
    return total


def row_dots(const float[:, ::1] rows, const float[::1] vector):
    require(rows.shape[1] == vector.shape[0], "the rows and the vector differ in length")
    result = np.empty(rows.shape[0])
    cdef double[::1] out = result
    with nogil:
        _row_dots(&rows[0, 0], rows.shape[0], &vector[0], vector.shape[0], &out[0])
    return result


cdef vectorised _row_dots(In rows, Py_ssize_t count, In vector, Py_ssize_t length, double* out) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = inner(rows + i * length, vector, length)


def mix_rows(const double[:, :] weights, const float[:, ::1] rows):
    require(weights.shape[1] == rows.shape[0], "each row needs a weight")
    result = np.zeros((weights.shape[0], rows.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        _mix_rows(weights, rows, out)
    return result


cdef vectorised _mix_rows(const double[:, :] weights, const float[:, ::1] rows, float[:, ::1] out) nogil:
    """Four rows at a time, which saves three quarters of the stores."""
    cdef const float* group[4]
    cdef float shares[4]
    cdef Py_ssize_t i, j, held
    for i in range(weights.shape[0]):
        held = 0
        for j in range(rows.shape[0]):
            if weights[i, j] != 0:
                group[held], shares[held] = &rows[j, 0], weights[i, j]
                held += 1
            if held == 4:
                _add_four(group[0], group[1], group[2], group[3], shares, &out[i, 0], rows.shape[1])
                held = 0
        for j in range(held):
            _add_one(group[j], shares[j], &out[i, 0], rows.shape[1])


cdef inline void _add_four(In a, In b, In c, In d, In shares, Out total, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        total[i] += shares[0] * a[i] + shares[1] * b[i] + shares[2] * c[i] + shares[3] * d[i]


cdef inline void _add_one(In row, float share, Out total, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        total[i] += share * row[i]


def blended(held, new, float rate):
    require(held.shape == new.shape, "the arrays differ in shape")
    result = np.empty(held.shape, np.float32)
    cdef const float[::1] a = held.ravel(), b = new.ravel()
    cdef float[::1] out = result.ravel()
    with nogil:
        _blend(&a[0], &b[0], rate, &out[0], out.shape[0])
    return result


cdef vectorised _blend(In held, In new, float rate, Out out, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = held[i] + rate * (new[i] - held[i])


def standardised(const float[::1] vector):
    result = np.empty(vector.shape[0], np.float32)
    cdef float[::1] out = result
    with nogil:
        _standardise(&vector[0], &out[0], out.shape[0])
    return result


cdef vectorised _standardise(In vector, Out out, Py_ssize_t count) nogil:
    cdef float mean = _mean(vector, count), energy = 0, gain
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = vector[i] - mean
        energy += out[i] * out[i]
    gain = 1 / (sqrtf(energy) + <float>1e-3)
    for i in range(count):
        out[i] *= gain


def windowed(const float[:, ::1] picture, const float[:, ::1] window):
    cdef Py_ssize_t rows = picture.shape[0], columns = picture.shape[1]
    require(window.shape[0] == rows and window.shape[1] == columns, "the picture and the window differ in shape")
    result = np.empty((rows, columns), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        _window(&picture[0, 0], &window[0, 0], &out[0, 0], rows * columns)
    return result


cdef vectorised _window(In picture, In window, Out out, Py_ssize_t count) nogil:
    cdef float mean = _mean(picture, count)
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = (picture[i] - mean) * window[i]


cdef inline float _mean(In values, Py_ssize_t count) nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += values[i]
    return total / count
