// The first pass of the CPU's FFT: samples are loaded, windowed and spread over the lanes.
#include "cpu_passes.cl"
#include "cpu_samples.cl"

// The first pass works on samples as they come, with real and imaginary parts side by side. That
// takes half the registers, and the transposition at its end separates the parts for nothing.
#if LANES == 8
#define swap_parts(x) (x).s10325476
#define PLUS_MINUS ((real)(1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f, 1.0f, -1.0f))
#else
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
    return load_vector(samples + first);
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
#if PFB_TAPS > 1
        for (size_t at = FFT_SIZE + first; at < PFB_TAPS * FFT_SIZE; at += FFT_SIZE) {
            __global const real *taps = window + 2 * (at / FFT_SIZE * DEPTH + first);
            UNROLL for (int q = 0; q < LANES; q++) {
                const real x = load_vector(samples + at + q * DEPTH);
                energy += x * x;
                v[q] += x * taps[q];
            }
        }
#endif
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
