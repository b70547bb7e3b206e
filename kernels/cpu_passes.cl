// What all passes of the CPU's FFT share.
#include "dft.cl"
#include "samples.cl"

#define DEPTH (FFT_SIZE / LANES)
// The later passes finish this many points before they go on, while those are in the nearest cache.
#define CHUNK (FFT_SIZE < 1024 ? DEPTH : 1024 / LANES)
// If only the first half of the bins is wanted, PITCH is half of FFT_SIZE. Points are in
// bit-reversed order, so those bins are every other one.
#define KEEP_EVERY (FFT_SIZE / PITCH)
#define COLUMNS (DEPTH / KEEP_EVERY)
#define CHUNK_COLUMNS (CHUNK / KEEP_EVERY)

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
