// As pad.cl, in a CPU's shape. Elements move as 32-bit words, whatever their type.
#include "runs.cl"

// shapes = (rows in, words in a row, rows out, words in a row).
__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void pad_rows(__global const uint *restrict matrices, const uint4 shapes, const uint count,
              __global uint *restrict padded)
{
    const uint2 lines = run_of(count * shapes.z, get_global_id(0), get_global_size(0));
    uint row = lines.x % shapes.z;
    __global const uint *from =
        matrices + ((size_t)(lines.x / shapes.z) * shapes.x + min(row, shapes.x)) * shapes.y;

    for (uint line = lines.x; line < lines.y; line++) {
        __global uint *to = padded + (size_t)line * shapes.w;
        const size_t filled = row < shapes.x ? shapes.y : 0;
        size_t at = 0;
        for (; at + 16 <= filled; at += 16)
            store_16(uint, to + at, load_16(uint, from + at));
        for (; at < filled; at++)
            to[at] = from[at];
        for (; at + 16 <= shapes.w; at += 16)
            store_16(uint, to + at, (uint16)0);
        for (; at < shapes.w; at++)
            to[at] = 0;
        from += filled;
        row = row + 1 < shapes.z ? row + 1 : 0;
    }
}
