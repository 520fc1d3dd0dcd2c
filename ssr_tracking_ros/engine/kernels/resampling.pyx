"""Patches of an image, at a cost that does not depend on the image's size.

A pixel is read as one little-endian word: its own one or three bytes, and whatever follows them.
"""

from libc.math cimport cos, floor, sin
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .loops cimport In, Out, clamp, floats, ints, level_of, require, scratch, vectorised


cdef struct Taps:
    # For each output pixel along one axis: two source pixels, and the second's weight.
    int* first
    int* second
    float* weight


def resample(
    const uint8_t[:, :, ::1] image, const double[:, :] regions, const float[::1] gains, float[:, :, :, ::1] out
):
    cdef Py_ssize_t rows = image.shape[0], depth = image.shape[2], pitch = image.shape[1] * depth
    cdef Py_ssize_t height = out.shape[2], width = out.shape[3]
    require(0 < rows < 1 << 30 and 3 <= pitch < 1 << 30, "the image is too small or too large")
    require(depth in (1, 3) and out.shape[1] in (1, 3), "images and patches have 1 or 3 channels")
    require(regions.shape[0] == out.shape[0] and regions.shape[1] == 5, "each patch needs a region of 5 numbers")
    require(gains.shape[0] == 3, "blue, green and red each need a gain")
    cdef list memory = []
    cdef Taps across = Taps(ints(memory, width), ints(memory, width), floats(memory, width))
    cdef Taps down = Taps(ints(memory, height), ints(memory, height), floats(memory, height))
    cdef Taps slant = Taps(ints(memory, width), ints(memory, width), floats(memory, width))
    cdef int* words = ints(memory, 4 * width)
    cdef uint8_t* last_row = <uint8_t*>scratch(memory, pitch + 3, 1)  # its last word would end beyond the image
    with nogil:
        memcpy(last_row, &image[rows - 1, 0, 0], pitch)
        _resample(image, last_row, regions, &gains[0], out, across, down, slant, words)


cdef vectorised _resample(
    const uint8_t[:, :, ::1] image, const uint8_t* last_row, const double[:, :] regions, const float* gains,
    float[:, :, :, ::1] out, Taps across, Taps down, Taps slant, int* words,
) nogil:
    """`slant` holds the rows that each pixel of one output row reads."""
    cdef Py_ssize_t depth = image.shape[2], channels = out.shape[1], height = out.shape[2], width = out.shape[3]
    cdef Py_ssize_t n, x, y, channel, colour, last = image.shape[0] - 1
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    cdef double wide, high, c, s, below, middle_x, middle_y, gap_x, gap_y
    for n in range(out.shape[0]):
        wide, high, c, s = regions[n, 2], regions[n, 3], cos(regions[n, 4]), sin(regions[n, 4])
        middle_x, middle_y = regions[n, 0] + wide / 2, regions[n, 1] + high / 2
        gap_x, gap_y = _gap(wide / width), _gap(high / height)
        if regions[n, 4] == 0:
            _place(across, regions[n, 0], wide, width, image.shape[1], depth)
            _place(down, regions[n, 1], high, height, image.shape[0], 1)
        for y in range(height):
            if regions[n, 4] == 0:
                upper = last_row if down.first[y] == last else &image[down.first[y], 0, 0]
                lower = last_row if down.second[y] == last else &image[down.second[y], 0, 0]
                _gather(upper, lower, across, words, width)
                for x in range(width):
                    slant.weight[x] = down.weight[y]
            else:
                below = ((y + 0.5) / height - 0.5) * high
                _along(across, middle_x + s * below, c * wide / width, gap_x, width, image.shape[1], depth)
                _along(slant, middle_y + c * below, -s * wide / width, gap_y, width, image.shape[0], 1)
                _gather_slanted(image, last_row, across, slant, words, width)
            for channel in range(channels):
                colour = 1 if channels == 1 else channel
                _interpolate(
                    words, 0 if depth == 1 else 8 * colour, across.weight, slant.weight, gains[colour],
                    &out[n, channel, y, 0], width,
                )


cdef inline double _gap(double step) nogil:
    return max(1.0, floor(step / 2 + 0.5))


cdef inline void _along(Taps taps, float middle, float step, float gap, int count, int limit, int unit) nogil:
    """As `_place`, for one coordinate of a slanted row that passes through `middle`."""
    cdef float position, top = limit - 1, weight, start = middle - (count - 1) * step / 2 - 0.5, lead = (gap - 1) / 2
    cdef int i, low
    for i in range(count):
        position = start + i * step
        low = level_of(position - lead, top)
        weight = (position - low) / gap
        weight = weight if weight > 0 else 0
        taps.first[i], taps.second[i] = unit * low, unit * level_of(low + gap, top)
        taps.weight[i] = weight if weight < 1 else 1


cdef inline void _gather_slanted(
    const uint8_t[:, :, ::1] image, const uint8_t* last_row, Taps across, Taps slant, int* words, Py_ssize_t count
) nogil:
    cdef Py_ssize_t x, last = image.shape[0] - 1
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    for x in range(count):
        upper = last_row if slant.first[x] == last else &image[slant.first[x], 0, 0]
        lower = last_row if slant.second[x] == last else &image[slant.second[x], 0, 0]
        memcpy(words + x, upper + across.first[x], 4)
        memcpy(words + count + x, upper + across.second[x], 4)
        memcpy(words + 2 * count + x, lower + across.first[x], 4)
        memcpy(words + 3 * count + x, lower + across.second[x], 4)


cdef inline void _place(Taps taps, double start, double length, int count, int limit, int unit) nogil:
    """The two pixels are neighbours when enlarging, which is linear interpolation.

    They move apart when shrinking, which averages over the output pixel's footprint at the same cost.
    """
    cdef double step = length / count, gap = _gap(step), position, low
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


cdef inline void _interpolate(
    const int* words, int shift, In across, In down, float gain, Out out, Py_ssize_t count
) nogil:
    cdef Py_ssize_t x
    cdef float above, below, value
    for x in range(count):
        above = _between(words[x], words[count + x], shift, across[x])
        below = _between(words[2 * count + x], words[3 * count + x], shift, across[x])
        value = gain * (above + down[x] * (below - above))
        out[x] = value if value < 255 else 255


cdef inline float _between(int left, int right, int shift, float weight) nogil:
    left, right = (left >> shift) & 255, (right >> shift) & 255
    return <float>left + weight * <float>(right - left)
