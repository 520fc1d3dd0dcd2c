cdef class Rings:
    cdef object _frequencies
    cdef list _memory
    cdef readonly Py_ssize_t radius, count
    # For each frequency: its cycles along x and y; the sign of the latter; and where its cosine-cosine product is in
    # a square whose side is 2 * (radius + 1), with the cosines before the sines along each axis.
    cdef int* x
    cdef int* y
    cdef float* signs
    cdef int* places
    # The cosines and sines at each point of a response's side, and the transpose.
    cdef float* synthesis
    cdef float* transposed
