"""NumPy's arrays as pointers, at a tenth of the cost of Cython's memoryviews; working memory; and matrix products."""

cdef struct Array:
    # It is valid while the caller holds the array. `data` is `start`, for float32.
    void* start
    float* data
    Py_ssize_t size
    Py_ssize_t shape[4]

cdef enum:
    ANY = -1

cdef extern from *:
    const char INT64 "(sizeof(long) == 8 ? 'l' : 'q')"


# A C-contiguous array of that many axes, or of `ANY` number, or a ValueError. The kinds are those of `struct`.
cdef Array read(object array, int axes, char kind=*) except *
cdef Array write(object array, int axes, char kind=*) except *
# A float32 array that is not initialised.
cdef object new(tuple shape, float** data)

# Aligned memory that lives as long as `owner`, with a register's worth of zeros to spare. Only `zeros` initialises it.
cdef float* floats(list owner, Py_ssize_t count) except NULL
cdef float* zeros(list owner, Py_ssize_t count) except NULL
cdef int* ints(list owner, Py_ssize_t count) except NULL

# c = a b, for a (rows, depth) and b (depth, columns), each with the distance between its rows.
cdef void product(
    const float* a, Py_ssize_t a_pitch, const float* b, Py_ssize_t b_pitch, float* c, Py_ssize_t c_pitch,
    Py_ssize_t rows, Py_ssize_t depth, Py_ssize_t columns,
) nogil
