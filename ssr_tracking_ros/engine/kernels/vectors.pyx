"""Products of float32 vectors that must not go to BLAS, which would wake its threads for them."""

from libc.math cimport sqrt

from .arrays cimport ANY, Array, new, read
from .gil cimport release, resume
from .loops cimport In, Out, inner, require, scatter_of, sqrtf, total_of, vectorised

cdef enum:
    MOST_ROWS = 64


cdef vectorised _dot(const float* a, const float* b, Py_ssize_t length, float* out) nogil:
    out[0] = inner(a, b, length)


def dot(a, b):
    cdef Array x = read(a, ANY), y = read(b, ANY)
    cdef float total
    require(x.size == y.size, "the arrays differ in size")
    _dot(x.data, y.data, x.size, &total)
    return total


def along(direction, vector):
    cdef Array x = read(direction, 1), y = read(vector, 1)
    cdef float total, energy
    require(x.size == y.size, "the vectors differ in length")
    _dot(x.data, y.data, x.size, &total)
    _dot(x.data, x.data, x.size, &energy)
    return total / (sqrt(energy) + 1e-3)


def best_row(list rows not None, vector):
    cdef Array given = read(vector, 1), row
    cdef const float* held[MOST_ROWS]
    cdef Py_ssize_t i, place = -1, count = len(rows)
    cdef float total, best = 0
    require(count <= MOST_ROWS, "there may be 64 rows")
    for i in range(count):
        row = read(rows[i], 1)
        require(row.size == given.size, "the rows do not fit")
        held[i] = row.data
    released = release(count * given.size // 16)
    for i in range(count):
        _dot(held[i], given.data, given.size, &total)
        if total > best:
            place, best = i, total
    resume(released)
    return place, best


def blended(held, seen, float rate):
    require(held.shape == seen.shape, "the arrays differ in shape")
    cdef Array a = read(held, ANY), b = read(seen, ANY)
    cdef float* out
    result = new(held.shape, &out)
    _blend(a.data, b.data, rate, out, a.size)
    return result


cdef vectorised _blend(In held, In seen, float rate, Out out, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = held[i] + rate * (seen[i] - held[i])


def plus_scaled(base, values, float factor):
    require(base.shape == values.shape, "the arrays differ in shape")
    cdef Array a = read(base, ANY), b = read(values, ANY)
    cdef float* out
    cdef Py_ssize_t i
    result = new(base.shape, &out)
    for i in range(a.size):
        out[i] = a.data[i] + factor * b.data[i]
    return result


def standardised(values):
    cdef Array given = read(values, ANY)
    cdef float* out
    result = new((given.size,), &out)
    _standardise(given.data, out, given.size)
    return result


cdef vectorised _standardise(In vector, Out out, Py_ssize_t count) nogil:
    cdef float mean = total_of(vector, count) / count, gain = 1 / (sqrtf(scatter_of(vector, mean, count)) + <float>1e-3)
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = (vector[i] - mean) * gain


def deviation(values):
    cdef Array given = read(values, ANY)
    cdef float scatter
    require(given.size > 0, "there are no values")
    _scatter(given.data, given.size, &scatter)
    return sqrt(scatter / given.size)


cdef vectorised _scatter(In values, Py_ssize_t count, Out out) nogil:
    out[0] = scatter_of(values, total_of(values, count) / count, count)


def sum_of_ramps(cues, ramps):
    cdef Array table = read(ramps, 2, b"d")
    cdef tuple given = tuple(cues)
    require(table.shape[1] == 4, "a ramp is a cue's index, a start, a span and a rise")
    cdef const double* ramp
    cdef double total = 0, share
    cdef Py_ssize_t i
    for i in range(table.shape[0]):
        ramp = <const double*>table.start + 4 * i
        require(0 <= ramp[0] < len(given), "there is no such cue")
        share = (<double>given[<Py_ssize_t>ramp[0]] - ramp[1]) / ramp[2]
        total += ramp[3] * (0 if share < 0 else 1 if share > 1 else share)
    return total
