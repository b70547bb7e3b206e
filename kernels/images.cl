// The cells as images: whole rows, in the order of the bins. One work-item takes one cell.
#include "frames.cl"

// For a snapshot. The counts include those of the open frame.
__kernel void show_totals(__global const uint *restrict open_counts,
                          __global const ulong *restrict totals,
                          __global const float *restrict persistence,
                          __global ulong *restrict shown_counts,
                          __global float *restrict shown_persistence)
{
    const uint shown = get_global_id(0), cell = cell_shown_at(shown);
    shown_counts[shown] = totals[cell] + open_counts[cell];
    shown_persistence[shown] = persistence[cell];
}

// The persistence as a window shows it, on a log scale in one byte. Each cell shows its crest, the
// most that it has held since the last glance, so that nothing fades unseen.
// scale = (shades per octave, the shade of full scale).
__kernel void take_glow(__global const float *restrict persistence, __global float *restrict crests,
                        const float2 scale, __global uchar *restrict shades)
{
    // This goes in the order of the cells, so that only the one byte's store is scattered.
    const uint cell = get_global_id(0), row = cell / STRIP % LEVELS;
    const uint shown = row * PITCH + bin_of(cell / (STRIP * LEVELS) * STRIP + cell % STRIP);
    const float h = larger(crests[cell], persistence[cell]);
    crests[cell] = 0.0f;
    shades[shown] = (uchar)clamp(log2_of(h) * scale.x + scale.y, 0.0f, 255.0f);
}
