// Samples to spectra, shaped for CPUs: one work-item is one thread, working on eight lanes.
//
// Sample 8m + l goes to lane l of point m. In-place passes transform all lanes at once, leaving
// the points in digit-reversed order. A last pass transposes blocks of eight points to transform
// across the lanes, and reduces the bins while they are still in registers.
#include "batch.cl"
#include "dft.cl"
#include "levels.cl"
#include "samples.cl"
#include "watch.cl"

#define DEPTH (FFT_SIZE / 8)

#if SAMPLE_TYPE == CF32
#define PACKED float16
#elif SAMPLE_TYPE == SC16
#define PACKED short16
#elif SAMPLE_TYPE == SC8
#define PACKED char16
#elif SAMPLE_TYPE == CU8
#define PACKED uchar16
#else
#define PACKED float8
#endif
// Samples are read where the caller holds them, at any alignment.
typedef struct __attribute__((packed)) {
    PACKED lanes;
} unaligned_samples;

INLINE point load_point(__global const sample_t *restrict samples, uint first, uint length)
{
    if (ZERO_PADDED && first + 8 > length) {
        union { float lane[8]; real all; } re = {.all = 0.0f}, im = {.all = 0.0f};
        for (uint i = first; i < length; i++) {
            const __global component_t *parts = (const __global component_t *)(samples + i);
            re.lane[i - first] = parts[0] - SAMPLE_ZERO;
            im.lane[i - first] = SAMPLE_TYPE == F32 ? 0.0f : parts[1] - SAMPLE_ZERO;
        }
        return (point){re.all, im.all};
    }
    const PACKED x = ((__global const unaligned_samples *)(samples + first))->lanes;
#if SAMPLE_TYPE == F32
    return (point){x, (real)0.0f};
#elif SAMPLE_TYPE == SC16
    return (point){to_real(as_int8(x) << 16 >> 16), to_real(as_int8(x) >> 16)};
#elif SAMPLE_TYPE == CU8
    return (point){to_real(x.even) - SAMPLE_ZERO, to_real(x.odd) - SAMPLE_ZERO};
#else
    return (point){to_real(x.even), to_real(x.odd)};
#endif
}

// Finishes one butterfly of a pass over `span` points. twiddles[k] is exp(-2 pi i k / DEPTH).
INLINE void finish_butterfly(point *v, __global point *restrict to,
                             __global const float2 *restrict twiddles, uint i, const int span,
                             const int radix)
{
    dft(v, radix, 1);
    FOR_EACH(q, radix) {
        if (q && span > radix) {
            __global const float *w = (__global const float *)(twiddles + i * q * (DEPTH / span));
            v[q] = rotate_point(v[q], (real)w[0], (real)w[1]);
        }
        to[q * (span / radix)].re = v[q].re;
        to[q * (span / radix)].im = v[q].im;
    }
}

// Returns whether the spectrum is good.
INLINE bool first_pass(__global point *restrict work, __global const sample_t *restrict samples,
                       uint length, __global const real *restrict window,
                       __global const float2 *restrict twiddles)
{
    whole largest = 0; // As bits, so that NaN and Inf are larger than any number.
    for (uint i = 0; i < DEPTH / RADIX_0; i++) {
        point v[RADIX_0];
        UNROLL for (int q = 0; q < RADIX_0; q++) {
            const uint m = i + q * (DEPTH / RADIX_0);
            const point x = load_point(samples, 8 * m, length);
            if (FLOAT_SAMPLES) {
                const whole re = as_whole(x.re) & 0x7fffffff, im = as_whole(x.im) & 0x7fffffff;
                const whole both = larger(re, im);
                largest = larger(both, largest);
            }
            v[q] = (point){x.re * window[m], x.im * window[m]};
        }
        finish_butterfly(v, work + i, twiddles, i, DEPTH, RADIX_0);
    }
    return !any_lane(largest > as_int(LARGEST_SAMPLE));
}

INLINE void later_pass(__global point *restrict work, __global const float2 *restrict twiddles,
                       const int span, const int radix)
{
    if (radix == 1)
        return;
    for (uint block = 0; block < DEPTH; block += span) {
        for (uint i = 0; i < span / radix; i++) {
            __global point *at = work + block + i;
            point v[32];
            FOR_EACH(q, radix)
                v[q] = (point){at[q * (span / radix)].re, at[q * (span / radix)].im};
            finish_butterfly(v, at, twiddles, i, span, radix);
        }
    }
}

// Pairs, then pairs of pairs, then halves: each step is one shuffle instruction per vector.
INLINE void transpose(real *v)
{
    real a[8], b[8];
    UNROLL for (int i = 0; i < 8; i += 2) {
        const float16 both = (float16)(v[i], v[i + 1]);
        a[i] = both.s08194c5d;
        a[i + 1] = both.s2a3b6e7f;
    }
    UNROLL for (int i = 0; i < 4; i++) {
        const int from = i / 2 * 4 + i % 2;
        const float16 both = (float16)(a[from], a[from + 2]);
        b[2 * i] = both.s018945cd;
        b[2 * i + 1] = both.s23ab67ef;
    }
    UNROLL for (int i = 0; i < 4; i++) {
        v[i] = (real)(b[i].lo, b[i + 4].lo);
        v[i + 4] = (real)(b[i].hi, b[i + 4].hi);
    }
}

