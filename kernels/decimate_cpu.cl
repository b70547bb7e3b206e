// One decimating filter of a down-conversion, shaped for CPUs: each output is a long dot product.
#include "batch.cl"
#include "cpu_samples.cl"
#include "oscillator.cl"

// This many outputs share each load of the taps, and their sums still fit AVX2's registers.
#define TOGETHER 4

// Adds up the samples that lie side by side in a vector.
INLINE float2 sum_of_samples(real all)
{
#if LANES == 16
    const float8 four = all.lo + all.hi;
#else
    const float8 four = all;
#endif
    const float4 two = four.lo + four.hi;
    return two.lo + two.hi;
}

// For each vector of samples, the taps have one of real parts and one of imaginary parts. Both hold
// each value twice, once for each part of its sample.
INLINE void filter_some(float *re, float *im, __global const sample_t *restrict samples,
                        __global const real *restrict taps, uint4 layout, uint first, uint last)
{
    REGISTERS(real, by_re, TOGETHER);
    REGISTERS(real, by_im, TOGETHER);
    size_t begins[TOGETHER];
    UNROLL for (int t = 0; t < TOGETHER; t++) {
        by_re[t] = by_im[t] = 0.0f;
        begins[t] = layout.z + (size_t)min(first + t, last) * layout.x;
    }
    for (size_t at = 0; at < layout.x * layout.y; at += PER_VECTOR, taps += 2) {
        prefetch_line(samples + begins[TOGETHER - 1] + TOGETHER * layout.x + at);
        UNROLL for (int t = 0; t < TOGETHER; t++) {
            const real x = load_vector(samples + begins[t] + at);
            by_re[t] += x * taps[0];
            by_im[t] += x * taps[1];
        }
    }
    UNROLL for (int t = 0; t < TOGETHER; t++) {
        const float2 a = sum_of_samples(by_re[t]), b = sum_of_samples(by_im[t]);
        re[t] = a.x - b.y;
        im[t] = a.y + b.x;
    }
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void decimate(DECIMATE_ARGS(real))
{
    const uint2 mine = part_of((uint2)(0, count), get_global_id(0), get_global_size(0));
    const uint end = mine.x + mine.y;
    for (uint first = mine.x; first < end; first += LANES) {
        union { float lane[LANES]; real all; } re, im;
        union { int lane[LANES]; whole all; } leading;
        for (uint i = 0; i < LANES; i += TOGETHER)
            filter_some(re.lane + i, im.lane + i, samples, taps, layout, first + i, end - 1);
        UNROLL for (int i = 0; i < LANES; i++)
            leading.lane[i] = leading_phase(phase, first + i);
        turn_back(&re.all, &im.all, leading.all);
        for (uint i = 0; i < min((uint)LANES, end - first); i++)
            outputs[layout.w + first + i] = (float2)(re.lane[i], im.lane[i]);
    }
}
