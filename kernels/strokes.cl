// Joins a block's lobes into strokes: one signal, at about one level, in consecutive slabs.
//
// The kernels run in the order of this file. Only the strokes go to the host, each with its power
// against time (a series) and against frequency (a profile). Their places depend on which
// work-item comes first, but no sum does.
#include "dc.cl"

// Standard deviations. Noise beside a signal reaches this now and then.
#define LIKELY 4.0f
// A signal that has fallen to this share of its power is off.
#define OFF (1.0f / 30)
// A stroke ends where its level or its width changes by more than these factors.
#define LEVEL_STEP 4.0f
#define WIDTH_STEP 1.8f

// From the lobe `place` upwards in its slab, the first whose core ends above `bin`.
INLINE int skip_to(__global const Lobe *lobes, int place, int bin)
{
    while (place && lobes[place].core_high <= bin)
        place = lobes[place].next;
    return place;
}

// Each lobe from `from` upwards whose core begins under the end of `own`'s.
#define FOR_EACH_UNDER(other, from, own) \
    for (int other = (from); other && lobes[other].core_low < (own)->core_high; other = lobes[other].next)

INLINE float mean_excess(__global const Lobe *lobe)
{
    return total(vload4(0, lobe->excess) / SLAB + vload4(1, lobe->excess) / SLAB);
}

// How far noise strays in the mean of a lobe's cells, as a share of it.
INLINE float stray_in(__global const Lobe *lobe, float spread)
{
    return sqrt(spread / (lobe->high - lobe->low));
}

INLINE bool is_likely(__global const Lobe *lobe, float spread)
{
    return mean_excess(lobe) > LIKELY * stray_in(lobe, spread) * lobe->noise;
}

INLINE int core_width(__global const Lobe *lobe)
{
    return lobe->core_high - lobe->core_low;
}

INLINE int core_overlap(__global const Lobe *one, __global const Lobe *other)
{
    return min(one->core_high, other->core_high) - max(one->core_low, other->core_low);
}

// Noise that only brushes the skirt of a far stronger signal is no part of that.
INLINE bool vouches_for(__global const Lobe *other, __global const Lobe *own, float spread)
{
    const bool is_brushed = 2 * core_overlap(other, own) < min(core_width(other), core_width(own));
    return is_likely(other, spread) && !(is_brushed && mean_excess(other) > 16 * mean_excess(own));
}

// A doubtful lobe counts only as the beginning or the end of a better one, which may lie in
// another block. A work-item takes one slab.
__kernel void sift_lobes(__global const int *restrict lowest, const int slabs, const float spread,
                         __global Lobe *lobes)
{
    const int slab = get_global_id(0);
    if (slab >= slabs)
        return;
    const bool is_at_an_end = slab == 0 || slab == slabs - 1;
    int earlier = is_at_an_end ? 0 : lowest[slab - 1], later = is_at_an_end ? 0 : lowest[slab + 1];
    for (int place = lowest[slab]; place; place = lobes[place].next) {
        __global Lobe *own = lobes + place;
        own->is_kept = is_at_an_end || is_likely(own, spread);
        if (own->is_kept)
            continue;
        earlier = skip_to(lobes, earlier, own->core_low);
        later = skip_to(lobes, later, own->core_low);
        FOR_EACH_UNDER(other, earlier, own)
            own->is_kept |= vouches_for(lobes + other, own, spread);
        FOR_EACH_UNDER(other, later, own)
            own->is_kept |= vouches_for(lobes + other, own, spread);
    }
}

INLINE void find_on_spectra(__global Lobe *lobe)
{
    float highest = -MAXFLOAT;
    for (int i = 0; i < SLAB; i++)
        highest = fmax(lobe->excess[i], highest);
    const float least = fmax(highest * OFF, fmin(2.5f * lobe->deviation, highest / 4));
    const bool is_too_weak_to_tell = highest < 5 * lobe->deviation;
    int first = SLAB - 1, end = 0, on = 0;
    for (int i = 0; i < SLAB; i++) {
        if (is_too_weak_to_tell || lobe->excess[i] >= least) {
            first = min(first, i);
            end = i + 1;
            on++;
        }
    }
    // Among weak spectra, those that seem off are noise's doing.
    const int spectra = highest > 20 * lobe->deviation ? on : end - first;
    lobe->first = first, lobe->end = end;
    lobe->level = fmax(mean_excess(lobe) * SLAB / spectra, 1e-30f);
}

