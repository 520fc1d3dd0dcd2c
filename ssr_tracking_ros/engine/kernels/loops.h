/* What Cython cannot say about a loop. See loops.pxd. */
#pragma once

/* One copy of the function for each instruction set, with its callees inlined; the loader picks among them. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define SSR_VECTORISED __attribute__((flatten, target_clones("avx2", "default"))) void
#else
#define SSR_VECTORISED void
#endif

typedef const float *__restrict__ ssr_in;
typedef float *__restrict__ ssr_out;
typedef float ssr_quad __attribute__((vector_size(16), aligned(4), may_alias));
