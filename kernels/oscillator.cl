// The oscillator of a down-conversion. A phase is a share of a turn in 64 bits, which wraps as
// angles do, so that it is as exact for the 10^12th output as for the first.
#include "lanes.cl"

// What both shapes of the decimating filter take. Output m is the sum of `taps` times the samples
// from m * decimation, turned back by phase.x + m * phase.y.
// layout = (decimation, taps for each of those, offset in `samples`, offset in `outputs`).
#define DECIMATE_ARGS(tap_type)                                                               \
    __global const sample_t *restrict samples, __global const tap_type *restrict taps,        \
    const uint4 layout, const uint count, const ulong2 phase, __global float2 *restrict outputs

// The phase's leading bits, from which the angle is found.
#define leading_phase(phase, output) as_int((uint)(((phase).x + (output) * (phase).y) >> 32))

// Turns (re, im) back by those leading bits. It takes the nearest half turn apart, as a sign, and
// the rest by Taylor's series. That is accurate to 2e-7, and many times faster than PoCL's sincos.
INLINE void turn_back(real *re, real *im, whole leading)
{
    const tally bits = WIDE(as_uint)(leading);
    const tally sign = (bits + 0x40000000u) & 0x80000000u;
    const real x = to_real(as_whole(bits ^ sign)) * (M_PI_F * 0x1p-31f), xx = x * x;
    real cosine = 1.0f, sine = 1.0f;
    UNROLL for (int n = 12; n > 0; n -= 2) {
        cosine = 1.0f - cosine * (xx * (1.0f / (n * (n - 1))));
        sine = 1.0f - sine * (xx * (1.0f / (n * (n + 1))));
    }
    cosine = as_real(WIDE(as_uint)(cosine) ^ sign);
    sine = as_real(WIDE(as_uint)(sine * x) ^ sign);
    const real old_re = *re;
    *re = old_re * cosine + *im * sine;
    *im = *im * cosine - old_re * sine;
}
