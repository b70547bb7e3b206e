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

// The first pass reads in strides that the processor's own prefetcher misses, unless they are long.
// So each loop over one spectrum asks for an equal share of the next, which keeps memory busy
// throughout. This is called for every `points` points that a loop does.
#define LOOPS (3 + (RADIX_0 > 1) + (RADIX_1 > 1) + (RADIX_2 > 1) + (RADIX_3 > 1) + (RADIX_4 > 1))
INLINE void fetch_ahead(size_t *address, const int points)
{
    if (FFT_SIZE > 16384)
        return;
    const int bytes = (points * LANES * sizeof(sample_t) + LOOPS - 1) / LOOPS;
    UNROLL for (int line = 0; line < 16; line++)
        if (64 * line < bytes)
            prefetch_line(*address + 64 * line);
    *address += bytes;
}

// The first pass works on samples as they come, with real and imaginary parts side by side. That
// takes half the registers, and the transposition at its end separates the parts for nothing.
#define PER_VECTOR (LANES / 2)
#if LANES == 8
typedef float4 half_real;
#define swap_parts(x) (x).s10325476
#define PLUS_MINUS ((real)(1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f))
#else
typedef float8 half_real;
#define swap_parts(x) (x).s1032547698badcfe
#define PLUS_MINUS ((real)(1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f, \
                           1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f))
#endif

// As FIXED in dft.cl, for such points in `v`.
#define SIDE_BY_SIDE(reach)                                                              \
    const real x = v[a], y = v[b];                                                       \
    if (turn == 0) {                                                                     \
        v[a] = x + y;                                                                    \
        v[b] = x - y;                                                                    \
    } else if (turn == 8) {                                                              \
        v[a] = x + swap_parts(y) * PLUS_MINUS;                                           \
        v[b] = x - swap_parts(y) * PLUS_MINUS;                                           \
    } else {                                                                             \
        v[a] = swap_parts(y) * (SIN32(turn) * PLUS_MINUS) + (y * COS32(turn) + x);       \
        v[b] = 2.0f * x - v[a];                                                          \
    }

// Samples are read where the caller holds them, which need not be on a vector's boundary.
typedef struct __attribute__((packed, aligned(sizeof(component_t)))) {
#if SAMPLE_TYPE == F32
    half_real parts;
#else
    WIDE(COMPONENT) parts;
#endif
} unaligned;