// Finds what each lobe holds besides the DC spike, and when. A work-item takes one of `count` lobes.
// So many neighbouring bins as `bin_spread` tell as much as one independent one.
__kernel void weigh_lobes(__global const ushort *restrict powers, const uint4 rows, const uint ring,
                          __global const float *restrict floors, __global const float *restrict gains,
                          const int middle, const float spike, const float beat, const float most,
                          const float spread, const float bin_spread, const int count,
                          __global Lobe *lobes, __global float *restrict cells)
{
    __global Lobe *lobe = lobes + 1 + get_global_id(0);
    if (get_global_id(0) >= count || !lobe->is_kept)
        return;
    powers += ring_slab(rows, lobe->slab + TILE) * SLAB * BINS;
    lobe->is_dc = spike > 0.0f && lobe->low <= middle && middle < lobe->high
        && take_out_dc(lobe, powers, floors, gains[lobe->slab + TILE], cells, middle, spike, beat,
                       most, spread, bin_spread);
    lobe->deviation = lobe->noise * sqrt(fmin(bin_spread / (lobe->high - lobe->low), 1.0f));
    lobe->steady = sum_over(lobe, floors, STEADY);
    lobe->before = lobe->after = 0;
    find_on_spectra(lobe);
}

// The kept lobe, from `from` upwards, whose core overlaps `own`'s. 0 unless there is just one.
INLINE int only_overlap(__global const Lobe *lobes, int from, __global const Lobe *own)
{
    int found = 0, count = 0;
    FOR_EACH_UNDER(other, from, own) {
        if (lobes[other].is_kept) {
            found = other;
            count++;
        }
    }
    return count == 1 ? found : 0;
}

INLINE bool are_within(float one, float other, float step)
{
    return one < step * other && other < step * one;
}

// Whether it is weak and at the edge of what was there two slabs before. The slab between holds
// some of each, and would link them.
INLINE bool takes_over(__global const Lobe *own, __global const Lobe *older)
{
    return LEVEL_STEP * own->level < older->level && 2 * core_overlap(own, older) < core_width(own);
}

// Links each lobe to the one that it plainly continues, after no more than `most_gap` spectra.
// A work-item takes one slab.
__kernel void link_lobes(__global const int *restrict lowest, const int slabs, const int most_gap,
                         __global Lobe *lobes)
{
    const int slab = get_global_id(0);
    if (slab == 0 || slab >= slabs)
        return;
    int earlier = lowest[slab - 1], rival = lowest[slab], earliest = slab > 1 ? lowest[slab - 2] : 0;
    for (int place = lowest[slab]; place; place = lobes[place].next) {
        __global Lobe *own = lobes + place;
        earlier = skip_to(lobes, earlier, own->core_low);
        const int before = own->is_kept ? only_overlap(lobes, earlier, own) : 0;
        if (!before)
            continue;
        __global Lobe *other = lobes + before;
        rival = skip_to(lobes, rival, other->core_low);
        earliest = skip_to(lobes, earliest, other->core_low);
        const int older = only_overlap(lobes, earliest, other);
        if (older && takes_over(own, lobes + older))
            continue;
        if (only_overlap(lobes, rival, other) && SLAB + own->first - other->end <= most_gap
            && own->is_dc == other->is_dc && are_within(own->level, other->level, LEVEL_STEP)
            && are_within(core_width(own) + 4, core_width(other) + 4, WIDTH_STEP)) {
            own->before = before;
            other->after = place;
        }
    }
}

// STROKE in ops/strokes.py is the same. Spectra count from the block's first.
typedef struct {
    int first_slab, slabs;
    int first_row;  // Of its series, which has a row for each slab.
    int low, high;
    int first_bin;  // Of its profile.
    int first, end;
    int first_core[2], last_core[2];
    int reach[2];  // The bins of its lobes' runs.
    int shared;    // Slabs in which it touches another lobe.
    int is_dc;
    float first_level, last_level;
    float peak, highest;
    // Means over its lobes.
    float level, excess, steady, deviation, core_noise, core_width;
} Stroke;

