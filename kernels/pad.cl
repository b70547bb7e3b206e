// Copies each matrix into the corner of a larger one, and zeroes the rest.
//
// Elements move as BITS, an integer type of their size, so doubles need no double arithmetic.
// A work-group covers GROUP_X * PER_ITEM_X columns of GROUP_Y * PER_ITEM_Y output rows.
#include "lanes.cl"

// shapes = (rows in, columns in, rows out, columns out).
__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1)))
void pad(__global const BITS *restrict matrices, const uint4 shapes, const uint count,
         __global BITS *restrict padded)
{
    const uint across = (shapes.w + GROUP_X * PER_ITEM_X - 1) / (GROUP_X * PER_ITEM_X);
    const uint left = get_group_id(0) % across * GROUP_X * PER_ITEM_X + get_local_id(0);
    const uint top = get_group_id(0) / across * GROUP_Y * PER_ITEM_Y + get_local_id(1);

    BITS held[PER_ITEM_Y][PER_ITEM_X];
    UNROLL for (int y = 0; y < PER_ITEM_Y; y++) {
        const uint line = top + y * GROUP_Y, matrix = line / shapes.z, row = line % shapes.z;
        const uint filled = matrix < count && row < shapes.x ? shapes.y : 0;
        __global const BITS *from = matrices + ((size_t)matrix * shapes.x + row) * shapes.y + left;
        UNROLL for (int x = 0; x < PER_ITEM_X; x++)
            held[y][x] = left + x * GROUP_X < filled ? from[x * GROUP_X] : (BITS)0;
    }
    UNROLL for (int y = 0; y < PER_ITEM_Y; y++) {
        const uint line = top + y * GROUP_Y;
        __global BITS *to = padded + (size_t)line * shapes.w + left;
        UNROLL for (int x = 0; x < PER_ITEM_X; x++)
            if (line < count * shapes.z && left + x * GROUP_X < shapes.w)
                to[x * GROUP_X] = held[y][x];
    }
}
