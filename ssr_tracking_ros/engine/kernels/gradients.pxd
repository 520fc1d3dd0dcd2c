cdef enum:
    HOG_CHANNELS = 31


cdef struct Hog:
    Py_ssize_t channels, rows, columns, cell, high, wide, plane
    # For each pixel of a band of rows: its gradient's length, and its orientation's first quad of `votes`.
    float* magnitude
    int* orientation
    # For each column: the cell at its left; and its shares of that cell and the next, twice.
    int* slot
    float* shares
    # (BINS, wide, 4): from the pixels of a band that lie between the centres of four cells, to each of these.
    float* votes
    # (BINS, wide): a band's votes for the cells above it, with those of the band before; and for those below it.
    float* above
    float* below
    # (BINS, plane), (high + 2, wide + 2) twice, and (4, plane), where a plane has room to spare after its cells.
    float* histograms
    float* energy
    float* blocks
    float* gains


cdef Hog plan_hog(list memory, Py_ssize_t channels, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t cell) except *
# From (channels, rows, columns) to (HOG_CHANNELS, high, wide).
cdef void describe(Hog work, const float* patch, float* out) nogil