// PER_VECTOR samples from `first`, with zeros from `length` on.
INLINE real load_samples(__global const sample_t *restrict samples, size_t first, uint length)
{
    if (ZERO_PADDED && first + PER_VECTOR > length) {
        union { float2 sample[PER_VECTOR]; real all; } some = {.all = 0.0f};
        for (uint i = first; i < length; i++) {
            const __global component_t *parts = (const __global component_t *)(samples + i);
            some.sample[i - first] =
                (float2)(parts[0], SAMPLE_TYPE == F32 ? 0.0f : parts[1]) - SAMPLE_ZERO;
        }
        return some.all;
    }
    __global const unaligned *from = (__global const unaligned *)(samples + first);
#if SAMPLE_TYPE == F32
    real both = 0.0f;
    both.even = from->parts;
    return both;
#else
    return to_real(from->parts) - SAMPLE_ZERO;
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

INLINE bool all_in_range(__global const sample_t *restrict samples, uint length)
{
    __global const component_t *parts = (__global const component_t *)samples;
    for (uint i = 0; i < length * (sizeof(sample_t) / sizeof(component_t)); i++)
        if (!(fabs((float)parts[i]) <= LARGEST_SAMPLE))
            return false;
    return true;
}

// Returns whether the spectrum is good. The window has each tap twice, in the order of their use.
INLINE bool first_pass(__global real *restrict work, __global const sample_t *restrict samples,
                       uint length, __global const real *restrict window, size_t *ahead)
{
    real energy = 0.0f;
    for (size_t first = 0; first < DEPTH; first += PER_VECTOR) {
        REGISTERS(real, v, LANES);
        REGISTERS(real, sorted, LANES);
        UNROLL for (int q = 0; q < LANES; q++) {
            const real x = load_samples(samples, first + q * DEPTH, length);
            energy += x * x;
            v[q] = x * window[2 * first + q];
        }
        fetch_ahead(ahead, PER_VECTOR);
        STAGES(SIDE_BY_SIDE, LANES);
        UNROLL for (int l = 0; l < LANES; l++)
            sorted[l] = v[reversed(l, LANES)];
        transpose(sorted);
        UNROLL for (int part = 0; part < LANES; part++)
            work[2 * first + part] = sorted[part];
    }
    // The energy is quicker to find than the largest sample, and clears almost every spectrum.
    const bool is_moderate = !any_lane(!(energy < 0.5f * LARGEST_SAMPLE * LARGEST_SAMPLE));
    return !FLOAT_SAMPLES || is_moderate || all_in_range(samples, length);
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
                                       const int span, const int radix, size_t *ahead)
{
    const int stride = span / radix;
    for (uint block = (chunk + span - 1) / span; block * span < chunk + CHUNK; block++) {
        for (uint i = 0; i < stride; i++) {
            __global real *at = work + 2 * (size_t)(block * span + i);
            REGISTERS(real, re, 32);
            REGISTERS(real, im, 32);
            fetch_ahead(ahead, radix);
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
                                          __global const real *restrict factors, uint chunk,
                                          size_t *ahead)
{
    if (RADIX_0 > 1)
        factors = later_pass(work, factors, chunk, DEPTH, RADIX_0, ahead);
    if (RADIX_1 > 1)
        factors = later_pass(work, factors, chunk, DEPTH / RADIX_0, RADIX_1, ahead);
    if (RADIX_2 > 1)
        factors = later_pass(work, factors, chunk, DEPTH / (RADIX_0 * RADIX_1), RADIX_2, ahead);
    if (RADIX_3 > 1)
        factors = later_pass(work, factors, chunk, LAST_RADIX * RADIX_4 * RADIX_3, RADIX_3, ahead);
    if (RADIX_4 > 1)
        factors = later_pass(work, factors, chunk, LAST_RADIX * RADIX_4, RADIX_4, ahead);
    return factors;
}

// Leaves the power of the chunk's bins at the chunk's start, over points that it has done with.
INLINE void last_pass(__global real *restrict work, __global const real *restrict factors,
                      __global real *restrict traces, size_t chunk, size_t *ahead)
{
    for (size_t first = chunk; first < chunk + CHUNK; first += LAST_RADIX) {
        REGISTERS(real, re, LAST_RADIX);
        REGISTERS(real, im, LAST_RADIX);
        fetch_ahead(ahead, LAST_RADIX);
        later_butterfly(re, im, work + 2 * first, factors + first, LAST_RADIX, 1);
        UNROLL for (int q = 0; q < LAST_RADIX; q++) {
            const size_t i = first + q;
            const real power = re[q] * re[q] + im[q] * im[q];
            work[chunk + i] = power;
#if !WRITE_DB
            const real high = traces[PLANE_MAX * DEPTH + i], low = traces[PLANE_MIN * DEPTH + i];
            traces[PLANE_MAX * DEPTH + i] = larger(power, high);
            traces[PLANE_MIN * DEPTH + i] = smaller(power, low);
            traces[PLANE_SUM * DEPTH + i] += power;
#endif
        }
    }
}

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
    for (size_t first = 0; first < CHUNK * LANES / 16; first += 2) {
        fetch_ahead(ahead, 32 / LANES);
        prefetch_line(rows + first + FFT_SIZE / 16);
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
INLINE void watch_bins(__global const real *restrict power, size_t chunk, WATCH_ARGS)
{
    for (size_t first = 0; first < CHUNK; first += 8) {
        whole touched = 0;
        UNROLL for (int q = 0; q < 8; q++)
            touched |= power[first + q] * gains[chunk + first + q] > limits.x;
        if (!any_lane(touched))
            continue;
        uint4 seen = *(__global uint4 *)sightings;
        for (uint i = first * LANES; i < (first + 8) * LANES; i++) {
            const uint column = chunk * LANES + i;
            seen = note_bin(seen, ((__global const float *)power)[i],
                            ((__global const float *)gains)[column], limits, bin_of(column));
        }
        *(__global uint4 *)sightings = seen;
    }
}
#endif

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void spectrum(SOURCE_ARGS, __global const real *restrict window,
              __global const real *restrict twiddles, __global real *restrict scratch,
              const uint4 cut, const uint pieces, const float4 scale,
#if WRITE_DB
              __global real *restrict spectra_db
#else
              __global row_t *restrict rows, __global real *restrict piece_traces,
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
#if WRITE_DB
        __global real *traces = 0;
#else
        __global real *traces = piece_traces + (size_t)piece * PLANES * DEPTH;
        for (uint i = 0; i < DEPTH; i++) {
            traces[PLANE_MAX * DEPTH + i] = traces[PLANE_SUM * DEPTH + i] = 0.0f;
            traces[PLANE_MIN * DEPTH + i] = MAXFLOAT;
        }
        uint good = 0;
#endif
        for (uint index = span.x; index < span.x + span.y; index++) {
            const size_t at = (size_t)index * DEPTH;
            size_t ahead = (size_t)first_sample(seam, samples, layout, index + 1);
            if (!first_pass(work, first_sample(seam, samples, layout, index), layout.y, window,
                            &ahead)) {
#if WRITE_DB
                for (uint i = 0; i < DEPTH; i++)
                    spectra_db[at + i] = NAN;
#else
                for (uint i = 0; i < FFT_SIZE / 16; i++)
                    ((__global ROW_16 *)(rows + at * LANES))[i] = (row_t)scale.z;
#endif
                continue;
            }
            for (uint chunk = 0; chunk < DEPTH; chunk += CHUNK) {
                __global const real *factors = middle_passes(work, twiddles, chunk, &ahead);
                last_pass(work, factors, traces, chunk, &ahead);
                __global const real *power = work + 2 * chunk;
#if WRITE_DB
                for (uint i = 0; i < CHUNK; i++) {
                    fetch_ahead(&ahead, 1);
                    spectra_db[at + bin_of((chunk + i) * LANES) / LANES] =
                        power_to_db(power[i]) + scale.w;
                }
#else
                write_rows((__global ROW_16 *)(rows + (at + chunk) * LANES),
                           (__global const int16 *)power, scale, &ahead);
#endif
#if WATCH
                watch_bins(power, chunk, gains, limits, sightings + 4 * (size_t)index);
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
