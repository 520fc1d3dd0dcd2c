"""Preconditioned conjugate gradient over a sum of terms, for problems that change a little between solves."""

from libc.string cimport memcpy, memset

from .arrays cimport ANY, Array, floats, new, read
from .fourier cimport Channels, channels_of, spectrum_of
from .gil cimport LONG_WORK, release, resume
from .loops cimport In, Out, inner, require, vectorised


cdef class Term:
    cdef void add(self, const float* vector, float* out, float* work) nogil:
        pass

    cdef void add_residual(self, const float* vector, float* out, float* work) nogil:
        """For a term without a right side."""
        _negate(out, self.size)
        self.add(vector, out, work)
        _negate(out, self.size)

    def __call__(self, vector):
        cdef Array given = read(vector, ANY)
        require(given.size == self.size, "the vector has the wrong size")
        cdef list memory = []
        cdef float* out
        result = new(vector.shape, &out)
        memset(out, 0, self.size * sizeof(float))
        self.add(given.data, out, floats(memory, self.room))
        return result


cdef class Function(Term):
    cdef object _function, _error

    def __cinit__(self, function, Py_ssize_t size):
        self._function, self.size = function, size

    cdef void add(self, const float* vector, float* out, float* work) nogil:
        with gil:
            self._add(vector, out)

    cdef void _add(self, const float* vector, float* out):
        """An error waits until the solver has finished."""
        cdef float* copied
        cdef Array image
        try:
            given = new((self.size,), &copied)
            memcpy(copied, vector, self.size * sizeof(float))
            result = self._function(given)
            image = read(result, ANY)
            require(image.size == self.size, "the function's result has the wrong size")
            _add_scaled(out, 1, image.data, self.size)
        except BaseException as error:
            self._error = error


def conjugate_gradient(
    Term data not None, Term penalty not None, right_side, diagonal, start, Py_ssize_t iterations, momentum=None,
    double retention=1,
):
    cdef Array first = read(start, ANY), scales = read(diagonal, ANY)
    cdef Py_ssize_t size = first.size, _
    require(data.size == size and penalty.size in (0, size), "the terms do not match the unknowns")
    require(scales.size > 0 and size % scales.size == 0, "the diagonal does not match the unknowns")
    cdef list memory = []
    cdef float* work = floats(memory, max(data.room, penalty.room))
    cdef float* residual = floats(memory, size)
    cdef float* step = floats(memory, size)
    cdef float* image = floats(memory, size)
    cdef float* solution
    cdef float* heading
    result, state = new(start.shape, &solution), new((2, size), &heading)
    cdef float* previous = heading + size
    cdef double rho, last_rho = 0, beta, curvature
    memcpy(solution, first.data, size * sizeof(float))
    memset(residual, 0, size * sizeof(float))
    if right_side is not None:
        require(read(right_side, ANY).size == size, "the right side does not match the unknowns")
        memcpy(residual, read(right_side, ANY).data, size * sizeof(float))
    if momentum is not None:
        memcpy(heading, spectrum_of(momentum[0], size), 2 * size * sizeof(float))
        last_rho = momentum[1]
    released = release(LONG_WORK)
    data.add_residual(solution, residual, work)
    penalty.add_residual(solution, residual, work)
    for _ in range(iterations):
        _divide(residual, scales.data, scales.size, step, size)
        rho = _dot(residual, step, size)
        if not rho >= 1e-30:
            break
        if last_rho > 0:  # Polak-Ribiere
            beta = retention * (rho - _dot(previous, step, size)) / last_rho
            _add_scaled(step, max(beta, 0.0), heading, size)
        memset(image, 0, size * sizeof(float))
        data.add(step, image, work)
        penalty.add(step, image, work)
        curvature = _dot(step, image, size)
        if not curvature > 0:
            break
        memcpy(heading, step, size * sizeof(float))
        memcpy(previous, residual, size * sizeof(float))
        last_rho, retention, beta = rho, 1, _dot(step, residual, size) / curvature
        _add_scaled(solution, beta, step, size)
        _add_scaled(residual, -beta, image, size)
    resume(released)
    if isinstance(data, Function) and (<Function>data)._error is not None:
        raise (<Function>data)._error
    return result, (state, last_rho) if last_rho > 0 else None


cdef inline double _dot(const float* a, const float* b, Py_ssize_t count) nogil:
    cdef float total
    _inner(a, b, count, &total)
    return total


cdef vectorised _inner(const float* a, const float* b, Py_ssize_t count, float* out) nogil:
    out[0] = inner(a, b, count)


cdef vectorised _add_scaled(Out total, float factor, In vector, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        total[i] += factor * vector[i]


cdef vectorised _negate(Out vector, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        vector[i] = -vector[i]


cdef vectorised _divide(In vector, In scales, Py_ssize_t period, Out out, Py_ssize_t count) nogil:
    cdef Py_ssize_t i, part
    for part in range(count // period):
        for i in range(period):
            out[part * period + i] = vector[part * period + i] / scales[i]


def blend_energy(energy, sample, float rate):
    cdef Array held = read(energy, 1)
    cdef float* out
    result = new((held.size,), &out)
    _blend_energy(held.data, spectrum_of(sample, held.size), rate, out, held.size)
    return result


cdef vectorised _blend_energy(In held, In sample, float rate, Out out, Py_ssize_t count) nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = held[i] + rate * (sample[i] * sample[i] + sample[count + i] * sample[count + i] - held[i])


def smoothed(energy, block_starts, float own, float shared, float constant):
    cdef Array held = read(energy, 1)
    cdef Channels block
    cdef list memory = []
    cdef float* out
    cdef float* mean
    cdef Py_ssize_t c, i
    result = new((held.size,), &out)
    memset(out, 0, held.size * sizeof(float))
    for starts in block_starts:
        block = channels_of(starts, held.size)
        require(block.starts[block.count] - block.starts[0] == block.count * block.longest, "the channels differ")
        mean = floats(memory, block.longest)
        for i in range(block.longest):
            mean[i] = constant
        for c in range(block.count):
            _add_scaled(mean, shared / block.count, held.data + block.starts[c], block.longest)
        for c in range(block.count):
            memcpy(out + block.starts[c], mean, block.longest * sizeof(float))
    _add_scaled(out, own, held.data, held.size)
    return result