// Where the passes leave the point of frequency k.
INLINE uint position_of(uint k)
{
    return k % RADIX_0 * (DEPTH / RADIX_0) + k / RADIX_0 % RADIX_1 * (RADIX_2 * RADIX_3)
        + k / (RADIX_0 * RADIX_1) % RADIX_2 * RADIX_3 + k / (RADIX_0 * RADIX_1 * RADIX_2);
}

// power[q] gets the eight bins from 8 * block + q * DEPTH.
INLINE void last_pass(real *power, __global const point *restrict work,
                      __global const point *restrict lane_twiddles, uint block)
{
    real re[8], im[8];
    point v[8];
    UNROLL for (int j = 0; j < 8; j++) {
        __global const point *x = work + position_of(8 * block) + position_of(j);
        __global const point *w = lane_twiddles + 8 * block + j;
        const point turned = rotate_point((point){x->re, x->im}, w->re, w->im);
        re[j] = turned.re;
        im[j] = turned.im;
    }
    transpose(re);
    transpose(im);
    UNROLL for (int l = 0; l < 8; l++)
        v[l] = (point){re[l], im[l]};
    dft(v, 8, 1);
    UNROLL for (int q = 0; q < 8; q++)
        power[q] = v[q].re * v[q].re + v[q].im * v[q].im;
}

#if LEVELS <= 256
typedef uchar8 row8_t;
#define to_rows(x) CONVERT(uchar8, x)
#else
typedef ushort8 row8_t;
#define to_rows(x) CONVERT(ushort8, x)
#endif

#if WATCH
INLINE void watch_bins(const real *power, uint block, WATCH_ARGS)
{
    real excess = 0.0f;
    UNROLL for (int q = 0; q < 8; q++) {
        const real product = power[q] * gains[block + q * (DEPTH / 8)];
        excess = larger(product, excess);
    }
    if (!any_lane(excess > limits.x))
        return;
    union { real all[8]; float bin[64]; } powers;
    UNROLL for (int q = 0; q < 8; q++)
        powers.all[q] = power[q];
    uint4 seen = *(__global uint4 *)sightings;
    for (uint i = 0; i < 64; i++) {
        const uint bin = 8 * block + i / 8 * DEPTH + i % 8;
        seen = note_bin(seen, powers.bin[i], ((__global const float *)gains)[bin], limits, bin);
    }
    *(__global uint4 *)sightings = seen;
}
#endif

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void spectrum(SOURCE_ARGS, __global const real *restrict window,
              __global const point *restrict lane_twiddles, __global point *restrict scratch,
              const uint4 cut, const uint pieces, const float4 scale,
#if WRITE_DB
              __global real *restrict spectra_db
#else
              __global row8_t *restrict rows, __global real *restrict piece_traces,
              __global uint *restrict piece_good
#endif
#if WATCH
              , WATCH_ARGS
#endif
              )
{
    __global const float2 *twiddles = (__global const float2 *)(lane_twiddles + DEPTH);
    __global point *work = scratch + get_global_id(0) * DEPTH;
    const uint2 mine = part_of((uint2)(0, pieces), get_global_id(0), get_global_size(0));

    for (uint piece = mine.x; piece < mine.x + mine.y; piece++) {
        const uint2 span = piece_span(cut, piece);
#if !WRITE_DB
        __global real *traces = piece_traces + (size_t)piece * PLANES * DEPTH;
        __global real *highest = traces + PLANE_MAX * DEPTH, *lowest = traces + PLANE_MIN * DEPTH;
        __global real *sum = traces + PLANE_SUM * DEPTH;
        for (uint i = 0; i < DEPTH; i++) {
            highest[i] = sum[i] = 0.0f;
            lowest[i] = MAXFLOAT;
        }
        piece_good[piece] = 0;
#endif
        for (uint index = span.x; index < span.x + span.y; index++) {
            const size_t at = (size_t)index * DEPTH;
            if (!first_pass(work, first_sample(seam, samples, layout, index), layout.y, window,
                            twiddles)) {
                for (uint i = 0; i < DEPTH; i++)
#if WRITE_DB
                    spectra_db[at + i] = NAN;
#else
                    rows[at + i] = (row_t)scale.z;
#endif
                continue;
            }
            __global const sample_t *next = first_sample(seam, samples, layout, index + 1);
            later_pass(work, twiddles, RADIX_1 * RADIX_2 * RADIX_3, RADIX_1);
            later_pass(work, twiddles, RADIX_2 * RADIX_3, RADIX_2);
            later_pass(work, twiddles, RADIX_3, RADIX_3);

            for (uint block = 0; block < DEPTH / 8; block++) {
                // The first pass reads in strides that the processor's own prefetcher misses.
                UNROLL for (uint byte = 0; byte < 64 * sizeof(sample_t); byte += 64)
                    prefetch_line((__global const char *)(next + 64 * block) + byte);
                real power[8];
                last_pass(power, work, lane_twiddles, block);
                UNROLL for (int q = 0; q < 8; q++) {
                    const uint i = block + q * (DEPTH / 8);
#if WRITE_DB
                    spectra_db[at + i] = power_to_db(power[q]) + scale.w;
#else
                    const real high = highest[i], low = lowest[i];
                    highest[i] = larger(power[q], high);
                    lowest[i] = smaller(power[q], low);
                    sum[i] += power[q];
                    rows[at + i] = to_rows(power_to_row(power[q], scale));
#endif
                }
#if WATCH
                watch_bins(power, block, gains, limits, sightings + 4 * (size_t)index);
#endif
            }
#if !WRITE_DB
            piece_good[piece]++;
#endif
        }
    }
}
