// The front end for spectra that are already in dB: the same rows and pieces that
// the FFT kernels make.
#include "batch.cl"
#include "levels.cl"

// `bad` arrives zeroed. Each item checks one run of RUN values, and all that find one write 1.
__kernel void find_bad(__global const float *restrict vectors, const uint count,
                       __global uint *restrict bad)
{
    const uint runs = (VLEN + RUN - 1) / RUN;
    const uint vector = get_global_id(0) / runs, first = get_global_id(0) % runs * RUN;
    if (vector >= count)
        return;
    __global const float *values = vectors + (size_t)vector * VLEN;
    int found = 0;
    for (uint i = first; i < min(first + RUN, (uint)VLEN); i++)
        found |= !(values[i] >= -MAXFLOAT && values[i] <= CEILING_DB);
    if (found)
        bad[vector] = 1;
}

// edges[r] is the least float that belongs in row r or above, from the host's float64. It
// corrects the estimate, which rounding can leave one row off. scale = (rows per dB, bottom).
__kernel void reduce_vectors(__global const float *restrict vectors,
                             __global const uint *restrict bad,
                             __global const float *restrict edges, const uint4 cut,
                             const float4 scale, __global row_t *restrict rows,
                             __global float *restrict piece_traces,
                             __global uint *restrict piece_good)
{
    const uint column = get_global_id(0) % PITCH, piece = get_global_id(0) / PITCH;
    const uint2 span = piece_span(cut, piece);
    float highest = -MAXFLOAT, lowest = MAXFLOAT, sum = 0.0f, squares = 0.0f;
    uint good = 0;

    for (uint index = span.x; index < span.x + span.y; index++) {
        int row = (int)scale.z;
        if (!bad[index]) {
            const float given = vectors[(size_t)index * VLEN + min(column, VLEN - 1u)];
            const float db = fmax(given, FLOOR_DB);
            row = (int)clamp((db - scale.y) * scale.x, 0.0f, LEVELS - 1.0f);
            row += (db >= edges[row + 1]) - (db < edges[row]);
            highest = fmax(highest, db);
            lowest = fmin(lowest, db);
            const float power = exp2(db * (1.0f / DB_PER_OCTAVE));
            sum += power;
            if (HAS_SQUARES)
                squares += power * power;
            good++;
        }
        rows[(size_t)index * PITCH + column] = row;
    }

    __global float *traces = piece_traces + (size_t)piece * PLANES * PITCH + column;
    traces[PLANE_MAX * PITCH] = highest;
    traces[PLANE_MIN * PITCH] = lowest;
    traces[PLANE_SUM * PITCH] = sum;
    if (HAS_SQUARES)
        traces[PLANE_SQUARES * PITCH] = squares;
    if (column == 0)
        piece_good[piece] = good;
}
