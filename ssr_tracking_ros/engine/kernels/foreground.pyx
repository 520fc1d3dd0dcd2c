"""A small patch of twice a box: which of its pixels are the target's by colour and texture, and which by motion."""

from libc.string cimport memcpy, memset

from .arrays cimport Array, floats, new, read
from .gil cimport release, resume
from .loops cimport In, Indices, Out, bounded, fabsf, inner, level_of, require, sqrtf, total_of, vectorised
from .resampling cimport Patch, Pixels, Region, plan_patch, region_of

cdef enum:
    SIDE = 40
    AREA = SIDE * SIDE
    HALF = SIDE // 2
    TEXTURES = 4
    PROFILE = 10
    # The flow is fitted to the box and a pixel around it.
    INNER = HALF + 2
    FITTED = INNER * INNER
    MEMORIES = 3
    MEASURED = 4 * PROFILE + 3 * MEMORIES + 1

PATCH_SIDE, EDGE_MEASURES = SIDE, MEASURED

cdef float[MEMORIES] FLOW_KEPT = [0.6, 0.88, 0.97]
cdef int[PROFILE + 1] STRIPS = [0, 4, 8, 12, 13, 14, 15, 16, 17, 18, 20]


cdef class Glimpse:
    cdef float _grey[AREA]
    cdef float _across[AREA]
    cdef float _down[AREA]
    cdef int _bins[AREA]
    cdef Py_ssize_t _count

    def __cinit__(self, Pixels pixels not None, box, double angle, Py_ssize_t channels, int levels):
        require(0 < levels <= 32, "a channel has 1 to 32 levels")
        cdef list memory = []
        cdef Patch patch = plan_patch(memory, channels, SIDE, SIDE)
        cdef Region region = region_of(box, angle)
        cdef float* planes = floats(memory, channels * AREA)
        self._count = TEXTURES * (levels * levels * levels if channels == 3 else levels)
        released = release(AREA)
        pixels.cut(region, patch, planes)
        memcpy(self._grey, planes + channels // 2 * AREA, sizeof(self._grey))
        _describe(planes, channels, levels, self._grey, self._across, self._down, self._bins)
        resume(released)

    def contrast(self, chances, masks):
        cdef const float* table = self._table(chances)
        cdef const float* weights = _pair(masks)
        cdef float total = 0
        cdef Py_ssize_t i
        for i in range(AREA):
            total += (weights[i] - weights[AREA + i]) * table[self._bins[i]]
        return total

    def blend(self, held, masks, float rate):
        cdef Array old = read(held, 2)
        require(old.shape[0] == 2 and old.shape[1] == self._count, "the histograms have other bins than the patch")
        cdef const float* weights = _pair(masks)
        cdef float* blended
        cdef float* chances
        cdef float* by_colour
        result = (
            new((2, self._count), &blended), new((self._count,), &chances), new((self._count // TEXTURES, 1), &by_colour)
        )
        released = release(AREA)
        _blend(old.data, self._bins, weights, rate, self._count, blended, chances, by_colour)
        resume(released)
        return result

    cdef const float* _table(self, chances) except NULL:
        cdef Array table = read(chances, 1)
        require(table.size == self._count, "each bin needs a chance")
        return table.data


cdef const float* _pair(masks) except NULL:
    cdef Array weights = read(masks, 2)
    require(weights.shape[0] == 2 and weights.shape[1] == AREA, "two masks need a weight for each pixel")
    return weights.data


cdef inline void _stencil(In values, Py_ssize_t step, float before, float middle, float after, Out out) nogil:
    """Three taps along the rows (a step of 1) or the columns. The border repeats the result next to it."""
    cdef Py_ssize_t i, other = SIDE // step
    for i in range(step, AREA - step):
        out[i] = before * values[i - step] + middle * values[i] + after * values[i + step]
    for i in range(SIDE):
        out[i * other] = out[i * other + step]
        out[i * other + (SIDE - 1) * step] = out[i * other + (SIDE - 2) * step]


cdef inline void _blur(float* values) nogil:
    cdef float along[AREA]
    _stencil(values, 1, 1 / 3.0, 1 / 3.0, 1 / 3.0, along)
    _stencil(along, SIDE, 1 / 3.0, 1 / 3.0, 1 / 3.0, values)


cdef vectorised _describe(
    In planes, Py_ssize_t channels, int levels, In grey, Out across, Out down, Indices bins
) nogil:
    """Sobel's gradients, in grey levels a pixel; and bins of colour, each split by how steep the surroundings are."""
    cdef float work[AREA]
    cdef float gain = levels / 256.0, top = levels - 1
    cdef Py_ssize_t i, channel
    _stencil(grey, SIDE, 0.25, 0.5, 0.25, work)
    _stencil(work, 1, -0.5, 0, 0.5, across)
    _stencil(grey, 1, 0.25, 0.5, 0.25, work)
    _stencil(work, SIDE, -0.5, 0, 0.5, down)
    for i in range(AREA):
        work[i], bins[i] = fabsf(across[i]) + fabsf(down[i]), 0
    _blur(work)
    for channel in range(channels):
        for i in range(AREA):
            bins[i] = bins[i] * levels + level_of(planes[channel * AREA + i] * gain, top)
    for i in range(AREA):
        bins[i] = bins[i] * TEXTURES + <int>(work[i] > <float>3) + <int>(work[i] > <float>7.5) + <int>(work[i] > <float>17.5)


cdef vectorised _blend(
    In held, const int* bins, In weights, float rate, Py_ssize_t count, Out blended, Out chances, Out by_colour
) nogil:
    cdef Py_ssize_t i, j
    cdef float own, both, unseen = 1e-4
    for i in range(2 * count):
        blended[i] = max(held[i] * (1 - rate), <float>1e-12)  # never denormal, which is slow
    for i in range(AREA):
        j = weights[i] == 0
        blended[j * count + bins[i]] += rate * weights[j * AREA + i]
    for i in range(count):
        chances[i] = blended[i] / (blended[i] + blended[count + i] + unseen)
    for i in range(count // TEXTURES):
        own, both = 0, unseen
        for j in range(TEXTURES):
            own += blended[TEXTURES * i + j]
            both += blended[count + TEXTURES * i + j]
        by_colour[i] = own / (own + both)


cdef class Edges:
    cdef Glimpse _last
    cdef float _first[4 * PROFILE]
    cdef float _moving[HALF * HALF]
    cdef float _changing[HALF * HALF]
    # Leaky sums of the flow: right, down, wider and higher, in sides of the box.
    cdef float _flow[MEMORIES][4]
    cdef float _rigid

    def __cinit__(self, Glimpse glimpse not None, chances):
        cdef float likely[AREA]
        self._last = glimpse
        _back_project(glimpse._bins, glimpse._table(chances), likely, self._first, PROFILE)

    def measure(self, Glimpse glimpse not None, chances, warp, others):
        cdef Py_ssize_t width = MEASURED + len(others[0]), edge, i, axis
        cdef const float* table = glimpse._table(chances)
        cdef float likely[AREA]
        cdef float matrix[6]
        cdef float step[5]
        cdef float* row
        cdef float* out
        result = new((4, width), &out)
        for i in range(6 if warp is not None else 0):
            matrix[i] = warp[i]
        released = release(AREA)
        _back_project(glimpse._bins, table, likely, out, width)
        memset(step, 0, sizeof(step))
        if warp is not None:
            _compare(
                glimpse._grey, glimpse._across, glimpse._down, self._last._grey, self._last._across, self._last._down,
                matrix, likely, self._moving, self._changing, step,
            )
            self._rigid += 0.3 * (step[4] - self._rigid)
        resume(released)
        self._last = glimpse
        _profiles(self._moving, out + 2 * PROFILE, width)
        _profiles(self._changing, out + 3 * PROFILE, width)
        for i in range(MEMORIES):
            for axis in range(4):
                self._flow[i][axis] = self._flow[i][axis] * (0.5 if warp is None else FLOW_KEPT[i]) + step[axis]
        for edge in range(4):
            row, axis = out + edge * width, edge % 2
            memcpy(row + PROFILE, self._first + edge * PROFILE, PROFILE * sizeof(float))
            row += 4 * PROFILE
            for i in range(MEMORIES):
                row[3 * i] = self._flow[i][axis] * (1 if edge > 1 else -1)
                row[3 * i + 1], row[3 * i + 2] = self._flow[i][2 + axis], self._flow[i][3 - axis]
            row[3 * MEMORIES] = self._rigid
            for i in range(width - MEASURED):
                out[edge * width + MEASURED + i] = others[edge][i]
        return result


cdef inline void _halve(In values, float kept, float* out) nogil:
    """Blend the means of 2x2 blocks into `out`."""
    cdef Py_ssize_t y, x, at
    for y in range(HALF):
        for x in range(HALF):
            at = 2 * (y * SIDE + x)
            out[y * HALF + x] = kept * out[y * HALF + x] + (1 - kept) / 4 * (
                values[at] + values[at + 1] + values[at + SIDE] + values[at + SIDE + 1]
            )


cdef vectorised _back_project(const int* bins, In table, Out likely, Out profiles, Py_ssize_t pitch) nogil:
    cdef float small[HALF * HALF]
    cdef Py_ssize_t i
    for i in range(AREA):
        likely[i] = table[bins[i]]
    memset(small, 0, sizeof(small))
    _halve(likely, 0, small)
    _profiles(small, profiles, pitch)


cdef void _profiles(const float* values, float* out, Py_ssize_t pitch) nogil:
    """Outwards through each edge. A box is set by what sticks out most, so each strip gives its strongest pair."""
    cdef float along[2][HALF]
    cdef Py_ssize_t i, j, edge
    cdef float total
    for i in range(HALF):
        along[0][i] = along[1][i] = -2
        for j in range(HALF // 4, 3 * HALF // 4 - 1):
            along[0][i] = max(along[0][i], values[j * HALF + i] + values[(j + 1) * HALF + i])
            along[1][i] = max(along[1][i], values[i * HALF + j] + values[i * HALF + j + 1])
    for edge in range(4):
        for i in range(PROFILE):
            total = 0
            for j in range(STRIPS[i], STRIPS[i + 1]):
                total += along[edge % 2][j if edge > 1 else HALF - 1 - j]
            out[edge * pitch + i] = total / (2 * (STRIPS[i + 1] - STRIPS[i]))


cdef vectorised _compare(
    In grey, In across, In down, In before, In across_before, In down_before, In warp, In likely, float* moving,
    float* changing, Out step,
) nogil:
    """Whether each pixel is as it was in the box (1) or in the scene (-1), and how unlike the scene; then the flow."""
    cdef float own[AREA]
    cdef float scene[AREA]
    cdef float terms[6][FITTED]
    cdef Py_ssize_t y, x, i
    cdef int left, top, at
    cdef float u, v, upper, lower, last = SIDE - 1.001
    for y in range(SIDE):
        for x in range(SIDE):
            u = bounded(warp[0] * <int>x + warp[1] * <int>y + warp[2], 0, last)
            v = bounded(warp[3] * <int>x + warp[4] * <int>y + warp[5], 0, last)
            left, top, i = <int>u, <int>v, y * SIDE + x
            at = top * SIDE + left
            upper = before[at] + (u - left) * (before[at + 1] - before[at])
            lower = before[at + SIDE] + (u - left) * (before[at + SIDE + 1] - before[at + SIDE])
            scene[i], own[i] = fabsf(grey[i] - upper - (v - top) * (lower - upper)), fabsf(grey[i] - before[i])
    _blur(scene)
    _blur(own)
    cdef float usual = 3
    for y in range(SIDE // 4, 3 * SIDE // 4):
        usual += total_of(scene + y * SIDE + SIDE // 4, HALF) / (HALF * HALF)
    for i in range(AREA):
        own[i], scene[i] = (scene[i] - own[i]) / (scene[i] + own[i] + 4), scene[i] / (scene[i] + usual)
    _halve(own, 0.75, moving)
    _halve(scene, 0.75, changing)
    for y in range(INNER):
        for x in range(INNER):
            i, at = y * INNER + x, (y + (SIDE - INNER) // 2) * SIDE + x + (SIDE - INNER) // 2
            u, v = (across[at] + across_before[at]) / 2, (down[at] + down_before[at]) / 2
            upper = 1 / sqrtf(u * u + v * v + 25)  # so that a residual is about a distance in pixels
            terms[0][i], terms[1][i], terms[4][i] = u * upper, v * upper, (before[at] - grey[at]) * upper
            terms[2][i] = u * upper * (<int>x - <float>((INNER - 1) / 2.0)) / HALF
            terms[3][i] = v * upper * (<int>y - <float>((INNER - 1) / 2.0)) / HALF
            terms[5][i] = (1 + own[at]) * (1 + own[at]) * (<float>0.2 + likely[at])
    _fit_flow(&terms[0][0], step)


cdef inline void _fit_flow(In terms, Out step) nogil:
    """Lucas-Kanade for a shift and two scales, reweighted against outliers. `step[4]` is the share that fits."""
    cdef const float* change = terms + 4 * FITTED
    cdef const float* prior = terms + 5 * FITTED
    cdef float weights[FITTED]
    cdef float weighted[FITTED]
    cdef float system[4][5]
    cdef Py_ssize_t turn, i, j, k
    cdef float miss, factor, fitting = 0, whole = 0
    for turn in range(3):
        fitting = whole = 0
        for i in range(FITTED):
            miss = change[i]
            for j in range(4):
                miss -= step[j] * terms[j * FITTED + i]
            weights[i] = prior[i] / (1 + miss * miss * <float>(1 / 0.15))
            fitting += weights[i]
            whole += prior[i]
        for j in range(4):
            for i in range(FITTED):
                weighted[i] = weights[i] * terms[j * FITTED + i]
            for k in range(j, 5):
                system[j][k] = inner(weighted, terms + k * FITTED, FITTED)
            for k in range(j):
                system[j][k] = system[k][j]
            system[j][j] += 1 if j < 2 else 0.3
        for j in range(4):  # Gauss-Jordan; the matrix is positive definite
            for i in range(4):
                factor = system[i][j] / system[j][j] if i != j else 0
                for k in range(5):
                    system[i][k] -= factor * system[j][k]
        for j in range(4):
            step[j] = system[j][4] / system[j][j]
    for j in range(4):
        step[j] /= HALF
    step[4] = fitting / (whole + <float>1e-6)


def perceptron(cues, layers):
    cdef Array given = read(cues, 2), units = read(layers, 2)
    cdef Py_ssize_t width = given.shape[1], row, unit
    require(units.shape[1] == width + 2, "a unit needs a weight for each cue, a bias and an output weight")
    cdef const float* weights
    cdef float total
    outputs = []
    for row in range(given.shape[0]):
        total = 0
        for unit in range(units.shape[0]):
            weights = units.data + unit * (width + 2)
            total += max(inner(weights, given.data + row * width, width) + weights[width], 0) * weights[width + 1]
        outputs.append(total)
    return outputs
