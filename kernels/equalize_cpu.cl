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
#ifdef __AVX2__
    // One instruction looks 32 bytes up in a row of 16 entries, and gives 0 for a negative index.
    // So the table is cut into rows, each stored as its XOR with the row before. XOR-ing the answers
    // of all rows up to a byte's own leaves its entry. Each half of the table has its own chain.
    typedef char char32 __attribute__((ext_vector_type(32)));
    typedef struct __attribute__((packed, may_alias)) {
        char32 lanes;
    } loose;
    union {
        char32 twice;
        uchar16 once[2];
    } rows[16];
    UNROLL for (int row = 0; row < 16; row++) {
        const uchar16 before = row % 8 ? load_16(uchar, lut + 16 * row - 16) : (uchar16)0;
        rows[row].once[0] = rows[row].once[1] = load_16(uchar, lut + 16 * row) ^ before;
    }
    for (; at + 32 <= run.y; at += 32) {
        const char32 given = ((__global const loose *)(bytes + at))->lanes;
        char32 index = given & (char)127, low = 0, high = 0;
        UNROLL for (int row = 0; row < 8; row++, index -= (char)16) {
            const char32 of_low = __builtin_ia32_pshufb256(rows[row].twice, index);
            const char32 of_high = __builtin_ia32_pshufb256(rows[8 + row].twice, index);
            low ^= of_low;
            high ^= of_high;
        }
        ((__global loose *)(image + at))->lanes = given < (char)0 ? high : low;
    }
#else
    for (; at + 16 <= run.y; at += 16)
        UNROLL for (int i = 0; i < 16; i++)
            image[at + i] = lut[bytes[at + i]];
#endif
    for (; at < run.y; at++)
        image[at] = lut[bytes[at]];
}
