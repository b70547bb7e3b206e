// Samples to spectra, shaped for CPUs: one work-item is one thread, working on 8 or 16 lanes.
//
// The first pass has radix LANES, and transposes its results, so that lane l goes on to make the
// bins l, l + LANES, ... No later pass crosses lanes. Those work in place on DEPTH points, each a
// vector of real parts and one of imaginary parts. The last reduces its bins while they are still
// in registers, and leaves them in bit-reversed order (see columns.cl), so that every table is
// read and written from front to back.
#include "batch.cl"
#include "columns.cl"
#include "dft.cl"
#include "levels.cl"
#include "samples.cl"
#include "watch.cl"

#define DEPTH (FFT_SIZE / LANES)
// The later passes finish this many points before they go on, while those are in the nearest cache.
#define CHUNK (FFT_SIZE < 1024 ? DEPTH : 1024 / LANES)

#if FLOAT_SAMPLES
#define LOADED float
#elif SAMPLE_TYPE == SC16
#define LOADED int
#elif SAMPLE_TYPE == SC8
#define LOADED short
#else
#define LOADED ushort
#endif
// Samples are read where the caller holds them, which need not be on a vector's boundary.
typedef struct __attribute__((packed, aligned(sizeof(LOADED)))) {
    WIDE(LOADED) lanes;
} unaligned;

INLINE void load_samples(real *re, real *im, __global const sample_t *restrict samples, uint first,
                         uint length)
{
    if (ZERO_PADDED && first + LANES > length) {
        union { float lane[LANES]; real all; } some_re = {.all = 0.0f}, some_im = {.all = 0.0f};
        for (uint i = first; i < length; i++) {
            const __global component_t *parts = (const __global component_t *)(samples + i);
            some_re.lane[i - first] = parts[0] - SAMPLE_ZERO;
            some_im.lane[i - first] = SAMPLE_TYPE == F32 ? 0.0f : parts[1] - SAMPLE_ZERO;
        }
        *re = some_re.all;
        *im = some_im.all;
        return;
    }
    __global const unaligned *from = (__global const unaligned *)(samples + first);
#if SAMPLE_TYPE == F32
    *re = from->lanes;
    *im = 0.0f;
#elif SAMPLE_TYPE == CF32
    const real low = from[0].lanes, high = from[1].lanes;
    *re = (real)(low.even, high.even);
    *im = (real)(low.odd, high.odd);
#else
    // Each lane is a whole sample, with its real part in the low half.
    const int bits = 8 * sizeof(component_t);
    const whole both = CONVERT(int, from->lanes);
    const whole low = SAMPLE_TYPE == CU8 ? both & 0xff : both << (32 - bits) >> (32 - bits);
    *re = to_real(low) - SAMPLE_ZERO;
    *im = to_real(both >> bits) - SAMPLE_ZERO;
#endif
}

#if LANES == 8
// Pairs, then pairs of pairs, then halves: each step is one AVX shuffle for each vector.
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
#else
// Four rounds of sorting even elements before odd ones, at one AVX-512 shuffle for each vector.
INLINE void transpose(real *v)
{
    UNROLL for (int round = 0; round < 4; round++) {
        real sorted[16];
        UNROLL for (int i = 0; i < 8; i++) {
            sorted[i] = (real)(v[2 * i].even, v[2 * i + 1].even);
            sorted[i + 8] = (real)(v[2 * i].odd, v[2 * i + 1].odd);
        }
        UNROLL for (int i = 0; i < 16; i++)
            v[i] = sorted[i];
    }
}
#endif

// Stores one part, real or imaginary, of the LANES points that a butterfly of the first pass makes.
INLINE void store_transposed(__global real *restrict to, const real *results)
{
    REGISTERS(real, v, LANES);
    UNROLL for (int l = 0; l < LANES; l++)
        v[l] = results[reversed(l, LANES)];
    transpose(v);
    UNROLL for (int j = 0; j < LANES; j++)
        to[2 * j] = v[j];
}

