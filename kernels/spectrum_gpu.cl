// Samples to spectra, shaped for GPUs.
//
// A team of work-items does one FFT, each item holding POINTS points in registers. Passes are
// Stockham steps, with an exchange through local memory between them. The team works through one
// piece of the batch and keeps that piece's max, min and summed power in registers, so the only
// thing written per bin is its histogram row. With WRITE_DB it writes every spectrum in dB instead.
//
// An FFT too large for one work-group is split: `split_spectrum` does the first pass through
// global memory and leaves SPLIT smaller FFTs.
#include "batch.cl"
#include "dft.cl"
#include "levels.cl"
#include "samples.cl"

#define PART (FFT_SIZE / SPLIT)
#define TEAM (PART / POINTS)
// One word of padding per bank row keeps the exchange's strided writes free of bank conflicts.
#define padded(i) ((i) + (i) / 32)
#define EXCHANGE_WORDS padded(PART)

// Loads and windows samples first, first + stride, ...
INLINE void load_windowed(point *v, const int count, __global const sample_t *restrict samples,
                          __global const float *restrict window, uint length, uint first,
                          const int stride)
{
    __global const sample_t *from = samples + first;
    __global const float *taps = window + first;
    float largest = 0.0f;
    FOR_EACH(i, count) {
        const bool inside = !ZERO_PADDED || first + i * stride < length;
        const float2 x = inside ? unpack_sample(from[i * stride]) : (float2)0.0f;
        largest = fmax(largest, fmax(fabs(x.x), fabs(x.y)));
        v[i] = (point){x.x * taps[i * stride], x.y * taps[i * stride]};
    }
    // The FFT carries one NaN into every bin, which tells the whole team without a barrier.
    if (FLOAT_SAMPLES && largest > LARGEST_SAMPLE)
        v[0] = (point){NAN, NAN};
}

#if SPLIT > 1
__kernel void split_spectrum(SOURCE_ARGS, __global const float *restrict window,
                             __global const float2 *restrict twiddles,
                             __global float2 *restrict parts)
{
    const uint i = get_global_id(0) % PART, spectrum = get_global_id(0) / PART;
    point v[SPLIT];
    load_windowed(v, SPLIT, first_sample(seam, samples, layout, spectrum), window, layout.y, i,
                  PART);
    dft(v, SPLIT, 1);
    UNROLL for (int r = 0; r < SPLIT; r++) {
        const float2 w = r ? twiddles[r * PART + i] : (float2)(1.0f, 0.0f);
        const point p = r ? rotate_point(v[r], w.x, w.y) : v[0];
        parts[(size_t)spectrum * FFT_SIZE + r * PART + i] = (float2)(p.re, p.im);
    }
}
#endif

// One pass, after passes whose radices multiply to `done`. v[i] is point member + i * TEAM.
INLINE void fft_pass(point *v, __global const float2 *restrict twiddles, uint member,
                     const int done, const int radix)
{
    const int butterflies = POINTS / radix;
    FOR_EACH(b, butterflies) {
        __global const float2 *mine = twiddles + (member + b * TEAM) % done;
        FOR_EACH(q, radix) {
            if (q && done > 1) {
                const float2 w = mine[q * done];
                v[b + q * butterflies] = rotate_point(v[b + q * butterflies], w.x, w.y);
            }
        }
        dft(v + b, radix, butterflies);
    }
}

// Hands the results of a pass of radix POINTS to the items that need them next.
// With one plane of local memory, real and imaginary parts take turns.
INLINE void exchange(point *v, __local float *plane, uint member, const int done)
{
    __local float *second = plane + (EXCHANGE_PLANES - 1) * EXCHANGE_WORDS;
    // Neither sum carries across a bank row, so its terms can be padded one by one.
    const uint to = padded(member / done * done * POINTS + member % done), from = padded(member);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < POINTS; i++)
        plane[to + padded(i * done)] = v[i].re;
#if EXCHANGE_PLANES == 1
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < POINTS; i++)
        v[i].re = plane[from + padded(i * TEAM)];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    UNROLL for (int i = 0; i < POINTS; i++)
        second[to + padded(i * done)] = v[i].im;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < POINTS; i++) {
#if EXCHANGE_PLANES == 2
        v[i].re = plane[from + padded(i * TEAM)];
#endif
        v[i].im = second[from + padded(i * TEAM)];
    }
}

