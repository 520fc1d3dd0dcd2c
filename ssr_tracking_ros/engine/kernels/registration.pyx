"""The loops of `registration.py` and `scene.py`, on small pictures."""

from libc.math cimport floor
from libc.string cimport memcpy

from .arrays cimport Array, floats, new, product, read
from .loops cimport (
    In, Out, clamp, fabsf, mirrored, place_of_extreme, require, scatter_of, sqrtf, total_of, vectorised,
)


cdef class Correlator:
    """A spectrum is (cosines over sines along y, cosines beside sines along x) for the frequencies from 0 up."""

    cdef object _arguments
    cdef Array _down, _across, _up, _back, _gains
    cdef Py_ssize_t _rows, _columns, _high, _wide

    def __cinit__(self, down, across, up, back, gains):
        self._arguments = down, across, up, back, gains
        self._down, self._across, self._gains = read(down, 2), read(across, 2), read(gains, 2)
        self._up, self._back = read(up, 2), read(back, 2)
        self._rows, self._columns = len(up), len(across)
        self._high, self._wide = gains.shape
        require(down.shape[::-1] == up.shape == (self._rows, 2 * self._high), "the rows' bases do not fit")
        require(back.shape[::-1] == across.shape == (self._columns, 2 * self._wide), "the columns' bases do not fit")
        require(self._up.size > 0 and self._back.size > 0, "the picture is empty")

    def phases(self, picture):
        cdef Array given = read(picture, 2)
        cdef Py_ssize_t rows = self._rows, columns = self._columns, high = 2 * self._high, wide = 2 * self._wide
        require(given.shape[0] == rows and given.shape[1] == columns, "the picture has the wrong shape")
        cdef list memory = []
        cdef float* centred = floats(memory, rows * columns)
        cdef float* half = floats(memory, high * columns)
        cdef float* out
        result = new((high, wide), &out)
        _centre(given.data, centred, given.size)
        product(self._down.data, rows, centred, columns, half, columns, high, rows, columns)
        product(half, columns, self._across.data, wide, out, wide, high, columns, wide)
        _whiten(out, self._gains.data, self._high, self._wide)
        return result

    def peak(self, now, before):
        cdef Array a = read(now, 2), b = read(before, 2)
        cdef Py_ssize_t rows = self._rows, columns = self._columns, high = 2 * self._high, wide = 2 * self._wide, at
        require(a.size == b.size == high * wide, "a spectrum has the wrong shape")
        cdef list memory = []
        cdef float* cross = floats(memory, max(a.size, rows * columns))
        cdef float* half = floats(memory, high * columns)
        cdef float* surface = cross
        _cross(a.data, b.data, self._high, self._wide, cross)
        product(cross, wide, self._back.data, columns, half, columns, high, wide, columns)
        product(self._up.data, high, half, columns, surface, columns, rows, high, columns)
        _highest(surface, rows * columns, &at)
        cdef Py_ssize_t x = at % columns, y = at // columns
        return (
            x, y, surface[at],
            surface[at - x + (x + columns - 1) % columns], surface[at - x + (x + 1) % columns],
            surface[(y + rows - 1) % rows * columns + x], surface[(y + 1) % rows * columns + x],
        )


cdef vectorised _highest(In values, Py_ssize_t count, Py_ssize_t* place) nogil:
    place[0] = place_of_extreme(values, count, False)


cdef vectorised _centre(In picture, Out out, Py_ssize_t count) nogil:
    cdef float mean = total_of(picture, count) / count
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = picture[i] - mean


cdef vectorised _whiten(float* products, In gains, Py_ssize_t high, Py_ssize_t wide) nogil:
    cdef Py_ssize_t y
    cdef float* upper
    cdef float* lower
    for y in range(high):
        upper, lower = products + 2 * y * wide, products + 2 * (high + y) * wide
        _whiten_row(upper, upper + wide, lower, lower + wide, gains + y * wide, wide)


cdef inline void _whiten_row(Out cc, Out cs, Out sc, Out ss, In gains, Py_ssize_t count) nogil:
    """From the four products to the coefficients at (x, y) and at (x, -y), each with about the size of its gain."""
    cdef Py_ssize_t i
    cdef float a, b, c, d, ahead, behind
    for i in range(count):
        a, b, c, d = cc[i] - ss[i], -cs[i] - sc[i], cc[i] + ss[i], sc[i] - cs[i]
        ahead, behind = gains[i] / (sqrtf(a * a + b * b) + <float>1), gains[i] / (sqrtf(c * c + d * d) + <float>1)
        cc[i], cs[i], sc[i], ss[i] = a * ahead, b * ahead, c * behind, d * behind


cdef vectorised _cross(In now, In before, Py_ssize_t high, Py_ssize_t wide, float* out) nogil:
    cdef Py_ssize_t y, at, lower = 2 * high * wide
    cdef float* row
    for y in range(high):
        at = 2 * y * wide
        row = out + at
        _cross_row(now + at, before + at, lower, row, row + wide, row + lower, row + lower + wide, wide)


