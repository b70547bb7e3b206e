// The least and greatest element of a region of each vector, and where each first occurs.
// NaN is ignored. Many work-groups share a region; a small second pass joins their findings.
#include "words.cl"

#if IS_FLOAT
typedef float value_t;
#define lesser fmin
#define greater fmax
#define is_number(x) (!isnan(x))
#define NOTHING NAN
#else
typedef int value_t;
#define lesser min
#define greater max
#define is_number(x) true
#define NOTHING 0
#endif

// An index of -1 means that no number has been seen.
typedef struct {
    value_t low, high;
    int low_at, high_at;
} extremes;

#define NO_EXTREMES ((extremes){NOTHING, NOTHING, -1, -1})

INLINE extremes join(extremes a, extremes b)
{
    if (a.low_at < 0)
        return b;
    if (b.low_at < 0)
        return a;
    const bool low = b.low < a.low || (b.low == a.low && b.low_at < a.low_at);
    const bool high = b.high > a.high || (b.high == a.high && b.high_at < a.high_at);
    return (extremes){low ? b.low : a.low, high ? b.high : a.high, low ? b.low_at : a.low_at,
                      high ? b.high_at : a.high_at};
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
        const bool first = mine.low_at < 0 && is_number(low);
        if (first || low < mine.low) {
            mine.low = low;
            mine.low_at = span.x - start;
        }
        if (first || high > mine.high) {
            mine.high = high;
            mine.high_at = span.x - start;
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

    if (mine.low_at >= 0) {
        __global const ELEMENT *values = vectors + vector * vlen;
        for (int i = 1; i < PER_WORD && values[mine.low_at] != mine.low; i++)
            mine.low_at++;
        for (int i = 1; i < PER_WORD && values[mine.high_at] != mine.high; i++)
            mine.high_at++;
    }
    results[vector] = mine;
#if FOR_PEAKS
    thresholds[vector] = fmax(mine.high - within_db, floor_db);
    candidate_counts[vector] = 0;
#endif
}
