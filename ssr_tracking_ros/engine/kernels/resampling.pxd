cdef struct Region:
    # Turned by `angle` about its centre.
    double x, y, width, height, angle


cdef struct Patch:
    Py_ssize_t channels, rows, columns
    # For a run of pixels: where the first of each one's four source pixels is, and the weights of the right and the
    # lower ones; then the upper pair and the lower pair, each in eight bytes.
    int* offsets
    float* across
    float* down
    void* pairs


cdef class Pixels:
    cdef object _image
    cdef const unsigned char* _bytes
    cdef int _rows, _columns, _depth
    cdef float _tone[6]
    cdef double _zoom

    cdef void cut(self, Region region, Patch patch, float* out) nogil


cdef Patch plan_patch(list memory, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns) except *
cdef Region region_of(object box, double angle) except *
