// Packed samples to cf32, or 8-bit samples to sc16. Each step writes 16 bytes.
#include "halves.cl"
#include "samples.cl"

#if WIDEN
typedef uint unpacked_t;
#define PER_STEP 4

INLINE uint unpacked(sample_t x)
{
    uint word = (uint)x.y << 16;
#if SAMPLE_TYPE == CU8
    put_low_uchar(&word, x.x);
    return as_uint(as_short2(word) - (short2)128);
#else
    put_low_char(&word, x.x);
    return word;
#endif
}
#else
typedef float2 unpacked_t;
#define PER_STEP 2

INLINE float2 unpacked(sample_t x)
{
    const float2 centred = unpack_sample(x), scaled = centred * (1.0f / FULL_SCALE);
    if (SAMPLE_TYPE != CU8)
        return scaled;
    // 127.5 has no exact reciprocal. One correction gives the correctly rounded quotient.
    return scaled + fma(scaled, (float2)-FULL_SCALE, centred) * (1.0f / FULL_SCALE);
}
#endif

typedef struct __attribute__((aligned(PER_STEP * sizeof(sample_t)))) {
    sample_t at[PER_STEP];
} packed_step;

typedef union {
    uint4 bits;
    unpacked_t at[PER_STEP];
} unpacked_step;

__kernel void unpack(__global const sample_t *restrict samples, const uint count,
                     __global unpacked_t *restrict out)
{
    const uint group = get_local_size(0), first = get_group_id(0) * group * STEPS + get_local_id(0);
    if ((get_group_id(0) + 1) * group * STEPS * PER_STEP <= count) {
        packed_step loaded[STEPS];
        UNROLL for (int step = 0; step < STEPS; step++)
            loaded[step] = ((__global const packed_step *)samples)[first + step * group];
        UNROLL for (int step = 0; step < STEPS; step++) {
            unpacked_step made;
            UNROLL for (int i = 0; i < PER_STEP; i++)
                made.at[i] = unpacked(loaded[step].at[i]);
            ((__global uint4 *)out)[first + step * group] = made.bits;
        }
    } else {
        for (uint i = first + get_group_id(0) * group * STEPS * (PER_STEP - 1); i < count;
             i += group)
            out[i] = unpacked(samples[i]);
    }
}
