// From power to dB, and from dB to a histogram row.
#include "lanes.cl"

#if LEVELS <= 256
typedef uchar row_t;
typedef uchar4 row4_t;
#else
typedef ushort row_t;
typedef ushort4 row4_t;
#endif

#define FLOOR_DB (-200.0f)
#define CEILING_DB 200.0f
#define FLOOR_POWER 1e-20f
#define DB_PER_OCTAVE 3.0102999566f

// A spectrum's kernel is built to write its histogram rows, or with WRITE_DB every bin: in dB if
// that is 1, and if it is 2 as a short power, which is the upper half of the power's float.
#define WRITE_POWER (WRITE_DB == 2)
#define short_power(power) (as_whole(power) >> 16)

// The exponent bits plus a minimax fit to the mantissa: within 1.6e-5, exact at powers of two.
INLINE real log2_of(real x)
{
    const whole bits = as_whole(x);
    const real m = as_real((bits & 0x007fffff) | 0x3f800000) - 1.0f;
    const real fit = 1.441917037f
        + m * (-0.709096422f + m * (0.415605989f + m * (-0.193575618f + m * 0.045149015f)));
    return to_real((bits >> 23) - 127) + m * fit;
}

INLINE real power_to_db(real power)
{
    return power > FLOOR_POWER ? DB_PER_OCTAVE * log2_of(power) : (real)FLOOR_DB;
}

// The row is in the low bits of the result. A level is first scaled to run from 0, in the middle of
// the floor's row, to 1, in the middle of the top row: a GPU clamps to that range for nothing.
// scale = (that fraction for each octave, at unit power, the floor's row, what dB outputs add).
//
// A bad spectrum is NaN throughout, so it lands in the floor's row. It is taken out of that row
// when its frame closes, which spares the counting loops a test for it.
INLINE whole power_to_row(real power, float4 scale)
{
    const real level = native_log2(power) * scale.x + scale.y;
    const real clamped = smaller(larger(level, (real)0.0f), (real)1.0f);
    // From 2^23 up, a float has no fraction: adding that rounds to a whole number.
    return as_whole(clamped * (LEVELS - 1 - scale.z) + (0x1p23f + scale.z));
}
