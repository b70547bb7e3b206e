// Samples to spectra, shaped for GPUs.
//
// A team of work-items does one FFT, each item holding POINTS points in registers. Passes are
// Stockham steps, with an exchange through local memory between them. The team works through one
// piece of the batch and keeps that piece's max, min and summed power in registers, so the only
// thing written per bin is its histogram row. With WRITE_DB it writes every spectrum in dB instead.
//
// An FFT too large for one work-group is split: `split_spectrum` does the first pass through
// global memory and leaves SPLIT smaller FFTs. Past 32 of those, `split_again` does a second.
//
// PITCH is FFT_SIZE, or half of it if only the first half of the bins is wanted. With PFB_TAPS
// above 1, that many stretches of FFT_SIZE samples are weighted and summed before the FFT.
#include "batch.cl"
#include "columns.cl"
#include "dft.cl"
#include "levels.cl"
#include "samples.cl"
#include "watch.cl"

#define PART (FFT_SIZE / SPLIT)
// How many of an item's points become bins.
#define KEPT (POINTS / (FFT_SIZE / PITCH))

// One word of padding per bank row keeps the exchange's strided writes free of bank conflicts.
#define padded(i) ((i) + (i) / 32)
#define EXCHANGE_WORDS padded(PART)

// Four neighbouring columns hold an item's points i to i + 3, when i is a multiple of 4.
#define quad_at(values, i) \
    (float4)((values)[i], (values)[(i) + 1], (values)[(i) + 2], (values)[(i) + 3])

// Reads an item's share of a table that is in the order of the columns.
INLINE void load_quads(float *values, __global const float4 *restrict from, const int count)
{
    UNROLL for (int i = 0; i < POINTS; i += 4) {
        const float4 four = i < count ? from[i / 4 * TEAM] : (float4)0.0f;
        values[i] = four.x;
        values[i + 1] = four.y;
        values[i + 2] = four.z;
        values[i + 3] = four.w;
    }
}

// The first pass is that of the whole FFT, or the one that splits it.
#define FIRST_RADIX (SPLIT > 1 ? FIRST_SPLIT : POINTS)
#define FIRST_STRIDE (FFT_SIZE / FIRST_RADIX)
#define SECOND_SPLIT (SPLIT / FIRST_SPLIT)

// Adds the weighted samples first, first + FIRST_STRIDE, ... Returns the largest part of any.
INLINE float add_weighted(float *re, float *im, __global const sample_t *restrict samples,
                          __global const float *restrict window, uint length, uint first,
                          const bool begins)
{
    REGISTERS(float, taps, FIRST_RADIX);
#if SPLIT > 1
    UNROLL for (int i = 0; i < FIRST_RADIX; i++)
        taps[i] = window[first + i * FIRST_STRIDE];
#else
    load_quads(taps, (__global const float4 *)window + first, POINTS);
#endif
    __global const sample_t *from = samples + first;
    float largest = 0.0f;
    UNROLL for (int i = 0; i < FIRST_RADIX; i++) {
        const bool inside = !ZERO_PADDED || first + i * FIRST_STRIDE < length;
        const float2 x = inside ? unpack_sample(from[i * FIRST_STRIDE]) : (float2)0.0f;
        largest = fmax(largest, fmax(fabs(x.x), fabs(x.y)));
        re[i] = begins ? x.x * taps[i] : x.x * taps[i] + re[i];
        im[i] = begins ? x.y * taps[i] : x.y * taps[i] + im[i];
    }
    return largest;
}

INLINE void load_windowed(float *re, float *im, __global const sample_t *restrict samples,
                          __global const float *restrict window, uint length, uint first)
{
    float largest = add_weighted(re, im, samples, window, length, first, true);
#if PFB_TAPS > 1
    _Pragma("unroll 1") for (uint at = FFT_SIZE; at < PFB_TAPS * FFT_SIZE; at += FFT_SIZE)
        largest = fmax(largest, add_weighted(re, im, samples + at, window + at, 0, first, false));
#endif
    // The FFT carries one NaN into every bin, which tells the whole team without a barrier.
    if (FLOAT_SAMPLES && largest > LARGEST_SAMPLE)
        re[0] = im[0] = NAN;
}

