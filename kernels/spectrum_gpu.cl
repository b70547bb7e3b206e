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
#include "watch.cl"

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

// One butterfly of the pass that follows passes whose radices multiply to `done`.
INLINE void twiddled_dft(point *v, const int radix, const int stride,
                         __global const float2 *restrict twiddles, uint position, const int done)
{
    __global const float2 *mine = twiddles + position % done;
    FOR_EACH(q, radix) {
        if (q) {
            const float2 w = mine[q * done];
            v[q * stride] = rotate_point(v[q * stride], w.x, w.y);
        }
    }
    dft(v, radix, stride);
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
    // Volatile, or PoCL 7.1 repeats these loads after the barrier, and gets the imaginary parts.
    UNROLL for (int i = 0; i < POINTS; i++)
        v[i].re = ((volatile __local float *)plane)[from + padded(i * TEAM)];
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

// Every pass has radix POINTS but the last, which takes what is left.
#if PART > POINTS * POINTS * POINTS
#define MIDDLE_PASSES 2
#define BEFORE_LAST (POINTS * POINTS * POINTS)
#elif PART > POINTS * POINTS
#define MIDDLE_PASSES 1
#define BEFORE_LAST (POINTS * POINTS)
#else
#define MIDDLE_PASSES 0
#define BEFORE_LAST POINTS
#endif
#define LAST_RADIX (PART / BEFORE_LAST)

// v[i] is point member + i * TEAM, before and after. Each later pass has a row of PART twiddles.
INLINE void fft(point *v, __local float *plane, __global const float2 *restrict twiddles,
                uint member)
{
    dft(v, POINTS, 1);
    exchange(v, plane, member, 1);
#if MIDDLE_PASSES > 0
    twiddled_dft(v, POINTS, 1, twiddles, member, POINTS);
    exchange(v, plane, member, POINTS);
#endif
#if MIDDLE_PASSES > 1
    twiddled_dft(v, POINTS, 1, twiddles + PART, member, POINTS * POINTS);
    exchange(v, plane, member, POINTS * POINTS);
#endif
    UNROLL for (int b = 0; b < POINTS / LAST_RADIX; b++)
        twiddled_dft(v + b, LAST_RADIX, POINTS / LAST_RADIX, twiddles + MIDDLE_PASSES * PART,
                     member + b * TEAM, BEFORE_LAST);
}

// So few work-items fit beside these registers that none would be left to hide a wait for memory.
// The team has its next input brought to the cache instead. OpenCL's own prefetch does nothing.
INLINE void fetch_ahead(__global const void *input, const uint bytes, uint member)
{
#ifdef __NV_CL_C_VERSION
    for (uint at = member * 128; at < bytes; at += TEAM * 128)
        asm volatile("prefetch.global.L2 [%0];" ::"l"((__global const char *)input + at));
#endif
}

#if WATCH
INLINE void watch_bins(const float *power, uint column, WATCH_ARGS)
{
    float excess = 0.0f;
    UNROLL for (int i = 0; i < POINTS; i++)
        excess = fmax(excess, power[i] * (gains + column)[i * TEAM]);
    if (!(excess > limits.x))
        return;
    // Read again, so that the gains need no registers on the usual path.
    __global const volatile float *again = gains + column;
    uint4 seen = 0;
    UNROLL for (int i = 0; i < POINTS; i++)
        seen = note_bin(seen, power[i], again[i * TEAM], limits, bin_of(column + i * TEAM));
    atomic_max(sightings, seen.x);
    atomic_max(sightings + 1, seen.y);
    atomic_max(sightings + 2, seen.z);
    atomic_max(sightings + 3, seen.w);
}
#endif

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
#if WATCH
              , WATCH_ARGS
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
        const uint next = min(index + 1, cut.x - 1);
        const size_t at = (size_t)index * FFT_SIZE;
        // Always 0, which the compiler cannot know. Otherwise it loads the window and twiddles
        // ahead of the loop: a gain if they fit in registers, and a loss if they spill.
        const uint anew = RELOAD_TABLES ? index >> 31 : 0;
        point v[POINTS];
#if SPLIT > 1
        UNROLL for (int i = 0; i < POINTS; i++) {
            const float2 x = (parts + at + column)[i * TEAM];
            v[i] = (point){x.x, x.y};
        }
        fetch_ahead(parts + (size_t)next * FFT_SIZE + column - member, PART * 8, member);
#else
        load_windowed(v, POINTS, first_sample(seam, samples, layout, index), window + anew,
                      layout.y, member, TEAM);
        fetch_ahead(first_sample(seam, samples, layout, next),
                    (ZERO_PADDED ? layout.y : FFT_SIZE) * sizeof(sample_t), member);
#endif
        fft(v, planes + team * EXCHANGE_PLANES * EXCHANGE_WORDS, twiddles + anew, member);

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
#if WATCH
            watch_bins(power, column, gains + (index >> 31), limits, sightings + 4 * (size_t)index);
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
