// DFTs of up to 32 points held in registers. Every index is a constant once loops are unrolled.
#include "lanes.cl"

typedef struct {
    real re, im;
} point;

INLINE point rotate_point(point p, real re, real im)
{
    return (point){p.re * re - p.im * im, p.re * im + p.im * re};
}

// cos(2 pi k / 32) for k in 0..16.
INLINE float cos32(int k)
{
    const int n = k > 8 ? 16 - k : k;
    const float c = n == 0 ? 1.0f : n == 1 ? 0.9807852804f : n == 2 ? 0.9238795325f
        : n == 3 ? 0.8314696123f : n == 4 ? 0.7071067812f : n == 5 ? 0.5555702330f
        : n == 6 ? 0.3826834324f : n == 7 ? 0.1950903220f : 0.0f;
    return k > 8 ? -c : c;
}

// (a, b) becomes (a + wb, a - wb), with w = exp(-2 pi i k / 32).
INLINE void butterfly(point *a, point *b, int k)
{
    const point x = *a, y = *b;
    if (k == 0) {
        *a = (point){x.re + y.re, x.im + y.im};
        *b = (point){x.re - y.re, x.im - y.im};
    } else if (k == 8) {
        *a = (point){x.re + y.im, x.im - y.re};
        *b = (point){x.re - y.im, x.im + y.re};
    } else {
        // Six fused multiply-adds, because a - wb = 2a - (a + wb).
        const float c = cos32(k), s = cos32(k > 8 ? k - 8 : 8 - k);
        const real re = y.im * s + (y.re * c + x.re);
        const real im = y.re * -s + (y.im * c + x.im);
        *a = (point){re, im};
        *b = (point){2.0f * x.re - re, 2.0f * x.im - im};
    }
}

// Transforms v[0], v[stride], ... v[(n - 1) * stride] in place, in natural order.
INLINE void dft(point *v, const int n, const int stride)
{
    point sorted[32];
    FOR_EACH(i, n) {
        const int mirrored = (i & 1) << 4 | (i & 2) << 2 | (i & 4) | (i & 8) >> 2 | (i & 16) >> 4;
        sorted[i] = v[mirrored * n / 32 * stride];
    }
    UNROLL for (int stage = 0; stage < 5; stage++) {
        const int reach = 1 << stage;
        FOR_EACH(i, n / 2) {
            const int k = i & (reach - 1), top = 2 * i - k;
            if (reach < n)
                butterfly(sorted + top, sorted + top + reach, k << (4 - stage));
        }
    }
    FOR_EACH(i, n)
        v[i * stride] = sorted[i];
}
