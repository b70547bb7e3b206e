// DFTs of up to 32 points held in registers. Every index is a constant once loops are unrolled.
//
// Real and imaginary parts are two arrays, not an array of structs: Mesa 25.0 drops a store that
// only a copy of the whole struct reads.
#include "lanes.cl"

#if LANES == 1
// Intel's and Mesa's GPU compilers leave nested loops rolled, which puts the points in memory.
#define SIXTEEN_TIMES(step)                                                 \
    step(0); step(1); step(2); step(3); step(4); step(5); step(6); step(7); \
    step(8); step(9); step(10); step(11); step(12); step(13); step(14); step(15)
#else
// Written out like that, the CPU's kernel takes Mesa minutes to build.
#define SIXTEEN_TIMES(step) UNROLL for (int each = 0; each < 16; each++) step(each)
#endif

// cos(2 pi k / 32) for k in 0..16.
INLINE float cos32(int k)
{
    const int n = k > 8 ? 16 - k : k;
    const float c = n == 0 ? 1.0f : n == 1 ? 0.9807852804f : n == 2 ? 0.9238795325f
        : n == 3 ? 0.8314696123f : n == 4 ? 0.7071067812f : n == 5 ? 0.5555702330f
        : n == 6 ? 0.3826834324f : n == 7 ? 0.1950903220f : 0.0f;
    return k > 8 ? -c : c;
}

// Points (a, b) become (a + wb, a - wb), in six multiply-adds: a - wb = 2a - (a + wb).
INLINE void butterfly(real *re, real *im, int a, int b, real w_re, real w_im)
{
    const real sum_re = im[b] * -w_im + (re[b] * w_re + re[a]);
    const real sum_im = re[b] * w_im + (im[b] * w_re + im[a]);
    re[b] = 2.0f * re[a] - sum_re;
    im[b] = 2.0f * im[a] - sum_im;
    re[a] = sum_re;
    im[a] = sum_im;
}

// The same for w = exp(-2 pi i k / 32), which needs no multiplication where it is 1 or -i.
INLINE void fixed_butterfly(real *re, real *im, int a, int b, int k)
{
    if (k % 8) {
        butterfly(re, im, a, b, (real)cos32(k), (real)-cos32(k > 8 ? k - 8 : 8 - k));
        return;
    }
    const real turned_re = k ? im[b] : re[b], turned_im = k ? -re[b] : im[b];
    re[b] = re[a] - turned_re;
    im[b] = im[a] - turned_im;
    re[a] += turned_re;
    im[a] += turned_im;
}

// i with its bits in reverse order, as a number below the power of two n.
INLINE int reversed(int i, int n)
{
    return ((i & 1) << 4 | (i & 2) << 2 | (i & 4) | (i & 8) >> 2 | (i & 16) >> 4) * n / 32;
}

// Butterfly i of the stage that joins pairs of transforms of `reach` points.
INLINE void stage_butterfly(real *re, real *im, const int n, const int reach, const int i,
                            const bool twiddled, const real *w_re, const real *w_im)
{
    if (i >= n / 2 || reach >= n)
        return;
    const int k = i % reach, a = reversed(2 * i - k, n), b = reversed(2 * i - k + reach, n);
    if (!twiddled)
        fixed_butterfly(re, im, a, b, k * 16 / reach);
    else if (2 * k < reach)
        butterfly(re, im, a, b, w_re[reach / 2 + k], w_im[reach / 2 + k]);
    else // The second half of a stage's factors are those of the first, times -i.
        butterfly(re, im, a, b, w_im[k], -w_re[k]);
}

INLINE void dft_stage(real *re, real *im, const int n, const int reach, const bool twiddled,
                      const real *w_re, const real *w_im)
{
#define STAGE_BUTTERFLY(i) stage_butterfly(re, im, n, reach, i, twiddled, w_re, w_im)
    SIXTEEN_TIMES(STAGE_BUTTERFLY);
}

INLINE void dft_stages(real *re, real *im, const int n, const bool twiddled, const real *w_re,
                       const real *w_im)
{
    dft_stage(re, im, n, 1, twiddled, w_re, w_im);
    dft_stage(re, im, n, 2, twiddled, w_re, w_im);
    dft_stage(re, im, n, 4, twiddled, w_re, w_im);
    dft_stage(re, im, n, 8, twiddled, w_re, w_im);
    dft_stage(re, im, n, 16, twiddled, w_re, w_im);
}

// Transforms n points in place. Frequency k is left at index reversed(k, n).
INLINE void dft(real *re, real *im, const int n)
{
    dft_stages(re, im, n, false, re, im);
}

// The same, of the points times 1, t, t^2, ... for a twiddle factor t. Its powers are folded into
// the butterflies, which then need only the n / 2 factors w that ops/twiddles.py makes.
INLINE void twiddled_dft(real *re, real *im, const int n, const real *w_re, const real *w_im)
{
    dft_stages(re, im, n, true, w_re, w_im);
}
