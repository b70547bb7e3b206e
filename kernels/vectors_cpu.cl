// The second kernel of vectors.cl, in a CPU's shape: each work-item takes 16 columns of a piece.
#include "runs.cl"
#include "vectors.cl"

#if LEVELS <= 256
#define ROW uchar
#else
#define ROW ushort
#endif

INLINE float16 look_up(__global const float *table, int16 at)
{
    return (float16)(table[at.s0], table[at.s1], table[at.s2], table[at.s3], table[at.s4],
                     table[at.s5], table[at.s6], table[at.s7], table[at.s8], table[at.s9],
                     table[at.sa], table[at.sb], table[at.sc], table[at.sd], table[at.se],
                     table[at.sf]);
}

// Columns past the end repeat the last.
INLINE float16 load_columns(__global const float *values, int first)
{
    if (first + 16 <= VLEN)
        return load_16(float, values + first);
    const int16 columns = first + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return look_up(values, lower(columns, (int16)(VLEN - 1)));
}

// exp2, to 2 parts in 10 million, for a power from -126 to 127. PoCL's own goes lane by lane.
INLINE float16 power_of_two(float16 power)
{
    const int16 octaves = convert_16(int, power + 127.5f);
    const float16 rest = power - convert_16(float, octaves - 127);
    float16 sum = 1.5403530e-4f;
    sum = sum * rest + 1.3333558e-3f;
    sum = sum * rest + 9.6181291e-3f;
    sum = sum * rest + 5.5504109e-2f;
    sum = sum * rest + 2.4022651e-1f;
    sum = sum * rest + 6.9314718e-1f;
    return (sum * rest + 1.0f) * as_float16(octaves << 23);
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void reduce_columns(__global const float *restrict vectors, __global const uint *restrict bad,
                    __global const float *restrict edges, const uint4 cut, const float4 scale,
                    __global row_t *restrict rows, __global float *restrict piece_traces,
                    __global uint *restrict piece_good)
{
    const uint column = get_global_id(0) % (PITCH / 16) * 16;
    const uint piece = get_global_id(0) / (PITCH / 16);
    const uint2 span = piece_span(cut, piece);
    float16 highest = -MAXFLOAT, lowest = MAXFLOAT, sum = 0.0f, squares = 0.0f;
    uint good = 0;

    for (uint index = span.x; index < span.x + span.y; index++) {
        __global const float *values = vectors + (size_t)index * VLEN;
        __global row_t *found = rows + (size_t)index * PITCH + column;
        if (bad[index]) {
            store_16(ROW, found, (SIXTEEN(ROW))((row_t)scale.z));
            continue;
        }
        const float16 db = higher(load_columns(values, column), (float16)FLOOR_DB);
        const float16 place = higher((db - scale.y) * scale.x, (float16)0.0f);
        const int16 row = convert_16(int, lower(place, (float16)(LEVELS - 1)));
        // Between vectors, a true comparison is -1.
        const int16 exact = row - (db >= look_up(edges + 1, row)) + (db < look_up(edges, row));
        store_16(ROW, found, convert_16(ROW, exact));
        highest = higher(db, highest);
        lowest = lower(db, lowest);
        const float16 power = power_of_two(db * (1.0f / DB_PER_OCTAVE));
        sum += power;
        if (HAS_SQUARES)
            squares += power * power;
        good++;
    }

    __global float *traces = piece_traces + (size_t)piece * PLANES * PITCH + column;
    store_16(float, traces + PLANE_MAX * PITCH, highest);
    store_16(float, traces + PLANE_MIN * PITCH, lowest);
    store_16(float, traces + PLANE_SUM * PITCH, sum);
    if (HAS_SQUARES)
        store_16(float, traces + PLANE_SQUARES * PITCH, squares);
    if (column == 0)
        piece_good[piece] = good;
}