cdef inline void _cross_row(In p, In q, Py_ssize_t lower, Out cc, Out cs, Out sc, Out ss, Py_ssize_t count) nogil:
    """p conj(q), back as the weights of products of cosines and sines."""
    cdef Py_ssize_t i, j
    cdef float a, b, c, d
    for i in range(count):
        j = lower + i
        a, b = p[i] * q[i] + p[count + i] * q[count + i], p[count + i] * q[i] - p[i] * q[count + i]
        c, d = p[j] * q[j] + p[count + j] * q[count + j], p[count + j] * q[j] - p[j] * q[count + j]
        cc[i], cs[i], sc[i], ss[i] = a + c, -b - d, d - b, c - a


def slid(picture, double x, double y):
    cdef Array given = read(picture, 2)
    cdef Py_ssize_t rows = given.shape[0], columns = given.shape[1]
    require(given.size > 0, "the picture is empty")
    cdef list memory = []
    cdef float* out
    result = new((rows, columns), &out)
    x, y = clamp(-x, -columns, columns), clamp(-y, -rows, rows)
    _slide(given.data, rows, columns, x, y, floats(memory, 3 * columns + 2) + columns, out)
    return result


cdef vectorised _slide(In picture, Py_ssize_t rows, Py_ssize_t columns, double x, double y, Out line, Out out) nogil:
    cdef Py_ssize_t left = <Py_ssize_t>floor(x), top = <Py_ssize_t>floor(y), row, i
    cdef float across = x - left, down = y - top
    cdef const float* upper
    cdef const float* lower
    for row in range(rows):
        upper = picture + min(max(row + top, 0), rows - 1) * columns
        lower = picture + min(max(row + top + 1, 0), rows - 1) * columns
        for i in range(columns):
            line[i] = upper[i] + down * (lower[i] - upper[i])
        for i in range(left, 0):
            line[i] = line[0]
        for i in range(columns, columns + left + 1):
            line[i] = line[columns - 1]
        for i in range(columns):
            out[row * columns + i] = line[left + i] + across * (line[left + i + 1] - line[left + i])


def disagreement(a, b, float cap):
    cdef Array first = read(a, 2), second = read(b, 2)
    require(first.size == second.size > 0, "the pictures differ in size")
    cdef float total
    _disagree(first.data, second.data, cap, first.size, &total)
    return total / first.size


cdef vectorised _disagree(In a, In b, float cap, Py_ssize_t count, Out out) nogil:
    cdef float total = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += min(fabsf(a[i] - b[i]), cap)
    out[0] = total


def edges(picture):
    cdef Array given = read(picture, 2)
    cdef Py_ssize_t rows = given.shape[0], columns = given.shape[1]
    require(given.size > 0, "the picture is empty")
    cdef list memory = []
    cdef float* lines = floats(memory, 2 * (rows + 1) * (columns + 8))
    cdef float* out
    result = new((rows, columns), &out)
    _edges(given.data, rows, columns, lines, lines + (rows + 1) * (columns + 8), out)
    return result


cdef vectorised _edges(In picture, Py_ssize_t rows, Py_ssize_t columns, Out fine, Out coarse, Out out) nogil:
    """A 5x5 Gaussian blur of width 0.8, less a 9x9 mean: down the columns, and then along the rows."""
    cdef float middle = 0.49911648, near = 0.22851215, far = 0.02192961, total, share = 1.0 / 81
    cdef Py_ssize_t at[9]
    cdef Py_ssize_t y, x, k, i, pitch = columns + 8
    for y in range(rows):
        for k in range(9):
            at[k] = mirrored(y + k - 4, rows) * columns
        for x in range(columns):
            total = 0
            for k in range(9):
                total += picture[at[k] + x]
            coarse[y * pitch + 4 + x] = total
            fine[y * pitch + 4 + x] = (
                middle * picture[at[4] + x] + near * (picture[at[3] + x] + picture[at[5] + x])
                + far * (picture[at[2] + x] + picture[at[6] + x])
            )
    for k in range(8):
        x = k if k < 4 else columns + k
        i = 4 + mirrored(x - 4, columns)
        for y in range(rows):
            fine[y * pitch + x], coarse[y * pitch + x] = fine[y * pitch + i], coarse[y * pitch + i]
    for y in range(rows):
        for x in range(columns):
            i, total = y * pitch + x, 0
            for k in range(9):
                total += coarse[i + k]
            out[y * columns + x] = (
                middle * fine[i + 4] + near * (fine[i + 3] + fine[i + 5]) + far * (fine[i + 2] + fine[i + 6])
                - share * total
            )
    cdef Py_ssize_t count = rows * columns
    cdef float gain = 30 / (sqrtf(scatter_of(out, total_of(out, count) / count, count) / count) + <float>0.1)
    for i in range(count):
        out[i] = <int>(min(fabsf(gain * out[i] + <float>128), <float>255) + <float>0.5)


