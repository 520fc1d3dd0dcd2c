cdef class Term:
    """A symmetric linear operator on vectors of `size` floats, which needs `room` floats to work in."""

    cdef Py_ssize_t size, room
    # Add its product with `vector` to `out`.
    cdef void add(self, const float* vector, float* out, float* work) nogil
    # Add its part of the right side, less that product.
    cdef void add_residual(self, const float* vector, float* out, float* work) nogil
