// Finds where a block's slabs are over the floor. A lobe is one signal's bins in one slab.
//
// `mark` tests averages of several sizes, each against a limit that noise all but never reaches.
// `find_lobes` looks only near those marks, and so can accept much less.
//
// Row r is slab r - TILE of the block: a tile on each side is marked too, where the stream has it.
// rows = (the ring's slab for row 0, the first row that exists, the end of those, the block's slabs).
// The ring has `ring` slabs.
// `gains` says for each row how far the floor has risen with the gain.
#include "slabs.cl"

// The planes of `floors`, in the order of `Planes` in ops/detection.py, which explains them.
enum { LOWEST, RISE, ALWAYS, STEADY, SPIKE, HUMP, CHANNEL };

#define QUADS (BINS / 4)
#define ring_slab(rows, row) (size_t)(((rows).x + (row)) % ring)
// Keeps sums of ratios finite.
#define MOST_RATIO 1e20f

INLINE float4 quad_sums(real x)
{
    return x.even.even + x.even.odd + x.odd.even + x.odd.odd;
}

INLINE float total(float4 x)
{
    return x.x + x.y + x.z + x.w;
}

// For each four bins, whether they are over: one by itself, the four together, or all 16.
INLINE int4 over(real alone, real capped, float4 limits)
{
    const float4 quads = quad_sums(capped);
    const float4 singles = quad_sums(alone > limits.x ? (real)1.0f : (real)0.0f);
    return singles > 0.0f | quads > 4 * limits.y | (int4)(total(quads) > 16 * limits.z ? -1 : 0);
}

// A work-item takes one tile of 64 bins, and leaves a byte for each four bins of each slab.
// The limits are for 1, 4, 16 and 64 bins. A cell counts as no more than the first of them, so that
// one strong line does not mark all around it.
__kernel void mark(__global const real *restrict slabs, const uint4 rows, const uint ring,
                   const uint tiles, __global const real *restrict floors,
                   __global const float *restrict gains, const float4 slab_limits,
                   const float4 tile_limits, __global uint *restrict marks)
{
    const uint first_group = get_global_id(0) % (GROUPS / 4) * 4;
    const uint first_row = get_global_id(0) / (GROUPS / 4) * TILE;
    if (first_row >= tiles * TILE)
        return;
    float wide[TILE];
    UNROLL for (int i = 0; i < TILE; i++)
        wide[i] = 0.0f;
    for (uint group = first_group; group < first_group + 4; group++) {
        uint marked[TILE];
        real tile = 0.0f;
        UNROLL for (int i = 0; i < TILE; i++) {
            const uint row = first_row + i;
            real ratio = 0.0f;
            if (rows.y <= row && row < rows.z)
                ratio = slabs[ring_slab(rows, row) * GROUPS + group]
                    / (floors[group] + gains[row] * floors[RISE * GROUPS + group]);
            const real capped = smaller(ratio, (real)slab_limits.x);
            const int4 is_over = over(ratio, capped, slab_limits) & 1;
            marked[i] = is_over.x | is_over.y << 8 | is_over.z << 16 | is_over.w << 24;
            wide[i] += total(quad_sums(capped));
            tile += capped * (1.0f / TILE);
        }
        const int4 is_always = quad_sums(floors[ALWAYS * GROUPS + group]) > 0.0f;
        const int4 all = (over(tile, tile, tile_limits) | is_always) & 1;
        UNROLL for (int i = 0; i < TILE; i++)
            marks[(size_t)(first_row + i) * GROUPS + group] =
                marked[i] | all.x | all.y << 8 | all.z << 16 | all.w << 24;
    }
    UNROLL for (int i = 0; i < TILE; i++)
        if (wide[i] > 64 * slab_limits.w)
            for (uint group = first_group; group < first_group + 4; group++)
                marks[(size_t)(first_row + i) * GROUPS + group] = 0x01010101;
}

// What `find_lobes` knows of its slab, and where its results go.
#define SLAB_ARGS __global const float *restrict levels, __global const float *restrict floors, \
                  const float gain
#define SLAB_PASSED levels, floors, gain
#define floor_at(bin) (floors[bin] + gain * floors[RISE * BINS + (bin)])
#define ratio_at(bin) fmin(levels[bin] / floor_at(bin), MOST_RATIO)

// A lobe must be this many standard deviations over the floor, and a little more, since noise
// strays further up than down.
#define LEAST_DEVIATIONS 2.0f
// A run of bins ends once this much of its score has been lost again.
#define MOST_LOSS 4.0f
#define LEAST_COST 0.3f
#define excess_at(bin) fmin(ratio_at(bin) - 1.0f, 4.0f)
// A valley must be this far under the peaks on both sides.
#define VALLEY 16.0f
// Peaks within this ratio are not a signal and its sidelobe.
#define ALIKE 8.0f
// A lobe's core is within 20 dB of its peak, and stands clear of the noise if the peak does.
#define core_level(highest, floor) fmax((highest) / 100, fmin((highest) / 4, floor))

