"""See `gil.pxd`."""

cdef extern from "gil.h" nogil:
    bint ssr_takes_turns
    void ssr_take_turns(bint)
    void* ssr_release()
    void ssr_resume(void*)

cdef enum:
    WORTH_A_TURN = 1000


cdef void* release(Py_ssize_t work):
    return ssr_release() if work >= (WORTH_A_TURN if ssr_takes_turns else LONG_WORK) else NULL


cdef void resume(void* released) nogil:
    if released:
        ssr_resume(released)


def take_turns(bint takes):
    ssr_take_turns(takes)
