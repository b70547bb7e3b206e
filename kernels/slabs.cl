// The detector's averages. A slab is the mean of SLAB spectra, and a tile is TILE slabs.
//
// Spectra lie in a ring as short powers (see levels.cl), and slabs in a ring of their own. A
// work-item takes 16 neighbouring bins.
#define LANES 16
#include "lanes.cl"

#define SLAB 8
#define TILE 8
#define GROUPS (BINS / 16)
// Cutting a float to its upper half loses this much on average.
#define MAKE_UP 1.0028f

// Spectra past the last, and bad ones, count as 0. `good` gets a bit for each of the others.
__kernel void sum_slabs(__global const ushort16 *restrict powers, const uint first_slab,
                        const uint spectra, __global real *restrict slabs,
                        __global uint *restrict good)
{
    const uint group = get_global_id(0) % GROUPS, own = get_global_id(0) / GROUPS;
    const size_t slab = first_slab + own;
    real sum = 0.0f;
    uint bits = 0;
    UNROLL for (uint i = 0; i < SLAB; i++) {
        if (own * SLAB + i < spectra) {
            const ushort16 upper = powers[(slab * SLAB + i) * GROUPS + group];
            const real power = as_real(CONVERT(uint, upper) << 16);
            sum += larger(power, (real)0.0f);
            bits |= (uint)!isnan(power.s0) << i;
        }
    }
    slabs[slab * GROUPS + group] = sum * (MAKE_UP / SLAB);
    if (group == 0)
        good[slab] = bits;
}

// Of a block's slabs, at most 64 are looked at: whole tiles, `stride` slabs apart.
INLINE real level_at(__global const real *restrict slabs, uint stride, uint i)
{
    return slabs[(size_t)(i / TILE * stride + i % TILE) * GROUPS];
}

// The mean of those levels that are under a limit. A level is the mean of `each` slabs.
INLINE real mean_under(__global const real *restrict slabs, uint stride, uint count, uint each,
                       real limit)
{
    real sum = 0.0f, taken = 0.0f;
    for (uint first = 0; first + each <= count; first += each) {
        real level = 0.0f;
        for (uint i = first; i < first + each; i++)
            level += level_at(slabs, stride, i);
        level *= 1.0f / each;
        sum += level <= limit ? level : (real)0.0f;
        taken += level <= limit ? (real)1.0f : (real)0.0f;
    }
    return taken > 0.0f ? sum / taken : limit;
}

// Each bin's level while nothing passes through it. From its least slab or tile, this takes in all
// that noise could explain. reach = (how far that is over the least slab, and over the slabs' mean;
// the same two for tiles).
__kernel void quiet_levels(__global const real *restrict slabs, const uint first_slab,
                           const uint stride, const uint count, const float4 reach,
                           __global real *restrict quiet)
{
    slabs += (size_t)first_slab * GROUPS + get_global_id(0);
    // Two slabs in a row, so that a short dropout is not taken for the noise.
    real least = MAXFLOAT, least_tile = MAXFLOAT, tile = 0.0f, last = level_at(slabs, stride, 0);
    for (uint i = 0; i < count; i++) {
        const real level = level_at(slabs, stride, i);
        if (i || count == 1)
            least = smaller(larger(level, last), least);
        last = level;
        tile = (i % TILE ? tile : (real)0.0f) + level * (1.0f / TILE);
        if (i % TILE == TILE - 1)
            least_tile = smaller(tile, least_tile);
    }
    real level = mean_under(slabs, stride, count, 1, least * reach.x);
    level = mean_under(slabs, stride, count, 1, level * reach.y);
    // A weak signal hides among the slabs, but not among the tiles.
    if (count >= 2 * TILE) {
        const real first = mean_under(slabs, stride, count, TILE, least_tile * reach.z);
        level = smaller(mean_under(slabs, stride, count, TILE, first * reach.w), level);
    }
    quiet[get_global_id(0)] = level;
}
