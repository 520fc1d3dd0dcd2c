from .arrays cimport Array


cdef struct Pooling:
    Array table
    Py_ssize_t channels, rows, columns, half, high, wide
    int levels
    # Of each 2x2 block.
    int* bins


cdef Pooling plan_pooling(
    list memory, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns, object table, int levels, Py_ssize_t cell
) except *
# From (channels, rows, columns) to (the table's columns, high, wide).
cdef void pool(Pooling work, const float* patch, float* out) nogil
