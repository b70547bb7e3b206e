// The least and greatest element of a region of each vector, and where each first occurs.
// NaN is ignored. Many work-groups share a region; a small second pass joins their findings.
#include "words.cl"

#if IS_FLOAT
typedef float value_t;
#define as_value as_float
#define lesser fmin
#define greater fmax
#define is_number(x) (!isnan(x))
#define NOTHING NAN
#else
typedef int value_t;
#define as_value as_int
#define lesser min
#define greater max
#define is_number(x) true
#define NOTHING 0
#endif

// (the least value's bits, the greatest's, the index of each). An index of -1 means that no number
// has been seen. It is not a struct, because Mesa 25.0 can lose what is stored in one: see dft.cl.
typedef int4 extremes;
#define low_of(e) as_value((e).x)
#define high_of(e) as_value((e).y)
#define low_at(e) (e).z
#define high_at(e) (e).w
#define NO_EXTREMES ((extremes)(as_int(NOTHING), as_int(NOTHING), -1, -1))

INLINE extremes join(extremes a, extremes b)
{
    if (low_at(a) < 0)
        return b;
    if (low_at(b) < 0)
        return a;
    const bool low = low_of(b) < low_of(a) || (low_of(b) == low_of(a) && low_at(b) < low_at(a));
    const bool high =
        high_of(b) > high_of(a) || (high_of(b) == high_of(a) && high_at(b) < high_at(a));
    return (extremes)(low ? b.x : a.x, high ? b.y : a.y, low ? b.z : a.z, high ? b.w : a.w);
}

// Item 0 gets the result.
INLINE extremes join_group(extremes mine, __local extremes *shared)
{
    const uint item = get_local_id(0);
    UNROLL for (uint reach = GROUP / 2; reach; reach /= 2) {
        if (item >= reach && item < 2 * reach)
            shared[item] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            mine = join(mine, shared[item + reach]);
    }
    return mine;
}

// region = (offset, row step, rows, columns), in elements from the start of a vector.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void minmax_parts(__global const ELEMENT *restrict vectors, const uint vlen, const uint4 region,
                  const uint parts, __global extremes *restrict found)
{
    __local extremes shared[GROUP];
    const uint start = get_group_id(0) / parts * vlen, row_words = words_for(region.w);
    const uint2 share = part_of((uint2)(0, region.z * row_words), get_group_id(0) % parts, parts);
    extremes mine = NO_EXTREMES;

    // The loop notes only which word holds each extreme.
    for (uint word = share.x + get_local_id(0); word < share.x + share.y; word += GROUP) {
        const uint row = region.z > 1 ? word / row_words : 0;
        const uint2 span =
            word_span(start + region.x + row * region.y, region.w, word - row * row_words);
        value_t low, high;
        if (is_whole(span)) {
            const word_t values = load_word(vectors, span.x);
            low = high = values.at[0];
            UNROLL for (int i = 1; i < PER_WORD; i++) {
                low = lesser(low, (value_t)values.at[i]);
                high = greater(high, (value_t)values.at[i]);
            }
        } else if (span.x < span.y) {
            low = high = vectors[span.x];
            for (uint i = span.x + 1; i < span.y; i++) {
                low = lesser(low, (value_t)vectors[i]);
                high = greater(high, (value_t)vectors[i]);
            }
        } else {
            continue;
        }
        const bool first = low_at(mine) < 0 && is_number(low);
        if (first || low < low_of(mine)) {
            mine.x = as_int(low);
            low_at(mine) = span.x - start;
        }
        if (first || high > high_of(mine)) {
            mine.y = as_int(high);
            high_at(mine) = span.x - start;
        }
    }

    mine = join_group(mine, shared);
    if (get_local_id(0) == 0)
        found[get_group_id(0)] = mine;
}

// For `peaks` it also sets each vector's threshold, and zeroes its count of candidates.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void minmax_final(__global const ELEMENT *restrict vectors, const uint vlen,
                  __global const extremes *restrict found, const uint parts,
                  __global extremes *restrict results
#if FOR_PEAKS
                  , const float within_db, const float floor_db,
                  __global float *restrict thresholds, __global uint *restrict candidate_counts
#endif
                  )
{
    __local extremes shared[GROUP];
    const uint vector = get_group_id(0);
    extremes mine = NO_EXTREMES;
    for (uint part = get_local_id(0); part < parts; part += GROUP)
        mine = join(mine, found[vector * parts + part]);
    mine = join_group(mine, shared);
    if (get_local_id(0) != 0)
        return;

    if (low_at(mine) >= 0) {
        __global const ELEMENT *values = vectors + vector * vlen;
        for (int i = 1; i < PER_WORD && values[low_at(mine)] != low_of(mine); i++)
            low_at(mine)++;
        for (int i = 1; i < PER_WORD && values[high_at(mine)] != high_of(mine); i++)
            high_at(mine)++;
    }
    results[vector] = mine;
#if FOR_PEAKS
    thresholds[vector] = fmax(high_of(mine) - within_db, floor_db);
    candidate_counts[vector] = 0;
#endif
}
