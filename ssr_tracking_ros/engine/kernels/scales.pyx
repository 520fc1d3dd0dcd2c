"""The loops of `filters/scale.py`. A spectrum has real rows over imaginary ones, and a column for each feature."""

from libc.string cimport memset

from .arrays cimport Array, floats, new, product, read, zeros
from .gil cimport LONG_WORK, release, resume
from .gradients cimport HOG_CHANNELS, Hog, describe, plan_hog
from .loops cimport In, Out, clamp, place_of_extreme, require, vectorised
from .resampling cimport Patch, Pixels, Region, plan_patch, region_of

cdef enum:
    CELL = 4
    STRIP = 192  # columns that are transformed and used together, within the first cache


cdef class Pyramid:
    cdef object _arguments
    cdef Array _steps, _analysis, _synthesis
    cdef Py_ssize_t _rows, _columns, _samples, _waves, _length

    def __cinit__(self, steps, analysis, synthesis, Py_ssize_t rows, Py_ssize_t columns):
        self._arguments = steps, analysis, synthesis, rows, columns
        self._steps, self._analysis, self._synthesis = read(steps, 2, b"d"), read(analysis, 2), read(synthesis, 2)
        self._rows, self._columns, self._samples, self._waves = rows, columns, len(steps), len(analysis) // 2
        self._length = HOG_CHANNELS * (rows // CELL) * (columns // CELL)
        require(self._steps.shape[1] == 3 and self._analysis.shape[1] == self._samples > 2, "the samples do not fit")
        require(len(analysis) == len(synthesis) == 2 * self._waves and self._synthesis.size, "the waves do not fit")
        require(min(rows, columns) >= CELL, "a patch must hold a cell")

    def __reduce__(self):
        return Pyramid, self._arguments

    def fit(self, Pixels pixels not None, box, double angle, template, energy, float ridge):
        cdef list memory = []
        cdef Patch patch = plan_patch(memory, 1, self._rows, self._columns)
        cdef Hog hog = plan_hog(memory, 1, self._rows, self._columns, CELL)
        cdef Region middle = region_of(box, angle)
        cdef const float* held = self._spectrum(template)
        cdef const float* power = self._energy(energy)
        cdef Py_ssize_t n, points = self._synthesis.shape[1], waves = self._waves
        cdef float* grey = floats(memory, self._rows * self._columns)
        cdef float* strip = floats(memory, 2 * waves * STRIP)
        cdef float* products = zeros(memory, 2 * waves)
        cdef float* response = floats(memory, points)
        cdef float* features
        result = new((self._samples, self._length), &features)
        cdef Py_ssize_t last = self._samples - 1, length = self._length, point
        released = release(LONG_WORK)
        for n in range(1, last):
            self._describe(pixels, middle, n, patch, hog, grey, features)
        _correlate(self._analysis.data, features, held, waves, self._samples, length, strip, products)
        for n in range(2 * waves):
            products[n] /= power[n % waves] + ridge
        product(products, 0, self._synthesis.data, points, response, 0, 1, 2 * waves, points)
        point = place_of_extreme(response, points, False)
        if not response[point] > 1e-6:
            point = points // 2
        memset(features, 0, length * sizeof(float))
        memset(features + last * length, 0, length * sizeof(float))
        if point != points // 2:
            self._describe(pixels, middle, last if point > points // 2 else 0, patch, hog, grey, features)
        resume(released)
        return result, point - points // 2

    cdef void _describe(
        self, Pixels pixels, Region middle, Py_ssize_t n, Patch patch, Hog hog, float* grey, float* features
    ) nogil:
        cdef const double* step = <const double*>self._steps.start + 3 * n
        cdef Region region
        region.width, region.height = middle.width * step[0], middle.height * step[1]
        region.angle = middle.angle + step[2]
        region.x = middle.x + (middle.width - region.width) / 2
        region.y = middle.y + (middle.height - region.height) / 2
        pixels.cut(region, patch, grey)
        describe(hog, grey, features + n * self._length)

    def learn(self, features, double offset, template, energy, float rate):
        cdef Array seen = read(features, 2)
        cdef Py_ssize_t waves = self._waves, samples = self._samples, step, k, below
        require(seen.shape[0] == samples and seen.shape[1] == self._length, "the features have the wrong shape")
        cdef const float* held = self._spectrum(template)
        cdef const float* power = self._energy(energy)
        cdef list memory = []
        cdef float* slid = zeros(memory, 2 * waves * samples)
        cdef float* strip = floats(memory, 2 * waves * STRIP)
        cdef float* blended
        cdef float* energies
        result = new((2 * waves, self._length), &blended), new((waves,), &energies)
        cdef double source
        cdef float weight
        for step in range(1, samples - 1):
            source = clamp(step + offset, 0, samples - 1)
            below = <Py_ssize_t>source
            for k in range(2 * waves):
                weight = self._analysis.data[k * samples + step]
                slid[k * samples + below] += (1 - (source - below)) * weight
                slid[k * samples + min(below + 1, samples - 1)] += (source - below) * weight
        released = release(seen.size)
        _learn(slid, seen.data, held, rate, waves, samples, self._length, strip, blended, energies)
        resume(released)
        for k in range(waves):
            energies[k] = power[k] + rate * (energies[k] - power[k])
        return result

    def blank(self):
        cdef float* template
        cdef float* energy
        result = new((2 * self._waves, self._length), &template), new((self._waves,), &energy)
        memset(template, 0, 2 * self._waves * self._length * sizeof(float))
        memset(energy, 0, self._waves * sizeof(float))
        return result

    cdef const float* _spectrum(self, template) except NULL:
        cdef Array held = read(template, 2)
        require(held.shape[0] == 2 * self._waves and held.shape[1] == self._length, "the template has the wrong shape")
        return held.data

    cdef const float* _energy(self, energy) except NULL:
        cdef Array power = read(energy, 1)
        require(power.size == self._waves, "each wave needs an energy")
        return power.data


cdef vectorised _correlate(
    In analysis, In features, In held, Py_ssize_t waves, Py_ssize_t samples, Py_ssize_t length, float* strip, Out out
) nogil:
    """Add, for each wave, the sum over features of conj(held) times their spectrum. The end samples weigh nothing."""
    cdef Py_ssize_t first = 0, count, k, i
    cdef const float* a
    cdef const float* b
    cdef float real, imaginary
    while first < length:
        count = min(STRIP, length - first)
        product(analysis + 1, samples, features + length + first, length, strip, STRIP, 2 * waves, samples - 2, count)
        for k in range(waves):
            a, b, real, imaginary = held + k * length + first, strip + k * STRIP, 0, 0
            for i in range(count):
                real += a[i] * b[i] + a[waves * length + i] * b[waves * STRIP + i]
                imaginary += a[i] * b[waves * STRIP + i] - a[waves * length + i] * b[i]
            out[k] += real
            out[waves + k] += imaginary
        first += STRIP


cdef vectorised _learn(
    In analysis, In features, In held, float rate, Py_ssize_t waves, Py_ssize_t samples, Py_ssize_t length,
    float* strip, Out blended, Out energies,
) nogil:
    cdef Py_ssize_t first = 0, count, k, i, at
    cdef float energy, value
    memset(energies, 0, waves * sizeof(float))
    while first < length:
        count = min(STRIP, length - first)
        product(analysis, samples, features + first, length, strip, STRIP, 2 * waves, samples, count)
        for k in range(2 * waves):
            at, energy = k * length + first, 0
            for i in range(count):
                value = strip[k * STRIP + i]
                blended[at + i] = held[at + i] + rate * (value - held[at + i])
                energy += value * value
            energies[k % waves] += energy
        first += STRIP