// Returns whether the spectrum is good. The window's taps are in the order of their use.
INLINE bool first_pass(__global real *restrict work, __global const sample_t *restrict samples,
                       uint length, __global const real *restrict window)
{
    whole largest = 0; // As bits, so that NaN and Inf are larger than any number.
    for (uint first = 0; first < DEPTH; first += LANES) {
        REGISTERS(real, re, LANES);
        REGISTERS(real, im, LANES);
        UNROLL for (int q = 0; q < LANES; q++) {
            load_samples(re + q, im + q, samples, first + q * DEPTH, length);
            if (FLOAT_SAMPLES) {
                const whole x = as_whole(re[q]) & 0x7fffffff, y = as_whole(im[q]) & 0x7fffffff;
                const whole both = larger(x, y);
                largest = larger(both, largest);
            }
            re[q] *= window[first + q];
            im[q] *= window[first + q];
        }
        DFT(LANES);
        store_transposed(work + 2 * first, re);
        store_transposed(work + 2 * first + 1, im);
    }
    return !any_lane(largest > as_int(LARGEST_SAMPLE));
}

#define HAS_PASS(n) (RADIX_0 == n || RADIX_1 == n || RADIX_2 == n || RADIX_3 == n || RADIX_4 == n \
                     || LAST_RADIX == n)

// One butterfly of a later pass, on points that are `stride` apart. `factors` has radix / 2 real
// parts, then as many imaginary ones.
INLINE void later_butterfly(real *re, real *im, __global const real *restrict from,
                            __global const real *restrict factors, const int radix,
                            const int stride)
{
    REGISTERS(real, w_re, 16);
    REGISTERS(real, w_im, 16);
    FOR_EACH(q, radix / 2) {
        w_re[q] = factors[q];
        w_im[q] = factors[radix / 2 + q];
    }
    FOR_EACH(q, radix) {
        re[q] = from[2 * q * stride];
        im[q] = from[2 * q * stride + 1];
    }
#define DFT_IF_RADIX(n) if (HAS_PASS(n) && radix == n) TWIDDLED_DFT(n)
    DFT_IF_RADIX(2)
    DFT_IF_RADIX(4)
    DFT_IF_RADIX(8)
    DFT_IF_RADIX(16)
    DFT_IF_RADIX(32)
}

// A pass works on blocks of `span` points, each with factors of its own. This does the blocks that
// begin in one chunk, and returns where the next pass's factors are.
INLINE __global const real *later_pass(__global real *restrict work,
                                       __global const real *restrict factors, uint chunk,
                                       const int span, const int radix)
{
    const int stride = span / radix;
    for (uint block = (chunk + span - 1) / span; block * span < chunk + CHUNK; block++) {
        for (uint i = 0; i < stride; i++) {
            __global real *at = work + 2 * (size_t)(block * span + i);
            REGISTERS(real, re, 32);
            REGISTERS(real, im, 32);
            later_butterfly(re, im, at, factors + block * radix, radix, stride);
            FOR_EACH(q, radix) {
                at[2 * q * stride] = re[q];
                at[2 * q * stride + 1] = im[q];
            }
        }
    }
    return factors + DEPTH / stride;
}

// Does every pass but the last on one chunk. A pass that is not needed has radix 1.
INLINE __global const real *middle_passes(__global real *restrict work,
                                          __global const real *restrict factors, uint chunk)
{
    if (RADIX_0 > 1)
        factors = later_pass(work, factors, chunk, DEPTH, RADIX_0);
    if (RADIX_1 > 1)
        factors = later_pass(work, factors, chunk, DEPTH / RADIX_0, RADIX_1);
    if (RADIX_2 > 1)
        factors = later_pass(work, factors, chunk, DEPTH / (RADIX_0 * RADIX_1), RADIX_2);
    if (RADIX_3 > 1)
        factors = later_pass(work, factors, chunk, LAST_RADIX * RADIX_4 * RADIX_3, RADIX_3);
    if (RADIX_4 > 1)
        factors = later_pass(work, factors, chunk, LAST_RADIX * RADIX_4, RADIX_4);
    return factors;
}