// The next run of bins from `from` on. Each bin scores its excess over the floor, less a cost that
// rises with the run's own level, so that the noise between two signals does not join them.
INLINE uint2 next_run(SLAB_ARGS, uint from, uint end)
{
    uint2 run = (uint2)(from, from);
    float score = 0.0f, best = 0.0f, recent = 0.0f, cost = LEAST_COST;
    for (uint bin = from; bin < end; bin++) {
        const float excess = excess_at(bin);
        recent += 0.3f * (excess - recent);
        score += excess - cost;
        if (score > best) {
            best = score;
            run.y = bin + 1;
            cost = fmax(cost, 0.35f * recent);
        } else if (best > 0.0f && (score <= 0.0f || best - score > MOST_LOSS)) {
            break;
        } else if (score <= 0.0f) {
            run = (uint2)(bin + 1, bin + 1);
            score = recent = 0.0f;
        }
    }
    // A beginning that does not pay the final cost is a run of its own.
    uint cut = run.y;
    score = 0.0f;
    best = -1.0f;
    for (uint bin = run.x; bin < run.y; bin++) {
        score += excess_at(bin) - cost;
        if (score < best) {
            best = score;
            cut = bin + 1;
        }
    }
    return (uint2)(run.x, cut);
}

// The first bin from `from` on, in steps of 1 or -1, that is over a level; or else that is not.
INLINE int walk(SLAB_ARGS, int from, int step, uint2 within, float level, bool while_over)
{
    while (from >= (int)within.x && from < (int)within.y && (ratio_at(from) > level) == while_over)
        from += step;
    return from;
}

// Where the first lobe of a run ends: in a valley that is deep, and wide beside the weaker side.
// The nulls between a signal's own sidelobes are deep too, but narrow.
INLINE uint end_of_lobe(SLAB_ARGS, uint2 run)
{
    uint left = run.x, valley = run.x, right = run.x;
    float left_level = 0.0f, valley_level = 0.0f, right_level = 0.0f;
    for (uint bin = run.x; bin <= run.y; bin++) {
        const float ratio = bin < run.y ? ratio_at(bin) : 0.0f;
        const float level = fmin(left_level, right_level) / VALLEY;
        if (valley_level < level && ratio < right_level / VALLEY) {
            const int weaker = left_level < right_level ? left : right;
            const int width = walk(SLAB_PASSED, weaker, 1, run, level, true)
                - walk(SLAB_PASSED, weaker, -1, run, level, true) - 1;
            const int gap = walk(SLAB_PASSED, valley, 1, run, level, false)
                - walk(SLAB_PASSED, valley, -1, run, level, false) - 1;
            const bool are_alike = fmax(left_level, right_level) < ALIKE * fmin(left_level, right_level);
            if (3 * gap >= width || (are_alike && gap > 1))
                return valley;
            valley_level = MAXFLOAT;
        }
        if (right_level > left_level && ratio < right_level && valley_level >= level) {
            left = right;
            left_level = right_level;
            valley_level = MAXFLOAT;
        }
        if (ratio < valley_level) {
            valley = right = bin;
            valley_level = right_level = ratio;
        } else if (ratio > right_level) {
            right = bin;
            right_level = ratio;
        }
    }
    return run.y;
}

// LOBE in ops/detection.py is the same. Lobes name each other by their places; 0 is none.
typedef struct {
    int slab;
    int low, high;
    int core_low, core_high;
    int run_low, run_high;  // The run that it is a part of.
    int first_cell;         // From here `cells` has each of its bins' power over the floor.
    int next;               // The next higher one in its slab.
    float peak;             // Its strongest bin in any spectrum.
    float highest;          // Its largest cell.
    float noise, core_noise;  // Sums of the floor.
    float excess[SLAB];       // Each spectrum's power over the floor, in all its bins.
    // The rest is for strokes.cl.
    int is_kept, is_dc;
    int first, end;   // The spectra of its slab in which it is on,
    float level;      // and their mean.
    float deviation;  // Of the noise in one spectrum.
    float steady;     // What its bins hold even while they are quiet.
    int before, after;  // The lobes that it continues, and that continue it.
    int stroke;
} Lobe;

// The places in `counts`. They count what found no room too.
enum { LOBES, CELLS, STROKES, ROWS, PROFILE_BINS };

#define NARROW 12
#define cell_at(bin) cells[first_cell + (bin) - lobe.x]