// Ends a pass that splits an FFT in `radix` parts: each result is turned by its twiddle.
#define PUT_PARTS(radix, to, twiddles, stride)                                                 \
    UNROLL for (int r = 0; r < (radix); r++) {                                                 \
        const float2 w = r ? (twiddles)[r * (stride)] : (float2)(1.0f, 0.0f);                  \
        const float x = re[reversed(r, radix)], y = im[reversed(r, radix)];                    \
        (to)[r * (stride)] = (float2)(x * w.x - y * w.y, x * w.y + y * w.x);                   \
    }

#if SPLIT > 1
__kernel void split_spectrum(SOURCE_ARGS, __global const float *restrict window,
                             __global const float2 *restrict twiddles,
                             __global float2 *restrict parts)
{
    const uint i = get_global_id(0) % FIRST_STRIDE, spectrum = get_global_id(0) / FIRST_STRIDE;
    float re[FIRST_SPLIT], im[FIRST_SPLIT];
    load_windowed(re, im, first_sample(seam, samples, layout, spectrum), window, layout.y, i);
    DFT(FIRST_SPLIT);
    PUT_PARTS(FIRST_SPLIT, parts + (size_t)spectrum * FFT_SIZE + i, twiddles + i, FIRST_STRIDE);
}
#endif

#if SECOND_SPLIT > 1
// It works in place, so that part r + FIRST_SPLIT * s ends up in slot SECOND_SPLIT * r + s.
__kernel void split_again(__global const float2 *restrict twiddles, __global float2 *restrict parts)
{
    const uint i = get_global_id(0) % PART;
    __global float2 *points = parts + get_global_id(0) / PART * FIRST_STRIDE + i;
    float re[SECOND_SPLIT], im[SECOND_SPLIT];
    UNROLL for (int r = 0; r < SECOND_SPLIT; r++) {
        const float2 x = points[r * PART];
        re[r] = x.x;
        im[r] = x.y;
    }
    DFT(SECOND_SPLIT);
    PUT_PARTS(SECOND_SPLIT, points, twiddles + i, PART);
}
#endif
#define slot_of(part) ((part) % FIRST_SPLIT * SECOND_SPLIT + (part) / FIRST_SPLIT)

// The factors of one butterfly, in the pass that follows passes whose radices multiply to `done`.
INLINE void load_factors(float *w_re, float *w_im, const int radix,
                         __global const float2 *restrict twiddles, uint position, const int done)
{
    if (radix == 2) {
        w_re[0] = twiddles[position % done].x;
        w_im[0] = twiddles[position % done].y;
    }
    UNROLL for (int i = 0; i < POINTS / 4; i++) {
        if (i < radix / 4) {
            const float4 two = ((__global const float4 *)twiddles + position % done)[i * done];
            w_re[2 * i] = two.x;
            w_im[2 * i] = two.y;
            w_re[2 * i + 1] = two.z;
            w_im[2 * i + 1] = two.w;
        }
    }
}

INLINE void put_plane(const float *values, __local float *plane, uint member, const int done)
{
    // The sum of `to` and each offset carries across no bank row, so they can be padded apart.
    const uint to = padded(member / done * done * POINTS + member % done);
    UNROLL for (int i = 0; i < POINTS; i++)
        plane[to + padded(i * done)] = values[reversed(i, POINTS)];
}

// Volatile, or PoCL 7.1 repeats these loads after the next barrier, and gets the other parts.
INLINE void get_plane(float *values, volatile __local float *plane, uint member)
{
    UNROLL for (int i = 0; i < POINTS; i++)
        values[i] = plane[padded(member) + padded(i * TEAM)];
}

// Hands the results of a pass of radix POINTS to the items that need them next.
// With one plane of local memory, real and imaginary parts take turns.
INLINE void exchange(float *re, float *im, __local float *plane, uint member, const int done)
{
    __local float *second = plane + (EXCHANGE_PLANES - 1) * EXCHANGE_WORDS;
    barrier(CLK_LOCAL_MEM_FENCE);
    put_plane(re, plane, member, done);
#if EXCHANGE_PLANES == 1
    barrier(CLK_LOCAL_MEM_FENCE);
    get_plane(re, plane, member);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    put_plane(im, second, member, done);
    barrier(CLK_LOCAL_MEM_FENCE);
#if EXCHANGE_PLANES == 2
    get_plane(re, plane, member);
#endif
    get_plane(im, second, member);
}

