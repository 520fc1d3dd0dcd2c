"""What all kernels share.

A `def` function checks shapes and allocates, with `arrays.pxd`, and calls a `vectorised` function, which does the work.
Bounds checks are off, so an index that comes from data goes through `clamp`.
"""

from libc.string cimport memcpy

cdef extern from "loops.h":
    # A `void` function that uses AVX-512 or AVX2 if the processor has it, and otherwise SSE2 or NEON.
    ctypedef void vectorised "SSR_VECTORISED"
    # Parameters that point to floats. What an `Out` points to is reached through no other parameter.
    ctypedef const float* In "ssr_in"
    ctypedef float* Out "ssr_out"
    ctypedef int* Indices "ssr_indices"
    # Four floats in one register. Arithmetic acts on each, and a pointer to floats may be cast to a pointer to these.
    ctypedef float Quad "ssr_quad"
    # A count that the compiler cannot see. It would unroll a loop of a known, short length rather than vectorise it.
    long opaque "ssr_opaque"(long count) nogil
    # Start to fetch an address into the cache. Any address will do.
    void prefetch "__builtin_prefetch"(const void*) nogil

cdef extern from "math.h" nogil:
    float fabsf(float)
    float sqrtf(float)

cdef enum:
    # Floats in the widest register. A loop over a multiple of this has no slow remainder.
    LANES = 16


cdef inline int require(bint condition, str message) except -1:
    if not condition:
        raise ValueError(message)
    return 0


cdef inline Py_ssize_t padded(Py_ssize_t count) nogil:
    return (count + LANES - 1) & -LANES


cdef inline float bounded(float value, float low, float high) nogil:
    """As `clamp`, in single precision."""
    value = value if value > low else low
    return value if value < high else high


cdef inline double clamp(double value, double low, double high) nogil:
    """NaN gives `low`."""
    value = value if value > low else low
    return value if value < high else high


cdef inline int level_of(float value, float top) nogil:
    """The whole part of `value`, from 0 to `top`. NaN gives 0."""
    return <int>bounded(value, 0, top)


cdef inline float inner(In a, In b, Py_ssize_t count) nogil:
    """Four partial sums, since each addition waits for the last one to the same sum."""
    cdef Py_ssize_t i, part = count // 64 * 16
    cdef float first = 0, second = 0, third = 0, fourth = 0
    for i in range(part):
        first += a[i] * b[i]
        second += a[part + i] * b[part + i]
        third += a[2 * part + i] * b[2 * part + i]
        fourth += a[3 * part + i] * b[3 * part + i]
    for i in range(4 * part, count):
        first += a[i] * b[i]
    return first + second + third + fourth


cdef inline float total_of(In values, Py_ssize_t count) nogil:
    cdef Py_ssize_t i, half = count // 32 * 16
    cdef float first = 0, second = 0
    for i in range(half):
        first += values[i]
        second += values[half + i]
    for i in range(2 * half, count):
        first += values[i]
    return first + second


cdef inline float scatter_of(In values, float mean, Py_ssize_t count) nogil:
    """The sum of squares about `mean`."""
    cdef Py_ssize_t i, half = count // 32 * 16
    cdef float first = 0, second = 0
    for i in range(half):
        first += (values[i] - mean) * (values[i] - mean)
        second += (values[half + i] - mean) * (values[half + i] - mean)
    for i in range(2 * half, count):
        first += (values[i] - mean) * (values[i] - mean)
    return first + second


cdef inline int _rank(int bits) nogil:
    """Integers in the order of the floats with these bits. Compilers vectorise the maximum of integers only."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


cdef inline Py_ssize_t place_of_extreme(const float* values, Py_ssize_t count, bint least) nogil:
    """The first index of the greatest value, or of the least."""
    cdef int i, bits, flip = -least, best = -0x7FFFFFFF - 1, place = count - 1
    for i in range(<int>count):
        memcpy(&bits, values + i, 4)
        best = max(best, _rank(bits) ^ flip)
    for i in range(<int>count):
        memcpy(&bits, values + i, 4)
        place = min(place, i if _rank(bits) ^ flip == best else 0x7FFFFFFF)
    return place


cdef inline Py_ssize_t mirrored(Py_ssize_t index, Py_ssize_t count) nogil:
    """Reflected about the first and last of `count`, as OpenCV's borders are by default."""
    while count > 1 and not 0 <= index < count:
        index = -index if index < 0 else 2 * (count - 1) - index
    return index if count > 1 else 0
