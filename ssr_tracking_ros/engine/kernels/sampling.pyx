"""From a region of an image to its feature maps, and from those to a spectrum."""

from libc.math cimport sqrt

from .arrays cimport Array, floats, new, product, read, write
from .colours cimport Pooling, plan_pooling, pool
from .gil cimport LONG_WORK, release, resume
from .gradients cimport HOG_CHANNELS, Hog, describe, plan_hog
from .loops cimport In, Out, inner, padded, require, scatter_of, total_of, vectorised
from .peaks cimport Rings
from .resampling cimport Patch, Pixels, Region, plan_patch, region_of

cdef enum:
    MOST_BLOCKS = 8


cdef struct Projection:
    # From (channels, cells) to (kept, cells). Without a `matrix` the channels are kept as they are.
    const float* matrix
    Py_ssize_t channels, kept, cells
    bint centred
    double energy
    float* means


cdef struct Transform:
    # From (channels, side, side) to `count` coefficients of each channel, in a spectrum of `size`.
    const float* basis
    const float* transposed
    const int* places
    const float* signs
    Py_ssize_t channels, side, both, count, size
    float* real
    float* work


cdef struct Block:
    bint is_hog
    Hog hog
    Pooling pooling
    Projection projection
    Transform transform
    float* maps


def sample(
    Pixels pixels not None, box, double angle, Py_ssize_t channels, Py_ssize_t side, blocks, bases, Py_ssize_t size
):
    require(len(blocks) == len(bases) <= MOST_BLOCKS, "each block needs a basis, and there may be eight")
    cdef list memory = [], maps = []
    cdef Patch patch = plan_patch(memory, channels, side, side)
    cdef Region region = region_of(box, angle)
    cdef Block plans[MOST_BLOCKS]
    cdef Block* plan = plans
    cdef Py_ssize_t cell, cells, depth, start = 0, largest = 0, count = len(blocks), i
    cdef float* out
    spectrum = new((2, size), &out)
    for i in range(count):
        cell, table, levels, projection, centred, energy = blocks[i]
        plan, depth = plans + i, HOG_CHANNELS
        plan.is_hog = table is None
        if plan.is_hog:
            plan.hog = plan_hog(memory, channels, side, side, cell)
        else:
            plan.pooling = plan_pooling(memory, channels, side, side, table, levels, cell)
            depth = plan.pooling.table.shape[1]
        cells = side // cell
        plan.projection = _plan_projection(memory, depth, cells * cells, projection, centred, energy)
        maps.append(new((plan.projection.kept, cells, cells), &plan.maps))
        plan.transform = _plan_transform(memory, plan.projection.kept, cells, bases[i], start, out, size)
        start, largest = start + plan.projection.kept * plan.transform.count, max(largest, depth * cells * cells)
    require(start == size, "the blocks do not fill the spectrum")
    cdef float* planes = floats(memory, channels * side * side)
    cdef float* plain = floats(memory, largest)
    released = release(LONG_WORK)
    pixels.cut(region, patch, planes)
    for i in range(count):
        if plans[i].is_hog:
            describe(plans[i].hog, planes, plain)
        else:
            pool(plans[i].pooling, planes, plain)
        _project(plans[i].projection, plain, plans[i].maps)
        _transform(plans[i].transform, plans[i].maps)
    resume(released)
    return maps, spectrum


def projected(maps, projection, bint centred, double energy):
    cdef Array plain = read(maps, 3)
    cdef list memory = []
    cdef Py_ssize_t cells = plain.shape[1] * plain.shape[2]
    cdef Projection work = _plan_projection(memory, plain.shape[0], cells, projection, centred, energy)
    cdef float* out
    result = new((work.kept, plain.shape[1], plain.shape[2]), &out)
    released = release(plain.size)
    _project(work, plain.data, out)
    resume(released)
    return result


cdef Projection _plan_projection(
    list memory, Py_ssize_t channels, Py_ssize_t cells, projection, bint centred, double energy
) except *:
    require(channels > 0 and cells > 0, "the map is empty")
    cdef Projection work = Projection(NULL, channels, channels, cells, centred, energy, floats(memory, channels))
    cdef Array matrix
    if projection is not None:
        matrix = read(projection, 2)
        require(matrix.shape[1] == channels, "the projection does not match the channels")
        work.matrix, work.kept = matrix.data, matrix.shape[0]
    return work


cdef vectorised _project(Projection work, In maps, Out out) nogil:
    cdef Py_ssize_t c, i, cells = work.cells, channels = work.channels
    cdef double scatter = 0
    for c in range(channels):
        work.means[c] = total_of(maps + c * cells, cells) / cells if work.centred else 0
        scatter += scatter_of(maps + c * cells, work.means[c], cells)
    cdef float gain = sqrt(work.energy / (scatter / (channels * cells) + 1e-6)), mean
    if work.matrix:
        product(work.matrix, channels, maps, cells, out, cells, work.kept, channels, cells)
    for c in range(work.kept):
        if work.matrix:
            mean = inner(work.matrix + c * channels, work.means, channels)
            for i in range(c * cells, (c + 1) * cells):
                out[i] = (out[i] - mean) * gain
        else:
            mean = work.means[c]
            for i in range(c * cells, (c + 1) * cells):
                out[i] = (maps[i] - mean) * gain


def transform(maps, basis, Py_ssize_t start, out):
    cdef Array planes = read(maps, 3), spectrum = write(out, 2)
    require(planes.shape[1] == planes.shape[2] and spectrum.shape[0] == 2, "the maps or the spectrum are misshapen")
    cdef list memory = []
    cdef Transform work = _plan_transform(
        memory, planes.shape[0], planes.shape[1], basis, start, spectrum.data, spectrum.shape[1]
    )
    released = release(planes.size)
    _transform(work, planes.data)
    resume(released)


cdef Transform _plan_transform(
    list memory, Py_ssize_t channels, Py_ssize_t side, tuple basis, Py_ssize_t start, float* out, Py_ssize_t size
) except *:
    rows, columns, frequencies = basis
    cdef Array down = read(rows, 2), across = read(columns, 2)
    cdef Rings rings = <Rings?>frequencies
    cdef Py_ssize_t both = 2 * rings.radius + 2
    require(down.shape[1] == across.shape[0] == side, "the basis does not match the cells")
    require(down.shape[0] == across.shape[1] == both, "the basis does not match the frequencies")
    require(0 <= start <= size - channels * rings.count, "the channels do not fit")
    return Transform(
        down.data, across.data, rings.places, rings.signs, channels, side, both, rings.count, size, out + start,
        floats(memory, side * padded(both) + both * both),
    )


cdef void _transform(Transform work, const float* maps) nogil:
    cdef Py_ssize_t side = work.side, both = work.both, pitch = padded(both), c
    cdef float* square = work.work + side * pitch
    cdef float* real
    for c in range(work.channels):
        product(maps + c * side * side, side, work.transposed, both, work.work, pitch, side, side, both)
        product(work.basis, side, work.work, pitch, square, both, both, side, both)
        real = work.real + c * work.count
        _combine(square, both // 2, both * both // 2, work.places, work.signs, real, real + work.size, work.count)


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
