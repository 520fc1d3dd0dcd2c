/* The matrix product c = a b, for sizes at which a call of BLAS costs more than the arithmetic, or wakes its threads.

   A tile of four rows by two or three registers stays in registers. Tiles at the far edges overlap their neighbours,
   so there are no remainders. Compilers do not find this by themselves, hence one copy for each width of register. */
#pragma once
#include <stddef.h>

#include "loops.h"

typedef struct {
    float *data;
    ptrdiff_t pitch;
} ssr_matrix;

#define SSR_LEAST(a, b) ((a) < (b) ? (a) : (b))
#define SSR_PRODUCT(LANES, TARGET)                                                                                  \
    TARGET static inline __attribute__((always_inline)) void ssr_strip_##LANES(                                     \
        ssr_matrix a, ssr_matrix b, ssr_matrix c, ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t first, ptrdiff_t last, \
        const int wide) {                                                                                           \
        typedef float lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));                         \
        for (ptrdiff_t top = 0; top < rows; top += 4) {                                                             \
            lanes sums[4][3] = {{{0}}};                                                                             \
            for (ptrdiff_t k = 0; k < depth; k++)                                                                   \
                for (int i = 0; i < 4; i++)                                                                         \
                    for (int j = 0; j < wide; j++)                                                                  \
                        sums[i][j] += a.data[SSR_LEAST(top + i, rows - 1) * a.pitch + k] *                          \
                                      *(lanes *)(b.data + k * b.pitch + SSR_LEAST(first + j * LANES, last));        \
            for (int i = 0; i < 4; i++)                                                                             \
                for (int j = 0; j < wide; j++)                                                                      \
                    *(lanes *)(c.data + SSR_LEAST(top + i, rows - 1) * c.pitch +                                    \
                               SSR_LEAST(first + j * LANES, last)) = sums[i][j];                                    \
        }                                                                                                           \
    }                                                                                                               \
    TARGET static void ssr_product_##LANES(                                                                         \
        ssr_matrix a, ssr_matrix b, ssr_matrix c, ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t columns) {             \
        for (ptrdiff_t first = 0; first < columns;) {                                                               \
            ptrdiff_t left = (columns - first + LANES - 1) / LANES;                                                 \
            if (left == 3 || left > 4) {                                                                            \
                ssr_strip_##LANES(a, b, c, rows, depth, first, columns - LANES, 3);                                 \
                first += 3 * LANES;                                                                                 \
            } else {                                                                                                \
                ssr_strip_##LANES(a, b, c, rows, depth, first, columns - LANES, 2);                                 \
                first += 2 * LANES;                                                                                 \
            }                                                                                                       \
        }                                                                                                           \
    }

SSR_PRODUCT(1, )
SSR_PRODUCT(4, )
#ifdef SSR_DISPATCH
SSR_PRODUCT(8, __attribute__((target("avx2,fma"))))
SSR_PRODUCT(16, __attribute__((target("avx512f"))))
#endif

static void ssr_product(ssr_matrix a, ssr_matrix b, ssr_matrix c, ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t columns) {
#ifdef SSR_DISPATCH
    if (columns >= 16 && __builtin_cpu_supports("avx512f"))
        ssr_product_16(a, b, c, rows, depth, columns);
    else if (columns >= 8 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        ssr_product_8(a, b, c, rows, depth, columns);
    else
#endif
        (columns >= 4 ? ssr_product_4 : ssr_product_1)(a, b, c, rows, depth, columns);
}
