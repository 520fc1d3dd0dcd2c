# cython: auto_pickle=False
"""The arithmetic of `track/outline.py`."""

from libc.math cimport copysign, cos, fabs, sin

from .loops cimport clamp
from .resampling cimport Region, region_of


cdef class Offsets:
    cdef double _low, _high, _kept, _reshaping, _least_side, _columns, _rows
    # For each part: a shift along each axis, a growth, and a change of the aspect ratio.
    cdef double _smoothing[4]
    cdef double _jitter[4]
    cdef double _least[4]
    cdef double _gains[4]
    cdef double _parts[4]
    # For each edge.
    cdef double _given[4]
    cdef double _pending[4]

    def __cinit__(self, tuning, double reshaping, double least_side, image_size):
        self._low, self._high = tuning.limits
        self._columns, self._rows = image_size
        self._kept, self._reshaping, self._least_side = tuning.given_kept, reshaping, least_side
        cdef Py_ssize_t i
        for i in range(4):
            self._smoothing[i], self._jitter[i] = tuning.smoothing[i], tuning.jitter[i]
            self._least[i], self._gains[i] = tuning.feedback[i]

    def cues(self, box, tuple shared not None):
        cdef Region at = region_of(box, 0)
        cdef double room[4]
        room[0], room[2] = at.x / at.width, (self._columns - at.x) / at.width - 1
        room[1], room[3] = at.y / at.height, (self._rows - at.y) / at.height - 1
        cdef Py_ssize_t edge
        return [
            (clamp(room[edge], -0.5, 0.5), clamp(room[edge ^ 2], -0.5, 0.5), self._given[edge]) + shared
            for edge in range(4)
        ]

    def take(self, offsets, box, double angle):
        cdef double edges[4]
        cdef double parts[4]
        cdef double shown[4]
        cdef Py_ssize_t i
        for i in range(4):
            edges[i] = clamp(offsets[i], self._low, self._high)
        parts[0], parts[1] = (edges[2] - edges[0]) / 2, (edges[3] - edges[1]) / 2
        parts[2] = (edges[0] + edges[2] + edges[1] + edges[3]) / 2
        parts[3] = (edges[0] + edges[2] - edges[1] - edges[3]) / 2
        for i in range(4):
            self._parts[i] += self._smoothing[i] * (parts[i] - self._parts[i])
            shown[i] = _beyond(self._parts[i], self._jitter[i])
            parts[i] = self._gains[i] * _beyond(parts[i] if i < 2 else self._parts[i], self._least[i])
        self._to_edges(parts, edges)
        self._to_edges(shown, self._pending)
        for i in range(4):
            self._given[i] = self._kept * self._given[i] + edges[i]
            self._pending[i] -= edges[i]
        return self._moved(region_of(box, angle), edges)

    def rest(self, box, double angle):
        return self._moved(region_of(box, angle), self._pending)

    cdef void _to_edges(self, const double* parts, double* edges):
        cdef double wider = (parts[2] + self._reshaping * parts[3]) / 2, higher = parts[2] - wider
        edges[0], edges[1], edges[2], edges[3] = wider - parts[0], higher - parts[1], wider + parts[0], higher + parts[1]

    cdef tuple _moved(self, Region box, const double* edges):
        cdef double width = self._grown(box.width, edges[0] + edges[2], self._columns)
        cdef double height = self._grown(box.height, edges[1] + edges[3], self._rows)
        cdef double x = (edges[2] - edges[0]) / 2 * box.width, y = (edges[3] - edges[1]) / 2 * box.height
        cdef double c = cos(box.angle), s = sin(box.angle)
        x, y = box.x + box.width / 2 + c * x + s * y, box.y + box.height / 2 + c * y - s * x
        return x - width / 2, y - height / 2, width, height

    cdef double _grown(self, double side, double growth, double most):
        return clamp(side * (1 + growth), min(side, self._least_side), max(side, most))


cdef inline double _beyond(double value, double least):
    return copysign(max(fabs(value) - least, 0.0), value)


def scene_warp(box, double angle, scale, shift, before, double angle_before, double side):
    cdef Region now = region_of(box, angle), last = region_of(before, angle_before)
    cdef double a = scale.real, b = scale.imag, half = side / 2, middle = half - 0.5
    # The camera's change undone, and then the last box's turn, as one complex factor.
    cdef double c = (a * cos(last.angle) + b * sin(last.angle)) / (a * a + b * b)
    cdef double s = (a * sin(last.angle) - b * cos(last.angle)) / (a * a + b * b)
    cdef double x = last.x + last.width / 2, y = last.y + last.height / 2
    x, y = now.x + now.width / 2 - shift.real - (a * x - b * y), now.y + now.height / 2 - shift.imag - (b * x + a * y)
    x, y = (c * x - s * y) * half / last.width, (s * x + c * y) * half / last.height
    c, s = c * cos(angle) + s * sin(angle), s * cos(angle) - c * sin(angle)
    cdef double xx = c * now.width / last.width, xy = -s * now.height / last.width
    cdef double yx = s * now.width / last.height, yy = c * now.height / last.height
    return xx, xy, x + middle * (1 - xx - xy), yx, yy, y + middle * (1 - yx - yy)