#if LEVELS <= 256
typedef WIDE(uchar) rows_t;
#define to_rows(x) CONVERT(uchar, x)
#else
typedef WIDE(ushort) rows_t;
#define to_rows(x) CONVERT(ushort, x)
#endif

#if WATCH
// `power` has the LAST_RADIX vectors from number `first`.
INLINE void watch_bins(const real *power, uint first, WATCH_ARGS)
{
    real excess = 0.0f;
    UNROLL for (int q = 0; q < LAST_RADIX; q++) {
        const real product = power[q] * gains[first + q];
        excess = larger(product, excess);
    }
    if (!any_lane(excess > limits.x))
        return;
    union { real all[LAST_RADIX]; float bin[LAST_RADIX * LANES]; } powers;
    UNROLL for (int q = 0; q < LAST_RADIX; q++)
        powers.all[q] = power[q];
    uint4 seen = *(__global uint4 *)sightings;
    for (uint i = 0; i < LAST_RADIX * LANES; i++) {
        const uint column = first * LANES + i;
        const float gain = ((__global const float *)gains)[column];
        seen = note_bin(seen, powers.bin[i], gain, limits, bin_of(column));
    }
    *(__global uint4 *)sightings = seen;
}
#endif

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void spectrum(SOURCE_ARGS, __global const real *restrict window,
              __global const real *restrict twiddles, __global real *restrict scratch,
              const uint4 cut, const uint pieces, const float4 scale,
#if WRITE_DB
              __global real *restrict spectra_db
#else
              __global rows_t *restrict rows, __global real *restrict piece_traces,
              __global uint *restrict piece_good
#endif
#if WATCH
              , WATCH_ARGS
#endif
              )
{
    __global real *work = scratch + get_global_id(0) * 2 * DEPTH;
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
            if (!first_pass(work, first_sample(seam, samples, layout, index), layout.y, window)) {
                for (uint i = 0; i < DEPTH; i++)
#if WRITE_DB
                    spectra_db[at + i] = NAN;
#else
                    rows[at + i] = (row_t)scale.z;
#endif
                continue;
            }
            __global const sample_t *next = first_sample(seam, samples, layout, index + 1);

            for (uint chunk = 0; chunk < DEPTH; chunk += CHUNK) {
                __global const real *factors = middle_passes(work, twiddles, chunk);
                for (size_t first = chunk; first < chunk + CHUNK; first += LAST_RADIX) {
                    // The first pass reads in strides that the processor's own prefetcher misses.
                    UNROLL for (uint byte = 0; byte < LAST_RADIX * LANES * sizeof(sample_t); byte += 64)
                        prefetch_line((__global const char *)(next + first * LANES) + byte);
                    real re[LAST_RADIX], im[LAST_RADIX], power[LAST_RADIX];
                    later_butterfly(re, im, work + 2 * first, factors + first, LAST_RADIX, 1);
                    UNROLL for (int q = 0; q < LAST_RADIX; q++) {
                        const size_t i = first + q;
                        power[q] = re[q] * re[q] + im[q] * im[q];
#if WRITE_DB
                        spectra_db[at + bin_of(i * LANES) / LANES] = power_to_db(power[q]) + scale.w;
#else
                        const real high = highest[i], low = lowest[i];
                        highest[i] = larger(power[q], high);
                        lowest[i] = smaller(power[q], low);
                        sum[i] += power[q];
                        rows[at + i] = to_rows(power_to_row(power[q], scale));
#endif
                    }
#if WATCH
                    watch_bins(power, first, gains, limits, sightings + 4 * (size_t)index);
#endif
                }
            }
#if !WRITE_DB
            piece_good[piece]++;
#endif
        }
    }
}
