// Samples to spectra, shaped for CPUs: one work-item is one thread, working on 8 or 16 lanes.
//
// The first pass has radix LANES, and transposes its results, so that lane l goes on to make the
// bins l, l + LANES, ... No later pass crosses lanes. Those work in place on DEPTH points, each a
// vector of real parts and one of imaginary parts. The last reduces its bins while they are still
// in registers, and leaves them in bit-reversed order (see columns.cl), so that every table is
// read and written from front to back.
#include "columns.cl"
#include "cpu_first_pass.cl"
#include "cpu_later_passes.cl"
#include "levels.cl"
#include "watch.cl"

#if LEVELS <= 256
#define ROW_16 uchar16
#else
#define ROW_16 ushort16
#endif

// As power_to_row, in half the steps. A float's bits, read as a whole number, are nearly its
// logarithm, and a polynomial in the mantissa makes up the rest to 0.0004 dB. It takes 16 bins at a
// time on any processor, because that many pack best.
INLINE void write_rows(__global ROW_16 *restrict rows, __global const int16 *restrict power_bits,
                       float4 scale, size_t *ahead)
{
    const float above_floor = max(LEVELS - 1 - scale.z, 1.0f), per_octave = scale.x * above_floor;
    const float at_zero = scale.y * above_floor + scale.z + 0.5f - 127 * per_octave;
    const float4 fit = per_octave * (float4)(0.43872573f * 0x1p-23f, -0.67778393f * 0x1p-46f,
                                             0.32118886f * 0x1p-69f, -0.08213066f * 0x1p-92f);
    for (size_t first = 0; first < CHUNK_COLUMNS * LANES / 16; first += 2) {
        fetch_ahead(ahead, 32 / LANES);
        prefetch_line(rows + first + PITCH / 16);
        UNROLL for (int q = 0; q < 2; q++) {
            const int16 bits = power_bits[first + q];
            const float16 m = convert_to(bits & 0x007fffff, float16);
            const float16 rough = convert_to(bits, float16) * (per_octave * 0x1p-23f) + at_zero;
            const float16 row = (rough + m * fit.x) + (m * m) * (fit.y + m * (fit.z + m * fit.w));
            const float16 clamped = smaller(larger(row, (float16)scale.z), (float16)(LEVELS - 1));
            rows[first + q] = convert_to(convert_to(clamped, int16), ROW_16);
        }
    }
}

#if WATCH
#define AT_ONCE (CHUNK_COLUMNS < 8 ? CHUNK_COLUMNS : 8)

INLINE void watch_bins(__global const real *restrict power, size_t chunk, WATCH_ARGS)
{
    for (size_t first = 0; first < CHUNK_COLUMNS; first += AT_ONCE) {
        whole touched = 0;
        UNROLL for (int q = 0; q < AT_ONCE; q++)
            touched |= power[first + q] * gains[chunk + first + q] > limits.x;
        if (!any_lane(touched))
            continue;
        for (uint i = first * LANES; i < (first + AT_ONCE) * LANES; i++) {
            const uint column = chunk * LANES + i, bin = bin_of(column);
            const uint4 seen = sighting(((__global const float *)power)[i],
                                        ((__global const float *)gains)[column], limits, bin);
            if (seen.x) {
                __global uint4 *zone = (__global uint4 *)zone_of(bin);
                *zone = max(*zone, seen);
                sightings[0] = 1;
            }
        }
    }
}
#endif

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void spectrum(SOURCE_ARGS, __global const real *restrict window,
              __global const real *restrict twiddles, __global real *restrict scratch,
              const uint4 cut, const uint pieces, const float4 scale,
#if CORRECTED
              __global const real *restrict corrections,
#endif
#if WRITE_POWER
              __global WIDE(ushort) *restrict powers, const uint first_row
#elif WRITE_DB
              __global float *restrict spectra_db  // The caller's own memory: it may be unaligned.
#else
              __global row_t *restrict rows, __global real *restrict piece_traces,
              __global uint *restrict piece_good
#endif
#if WATCH
              , WATCH_ARGS
#endif
              )
{
#if !CORRECTED
    __global const real *corrections = 0;
#endif
    __global real *work = scratch + get_global_id(0) * 2 * DEPTH;
    const uint2 mine = part_of((uint2)(0, pieces), get_global_id(0), get_global_size(0));

    for (uint piece = mine.x; piece < mine.x + mine.y; piece++) {
        const uint2 span = piece_span(cut, piece);
#if WRITE_DB
        __global real *traces = 0;
#else
        __global real *traces = piece_traces + (size_t)piece * PLANES * COLUMNS;
        for (uint i = 0; i < COLUMNS; i++) {
            UNROLL for (int plane = 0; plane < PLANES; plane++)
                traces[plane * COLUMNS + i] = plane == PLANE_MIN ? MAXFLOAT : 0.0f;
        }
        uint good = 0;
#endif
        for (uint index = span.x; index < span.x + span.y; index++) {
            const size_t at = (size_t)index * COLUMNS;
            size_t ahead = (size_t)first_sample(seam, samples, layout, index + 1)
                + (PFB_TAPS - 1) * FFT_SIZE * sizeof(sample_t);
            if (!first_pass(work, first_sample(seam, samples, layout, index), layout.y, window,
                            &ahead)) {
#if WRITE_POWER
                for (uint i = 0; i < COLUMNS; i++)
                    powers[(size_t)first_row * COLUMNS + at + i] = (ushort)0x7fff;  // NaN
#elif WRITE_DB
                for (uint i = 0; i < COLUMNS; i++)
                    store_lanes((real)NAN, at + i, spectra_db);
#else
                for (uint i = 0; i < PITCH / 16; i++)
                    ((__global ROW_16 *)(rows + at * LANES))[i] = (row_t)scale.z;
#endif
                continue;
            }
            for (uint chunk = 0; chunk < DEPTH; chunk += CHUNK) {
                __global const real *factors = middle_passes(work, twiddles, chunk, &ahead);
                last_pass(work, factors, traces, corrections, chunk, &ahead);
                const uint column = chunk / KEEP_EVERY;
                __global const real *power = work + 2 * chunk;
#if WRITE_POWER
                for (uint i = 0; i < CHUNK_COLUMNS; i++) {
                    fetch_ahead(&ahead, 1);
                    powers[(size_t)first_row * COLUMNS + at + bin_of((column + i) * LANES) / LANES]
                        = CONVERT(ushort, short_power(power[i]));
                }
#elif WRITE_DB
                for (uint i = 0; i < CHUNK_COLUMNS; i++) {
                    fetch_ahead(&ahead, 1);
                    store_lanes(power_to_db(power[i]) + scale.w,
                                at + bin_of((column + i) * LANES) / LANES, spectra_db);
                }
#else
                write_rows((__global ROW_16 *)(rows + (at + column) * LANES),
                           (__global const int16 *)power, scale, &ahead);
#endif
#if WATCH
                watch_bins(power, column, gains, limits, sightings_of(index));
#endif
            }
#if !WRITE_DB
            good++;
#endif
        }
#if !WRITE_DB
        piece_good[piece] = good;
#endif
    }
}
