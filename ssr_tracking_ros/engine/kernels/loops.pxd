"""What all kernels share.

A `def` function checks shapes, allocates, and releases the GIL around a `vectorised` function, which does the work.
Bounds checks are off, so an index that comes from data goes through `clamp`.
"""

cdef extern from "loops.h":
    # A `void` function that uses AVX2 if the processor that it runs on has it, and otherwise SSE2 or NEON.
    ctypedef void vectorised "SSR_VECTORISED"
    # Parameters that point to floats. What an `Out` points to is reached through no other parameter.
    ctypedef const float* In "ssr_in"
    ctypedef float* Out "ssr_out"
    # Four floats in one register. Arithmetic acts on each, and a pointer to floats may be cast to a pointer to these.
    ctypedef float Quad "ssr_quad"

cdef extern from "math.h" nogil:
    float fabsf(float)
    float sqrtf(float)

cdef enum:
    CACHE_LINE = 64


cdef inline int require(bint condition, str message) except -1:
    if not condition:
        raise ValueError(message)
    return 0


cdef inline void* scratch(list owner, Py_ssize_t count, Py_ssize_t item_size) except NULL:
    """Zeroed, aligned memory that lives as long as `owner`. It is cheaper to make than an array and its memoryview."""
    cdef bytearray block = bytearray(count * item_size + CACHE_LINE)
    owner.append(block)
    cdef char* start = block
    return start + CACHE_LINE - <size_t>start % CACHE_LINE


cdef inline float* floats(list owner, Py_ssize_t count) except NULL:
    return <float*>scratch(owner, count, sizeof(float))


cdef inline int* ints(list owner, Py_ssize_t count) except NULL:
    return <int*>scratch(owner, count, sizeof(int))


cdef inline double clamp(double value, double low, double high) nogil:
    """NaN gives `low`."""
    value = value if value > low else low
    return value if value < high else high


cdef inline int level_of(float value, float top) nogil:
    """The whole part of `value`, from 0 to `top`. NaN gives 0."""
    value = value if value > 0 else 0
    return <int>(value if value < top else top)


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
