"""See `arrays.pxd`."""

import numpy as np

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.string cimport memset

from .gil cimport release, resume
from .loops cimport LANES, require

# Only the fields of an array, which NumPy 1 and 2 lay out alike: a build against either runs with both.
cdef extern from "numpy/ndarraytypes.h":
    ctypedef struct PyArrayObject:
        pass
    ctypedef struct PyArray_Descr:
        char type, byteorder
    void* PyArray_DATA(PyArrayObject*)
    int PyArray_NDIM(PyArrayObject*)
    Py_ssize_t PyArray_DIM(PyArrayObject*, int)
    PyArray_Descr* PyArray_DESCR(PyArrayObject*)
    bint PyArray_IS_C_CONTIGUOUS(PyArrayObject*)
    bint PyArray_ISALIGNED(PyArrayObject*)
    bint PyArray_ISNBO(char)
    bint PyArray_ISWRITEABLE(PyArrayObject*)

cdef extern from "product.h" nogil:
    ctypedef struct Matrix "ssr_matrix":
        float* data
        Py_ssize_t pitch
    void ssr_product(Matrix a, Matrix b, Matrix c, Py_ssize_t rows, Py_ssize_t depth, Py_ssize_t columns)

cdef enum:
    CACHE_LINE = 64

cdef type ndarray = np.ndarray
cdef object empty = np.empty, float32 = np.dtype(np.float32)


cdef Array read(object array, int axes, char kind=b"f") except *:
    require(isinstance(array, ndarray), "an array must be NumPy's")
    cdef PyArrayObject* fields = <PyArrayObject*>array
    cdef int axis, count = PyArray_NDIM(fields)
    require(axes in (ANY, count) and PyArray_DESCR(fields).type == kind, "an array has the wrong type or number of axes")
    require(PyArray_IS_C_CONTIGUOUS(fields) and PyArray_ISALIGNED(fields), "an array must be contiguous and aligned")
    require(PyArray_ISNBO(PyArray_DESCR(fields).byteorder), "an array must be in this machine's byte order")
    cdef Array opened
    opened.start, opened.data, opened.size = PyArray_DATA(fields), <float*>PyArray_DATA(fields), 1
    for axis in range(count):
        opened.size *= PyArray_DIM(fields, axis)
    for axis in range(4):
        opened.shape[axis] = PyArray_DIM(fields, axis) if axis < count else 1
    return opened


cdef Array write(object array, int axes, char kind=b"f") except *:
    cdef Array opened = read(array, axes, kind)
    require(PyArray_ISWRITEABLE(<PyArrayObject*>array), "an array is read-only")
    return opened


cdef object new(tuple shape, float** data):
    array = empty(shape, float32)
    data[0] = <float*>PyArray_DATA(<PyArrayObject*>array)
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
