// The first pass of minmax.cl, in a CPU's shape. It notes which block holds each extreme, and looks
// for the element only at the end.
#include "minmax.cl"
#include "runs.cl"

#define BLOCK 1024
#if IS_FLOAT
#define LOWEST (-INFINITY)
#define HIGHEST INFINITY
#else
#define LOWEST (sizeof(ELEMENT) == 4 ? INT_MIN : sizeof(ELEMENT) == 2 ? SHRT_MIN : 0)
#define HIGHEST (sizeof(ELEMENT) == 4 ? INT_MAX : sizeof(ELEMENT) == 2 ? SHRT_MAX : UCHAR_MAX)
#endif

#define DEFINE_ACROSS(name, pick)                       \
    INLINE ELEMENT name(SIXTEEN(ELEMENT) lanes)         \
    {                                                   \
        lanes.lo = pick(lanes.hi, lanes.lo);            \
        lanes.s0123 = pick(lanes.s4567, lanes.s0123);   \
        lanes.s01 = pick(lanes.s23, lanes.s01);         \
        return pick(lanes.s1, lanes.s0);                \
    }
DEFINE_ACROSS(lowest_lane, lower)
DEFINE_ACROSS(highest_lane, higher)

// With nothing but NaN in [begin, end), the low is above the high.
INLINE extremes extremes_of_block(__global const ELEMENT *values, uint begin, uint end)
{
    SIXTEEN(ELEMENT) lows[2], highs[2];  // Two of each, so that one need not wait for the other.
    lows[0] = lows[1] = (ELEMENT)HIGHEST;
    highs[0] = highs[1] = (ELEMENT)LOWEST;
    size_t at = begin;
    for (; at + 32 <= end; at += 32)
        UNROLL for (int i = 0; i < 2; i++) {
            const SIXTEEN(ELEMENT) lanes = load_16(ELEMENT, values + at + 16 * i);
            lows[i] = lower(lanes, lows[i]);
            highs[i] = higher(lanes, highs[i]);
        }
    value_t low = lowest_lane(lower(lows[1], lows[0]));
    value_t high = highest_lane(higher(highs[1], highs[0]));
    for (; at < end; at++) {
        low = lower(values[at], low);
        high = higher(values[at], high);
    }
    return low <= high ? (extremes)(as_int(low), as_int(high), (int)begin, (int)begin) : NO_EXTREMES;
}

INLINE int first_equal(__global const ELEMENT *values, int at, value_t wanted)
{
    const int last = at + BLOCK - 1;
    while (values[at] != wanted && at < last)
        at++;
    return at;
}

// region = (offset, row step, rows, columns), in elements from the start of a vector.
__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void minmax_runs(__global const ELEMENT *restrict vectors, const uint vlen, const uint4 region,
                 const uint parts, __global extremes *restrict found)
{
    __global const ELEMENT *values = vectors + get_global_id(0) / parts * vlen;
    const uint2 run = run_of(region.z * region.w, get_global_id(0) % parts, parts);
    extremes mine = NO_EXTREMES;
    for (uint at = run.x; at < run.y;) {
        const uint column = at % region.w, begin = region.x + at / region.w * region.y + column;
        const uint length = min(min((uint)BLOCK, region.w - column), run.y - at);
        mine = join(mine, extremes_of_block(values, begin, begin + length));
        at += length;
    }
    if (low_at(mine) >= 0) {
        low_at(mine) = first_equal(values, low_at(mine), low_of(mine));
        high_at(mine) = first_equal(values, high_at(mine), high_of(mine));
    }
    found[get_global_id(0)] = mine;
}
