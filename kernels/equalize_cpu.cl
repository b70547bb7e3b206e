// Counting, and applying the table, in a CPU's shape. The table is made as in equalize.cl.
#include "equalize.cl"
#include "runs.cl"

// Neighbours count in different tables, so that in a flat area none waits for the one before.
#define TABLES 4

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void count_run(__global const uchar *restrict vectors, const uint vlen, const uint parts,
               __global int *restrict part_counts)
{
    const uint id = get_global_id(0);
    const uint2 run = run_of(vlen, id % parts, parts);
    __global const uchar *bytes = vectors + (size_t)(id / parts) * vlen;
    int counts[TABLES][256];
    for (int table = 0; table < TABLES; table++)
        for (int bin = 0; bin < 256; bin++)
            counts[table][bin] = 0;

    size_t at = run.x;
    for (; at + 16 <= run.y; at += 16)
        UNROLL for (int i = 0; i < 16; i++)
            counts[i % TABLES][bytes[at + i]]++;
    for (; at < run.y; at++)
        counts[0][bytes[at]]++;

    for (int bin = 0; bin < 256; bin++) {
        int sum = 0;
        UNROLL for (int table = 0; table < TABLES; table++)
            sum += counts[table][bin];
        part_counts[id * 256 + bin] = sum;
    }
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void apply_lut_to_run(__global const uchar *restrict vectors, const uint vlen, const uint parts,
                      __global const uchar *restrict luts, __global uchar *restrict images)
{
    const size_t vector = get_global_id(0) / parts;
    const uint2 run = run_of(vlen, get_global_id(0) % parts, parts);
    __global const uchar *lut = luts + vector * 256, *bytes = vectors + vector * vlen;
    __global uchar *image = images + vector * vlen;

    size_t at = run.x;
#if IN_PAIRS && defined(__clang__)
    // A table for two bytes at once halves the loads and stores. Only a long run repays making it.
    typedef struct __attribute__((packed, may_alias)) {
        ushort both;
    } pair;
    __local ushort pair_lut[65536];
    for (int high = 0; high < 256; high++)
        for (int low = 0; low < 256; low += 16)
            vstore16(convert_16(ushort, load_16(uchar, lut + low)) | (ushort)(lut[high] << 8), 0,
                     pair_lut + high * 256 + low);
    for (; at + 16 <= run.y; at += 16)
        UNROLL for (int i = 0; i < 8; i++)
            ((__global pair *)(image + at))[i].both =
                pair_lut[((__global const pair *)(bytes + at))[i].both];
#else
    for (; at + 16 <= run.y; at += 16)
        UNROLL for (int i = 0; i < 16; i++)
            image[at + i] = lut[bytes[at + i]];
#endif
    for (; at < run.y; at++)
        image[at] = lut[bytes[at]];
}
