// As unpack.cl, in a CPU's shape. I and Q are treated alike, so it counts components.
#include "runs.cl"
#include "samples.cl"

#if WIDEN
#define UNPACKED short

INLINE short16 unpacked(SIXTEEN(COMPONENT) packed)
{
    return convert_16(short, packed) - (short)(SAMPLE_TYPE == CU8 ? 128 : 0);
}
#else
#define UNPACKED float

INLINE float16 unpacked(SIXTEEN(COMPONENT) packed)
{
    const float16 centred = convert_16(float, packed) - SAMPLE_ZERO;
    if (SAMPLE_TYPE != CU8)
        return centred * (1.0f / FULL_SCALE);
    // 1 / 127.5 is 2^-7 (1 + 2^-8 + 2^-16 + ...). The first product is exact, and the second so
    // small that the sum is the correctly rounded quotient, with a fused multiply-add or without.
    return centred * 0x1.01p-7f + centred * 0x1.010102p-23f;
}
#endif

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void unpack_run(__global const COMPONENT *restrict samples, const uint count,
                __global UNPACKED *restrict out)
{
    const uint2 run = run_of(2 * count, get_global_id(0), get_global_size(0));
    size_t at = run.x;
    for (; at + 16 <= run.y; at += 16)
        store_16(UNPACKED, out + at, unpacked(load_16(COMPONENT, samples + at)));
    for (; at < run.y; at++)
        out[at] = unpacked((SIXTEEN(COMPONENT))samples[at]).s0;
}
