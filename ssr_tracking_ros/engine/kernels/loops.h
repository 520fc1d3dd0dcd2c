/* What Cython cannot say about a loop. See loops.pxd. */
#pragma once

/* One copy of the function for each instruction set, with its callees inlined; the loader picks among them. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define SSR_DISPATCH
#if __GNUC__ >= 12
#define SSR_VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"))) void
#else
#define SSR_VECTORISED __attribute__((flatten, target_clones("avx512f", "avx2", "default"))) void
#endif
#else
#define SSR_VECTORISED __attribute__((flatten)) void
#endif

typedef const float *__restrict__ ssr_in;
typedef float *__restrict__ ssr_out;
typedef int *__restrict__ ssr_indices;
typedef float ssr_quad __attribute__((vector_size(16), aligned(4), may_alias));

static inline long ssr_opaque(long count) {
    __asm__("" : "+r"(count));
    return count;
}