// Returns its place, or 0 if there is no room.
INLINE int put_lobe(SLAB_ARGS, __global const ushort *restrict powers, uint good, uint slab,
                    uint2 lobe, uint2 run, uint2 room, __global uint *restrict counts,
                    __global Lobe *lobes, __global float *restrict cells)
{
    const uint width = lobe.y - lobe.x;
    const uint place = 1 + atomic_inc(counts + LOBES), first_cell = atomic_add(counts + CELLS, width);
    if (place >= room.x || first_cell + width > room.y)
        return 0;
    float noise = 0.0f, highest = 0.0f;
    for (uint bin = lobe.x; bin < lobe.y; bin++) {
        const float excess = levels[bin] - floor_at(bin) * (popcount(good) * (1.0f / SLAB));
        cell_at(bin) = excess;
        noise += floor_at(bin);
        highest = fmax(highest, excess);
    }
#define is_outside(bin) (cell_at(bin) < core_level(highest, floor_at(bin)))
    uint2 core = lobe;
    while (core.x + 1 < core.y && is_outside(core.x))
        core.x++;
    while (core.x + 1 < core.y && is_outside(core.y - 1))
        core.y--;

    __global Lobe *out = lobes + place;
    float peak = 0.0f, core_noise = 0.0f, sum = 0.0f, weighted = 0.0f, weighted_noise = 0.0f;
    for (uint bin = core.x; bin < core.y; bin++)
        core_noise += floor_at(bin);
    // A narrow lobe's skirts hold more noise than signal, which would blur its edges in time. They
    // get less weight, and the sums are scaled to the whole lobe's power.
#define weight_at(bin) (width > NARROW ? 1.0f : clamp(2 * cell_at(bin) / enough, 0.05f, 1.0f))
    const float enough = fmin(highest, 12 * noise / width);
    for (uint bin = lobe.x; bin < lobe.y; bin++) {
        sum += cell_at(bin);
        weighted += weight_at(bin) * cell_at(bin);
        weighted_noise += weight_at(bin) * floor_at(bin);
    }
    const float scale = weighted > 0.0f ? clamp(sum / weighted, 0.5f, 2.0f) : 1.0f;
    for (uint i = 0; i < SLAB; i++) {
        weighted = 0.0f;
        for (uint bin = lobe.x; bin < (good >> i & 1 ? lobe.y : 0); bin++) {
            const float power = as_float((uint)powers[i * BINS + bin] << 16);
            weighted += weight_at(bin) * power;
            peak = larger(power, peak);
        }
        out->excess[i] = good >> i & 1 ? (weighted * MAKE_UP - weighted_noise) * scale : 0.0f;
    }
    out->slab = slab;
    out->low = lobe.x, out->high = lobe.y;
    out->core_low = core.x, out->core_high = core.y;
    out->run_low = run.x, out->run_high = run.y;
    out->first_cell = first_cell, out->next = 0;
    out->peak = peak * MAKE_UP, out->highest = highest;
    out->noise = noise, out->core_noise = core_noise;
    return place;
}

// A work-item takes one slab, and leaves its lowest lobe in `lowest`. Only the bins
// [watched.x, watched.y) count. The sum of n ratios of noise has a variance of n * `spread`.
__kernel void find_lobes(__global const ushort *restrict powers, __global const float *restrict slabs,
                         __global const uint *restrict good, const uint4 rows, const uint ring,
                         __global const float *restrict floors, __global const float *restrict gains,
                         __global const uchar *restrict marks, const uint2 watched,
                         const float spread, const uint2 room, __global uint *restrict counts,
                         __global int *restrict lowest, __global Lobe *lobes,
                         __global float *restrict cells)
{
    const uint slab = get_global_id(0), row = slab + TILE;
    if (slab >= rows.w)
        return;
    const size_t in_ring = ring_slab(rows, row);
    __global const float *levels = slabs + in_ring * BINS;
    const float gain = gains[row];
    marks += (size_t)row * QUADS;
    // A mark also counts for the slabs before and after it, and for four bins on each side.
#define near(row, at, pitch) (((row) - (pitch))[at] | (row)[at] | ((row) + (pitch))[at])
    uint done = watched.x;
    int latest = 0;
    lowest[slab] = 0;
    for (uint quad = 0; quad < QUADS; quad++) {
        if (quad % 8 == 0 && !near((__global const ulong *)marks, quad / 8, QUADS / 8)) {
            quad += 7;
            continue;
        }
        if (!near(marks, quad, QUADS))
            continue;
        uint from = max(4 * max(quad, 1u) - 4, done), last = quad;
        for (; quad < QUADS && quad <= last + 3; quad++)
            last = near(marks, quad, QUADS) ? quad : last;
        quad = last;
        const uint end = min(4 * last + 8, watched.y);
        while (from < end) {
            uint2 run = next_run(SLAB_PASSED, from, end);
            from = max(run.y, from + 1);
            float excess = 0.0f;
            for (uint bin = run.x; bin < run.y; bin++)
                excess += ratio_at(bin) - 1.0f;
            if (!(excess > LEAST_DEVIATIONS * sqrt(spread * (run.y - run.x)) + 3 * spread))
                continue;
            // It takes in a bin of skirt on each side, unless that is a stronger neighbour's.
            run.x -= run.x > done;
            run.y += run.y < watched.y && excess_at(run.y) < 2.0f;
            from = done = run.y;
            for (uint2 lobe = run.xx; lobe.y < run.y;) {
                lobe = (uint2)(lobe.y, end_of_lobe(SLAB_PASSED, (uint2)(lobe.y, run.y)));
                const int place = put_lobe(SLAB_PASSED, powers + in_ring * SLAB * BINS, good[in_ring],
                                           slab, lobe, run, room, counts, lobes, cells);
                if (latest)
                    lobes[latest].next = place;
                else
                    lowest[slab] = place;
                latest = place;
            }
        }
    }
}