// A work-item takes one of `count` lobes. If a stroke begins there, it follows that to its end.
__kernel void chain_lobes(const int count, __global Lobe *lobes, __global uint *restrict counts,
                          __global Stroke *restrict strokes)
{
    __global Lobe *head = lobes + 1 + get_global_id(0), *tail = head;
    if (get_global_id(0) >= count || !head->is_kept || head->before)
        return;
    const int stroke = atomic_inc(counts + STROKES);
    int slabs = 0, shared = 0;
    int2 lows = BINS, highs = 0;
    float2 largest = -MAXFLOAT;
    float8 means = 0.0f;
    for (int place = 1 + get_global_id(0); place; place = tail->after) {
        tail = lobes + place;
        shared += tail->high - tail->low < tail->run_high - tail->run_low;
        lows = min(lows, (int2)(tail->low, tail->run_low));
        highs = max(highs, (int2)(tail->high, tail->run_high));
        largest = fmax(largest, (float2)(tail->peak, tail->highest));
        const float8 values = (float8)(tail->level, mean_excess(tail), tail->steady, tail->deviation,
                                       tail->core_noise, (float)core_width(tail), 0.0f, 0.0f);
        slabs++;
        means += (values - means) * (1.0f / slabs);
        tail->stroke = stroke;
    }
    __global Stroke *out = strokes + stroke;
    out->first_slab = head->slab, out->slabs = slabs;
    out->first_row = atomic_add(counts + ROWS, slabs);
    out->low = lows.x, out->high = highs.x;
    out->first_bin = atomic_add(counts + PROFILE_BINS, highs.x - lows.x);
    out->first = head->slab * SLAB + head->first, out->end = tail->slab * SLAB + tail->end;
    out->first_core[0] = head->core_low, out->first_core[1] = head->core_high;
    out->last_core[0] = tail->core_low, out->last_core[1] = tail->core_high;
    out->reach[0] = lows.y, out->reach[1] = highs.y;
    out->shared = shared, out->is_dc = head->is_dc;
    // The slab at a stroke's end may hold only a part of it.
    out->first_level = slabs > 1 ? fmax(head->level, lobes[head->after].level) : head->level;
    out->last_level = slabs > 1 ? fmax(tail->level, lobes[tail->before].level) : tail->level;
    out->peak = largest.x, out->highest = largest.y;
    out->level = means.s0, out->excess = means.s1, out->steady = means.s2;
    out->deviation = means.s3, out->core_noise = means.s4, out->core_width = means.s5;
}

// Copies each of `count` lobes to its row of its stroke's series. The same row of `spans` gets its
// low bin, its high one, and its first cell.
__kernel void gather_series(const int count, __global const Lobe *restrict lobes,
                            __global const Stroke *restrict strokes, __global float *restrict series,
                            __global int4 *restrict spans)
{
    __global const Lobe *lobe = lobes + 1 + get_global_id(0);
    if (get_global_id(0) >= count || !lobe->is_kept)
        return;
    const int row = strokes[lobe->stroke].first_row + lobe->slab - strokes[lobe->stroke].first_slab;
    vstore8(vload8(0, lobe->excess), row, series);
    spans[row] = (int4)(lobe->low, lobe->high, lobe->first_cell, 0);
}

// A profile has each bin's mean over a stroke's slabs. A work-group takes one stroke.
__kernel void mean_profiles(__global const Stroke *restrict strokes, __global const int4 *restrict spans,
                            __global const float *restrict cells, __global float *restrict profiles)
{
    __global const Stroke *stroke = strokes + get_group_id(0);
    const int slabs = stroke->slabs;
    const float share = 1.0f / slabs;
    spans += stroke->first_row;
    for (int bin = stroke->low + get_local_id(0); bin < stroke->high; bin += get_local_size(0)) {
        float mean = 0.0f;
        for (int row = 0; row < slabs; row++) {
            // With no branch, a GPU can wait for several rows' cells at once.
            const int4 span = spans[row];
            const int within = clamp(bin, span.x, span.y - 1);
            mean += cells[span.z + within - span.x] * (within == bin ? share : 0.0f);
        }
        profiles[stroke->first_bin + bin - stroke->low] = mean;
    }
}
