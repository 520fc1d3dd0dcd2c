"""Letting other threads run Python while a kernel works.

A thread that finds the GIL taken sleeps, and waking it takes longer than most kernels do. So a lone thread keeps the GIL
through a short kernel, and threads that `take_turns` spin until it is free.
"""

# Release the GIL, if that is worth it for about this many floats of work. Until `resume`, nothing may touch a Python
# object, and Cython does not check that.
cdef void* release(Py_ssize_t work)
cdef void resume(void* released) nogil

cdef enum:
    LONG_WORK = 30000
