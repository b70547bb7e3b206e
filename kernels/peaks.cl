// The strongest local maxima of each vector.
//
// Candidates are listed in whatever order they are found. The list has room for every one that a
// vector can hold, and is then ranked, so the result does not depend on that order.
#include "lanes.cl"

#define room_for(vlen) ((vlen) / 2 + 1)

// A peak is higher than both neighbours; NaN and the world beyond either end count as lower.
// A flat top is one peak, at its middle.
__kernel void find_peaks(__global const float *restrict vectors, const uint vlen,
                         const uint count, __global const float *restrict thresholds,
                         __global uint *restrict candidate_counts,
                         __global int *restrict candidates)
{
    const uint vector = get_global_id(0) / vlen, first = get_global_id(0) % vlen;
    if (vector >= count)
        return;
    __global const float *values = vectors + vector * vlen;
    const float level = values[first];
    if (!(level >= thresholds[vector]) || (first > 0 && values[first - 1] >= level))
        return;
    uint end = first + 1;
    while (end < vlen && values[end] == level)
        end++;
    if (end < vlen ? values[end] > level : first == 0)
        return;
    candidates[vector * room_for(vlen) + atomic_inc(candidate_counts + vector)] =
        (first + end - 1) / 2;
}

INLINE int stronger(__global const float *values, int a, int b)
{
    if (a < 0 || b < 0)
        return max(a, b);
    return values[b] > values[a] || (values[b] == values[a] && b < a) ? b : a;
}

// One work-group a vector. Each round takes the strongest left, and strikes those too near it.
// A peak is (index, level before, level, level after); unused places have index -1.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void rank_peaks(__global const float *restrict vectors, const uint vlen,
                __global const uint *restrict candidate_counts, __global int *restrict candidates,
                const uint spacing, const uint most, __global float4 *restrict peaks)
{
    __local int offers[GROUP];
    const uint vector = get_group_id(0), item = get_local_id(0);
    __global const float *values = vectors + vector * vlen;
    candidates += vector * room_for(vlen);
    int taken = -1;

    for (uint rank = 0; rank < most; rank++) {
        int best = -1;
        for (uint i = item; i < candidate_counts[vector]; i += GROUP) {
            if (taken >= 0 && abs_diff(candidates[i], taken) < spacing)
                candidates[i] = -1;
            best = stronger(values, best, candidates[i]);
        }
        offers[item] = best;
        barrier(CLK_LOCAL_MEM_FENCE);
        taken = -1;
        for (uint other = 0; other < GROUP; other++)
            taken = stronger(values, taken, offers[other]);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (item == 0)
            peaks[vector * most + rank] = (float4)(
                taken, taken > 0 ? values[taken - 1] : NAN, taken >= 0 ? values[taken] : NAN,
                taken >= 0 && taken + 1 < vlen ? values[taken + 1] : NAN);
    }
}
