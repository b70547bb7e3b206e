// One decimating filter of a down-conversion, shaped for GPUs.
//
// Think of the samples as rows that are `decimation` wide: an output is then a sum over some rows.
// A team of neighbouring work-items makes TILE outputs. Each member walks down its own columns, and
// uses a sample for all the outputs that it belongs to. Then the team adds up its members' sums.
#include "oscillator.cl"
#include "samples.cl"

// The taps come as [pair of rows][column], each pair of complex taps in one float4.
INLINE void add_bank(float *re, float *im, __global const sample_t *restrict column, uint first,
                     uint last, uint width, __global const float4 *restrict taps)
{
    REGISTERS(float, tap_re, BANK);
    REGISTERS(float, tap_im, BANK);
    UNROLL for (int p = 0; p < BANK; p += 2) {
        const float4 two = taps[p / 2 * width];
        tap_re[p] = two.x;
        tap_im[p] = two.y;
        tap_re[p + 1] = two.z;
        tap_im[p + 1] = two.w;
    }
    UNROLL for (int row = 0; row < TILE + BANK - 1; row++) {
        // Only outputs past the last would need more rows than there are.
        const float2 x = unpack_sample(column[min(first + row * width, last)]);
        UNROLL for (int p = 0; p < BANK; p++) {
            if (row >= p && row - p < TILE) {
                // With the two products in the other order, PoCL 7.1 miscompiles this for AVX-512.
                re[row - p] = fma(x.x, tap_re[p], fma(x.y, -tap_im[p], re[row - p]));
                im[row - p] = fma(x.y, tap_re[p], fma(x.x, tap_im[p], im[row - p]));
            }
        }
    }
}

// A team has 2^team_bits members.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void decimate(DECIMATE_ARGS(float4), const uint team_bits)
{
    // One spare entry in each row keeps the reads that follow free of bank conflicts.
    __local float2 sums[TILE * (GROUP + 1)];
    const uint width = layout.x, rows = layout.y, item = get_local_id(0), team = 1u << team_bits;
    const uint first_of_group = get_group_id(0) * (GROUP >> team_bits) * TILE;
    const uint first = min(first_of_group + (item >> team_bits) * TILE, count - 1);
    const uint last = (count + rows - 2) * width;

    float re[TILE], im[TILE];
    UNROLL for (int t = 0; t < TILE; t++)
        re[t] = im[t] = 0.0f;
    for (uint column = item & (team - 1); column < width; column += team)
        for (uint row = 0; row < rows; row += BANK)
            add_bank(re, im, samples + layout.z + column, (first + row) * width, last, width,
                     taps + row / 2 * width + column);

    UNROLL for (int t = 0; t < TILE; t++)
        sums[t * (GROUP + 1) + item] = (float2)(re[t], im[t]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = item; i < (GROUP >> team_bits) * TILE && first_of_group + i < count; i += GROUP) {
        __local const float2 *members = sums + i % TILE * (GROUP + 1) + (i / TILE << team_bits);
        float2 sum = 0.0f;
        for (uint member = 0; member < team; member++)
            sum += members[member];
        float sum_re = sum.x, sum_im = sum.y;
        turn_back(&sum_re, &sum_im, leading_phase(phase, first_of_group + i));
        outputs[layout.w + first_of_group + i] = (float2)(sum_re, sum_im);
    }
}