def chroma(planes):
    cdef Array given = read(planes, 3)
    cdef Py_ssize_t rows = given.shape[1], columns = given.shape[2], size = rows * columns, y, x, at
    require(given.shape[0] == 3 and size > 0, "a picture has three planes")
    cdef float total = 0
    for y in range(0, rows, 3):
        for x in range(0, columns, 3):
            at = size + y * columns + x
            total += fabsf(given.data[at - size] - given.data[at]) + fabsf(given.data[at + size] - given.data[at])
    return total / ((rows + 2) // 3 * ((columns + 2) // 3))


def light_between(before, after, points, scale, shift, float flat, int least):
    cdef Array old = read(before, 3), seen = read(after, 3), places = read(points, 2)
    require(before.shape == after.shape and old.shape[0] == 3, "the pictures need three planes of one shape")
    require(places.shape[1] == 2, "a point is x and y")
    require(flat > 0 and least > 0, "the limits must be positive")
    cdef Py_ssize_t rows = old.shape[1], columns = old.shape[2], size = rows * columns, most = places.shape[0]
    cdef double a = scale.real, b = scale.imag, right = shift.real, down = shift.imag, x, y, u, v
    cdef list memory = []
    cdef float* pairs = floats(memory, 8 * most)
    cdef float* values = pairs + 6 * most
    cdef Py_ssize_t i, c, count = 0
    cdef bint exposed
    cdef float first, second, worst = 0, rest
    for i in range(most):
        x, y = floor(places.data[2 * i]), floor(places.data[2 * i + 1])
        u, v = floor(a * x - b * y + right + 0.5), floor(b * x + a * y + down + 0.5)
        if 0 <= x < columns and 0 <= y < rows and 0 <= u < columns and 0 <= v < rows:
            exposed = True
            for c in range(3):
                pairs[c * most + count] = first = old.data[c * size + <Py_ssize_t>(y * columns + x)]
                pairs[(3 + c) * most + count] = second = seen.data[c * size + <Py_ssize_t>(v * columns + u)]
                exposed &= 4 < first < 250 and 4 < second < 250
            count += exposed
    if count < least:
        return None
    cdef Line lines[3]
    cdef float lift = 0, tilt = 0, apart = 0, gain
    for c in range(3):
        lines[c] = _line(pairs + c * most, pairs + (3 + c) * most, count, flat, values)
        lift, apart = lift + lines[c].lift / 3, apart + lines[c].apart / 3
        tilt += lines[c].lift * lines[c].apart / lines[c].level / 3
        gain = 1 + (lines[c].rise - lines[c].lift) / lines[c].level
        for i in range(count):
            values[i] = fabsf(pairs[(3 + c) * most + i] - gain * pairs[c * most + i] - lines[c].lift)
        _median(values, count, &rest)
        worst = max(worst, rest)
    return [lines[c].level for c in range(3)], [lines[c].rise for c in range(3)], lift, tilt, apart, worst


cdef struct Line:
    float level, rise, apart, lift


cdef Line _line(In old, In seen, int count, float flat, float* work) nogil:
    """Through the medians of the darker and the brighter half. Both pictures count alike, or noise would flatten it."""
    cdef float levels[2]
    cdef float rises[2]
    cdef float middle
    cdef int i, half, taken
    for i in range(count):
        work[i] = old[i] + seen[i]
    _median(work, count, &middle)
    for half in range(2):
        taken = 0
        for i in range(count):  # ties are in both, so neither is empty
            work[taken], work[count + taken] = (old[i] + seen[i]) / 2, seen[i] - old[i] + 256
            taken += old[i] + seen[i] >= middle if half else old[i] + seen[i] <= middle
        _median(work, taken, levels + half)
        _median(work + count, taken, rises + half)
    cdef float rise = (rises[0] + rises[1]) / 2 - 256, tilt = rises[1] - rises[0]
    cdef float level = max((levels[0] + levels[1] - rise) / 2, 1), apart = levels[1] - levels[0] - tilt / 2
    cdef Line line
    line.level, line.rise, line.apart = level, rise, apart
    line.lift = (rise * apart - tilt * level) * apart / (apart * apart + flat * flat)
    return line


cdef vectorised _median(const float* values, int count, float* out) nogil:
    """The upper one, of values that are not negative. Its bits are found one by one, so nothing branches on data."""
    cdef int found = 0, trial, bit, i, below, bits
    for bit in range(30, -1, -1):
        trial, below = found | 1 << bit, 0
        for i in range(count):
            memcpy(&bits, values + i, 4)
            below += bits < trial
        found = trial if below <= count // 2 else found
    memcpy(out, &found, 4)
