// From the pieces of a batch to each frame's max, min, mean, live and hold.
#include "frames.cl"

#define COLUMNS (PITCH / LANES)

// The state carried between batches: one row of PITCH words for each of these.
// gr_afterglow.ops.display reads it in this order.
enum {
    OPEN_MAX, OPEN_MIN, OPEN_SUM, OPEN_LOST, OPEN_GOOD, OPEN_MAX_DB, OPEN_MIN_DB,
    CLOSED_MAX_DB, CLOSED_MIN_DB, CLOSED_SUM, CLOSED_LOST, CLOSED_GOOD_LOW, CLOSED_GOOD_HIGH,
    LIVE, HOLD_DB, HOLD_LOST, STATE_ROWS
};

// Vectors that arrive in dB keep their max and min in dB, so those pass through unrounded.
#if INPUT_DB
#define extreme_to_db(x) larger(x, (real)FLOOR_DB)
#else
#define extreme_to_db(x) power_to_db(x)
#endif

#if LANES == 1
#define as_tally as_uint
#define first_lane(x) (x)
#else
#define as_tally as_uint8
#define first_lane(x) (x).s0
#endif

// One step of an exponential average, `elapsed` time constants long. Each form keeps the
// precision that the other loses: of a tiny step, and of a weak mean after a strong one.
INLINE real average(real old, real mean, float elapsed)
{
    const real step = settled((real)elapsed);
    return elapsed < 1.0f ? old + (mean - old) * step : old * exp(-elapsed) + mean * step;
}

typedef struct {
    real highest, lowest, sum;
    uint good;
} folded;

INLINE folded fold_pieces(__global const real *restrict traces, __global const uint *restrict good,
                          uint2 span, uint column)
{
    folded all = {(real)-MAXFLOAT, (real)MAXFLOAT, (real)0.0f, 0};
    _Pragma("unroll 4") for (uint piece = span.x; piece < span.x + span.y; piece++) {
        __global const real *from = traces + (size_t)piece * PLANES * COLUMNS + column;
        const real high = from[PLANE_MAX * COLUMNS], low = from[PLANE_MIN * COLUMNS];
        all.highest = larger(high, all.highest);
        all.lowest = smaller(low, all.lowest);
        all.sum += from[PLANE_SUM * COLUMNS];
        all.good += good[piece];
    }
    return all;
}

// Merges each segment's many pieces into a few, in parallel, ahead of the serial kernel below.
__kernel void merge_pieces(__global const real *restrict traces,
                           __global const uint *restrict good, const uint per_segment,
                           const uint merged_per_segment, __global real *restrict merged_traces,
                           __global uint *restrict merged_good)
{
    const uint column = get_global_id(0) % COLUMNS, merged = get_global_id(0) / COLUMNS;
    const uint2 segment = (uint2)(merged / merged_per_segment * per_segment, per_segment);
    const uint2 span = part_of(segment, merged % merged_per_segment, merged_per_segment);
    const folded all = fold_pieces(traces, good, span, column);
    __global real *to = merged_traces + (size_t)merged * PLANES * COLUMNS + column;
    to[PLANE_MAX * COLUMNS] = all.highest;
    to[PLANE_MIN * COLUMNS] = all.lowest;
    to[PLANE_SUM * COLUMNS] = all.sum;
    if (column == 0)
        merged_good[merged] = all.good;
}

__kernel void close_traces(__global const real *restrict traces,
                           __global const uint *restrict good, const uint per_segment,
                           const uint4 frames, const float4 rates, const float offset_db,
                           __global real *restrict state, const int8 places,
                           __global float *restrict records)
{
    const uint bin = get_global_id(0);
    real s[STATE_ROWS];
    UNROLL for (int i = 0; i < STATE_ROWS; i++)
        s[i] = state[i * COLUMNS + bin];
    uint open_good = first_lane(as_tally(s[OPEN_GOOD]));
    ulong closed_good = upsample(first_lane(as_tally(s[CLOSED_GOOD_HIGH])),
                                 first_lane(as_tally(s[CLOSED_GOOD_LOW])));

    for (uint segment = 0; segment < frames.x; segment++) {
        const uint2 span = (uint2)(segment * per_segment, per_segment);
        const folded now = fold_pieces(traces, good, span, column_of(bin));
        s[OPEN_MAX] = larger(now.highest, s[OPEN_MAX]);
        s[OPEN_MIN] = smaller(now.lowest, s[OPEN_MIN]);
        accumulate(s + OPEN_SUM, s + OPEN_LOST, now.sum);
        open_good += now.good;
        s[OPEN_MAX_DB] = extreme_to_db(s[OPEN_MAX]);
        s[OPEN_MIN_DB] = extreme_to_db(s[OPEN_MIN]);
        if (segment >= frames.y)
            break;

        const float length = frames.z;
        const real mean = s[OPEN_SUM] / (float)max(open_good, 1u);
        if (open_good) {
            s[CLOSED_MAX_DB] = larger(s[OPEN_MAX_DB], s[CLOSED_MAX_DB]);
            s[CLOSED_MIN_DB] = smaller(s[OPEN_MIN_DB], s[CLOSED_MIN_DB]);
            accumulate(s + CLOSED_SUM, s + CLOSED_LOST, s[OPEN_SUM]);
            s[LIVE] = closed_good ? average(s[LIVE], mean, length * rates.z) : mean;
            closed_good += open_good;
        }
        accumulate(s + HOLD_DB, s + HOLD_LOST, (real)(-length * rates.w));
        s[HOLD_LOST] = s[OPEN_MAX_DB] > s[HOLD_DB] ? (real)0.0f : s[HOLD_LOST];
        s[HOLD_DB] = larger(s[OPEN_MAX_DB], s[HOLD_DB]);

        __global float *record = records + (size_t)segment * STRIDE(places);
        if (bin == 0)
            record[0] = as_float(open_good);
#define PUT(place, db) \
    if ((place) >= 0)  \
        ((__global real *)(record + (place)))[bin] = (db) + offset_db
        PUT(AT_MAX(places), s[OPEN_MAX_DB]);
        PUT(AT_MIN(places), open_good ? s[OPEN_MIN_DB] : (real)FLOOR_DB);
        PUT(AT_MEAN(places), power_to_db(mean));
        PUT(AT_LIVE(places), power_to_db(s[LIVE]));
        PUT(AT_HOLD(places), s[HOLD_DB]);

        s[OPEN_MAX] = s[OPEN_MAX_DB] = -MAXFLOAT;
        s[OPEN_MIN] = s[OPEN_MIN_DB] = MAXFLOAT;
        s[OPEN_SUM] = s[OPEN_LOST] = 0.0f;
        open_good = 0;
    }

    s[OPEN_GOOD] = as_real((tally)open_good);
    s[CLOSED_GOOD_LOW] = as_real((tally)((uint)closed_good));
    s[CLOSED_GOOD_HIGH] = as_real((tally)((uint)(closed_good >> 32)));
    UNROLL for (int i = 0; i < STATE_ROWS; i++)
        state[i * COLUMNS + bin] = s[i];
}
