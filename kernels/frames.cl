// What the accumulator's kernels share: the record of a frame, the histogram's layout, persistence.
#include "batch.cl"
#include "columns.cl"
#include "levels.cl"

// Each frame that closes gets a record of RECORD_STRIDE floats, or none if that is 0. It opens with
// the number of good spectra, as a uint. AT_MAX, AT_DENSITY and so on are where each output starts
// in it, or -1 for one that is not wanted. The host defines them all.

// frames = (segments, segments that close a frame, spectra in a frame, the first's number).
// rates = (1 / rise, 1 / decay, 1 / live time, fall of the hold in dB), each per spectrum.

// What closes a frame's cells. `frame_good` has each closing frame's number of good spectra.
#define CLOSING_ARGS                                                                  \
    const uint4 frames, const float4 rates, const uint floor_row,                     \
    __global const uint *restrict frame_good, __global tally *restrict open_counts,   \
    __global WIDE(ulong) *restrict totals, __global real *restrict persistence,       \
    __global real *restrict crests, __global float *restrict records

// Cells are stored in strips of STRIP columns, so that one CPU thread's share is contiguous.
// On a GPU, one strip is the whole image.
#ifndef STRIP
#define STRIP PITCH
#endif
#define CELLS (LEVELS * PITCH)
#define cell_of(row, column) (((column) / STRIP * LEVELS + (row)) * STRIP + (column) % STRIP)
// The cell that an image of whole rows, in the order of the bins, shows at this index.
#define cell_shown_at(index) cell_of((index) / PITCH, column_of((index) % PITCH))

// 1 - exp(-x), accurate in the relative sense for the tiny x of one hit in a million.
// A series gives it for x / 32; squaring the exponential five times undoes the division.
INLINE real settled(real x)
{
    const real y = smaller(x, (real)24.0f) * (1.0f / 32);
    real m = y * (1.0f + y * (-0.5f + y * (1.0f / 6 - y * (1.0f / 24))));
    UNROLL for (int i = 0; i < 5; i++)
        m *= 2.0f - m;
    return m;
}

// Adds one frame's step to a positive value. When frames are very short, a step is less than the
// last bit of a float and would be rounded away every time. So the rounding is dithered: the
// golden ratio's multiples spread evenly over that bit, and the steps add up on average.
INLINE real add_step(real value, real step, uint frame)
{
    const float dither = (float)as_int(frame * 0x9e3779b9u) * 0x1p-55f;
    const real leading_bit = as_real(as_whole(value) & 0x7f800000);
    return value + (leading_bit * dither + step);
}

// The exact solution of dh/dt = density * (1 - h) / rise - h / decay over one frame.
// `rise` and `decay` are the frame's duration in units of each.
INLINE real persist(real h, real density, float rise, float decay, uint frame)
{
    const real gain = density * rise, x = gain + decay;
    if (rise + decay > 0.5f)
        return add_step(h, (gain / larger(x, (real)1e-30f) - h) * settled(x), frame);
    // The usual case needs no division: this series is settled(x) / x to the last bit or two.
    const real share = 1.0f + x * (-0.5f + x * (1.0f / 6 + x * (-1.0f / 24 + x * (1.0f / 120
        + x * (-1.0f / 720 + x * (1.0f / 5040))))));
    return add_step(h, (gain - h * x) * share, frame);
}

// The same with no hits. `faded` is settled(decay).
INLINE real fade(real h, real faded, uint frame)
{
    return add_step(h, -h * faded, frame);
}
