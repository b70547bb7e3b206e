// DFTs of up to 32 points held in registers: `re` and `im` are arrays of their parts.
//
// Three things here are for other vendors' compilers:
// - Points are not structs. Mesa 25.0 drops a store that only a copy of the whole struct reads.
// - The preprocessor writes out each butterfly. Intel's compiler and Mesa leave nested loops
//   rolled, which puts the points in memory.
// - Sizes are macro arguments, so a butterfly that is not needed is never compiled. Mesa inlines
//   before it folds constants, and takes many minutes over functions that serve every size.
#include "lanes.cl"

// Points a and b become a + wb and a - wb, in six multiply-adds: a - wb = 2a - (a + wb).
INLINE void butterfly(real *re, real *im, int a, int b, real w_re, real w_im)
{
    const real sum_re = im[b] * -w_im + (re[b] * w_re + re[a]);
    const real sum_im = re[b] * w_im + (im[b] * w_re + im[a]);
    re[b] = 2.0f * re[a] - sum_re;
    im[b] = 2.0f * im[a] - sum_im;
    re[a] = sum_re;
    im[a] = sum_im;
}

// The same where w is 1 or -i, so that wb is at hand with no multiplication.
INLINE void plain_butterfly(real *re, real *im, int a, int b, real wb_re, real wb_im)
{
    re[b] = re[a] - wb_re;
    im[b] = im[a] - wb_im;
    re[a] += wb_re;
    im[a] += wb_im;
}

// cos(2 pi k / 32): the first for k in 0..8, the second for 0..16.
#define FIRST_QUADRANT(k)                                                                      \
    ((k) == 0 ? 1.0f : (k) == 1 ? 0.9807852804f : (k) == 2 ? 0.9238795325f                     \
     : (k) == 3 ? 0.8314696123f : (k) == 4 ? 0.7071067812f : (k) == 5 ? 0.5555702330f          \
     : (k) == 6 ? 0.3826834324f : (k) == 7 ? 0.1950903220f : 0.0f)
#define COS32(k) ((k) > 8 ? -FIRST_QUADRANT(16 - (k)) : FIRST_QUADRANT(k))
#define SIN32(k) ((k) > 8 ? FIRST_QUADRANT((k) - 8) : FIRST_QUADRANT(8 - (k)))

// i with its bits in reverse order, as a number below the power of two n.
#define reversed(i, n)                                                                         \
    ((((i) & 1) << 4 | ((i) & 2) << 2 | ((i) & 4) | ((i) & 8) >> 2 | ((i) & 16) >> 4) * (n) / 32)

// A stage joins pairs of transforms of `reach` points. Its butterfly i makes frequency k of the
// joined transform, from the points at a and b, in one of the two ways below.
#define STAGE_BUTTERFLY(way, n, reach, i)                                                      \
    if ((i) < (n) / 2 && (reach) < (n)) {                                                      \
        enum { k = (i) % (reach), turn = 16 * k / (reach) };                                   \
        enum { a = reversed(2 * (i) - k, n), b = reversed(2 * (i) - k + (reach), n) };         \
        way(reach);                                                                            \
    }

// With w = exp(-2 pi i turn / 32).
#define FIXED(reach)                                                                           \
    if (turn == 0)                                                                             \
        plain_butterfly(re, im, a, b, re[b], im[b]);                                           \
    else if (turn == 8)                                                                        \
        plain_butterfly(re, im, a, b, im[b], -re[b]);                                          \
    else                                                                                       \
        butterfly(re, im, a, b, (real)COS32(turn), (real)-SIN32(turn))

// With w from a table. The second half of a stage's factors are those of the first, times -i.
#define TWIDDLED(reach)                                                                        \
    if (turn < 8)                                                                              \
        butterfly(re, im, a, b, w_re[(reach) / 2 + k], w_im[(reach) / 2 + k]);                 \
    else                                                                                       \
        butterfly(re, im, a, b, w_im[k], -w_re[k])

#define FOUR_BUTTERFLIES(way, n, reach, i)                                                     \
    STAGE_BUTTERFLY(way, n, reach, i) STAGE_BUTTERFLY(way, n, reach, i + 1)                    \
    STAGE_BUTTERFLY(way, n, reach, i + 2) STAGE_BUTTERFLY(way, n, reach, i + 3)
#define STAGE(way, n, reach)                                                                   \
    FOUR_BUTTERFLIES(way, n, reach, 0) FOUR_BUTTERFLIES(way, n, reach, 4)                      \
    FOUR_BUTTERFLIES(way, n, reach, 8) FOUR_BUTTERFLIES(way, n, reach, 12)
#define STAGES(way, n)                                                                         \
    { STAGE(way, n, 1) STAGE(way, n, 2) STAGE(way, n, 4) STAGE(way, n, 8) STAGE(way, n, 16) }

// Transforms the n points in `re` and `im`. Frequency k is left at index reversed(k, n).
#define DFT(n) STAGES(FIXED, n)

// The same, of the points times 1, t, t^2, ... for a twiddle factor t. Its powers are folded into
// the butterflies, which then need only n / 2 factors, in `w_re` and `w_im`: see ops/twiddles.py.
#define TWIDDLED_DFT(n) STAGES(TWIDDLED, n)
