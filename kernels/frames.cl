// What the display kernels share: the record of a frame, the histogram's layout, persistence.
#include "batch.cl"
#include "levels.cl"

// Each frame that closes gets a record of `stride` floats. It opens with the number of good
// spectra, as a uint. `places` gives where each output starts in it, or -1 for one not wanted.
#define AT_MAX(places) (places).s0
#define AT_MIN(places) (places).s1
#define AT_MEAN(places) (places).s2
#define AT_LIVE(places) (places).s3
#define AT_HOLD(places) (places).s4
#define AT_DENSITY(places) (places).s5
#define AT_PERSISTENCE(places) (places).s6
#define STRIDE(places) (places).s7

// frames = (segments, segments that close a frame, spectra in a frame, unused).
// rates = (1 / rise, 1 / decay, 1 / live time, fall of the hold in dB), each per spectrum.

// Cells are stored in strips of 32 columns, so that one CPU thread's share is contiguous.
#define STRIP 32
#define CELLS (LEVELS * PITCH)
#define cell_of(row, column) (((column) / STRIP * LEVELS + (row)) * STRIP + (column) % STRIP)
// Where a cell goes in an image of whole rows.
#define shown_at(cell) \
    ((cell) / STRIP % LEVELS * PITCH + bin_of((cell) / (STRIP * LEVELS) * STRIP + (cell) % STRIP))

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

// The exact solution of dh/dt = density * (1 - h) / rise - h / decay over one frame.
// `rise` and `decay` are the frame's duration in units of each.
INLINE real persist(real h, real density, float rise, float decay)
{
    const real gain = density * rise, rate = gain + decay;
    return h + (gain / larger(rate, (real)1e-30f) - h) * settled(rate);
}
