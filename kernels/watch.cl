// Testing every spectrum against a mask, inside the FFT kernels, while its bins are in registers.
//
// `gains` holds 1 / mask for each column, so a bin is over the mask when power * gain > 1.
// limits = (that product above which a spectrum has not yet let go, most power that counts).
#include "levels.cl"

#define WATCH_ARGS __global const real *restrict gains, const float2 limits, \
                   __global uint *restrict sightings

// A sighting is all zero for a quiet spectrum. Sightings of parts of one join by max alone.
// x: 1 within the hysteresis; over the mask, 2 + the strongest level in 1/128 dB above the floor.
// Of the bins over it: y: the lowest with its bits inverted, z: the highest, w: the strongest,
// under as much of its level as there is room for.
#define BIN_MASK (PITCH > 65536 ? PITCH - 1u : 65535u)

INLINE uint4 note_bin(uint4 seen, float power, float gain, float2 limits, uint bin)
{
    const float excess = power * gain;
    if (!(excess > limits.x && power <= limits.y))
        return seen;
    if (!(excess > 1.0f))
        return max(seen, (uint4)(1, 0, 0, 0));
    const float db = DB_PER_OCTAVE * native_log2(power);
    const uint level = (uint)clamp((db - FLOOR_DB) * 128.0f + 0.5f, 0.0f, 65535.0f);
    return max(seen, (uint4)(2 + level, ~bin, bin, (level << 16 & ~BIN_MASK) | bin));
}
