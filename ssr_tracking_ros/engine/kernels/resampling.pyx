"""Patches of an image, at a cost that does not depend on the image's size.

A pixel is read as one little-endian word: its own one or three bytes, and whatever follows them.
"""

from libc.math cimport floor
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .loops cimport In, Out, clamp, floats, ints, require, scratch, vectorised


cdef struct Taps:
    # For each output pixel along one axis: two source pixels, and the second's weight.
    int* first
    int* second
    float* weight


def resample(const uint8_t[:, :, ::1] image, const double[:, :] regions, float[:, :, :, ::1] out):
    cdef Py_ssize_t rows = image.shape[0], depth = image.shape[2], pitch = image.shape[1] * depth
    cdef Py_ssize_t height = out.shape[2], width = out.shape[3]
    require(0 < rows < 1 << 30 and 3 <= pitch < 1 << 30, "the image is too small or too large")
    require(depth in (1, 3) and out.shape[1] in (1, 3), "images and patches have 1 or 3 channels")
    require(regions.shape[0] == out.shape[0] and regions.shape[1] == 4, "each patch needs a region of 4 numbers")
    cdef list memory = []
    cdef Taps across = Taps(ints(memory, width), ints(memory, width), floats(memory, width))
    cdef Taps down = Taps(ints(memory, height), ints(memory, height), floats(memory, height))
    cdef int* words = ints(memory, 4 * width)
    cdef uint8_t* last_row = <uint8_t*>scratch(memory, pitch + 3, 1)  # its last word would end beyond the image
    with nogil:
        memcpy(last_row, &image[rows - 1, 0, 0], pitch)
        _resample(image, last_row, regions, out, across, down, words)


cdef vectorised _resample(
    const uint8_t[:, :, ::1] image, const uint8_t* last_row, const double[:, :] regions, float[:, :, :, ::1] out,
    Taps across, Taps down, int* words,
) nogil:
    cdef Py_ssize_t depth = image.shape[2], channels = out.shape[1], height = out.shape[2], width = out.shape[3]
    cdef Py_ssize_t n, y, channel, last = image.shape[0] - 1
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    cdef int byte
    for n in range(out.shape[0]):
        _place(across, regions[n, 0], regions[n, 2], width, image.shape[1], depth)
        _place(down, regions[n, 1], regions[n, 3], height, image.shape[0], 1)
        for y in range(height):
            upper = last_row if down.first[y] == last else &image[down.first[y], 0, 0]
            lower = last_row if down.second[y] == last else &image[down.second[y], 0, 0]
            _gather(upper, lower, across, words, width)
            for channel in range(channels):
                byte = 0 if depth == 1 else 1 if channels == 1 else channel
                _interpolate(words, 8 * byte, across.weight, down.weight[y], &out[n, channel, y, 0], width)


cdef inline void _place(Taps taps, double start, double length, int count, int limit, int unit) nogil:
    """The two pixels are neighbours when enlarging, which is linear interpolation.

    They move apart when shrinking, which averages over the output pixel's footprint at the same cost.
    """
    cdef double step = length / count, gap = max(1.0, floor(step / 2 + 0.5)), position, low
    cdef int i
    for i in range(count):
        position = start + (i + 0.5) * step - 0.5  # a pixel's centre is at its index plus a half
        low = floor(position - (gap - 1) / 2)
        taps.first[i] = unit * <int>clamp(low, 0, limit - 1)
        taps.second[i] = unit * <int>clamp(low + gap, 0, limit - 1)
        taps.weight[i] = clamp((position - low) / gap, 0, 1)


cdef inline void _gather(const uint8_t* upper, const uint8_t* lower, Taps taps, int* words, Py_ssize_t count) nogil:
    """The four source pixels of each output pixel, in four rows."""
    cdef Py_ssize_t x, left, right
    for x in range(count):
        left, right = taps.first[x], taps.second[x]
        memcpy(words + x, upper + left, 4)
        memcpy(words + count + x, upper + right, 4)
        memcpy(words + 2 * count + x, lower + left, 4)
        memcpy(words + 3 * count + x, lower + right, 4)


cdef inline void _interpolate(const int* words, int shift, In across, float down, Out out, Py_ssize_t count) nogil:
    cdef Py_ssize_t x
    cdef float above, below
    for x in range(count):
        above = _between(words[x], words[count + x], shift, across[x])
        below = _between(words[2 * count + x], words[3 * count + x], shift, across[x])
        out[x] = above + down * (below - above)


cdef inline float _between(int left, int right, int shift, float weight) nogil:
    left, right = (left >> shift) & 255, (right >> shift) & 255
    return <float>left + weight * <float>(right - left)
