// From the pieces of a batch to each frame's max, min, mean, live, hold and kurtosis.
#include "frames.cl"

#define COLUMNS (PITCH / LANES)
#define is_sum(plane) ((plane) != PLANE_MAX && (plane) != PLANE_MIN)

// The state carried between batches is STATE_ROWS rows of PITCH words. The host defines the index
// of each, such as OPEN_MAX or HOLD_DB, from the table in results/statistics.py.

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
#define as_tally WIDE(as_uint)
#define first_lane(x) (x).s0
#endif

// One step of an exponential average, `elapsed` time constants long. Each form keeps the
// precision that the other loses: of a tiny step, and of a weak mean after a strong one.
INLINE real average(real old, real mean, float elapsed, uint frame)
{
    const real step = settled((real)elapsed);
    return elapsed < 1.0f ? add_step(old, (mean - old) * step, frame)
                          : old * exp(-elapsed) + mean * step;
}

INLINE void load_piece(real *planes, __global const real *restrict traces, uint piece, uint column)
{
    UNROLL for (int plane = 0; plane < PLANES; plane++)
        planes[plane] = traces[((size_t)piece * PLANES + plane) * COLUMNS + column];
}

// Joins a span of pieces to `planes`, and returns their number of good spectra.
INLINE uint fold_pieces(real *planes, __global const real *restrict traces,
                        __global const uint *restrict good, uint2 span, uint column)
{
    uint all_good = 0;
    _Pragma("unroll 4") for (uint piece = span.x; piece < span.x + span.y; piece++) {
        REGISTERS(real, more, PLANES);
        load_piece(more, traces, piece, column);
        UNROLL for (int plane = 0; plane < PLANES; plane++)
            if (is_sum(plane))
                planes[plane] += more[plane];
        planes[PLANE_MAX] = larger(more[PLANE_MAX], planes[PLANE_MAX]);
        planes[PLANE_MIN] = smaller(more[PLANE_MIN], planes[PLANE_MIN]);
        all_good += good[piece];
    }
    return all_good;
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
    real planes[PLANES];
    UNROLL for (int plane = 0; plane < PLANES; plane++)
        planes[plane] = is_sum(plane) ? 0.0f : plane == PLANE_MAX ? -MAXFLOAT : MAXFLOAT;
    const uint all_good = fold_pieces(planes, traces, good, span, column);
    UNROLL for (int plane = 0; plane < PLANES; plane++)
        merged_traces[((size_t)merged * PLANES + plane) * COLUMNS + column] = planes[plane];
    if (column == 0)
        merged_good[merged] = all_good;
}

INLINE void put_trace(__global float *record, int place, uint bin, real db)
{
    if (place >= 0)
        ((__global real *)(record + place))[bin] = db;
}

// Spectral kurtosis, with the correction for a finite number of spectra that makes it 1 for noise.
INLINE real kurtosis(real mean, real squares, float spectra)
{
    const real excess = larger(squares / spectra / mean / mean - 1.0f, (real)0.0f);
    const real found = spectra > 1.0f ? (spectra + 1.0f) / (spectra - 1.0f) * excess : (real)NAN;
    return mean >= 1e-18f ? found : (real)NAN;  // The square of a smaller power is lost.
}

// Moves the open frame, of `good` spectra, into the closed rows of the state `s`.
INLINE void close_frame(real *s, uint good, bool is_first, float4 elapsed, uint frame,
                        __global float *record, uint bin, float offset_db)
{
    const real max_db = extreme_to_db(s[OPEN_MAX]), min_db = extreme_to_db(s[OPEN_MIN]);
    const real mean = s[OPEN_SUM] / (float)max(good, 1u);
    if (good) {
        s[CLOSED_MAX_DB] = larger(max_db, s[CLOSED_MAX_DB]);
        s[CLOSED_MIN_DB] = smaller(min_db, s[CLOSED_MIN_DB]);
        accumulate(s + CLOSED_SUM, s + CLOSED_LOST, s[OPEN_SUM]);
        if (HAS_SQUARES)
            accumulate(s + CLOSED_SQUARES, s + CLOSED_SQUARES_LOST, s[OPEN_SQUARES]);
        s[LIVE] = is_first ? mean : average(s[LIVE], mean, elapsed.z, frame);
    }
    accumulate(s + HOLD_DB, s + HOLD_LOST, (real)-elapsed.w);
    s[HOLD_LOST] = max_db > s[HOLD_DB] ? (real)0.0f : s[HOLD_LOST];
    s[HOLD_DB] = larger(max_db, s[HOLD_DB]);

    if (RECORD_STRIDE) {
        if (bin == 0)
            record[0] = as_float(good);
        put_trace(record, AT_MAX, bin, max_db + offset_db);
        put_trace(record, AT_MIN, bin, (good ? min_db : (real)FLOOR_DB) + offset_db);
        put_trace(record, AT_MEAN, bin, power_to_db(mean) + offset_db);
        put_trace(record, AT_LIVE, bin, power_to_db(s[LIVE]) + offset_db);
        put_trace(record, AT_HOLD, bin, s[HOLD_DB] + offset_db);
        put_trace(record, AT_KURTOSIS, bin, kurtosis(mean, s[OPEN_SQUARES], (float)good));
    }

    s[OPEN_MAX] = -MAXFLOAT;
    s[OPEN_MIN] = MAXFLOAT;
    s[OPEN_SUM] = s[OPEN_LOST] = s[OPEN_SQUARES] = s[OPEN_SQUARES_LOST] = 0.0f;
}

