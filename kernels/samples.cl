// Packed sample types. SAMPLE_TYPE picks one at build time.
//
// Unpacking leaves integers unscaled: the FFT folds the scale into its window.
#include "lanes.cl"

#define CF32 0
#define SC16 1
#define SC8 2
#define CU8 3
#define F32 4

#define FLOAT_SAMPLES (SAMPLE_TYPE == CF32 || SAMPLE_TYPE == F32)
#define SAMPLE_ZERO (SAMPLE_TYPE == CU8 ? 127.5f : 0.0f)
#define FULL_SCALE (SAMPLE_TYPE == SC16 ? 32768.0f : SAMPLE_TYPE == SC8 ? 128.0f : 127.5f)
// Beyond +200 dBFS sums of power could overflow, so such a spectrum counts as bad.
#define LARGEST_SAMPLE 1e10f

#if SAMPLE_TYPE == CF32
#define COMPONENT float
typedef float2 sample_t;
#elif SAMPLE_TYPE == SC16
#define COMPONENT short
typedef short2 sample_t;
#elif SAMPLE_TYPE == SC8
#define COMPONENT char
typedef char2 sample_t;
#elif SAMPLE_TYPE == CU8
#define COMPONENT uchar
typedef uchar2 sample_t;
#else
#define COMPONENT float
typedef float sample_t;
#endif
typedef COMPONENT component_t;

INLINE float2 unpack_sample(sample_t packed)
{
#if SAMPLE_TYPE == F32
    return (float2)(packed, 0.0f);
#elif SAMPLE_TYPE == CU8
    return (float2)((float)packed.x, (float)packed.y) - SAMPLE_ZERO;
#else
    return (float2)((float)packed.x, (float)packed.y);
#endif
}

// The first spectra of a batch may begin in samples left over from the last one. They are read
// from a short copy, the seam, so that the rest can be read where it lies.
// layout = (hop, window length, spectra in the seam, offset of the next spectrum in `samples`).
#define SOURCE_ARGS __global const sample_t *restrict seam, \
                    __global const sample_t *restrict samples, const uint4 layout

INLINE __global const sample_t *first_sample(SOURCE_ARGS, uint spectrum)
{
    return spectrum < layout.z ? seam + (size_t)spectrum * layout.x
                               : samples + layout.w + (size_t)(spectrum - layout.z) * layout.x;
}