INLINE void middle_pass(float *re, float *im, __local float *plane,
                        __global const float2 *restrict twiddles, uint member, const int done)
{
    REGISTERS(float, w_re, POINTS / 2);
    REGISTERS(float, w_im, POINTS / 2);
    load_factors(w_re, w_im, POINTS, twiddles, member, done);
    TWIDDLED_DFT(POINTS);
    exchange(re, im, plane, member, done);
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

#define LAST_BUTTERFLIES (POINTS / LAST_RADIX)

// Butterfly b of the last pass takes every LAST_BUTTERFLIES-th point, and gives those bins' power.
INLINE void last_butterfly(float *power, const float *all_re, const float *all_im,
                           __global const float2 *restrict twiddles, uint member, const int b)
{
    REGISTERS(float, re, LAST_RADIX);
    REGISTERS(float, im, LAST_RADIX);
    REGISTERS(float, w_re, POINTS / 2);
    REGISTERS(float, w_im, POINTS / 2);
    UNROLL for (int q = 0; q < LAST_RADIX; q++) {
        re[q] = all_re[b + q * LAST_BUTTERFLIES];
        im[q] = all_im[b + q * LAST_BUTTERFLIES];
    }
    load_factors(w_re, w_im, LAST_RADIX, twiddles, member + b * TEAM, BEFORE_LAST);
    TWIDDLED_DFT(LAST_RADIX);
    UNROLL for (int q = 0; q < LAST_RADIX; q++)
        power[b + reversed(q, LAST_RADIX) * LAST_BUTTERFLIES] = re[q] * re[q] + im[q] * im[q];
}

// Index i is point member + i * TEAM, of the input and of `power` alike.
// Each pass after the first has a row of PART / 2 twiddles.
INLINE void fft_power(float *power, float *re, float *im, __local float *plane,
                      __global const float2 *restrict twiddles, uint member)
{
    DFT(POINTS);
    exchange(re, im, plane, member, 1);
    if (MIDDLE_PASSES > 0)
        middle_pass(re, im, plane, twiddles, member, POINTS);
    if (MIDDLE_PASSES > 1)
        middle_pass(re, im, plane, twiddles + PART / 2, member, POINTS * POINTS);
    UNROLL for (int b = 0; b < LAST_BUTTERFLIES; b++)
        last_butterfly(power, re, im, twiddles + MIDDLE_PASSES * PART / 2, member, b);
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
INLINE void watch_bins(const float *power, uint first_quad, WATCH_ARGS)
{
    REGISTERS(float, gain, POINTS);
    float excess = 0.0f;
    load_quads(gain, (__global const float4 *)gains + first_quad, KEPT);
    UNROLL for (int i = 0; i < KEPT; i++)
        excess = fmax(excess, power[i] * gain[i]);
    if (!(excess > limits.x))
        return;
    // Read again, so that the gains need no registers on the usual path.
    __global const volatile float *again = gains + 4 * first_quad;
    const uint first_bin = bin_of(4 * first_quad);
    sightings[0] = 1;
    UNROLL for (int i = 0; i < KEPT; i++) {
        const uint bin = first_bin + i * TEAM * SPLIT;
        const uint4 seen = sighting(power[i], again[i / 4 * 4 * TEAM + i % 4], limits, bin);
        if (seen.x) {
            atomic_max(zone_of(bin), seen.x);
            atomic_max(zone_of(bin) + 1, seen.y);
            atomic_max(zone_of(bin) + 2, seen.z);
            atomic_max(zone_of(bin) + 3, seen.w);
        }
    }
}
#endif

__kernel __attribute__((reqd_work_group_size(TEAM * TEAMS, 1, 1)))
void spectrum(SOURCE_ARGS, __global const float *restrict window,
              __global const float2 *restrict twiddles, __global const float2 *restrict parts,
              const uint4 cut, const uint pieces, const float4 scale,
#if CORRECTED
              __global const float4 *restrict corrections,
#endif
#if WRITE_POWER
              __global ushort *restrict powers, const uint first_row
#elif WRITE_DB
              __global float *restrict spectra_db
#else
              __global row4_t *restrict rows, __global float4 *restrict piece_traces,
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
    const uint part = get_group_id(0) % SPLIT, first_quad = part * (PART_COLUMNS / 4) + member;
    const uint2 span = piece_span(cut, piece);

    // Teams share barriers, so all of them go round as often as the busiest.
    uint rounds = 0;
    for (uint other = 0; other < TEAMS; other++)
        rounds = max(rounds, piece_span(cut, first_piece + other).y);

#if !WRITE_DB
    float highest[KEPT], lowest[KEPT], sum[KEPT], squares[KEPT];
    uint good = 0;
    UNROLL for (int i = 0; i < KEPT; i++) {
        highest[i] = sum[i] = squares[i] = 0.0f;
        lowest[i] = MAXFLOAT;
    }
#endif

    for (uint round = 0; round < rounds; round++) {
        const uint index = min(span.x + round, cut.x - 1);
        const uint next = min(index + 1, cut.x - 1);
        const size_t at = (size_t)index * PITCH;
        // Always 0, which the compiler cannot know. Otherwise it loads the window and twiddles
        // ahead of the loop: a gain if they fit in registers, and a loss if they spill.
        const uint anew = RELOAD_TABLES ? index >> 31 : 0;
        float re[POINTS], im[POINTS], power[POINTS];
#if SPLIT > 1
        __global const float2 *own = parts + slot_of(part) * PART;
        UNROLL for (int i = 0; i < POINTS; i++) {
            const float2 x = (own + (size_t)index * FFT_SIZE + member)[i * TEAM];
            re[i] = x.x;
            im[i] = x.y;
        }
        fetch_ahead(own + (size_t)next * FFT_SIZE, PART * 8, member);
#else
        load_windowed(re, im, first_sample(seam, samples, layout, index), window + 4 * anew,
                      layout.y, member);
        fetch_ahead(first_sample(seam, samples, layout, next) + (PFB_TAPS - 1) * FFT_SIZE,
                    (ZERO_PADDED ? layout.y : FFT_SIZE) * sizeof(sample_t), member);
#endif
        fft_power(power, re, im, planes + team * EXCHANGE_PLANES * EXCHANGE_WORDS,
                  twiddles + 2 * anew, member);
#if CORRECTED
        float factors[POINTS];
        load_quads(factors, corrections + (index >> 31) + first_quad, KEPT);
        UNROLL for (int i = 0; i < KEPT; i++)
            power[i] *= factors[i];
#endif

        if (round < span.y) {
#if WRITE_POWER
            __global ushort *to = powers + (size_t)first_row * PITCH + at + member * SPLIT + part;
            UNROLL for (int i = 0; i < KEPT; i++)
                to[i * TEAM * SPLIT] = short_power(power[i]);
#elif WRITE_DB
            UNROLL for (int i = 0; i < KEPT; i++)
                (spectra_db + at + member * SPLIT + part)[i * TEAM * SPLIT] =
                    isnan(power[i]) ? NAN : power_to_db(power[i]) + scale.w;
#else
            __global row4_t *to = rows + at / 4 + first_quad;
            UNROLL for (int i = 0; i < KEPT; i += 4)
                to[i / 4 * TEAM] = (row4_t)((row_t)power_to_row(power[i], scale),
                                            (row_t)power_to_row(power[i + 1], scale),
                                            (row_t)power_to_row(power[i + 2], scale),
                                            (row_t)power_to_row(power[i + 3], scale));
            if (!isnan(power[0])) {
                good++;
                UNROLL for (int i = 0; i < KEPT; i++) {
                    highest[i] = fmax(highest[i], power[i]);
                    lowest[i] = fmin(lowest[i], power[i]);
                    sum[i] += power[i];
                    if (HAS_SQUARES)
                        squares[i] += power[i] * power[i];
                }
            }
#endif
#if WATCH
            watch_bins(power, first_quad, gains + 4 * (index >> 31), limits, sightings_of(index));
#endif
        }
    }

#if !WRITE_DB
    if (piece < pieces) {
        __global float4 *traces = piece_traces + (size_t)piece * PLANES * (PITCH / 4) + first_quad;
        UNROLL for (int i = 0; i < KEPT; i += 4) {
            traces[(PLANE_MAX * PITCH + i * TEAM) / 4] = quad_at(highest, i);
            traces[(PLANE_MIN * PITCH + i * TEAM) / 4] = quad_at(lowest, i);
            traces[(PLANE_SUM * PITCH + i * TEAM) / 4] = quad_at(sum, i);
            if (HAS_SQUARES)
                traces[(PLANE_SQUARES * PITCH + i * TEAM) / 4] = quad_at(squares, i);
        }
        if (first_quad == 0)
            piece_good[piece] = good;
    }
#endif
}
