// A vector of samples as they come, with real and imaginary parts side by side.
#include "samples.cl"

#define PER_VECTOR (LANES / 2)
#if LANES == 8
typedef float4 half_real;
#else
typedef float8 half_real;
#endif

// Samples are read where the caller holds them, which need not be on a vector's boundary.
typedef struct __attribute__((packed, aligned(sizeof(component_t)))) {
#if SAMPLE_TYPE == F32
    half_real parts;
#else
    WIDE(COMPONENT) parts;
#endif
} unaligned;

INLINE real load_vector(__global const sample_t *restrict samples)
{
    __global const unaligned *from = (__global const unaligned *)samples;
#if SAMPLE_TYPE == F32
    real both = 0.0f;
    both.even = from->parts;
    return both;
#else
    return to_real(from->parts) - SAMPLE_ZERO;
#endif
}
