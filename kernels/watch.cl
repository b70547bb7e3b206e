// Testing every spectrum against a mask, inside the FFT kernels, while its bins are in registers.
//
// `gains` holds 1 / mask for each column, so a bin is over the mask when power * gain > 1.
// limits = (that product above which a spectrum has not yet let go, most power that counts).
#include "levels.cl"

#define WATCH_ARGS __global const real *restrict gains, const float2 limits, \
                   __global uint *restrict sightings

// The band is cut into ZONES, so that signals far apart are told apart. A spectrum has a sighting
// for each, after one whose first word says whether any of them is in use.
#define ZONES (PITCH < 512 ? PITCH / 8 : 64)
#define sightings_of(spectrum) (sightings + 4 * (ZONES + 1) * (size_t)(spectrum))
#define zone_of(bin) (sightings + 4 + 4 * ((bin) / (PITCH / ZONES)))

// A sighting is all zero for a quiet zone. Sightings of parts of one join by max alone.
// x: 1 within the hysteresis; over the mask, 2 + the strongest level in 1/128 dB above the floor.
// Of the bins over it: y: the lowest with its bits inverted, z: the highest, w: the strongest,
// under as much of its level as there is room for.
#define BIN_MASK (PITCH > 65536 ? PITCH - 1u : 65535u)

INLINE uint4 sighting(float power, float gain, float2 limits, uint bin)
{
    const float excess = power * gain;
    if (!(excess > limits.x && power <= limits.y))
        return 0;
    if (!(excess > 1.0f))
        return (uint4)(1, 0, 0, 0);
    const float db = DB_PER_OCTAVE * native_log2(power);
    const uint level = (uint)clamp((db - FLOOR_DB) * 128.0f + 0.5f, 0.0f, 65535.0f);
    return (uint4)(2 + level, ~bin, bin, (level << 16 & ~BIN_MASK) | bin);
}
