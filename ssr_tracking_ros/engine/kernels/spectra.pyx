"""From feature maps to spectra, and arithmetic on spectra."""

from libc.math cimport M_PI, cos, sin, sqrt
from libc.string cimport memset

from .arrays cimport Array, floats, new, product, read, release, resume, write
from .fourier cimport Channels, add_correlation, add_score, channels_of, multiply_add, spectrum_of
from .loops cimport In, Out, inner, padded, require, scatter_of, total_of, vectorised
from .peaks cimport Rings


def projected(maps, projection, bint centred, double energy):
    cdef Array plain = read(maps, 3), mixing
    cdef Py_ssize_t channels = plain.shape[0], cells = plain.shape[1] * plain.shape[2], kept = channels
    require(plain.size > 0, "the map is empty")
    mixing.data = NULL
    if projection is not None:
        mixing = read(projection, 2)
        kept = mixing.shape[0]
        require(mixing.shape[1] == channels, "the projection does not match the channels")
    cdef list memory = []
    cdef float* means = floats(memory, channels)
    cdef float* out
    result = new((kept, plain.shape[1], plain.shape[2]), &out)
    released = release(plain.size)
    _project(plain.data, channels, cells, mixing.data, kept, centred, energy, means, out)
    resume(released)
    return result


cdef vectorised _project(
    In maps, Py_ssize_t channels, Py_ssize_t cells, In projection, Py_ssize_t kept, bint centred, double energy,
    Out means, float* out,
) nogil:
    cdef Py_ssize_t c, i
    cdef double scatter = 0
    for c in range(channels):
        means[c] = total_of(maps + c * cells, cells) / cells if centred else 0
        scatter += scatter_of(maps + c * cells, means[c], cells)
    cdef float gain = sqrt(energy / (scatter / (channels * cells) + 1e-6)), mean
    if projection:
        product(projection, channels, maps, cells, out, cells, kept, channels, cells)
    for c in range(kept):
        if projection:
            mean = inner(projection + c * channels, means, channels)
            for i in range(c * cells, (c + 1) * cells):
                out[i] = (out[i] - mean) * gain
        else:
            for i in range(c * cells, (c + 1) * cells):
                out[i] = (maps[i] - means[c]) * gain


def transform(maps, basis, transposed, Rings rings not None, Py_ssize_t start, out):
    cdef Array planes = read(maps, 3), down = read(basis, 2), across = read(transposed, 2), spectrum = write(out, 2)
    cdef Py_ssize_t channels = planes.shape[0], cells = planes.shape[1], both = 2 * rings.radius + 2
    cdef Py_ssize_t size = spectrum.shape[1], count = rings.count, pitch = padded(both), c
    require(planes.shape[2] == down.shape[1] == across.shape[0] == cells, "the basis does not match the cells")
    require(down.shape[0] == across.shape[1] == both, "the basis does not match the frequencies")
    require(spectrum.shape[0] == 2 and 0 <= start <= size - channels * count, "the channels do not fit")
    cdef list memory = []
    cdef float* rows = floats(memory, cells * pitch + both * both)
    cdef float* square = rows + cells * pitch
    cdef float* real
    released = release(planes.size)
    for c in range(channels):
        product(planes.data + c * cells * cells, cells, across.data, both, rows, pitch, cells, cells, both)
        product(down.data, cells, rows, pitch, square, both, both, cells, both)
        real = spectrum.data + start + c * count
        _combine(square, both // 2, both * both // 2, rings.places, rings.signs, real, real + size, count)
    resume(released)


cdef inline void _combine(
    In square, Py_ssize_t sine_x, Py_ssize_t sine_y, const int* places, In signs, Out real, Out imaginary,
    Py_ssize_t count,
) nogil:
    cdef Py_ssize_t i
    cdef const float* cosines
    for i in range(count):
        cosines = square + places[i]
        real[i] = cosines[0] - signs[i] * cosines[sine_y + sine_x]
        imaginary[i] = -cosines[sine_x] - signs[i] * cosines[sine_y]


def shifted(sample, starts, Rings rings not None, double x, double y):
    cdef Channels channels = channels_of(starts, read(sample, 2).shape[1])
    cdef const float* given = spectrum_of(sample, channels.size)
    cdef Py_ssize_t count = rings.count, radius = rings.radius, i
    require(channels.longest <= count, "too few frequencies")
    cdef list memory = []
    cdef float* turn = floats(memory, 2 * count + 4 * (2 * radius + 1))
    cdef float* along_x = turn + 2 * count + 2 * radius
    cdef float* along_y = along_x + 2 * (2 * radius + 1)
    cdef float p, q, r, s
    _powers(x, radius, along_x)
    _powers(y, radius, along_y)
    for i in range(count):
        p, q = along_x[2 * rings.x[i]], along_x[2 * rings.x[i] + 1]
        r, s = along_y[2 * rings.y[i]], along_y[2 * rings.y[i] + 1]
        turn[i], turn[count + i] = p * r - q * s, p * s + q * r
    cdef float* out
    result = _zeros(channels.size, &out)
    _turn(given, channels, turn, count, out)
    return result


cdef object _zeros(Py_ssize_t size, float** out):
    result = new((2, size), out)
    memset(out[0], 0, 2 * size * sizeof(float))
    return result


cdef inline void _powers(double turns, Py_ssize_t radius, float* middle) nogil:
    """exp(2 pi i k turns) for k from -radius to radius, as pairs of floats around `middle`."""
    cdef double step_real = cos(2 * M_PI * turns), step_imaginary = sin(2 * M_PI * turns), real = 1, imaginary = 0
    cdef Py_ssize_t k
    for k in range(radius + 1):
        middle[-2 * k], middle[1 - 2 * k] = real, -imaginary
        middle[2 * k], middle[1 + 2 * k] = real, imaginary
        real, imaginary = real * step_real - imaginary * step_imaginary, real * step_imaginary + imaginary * step_real


cdef vectorised _turn(const float* sample, Channels channels, const float* turn, Py_ssize_t count, float* out) nogil:
    cdef Py_ssize_t c, a, size = channels.size
    for c in range(channels.count):
        a = channels.starts[c]
        multiply_add(
            sample + a, sample + size + a, turn, turn + count, out + a, out + size + a, channels.starts[c + 1] - a
        )


def score(sample, coefficients, starts):
    cdef Channels channels = channels_of(starts, read(sample, 2).shape[1])
    cdef float* out
    result = _zeros(channels.longest, &out)
    _score(spectrum_of(sample, channels.size), spectrum_of(coefficients, channels.size), channels, out)
    return result


cdef vectorised _score(const float* sample, const float* coefficients, Channels channels, float* out) nogil:
    add_score(sample, coefficients, channels, out)


def correlate(sample, score, starts):
    cdef Channels channels = channels_of(starts, read(sample, 2).shape[1])
    cdef float* out
    result = _zeros(channels.size, &out)
    _correlate(spectrum_of(sample, channels.size), spectrum_of(score, channels.longest), channels, out)
    return result


cdef vectorised _correlate(const float* sample, const float* score, Channels channels, float* out) nogil:
    add_correlation(sample, score, channels, out)
