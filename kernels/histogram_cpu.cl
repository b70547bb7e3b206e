// The display histogram, shaped for CPUs.
//
// One work-item owns a strip of bins through every frame of the batch. The strip's counters stay
// in the first-level cache, and nothing is shared, so there are no atomics.
#include "frames.cl"

#define VECTORS (STRIP / 8)

INLINE void count_span(__global const row_t *restrict rows, uint2 span,
                       __global uint *restrict counts)
{
    for (uint index = span.x; index < span.x + span.y; index++) {
        __global const row_t *from = rows + (size_t)index * PITCH;
        // The stride is too long for the processor's own prefetcher.
        prefetch_line(from + 16 * PITCH);
        UNROLL for (int column = 0; column < STRIP; column++)
            counts[(size_t)from[column] * STRIP + column]++;
    }
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void count_and_close(__global const row_t *restrict rows, const uint4 cut, const uint4 frames,
                     const float4 rates, const uint floor_row,
                     __global uint *restrict open_counts, __global ulong8 *restrict totals,
                     __global real *restrict persistence, __global real *restrict crests,
                     const int8 places, __global float *restrict records)
{
    const uint first_bin = get_global_id(0) * STRIP, first_vector = cell_of(0, first_bin) / 8;
    __global tally *counts = (__global tally *)open_counts + first_vector;
    totals += first_vector;
    persistence += first_vector;
    crests += first_vector;

    for (uint segment = 0; segment < frames.x; segment++) {
        count_span(rows + first_bin, segment_span(cut, segment), (__global uint *)counts);
        if (segment >= frames.y)
            break;

        __global float *record = records + (size_t)segment * STRIDE(places);
        const uint length = frames.z, good = as_uint(record[0]);
        const float rise = length * rates.x, decay = length * rates.y, spectra = max(good, 1u);
        const real faded = settled((real)decay);
        UNROLL for (int i = 0; i < VECTORS; i++)
            counts[floor_row * VECTORS + i] -= length - good;

        for (uint row = 0; row < LEVELS; row++) {
            const uint at = row * VECTORS;
            __global real *shown = (__global real *)(record + row * PITCH + first_bin);
            tally hits = 0;
            UNROLL for (int i = 0; i < VECTORS; i++)
                hits |= counts[at + i];

            real density[VECTORS];
            // Most rows get no hits in a frame, and only fade.
            if (any_lane(as_int8(hits))) {
                UNROLL for (int i = 0; i < VECTORS; i++) {
                    const tally count = counts[at + i];
                    counts[at + i] = 0;
                    totals[at + i] += CONVERT(ulong8, count);
                    density[i] = to_real(as_int8(count)) / spectra;
                    const real h = persist(persistence[at + i], density[i], rise, decay);
                    const real crest = crests[at + i];
                    persistence[at + i] = h;
                    crests[at + i] = larger(h, crest);
                }
            } else {
                UNROLL for (int i = 0; i < VECTORS; i++) {
                    density[i] = 0.0f;
                    persistence[at + i] -= persistence[at + i] * faded;
                }
            }
            if (AT_DENSITY(places) >= 0)
                UNROLL for (int i = 0; i < VECTORS; i++)
                    shown[AT_DENSITY(places) / 8 + i] = density[i];
            if (AT_PERSISTENCE(places) >= 0)
                UNROLL for (int i = 0; i < VECTORS; i++)
                    shown[AT_PERSISTENCE(places) / 8 + i] = persistence[at + i];
        }
    }
}