// Each pass but the first has a table of PART twiddles.
#define NEXT_PASS(done, table)                                                       \
    exchange(v, plane, member, (done) / POINTS);                                     \
    fft_pass(v, twiddles + (table) * PART, member, done,                             \
             PART / (done) < POINTS ? PART / (done) : POINTS)

INLINE void fft(point *v, __local float *plane, __global const float2 *restrict twiddles,
                uint member)
{
    fft_pass(v, twiddles, member, 1, POINTS);
    NEXT_PASS(POINTS, 0);
#if PART > POINTS * POINTS
    NEXT_PASS(POINTS * POINTS, 1);
#endif
#if PART > POINTS * POINTS * POINTS
    NEXT_PASS(POINTS * POINTS * POINTS, 2);
#endif
}

__kernel __attribute__((reqd_work_group_size(TEAM * TEAMS, 1, 1)))
void spectrum(SOURCE_ARGS, __global const float *restrict window,
              __global const float2 *restrict twiddles, __global const float2 *restrict parts,
              const uint4 cut, const uint pieces, const float4 scale,
#if WRITE_DB
              __global float *restrict spectra_db
#else
              __global row_t *restrict rows, __global float *restrict piece_traces,
              __global uint *restrict piece_good
#endif
              )
{
    __local float planes[TEAMS * EXCHANGE_PLANES * EXCHANGE_WORDS];
    const uint team = get_local_id(0) / TEAM, member = get_local_id(0) % TEAM;
    const uint first_piece = get_group_id(0) / SPLIT * TEAMS, piece = first_piece + team;
    const uint column = get_group_id(0) % SPLIT * PART + member;
    const uint2 span = piece_span(cut, piece);

    // Teams share barriers, so all of them go round as often as the busiest.
    uint rounds = 0;
    for (uint other = 0; other < TEAMS; other++)
        rounds = max(rounds, piece_span(cut, first_piece + other).y);

#if !WRITE_DB
    float highest[POINTS], lowest[POINTS], sum[POINTS];
    uint good = 0;
    UNROLL for (int i = 0; i < POINTS; i++) {
        highest[i] = sum[i] = 0.0f;
        lowest[i] = MAXFLOAT;
    }
#endif

    for (uint round = 0; round < rounds; round++) {
        const uint index = min(span.x + round, cut.x - 1);
        const size_t at = (size_t)index * FFT_SIZE;
        point v[POINTS];
#if SPLIT > 1
        UNROLL for (int i = 0; i < POINTS; i++) {
            const float2 x = (parts + at + column)[i * TEAM];
            v[i] = (point){x.x, x.y};
        }
#else
        load_windowed(v, POINTS, first_sample(seam, samples, layout, index), window, layout.y,
                      member, TEAM);
#endif
        fft(v, planes + team * EXCHANGE_PLANES * EXCHANGE_WORDS, twiddles, member);

        if (round < span.y) {
            float power[POINTS];
            UNROLL for (int i = 0; i < POINTS; i++)
                power[i] = v[i].re * v[i].re + v[i].im * v[i].im;
#if WRITE_DB
            UNROLL for (int i = 0; i < POINTS; i++)
                spectra_db[at + bin_of(column + i * TEAM)] =
                    isnan(power[i]) ? NAN : power_to_db(power[i]) + scale.w;
#else
            UNROLL for (int i = 0; i < POINTS; i++)
                (rows + at + column)[i * TEAM] = power_to_row(power[i], scale);
            if (!isnan(power[0])) {
                good++;
                UNROLL for (int i = 0; i < POINTS; i++) {
                    highest[i] = fmax(highest[i], power[i]);
                    lowest[i] = fmin(lowest[i], power[i]);
                    sum[i] += power[i];
                }
            }
#endif
        }
    }

#if !WRITE_DB
    if (piece < pieces) {
        __global float *traces = piece_traces + (size_t)piece * PLANES * PITCH + column;
        UNROLL for (int i = 0; i < POINTS; i++) {
            traces[PLANE_MAX * PITCH + i * TEAM] = highest[i];
            traces[PLANE_MIN * PITCH + i * TEAM] = lowest[i];
            traces[PLANE_SUM * PITCH + i * TEAM] = sum[i];
        }
        if (column == 0)
            piece_good[piece] = good;
    }
#endif
}
