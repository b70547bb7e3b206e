// The other passes of the CPU's FFT, which end in each bin's power.
#include "batch.cl"
#include "cpu_passes.cl"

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
                      __global real *restrict traces,
                      __global const real *restrict corrections, size_t chunk, size_t *ahead)
{
    for (size_t first = chunk; first < chunk + CHUNK; first += LAST_RADIX) {
        REGISTERS(real, re, LAST_RADIX);
        REGISTERS(real, im, LAST_RADIX);
        fetch_ahead(ahead, LAST_RADIX);
        later_butterfly(re, im, work + 2 * first, factors + first, LAST_RADIX, 1);
        UNROLL for (int q = 0; q < LAST_RADIX; q += KEEP_EVERY) {
            const size_t i = (first + q) / KEEP_EVERY;
            const real plain = re[q] * re[q] + im[q] * im[q];
            const real power = CORRECTED ? plain * corrections[i] : plain;
            work[2 * chunk - chunk / KEEP_EVERY + i] = power;
#if !WRITE_DB
            const real high = traces[PLANE_MAX * COLUMNS + i];
            const real low = traces[PLANE_MIN * COLUMNS + i];
            traces[PLANE_MAX * COLUMNS + i] = larger(power, high);
            traces[PLANE_MIN * COLUMNS + i] = smaller(power, low);
            traces[PLANE_SUM * COLUMNS + i] += power;
            if (HAS_SQUARES)
                traces[PLANE_SQUARES * COLUMNS + i] += power * power;
#endif
        }
    }
}
