/* Handing over the GIL without sleeping. See gil.pxd. */
#pragma once

#include <Python.h>
#include <stdatomic.h>
#include <time.h>

/* Nanoseconds. A turn that lasts longer is likely spent in a library, which has released the GIL itself. */
#define SSR_PATIENCE 200000

static _Thread_local int ssr_takes_turns;
/* The thread whose turn it is. It is only a hint: the GIL is taken as usual, so a wrong one costs SSR_PATIENCE. */
static _Atomic(void *) ssr_turn;
static atomic_int ssr_is_awaited;

static long long ssr_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int ssr_pass_turn(void *from, void *to) {
    return ssr_turn == from && atomic_compare_exchange_strong(&ssr_turn, &from, to);
}

static void ssr_take_turns(int takes) {
    void *thread = PyThreadState_Get();
    ssr_takes_turns = takes;
    ssr_pass_turn(takes ? NULL : thread, takes ? thread : NULL);
}

static void *ssr_release(void) {
    void *thread = PyEval_SaveThread();
    ssr_pass_turn(thread, NULL);
    return thread;
}

static void ssr_resume(void *thread) {
    /* One thread spins. Any more would gain nothing by it, and sleep. */
    if (ssr_takes_turns && !ssr_pass_turn(NULL, thread) && !atomic_exchange(&ssr_is_awaited, 1)) {
        long long deadline = ssr_now() + SSR_PATIENCE;
        while (!ssr_pass_turn(NULL, thread) && ssr_now() < deadline) {}
        ssr_turn = thread;
        ssr_is_awaited = 0;
    }
    PyEval_RestoreThread(thread);
}
