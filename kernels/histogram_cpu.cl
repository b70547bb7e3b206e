// The display histogram, shaped for CPUs.
//
// One work-item owns a strip of columns through every frame of the batch. The strip's counters
// stay in the first-level cache, and nothing is shared, so there are no atomics.
#define LANES 8
#include "frames.cl"

#define VECTORS (STRIP / LANES)

// The counters are volatile to keep the compiler from reworking the increments. What PoCL 3.1 makes
// of them otherwise takes nine times as long on a processor with AVX-512.
INLINE void count_span(__global const row_t *restrict rows, uint2 span,
                       __global volatile uint *restrict counts)
{
    for (uint index = span.x; index < span.x + span.y; index++) {
        __global const row_t *from = rows + (size_t)index * PITCH;
        // The stride is too long for the processor's own prefetcher.
        prefetch_line(from + 16 * PITCH);
        UNROLL for (int column = 0; column < STRIP; column++)
            counts[(size_t)from[column] * STRIP + column]++;
    }
}

INLINE void record_row(__global float *record, int place, uint row, uint first_column,
                       const real *values)
{
    if (place >= 0)
        UNROLL for (int i = 0; i < VECTORS; i++)
            *(__global real *)(record + place + row * PITCH + bin_of(first_column + i * LANES)) =
                values[i];
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void count_and_close(__global const row_t *restrict rows, const uint4 cut, CLOSING_ARGS)
{
    const uint first_column = get_global_id(0) * STRIP;
    const uint first_vector = cell_of(0, first_column) / LANES;
    __global tally *counts = open_counts + first_vector;
    totals += first_vector;
    persistence += first_vector;
    crests += first_vector;
    const float rise = frames.z * rates.x, decay = frames.z * rates.y;
    const real faded = settled((real)decay);

    for (uint segment = 0; segment < frames.x; segment++) {
        count_span(rows + first_column, segment_span(cut, segment), (__global uint *)counts);
        if (segment >= frames.y)
            break;

        __global float *record = records + (size_t)segment * RECORD_STRIDE;
        const uint good = frame_good[segment], frame = frames.w + segment;
        const float spectra = max(good, 1u), per_hit = 1.0f / spectra;
        UNROLL for (int i = 0; i < VECTORS; i++)
            counts[floor_row * VECTORS + i] -= frames.z - good;

        for (size_t row = 0; row < LEVELS; row++) {
            const size_t at = row * VECTORS;
            tally any_hits = 0;
            UNROLL for (int i = 0; i < VECTORS; i++)
                any_hits |= counts[at + i];

            real hits[VECTORS], h[VECTORS];
            // Most rows get no hits in a frame, and only fade.
            if (any_lane(as_whole(any_hits))) {
                UNROLL for (int i = 0; i < VECTORS; i++) {
                    const tally count = counts[at + i];
                    const real crest = crests[at + i];
                    counts[at + i] = 0;
                    totals[at + i] += CONVERT(ulong, count);
                    hits[i] = to_real(as_whole(count));
                    h[i] = persist(persistence[at + i], hits[i] * per_hit, rise, decay, frame);
                    crests[at + i] = larger(h[i], crest);
                }
            } else {
                UNROLL for (int i = 0; i < VECTORS; i++) {
                    hits[i] = 0.0f;
                    h[i] = fade(persistence[at + i], faded, frame);
                }
            }
            UNROLL for (int i = 0; i < VECTORS; i++)
                persistence[at + i] = h[i];
            if (RECORD_STRIDE) {
                real density[VECTORS];
                UNROLL for (int i = 0; i < VECTORS; i++)
                    density[i] = hits[i] / spectra;
                record_row(record, AT_DENSITY, row, first_column, density);
                record_row(record, AT_PERSISTENCE, row, first_column, h);
            }
        }
    }
}
