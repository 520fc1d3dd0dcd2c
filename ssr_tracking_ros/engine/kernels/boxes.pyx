# cython: auto_pickle=False, always_allow_keywords=True
"""The arithmetic of `geometry.Box`, of which a frame does some hundreds of calls."""

from libc.math cimport cos, hypot, sin, sqrt

cdef extern from "Python.h":
    object new_tuple "PyTuple_Type.tp_new"(void* kind, tuple arguments, void* keywords)
    bint PyType_IsSubtype(void* kind, void* base)


cdef struct Sides:
    double x, y, width, height


cdef inline Sides _sides(box) except *:
    cdef Sides sides
    if isinstance(box, tuple) and len(<tuple>box) == 4:
        sides.x, sides.y = (<tuple>box)[0], (<tuple>box)[1]
        sides.width, sides.height = (<tuple>box)[2], (<tuple>box)[3]
    else:
        sides.x, sides.y, sides.width, sides.height = box
    return sides


cdef object _made(kind, double x, double y, double width, double height):
    if not PyType_IsSubtype(<void*>kind, <void*>tuple):
        raise TypeError("a box is a tuple")
    return new_tuple(<void*>kind, ((x, y, width, height),), NULL)


cdef inline object _around(kind, double x, double y, double width, double height):
    return _made(kind, x - width / 2, y - height / 2, width, height)


cdef inline double _within(double value, double low, double high):
    return min(max(value, low), high)


cdef Sides _clipped(Sides box, image_shape) except *:
    cdef double rows = image_shape[0], columns = image_shape[1]
    cdef double left = _within(box.x, 0, columns), top = _within(box.y, 0, rows)
    return Sides(left, top, _within(box.x + box.width, 0, columns) - left, _within(box.y + box.height, 0, rows) - top)


cdef class BoxArithmetic:
    @classmethod
    def around(cls, centre, size):
        cdef double x, y, width, height
        x, y = centre
        width, height = size
        return _around(cls, x, y, width, height)

    @property
    def centre(self):
        cdef Sides box = _sides(self)
        return box.x + box.width / 2, box.y + box.height / 2

    @property
    def size(self):
        cdef object box = self
        return box[2], box[3]

    @property
    def area(self):
        cdef Sides box = _sides(self)
        return box.width * box.height

    def moved(self, shift):
        cdef Sides box = _sides(self)
        cdef double right, down
        right, down = shift
        return _made(type(self), box.x + right, box.y + down, box.width, box.height)

    def centred_within(self, area):
        cdef Sides box = _sides(self), limits = _sides(area)
        cdef double x = box.x + box.width / 2, y = box.y + box.height / 2
        x = _within(0, limits.x - x, limits.x + limits.width - x)
        y = _within(0, limits.y - y, limits.y + limits.height - y)
        return _made(type(self), box.x + x, box.y + y, box.width, box.height)

    def scaled(self, double factor):
        cdef Sides box = _sides(self)
        cdef double width = box.width * factor, height = box.height * factor
        return _around(type(self), box.x + box.width / 2, box.y + box.height / 2, width, height)

    def zoomed(self, double factor):
        if factor == 1:
            return self
        cdef Sides box = _sides(self)
        return _made(type(self), box.x * factor, box.y * factor, box.width * factor, box.height * factor)

    def enclosing(self, double angle):
        if angle == 0:
            return self
        cdef Sides box = _sides(self)
        cdef double c = cos(angle), s = sin(angle)
        cdef double width = hypot(box.width * c, box.height * s), height = hypot(box.width * s, box.height * c)
        return _around(type(self), box.x + box.width / 2, box.y + box.height / 2, width, height)

    def overlap(self, other):
        cdef Sides a = _sides(self), b = _sides(other)
        cdef double wide = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
        cdef double high = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
        return wide * high / (a.width * a.height + b.width * b.height - wide * high) if wide > 0 and high > 0 else 0.0

    def clipped(self, image_shape):
        cdef Sides part = _clipped(_sides(self), image_shape)
        return _made(type(self), part.x, part.y, part.width, part.height)

    def share_in_view(self, image_shape):
        cdef Sides box = _sides(self), part = _clipped(box, image_shape)
        cdef double rows = image_shape[0], columns = image_shape[1]
        if box.x >= 0 and box.y >= 0 and box.x + box.width <= columns and box.y + box.height <= rows:
            return 1.0
        return part.width * part.height / (box.width * box.height)


def distance(box, reference):
    cdef Sides a = _sides(box), b = _sides(reference)
    cdef double x = a.x - b.x + (a.width - b.width) / 2, y = a.y - b.y + (a.height - b.height) / 2
    return sqrt((x * x + y * y) / (b.width * b.height))


def rotated(double x, double y, double angle):
    cdef double c = cos(angle), s = sin(angle)
    return c * x + s * y, c * y - s * x


def ramp(double value, double zero, double one):
    return _within((value - zero) / (one - zero), 0, 1)
