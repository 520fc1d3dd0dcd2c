"""See `arrays.pxd`."""

import numpy as np

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.string cimport memset

from .gil cimport release, resume
from .loops cimport LANES, require

cdef extern from "product.h" nogil:
    ctypedef struct Matrix "ssr_matrix":
        float* data
        Py_ssize_t pitch
    void ssr_product(Matrix a, Matrix b, Matrix c, Py_ssize_t rows, Py_ssize_t depth, Py_ssize_t columns)

cdef enum:
    CACHE_LINE = 64

cdef object empty = np.empty, float32 = np.dtype(np.float32)


cdef Array _opened(object array, int axes, char kind, int flags) except *:
    cdef Py_buffer buffer
    cdef Array opened
    cdef int axis
    PyObject_GetBuffer(array, &buffer, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    cdef bint fits = axes in (ANY, buffer.ndim) and buffer.format[0] == kind
    opened.start, opened.data, opened.size = buffer.buf, <float*>buffer.buf, buffer.len // max(buffer.itemsize, 1)
    for axis in range(4):
        opened.shape[axis] = buffer.shape[axis] if axis < buffer.ndim else 1
    PyBuffer_Release(&buffer)
    require(fits, "an array has the wrong type or number of axes")
    return opened


cdef Array read(object array, int axes, char kind=b"f") except *:
    return _opened(array, axes, kind, 0)


cdef Array write(object array, int axes, char kind=b"f") except *:
    return _opened(array, axes, kind, PyBUF_WRITABLE)


cdef object new(tuple shape, float** data):
    cdef Py_buffer buffer
    array = empty(shape, float32)
    PyObject_GetBuffer(array, &buffer, PyBUF_WRITABLE)
    data[0] = <float*>buffer.buf
    PyBuffer_Release(&buffer)
    return array


cdef float* floats(list owner, Py_ssize_t count) except NULL:
    block = PyBytes_FromStringAndSize(NULL, (count + LANES) * sizeof(float) + CACHE_LINE)
    owner.append(block)
    cdef char* start = PyBytes_AS_STRING(block)
    cdef float* aligned = <float*>(start + CACHE_LINE - <size_t>start % CACHE_LINE)
    memset(aligned + count, 0, LANES * sizeof(float))
    return aligned


cdef float* zeros(list owner, Py_ssize_t count) except NULL:
    return <float*>memset(floats(owner, count), 0, count * sizeof(float))


cdef int* ints(list owner, Py_ssize_t count) except NULL:
    return <int*>floats(owner, count)


cdef void product(
    const float* a, Py_ssize_t a_pitch, const float* b, Py_ssize_t b_pitch, float* c, Py_ssize_t c_pitch,
    Py_ssize_t rows, Py_ssize_t depth, Py_ssize_t columns,
) nogil:
    cdef Matrix left, right, out
    left.data, left.pitch, right.data, right.pitch = <float*>a, a_pitch, <float*>b, b_pitch
    out.data, out.pitch = c, c_pitch
    ssr_product(left, right, out, rows, depth, columns)


def matrix_product(a, b):
    cdef Array left = read(a, 2), right = read(b, 2)
    cdef Py_ssize_t rows = left.shape[0], depth = left.shape[1], columns = right.shape[1]
    require(right.shape[0] == depth, "the matrices do not fit")
    cdef float* out
    result = new((rows, columns), &out)
    released = release(rows * depth * columns // 16)
    product(left.data, depth, right.data, columns, out, columns, rows, depth, columns)
    resume(released)
    return result