// One item a bin leaves a GPU nothing else to do while it waits for memory, so it loads the first
// piece of this many segments at once.
#define AHEAD (LANES == 1 ? 4 : 1)

__kernel void close_traces(__global const real *restrict traces,
                           __global const uint *restrict good, const uint per_segment,
                           const uint4 frames, const float4 rates, const float offset_db,
                           __global real *restrict state, __global uint *restrict frame_good,
                           __global float *restrict records)
{
    const uint column = get_global_id(0), bin = bin_of(column * LANES) / LANES;
    real s[STATE_ROWS];
    UNROLL for (int i = 0; i < STATE_ROWS; i++)
        s[i] = state[i * COLUMNS + column];
    uint open_good = first_lane(as_tally(s[OPEN_GOOD]));
    ulong closed_good = upsample(first_lane(as_tally(s[CLOSED_GOOD_HIGH])),
                                 first_lane(as_tally(s[CLOSED_GOOD_LOW])));

    for (uint first = 0; first < frames.x; first += AHEAD) {
        real ahead[AHEAD * PLANES];
        uint good_ahead[AHEAD];
        UNROLL for (int i = 0; i < AHEAD; i++) {
            const uint piece = min(first + i, frames.x - 1) * per_segment;
            load_piece(ahead + i * PLANES, traces, piece, column);
            good_ahead[i] = good[piece];
        }
        UNROLL for (int i = 0; i < AHEAD; i++) {
            const uint segment = first + i;
            if (segment >= frames.x)
                continue;
            real *now = ahead + i * PLANES;
#if LANES == 1
            open_good += good_ahead[i]; // A GPU's pieces have been merged to one a segment.
#else
            // The first piece is taken again: PoCL 7.1 hangs here if the loop has no rounds.
            UNROLL for (int plane = 0; plane < PLANES; plane++)
                if (is_sum(plane))
                    now[plane] = 0.0f;
            const uint2 pieces = (uint2)(segment * per_segment, per_segment);
            open_good += fold_pieces(now, traces, good, pieces, column);
#endif
            s[OPEN_MAX] = larger(now[PLANE_MAX], s[OPEN_MAX]);
            s[OPEN_MIN] = smaller(now[PLANE_MIN], s[OPEN_MIN]);
            accumulate(s + OPEN_SUM, s + OPEN_LOST, now[PLANE_SUM]);
#if HAS_SQUARES
            accumulate(s + OPEN_SQUARES, s + OPEN_SQUARES_LOST, now[PLANE_SQUARES]);
#endif
            if (segment >= frames.y)
                continue;
            close_frame(s, open_good, closed_good == 0, (float)frames.z * rates, frames.w + segment,
                        records + (size_t)segment * RECORD_STRIDE, bin, offset_db);
            if (bin == 0)
                frame_good[segment] = open_good;
            closed_good += open_good;
            open_good = 0;
        }
    }

    s[OPEN_MAX_DB] = extreme_to_db(s[OPEN_MAX]);
    s[OPEN_MIN_DB] = open_good ? extreme_to_db(s[OPEN_MIN]) : (real)MAXFLOAT;
    s[OPEN_GOOD] = as_real((tally)open_good);
    s[CLOSED_GOOD_LOW] = as_real((tally)((uint)closed_good));
    s[CLOSED_GOOD_HIGH] = as_real((tally)((uint)(closed_good >> 32)));
    UNROLL for (int i = 0; i < STATE_ROWS; i++)
        state[i * COLUMNS + column] = s[i];
}
