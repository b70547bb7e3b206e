// The order in which an FFT kernel leaves its bins. Statistics are kept in that order, by column,
// and sorted only on their way out. The host's side of this is ops/columns.py.
#include "lanes.cl"

#ifdef RUN_OF_BINS
// The CPU's FFT leaves runs of RUN_OF_BINS neighbouring bins, with the runs in bit-reversed order.
INLINE uint bin_of(uint column)
{
    uint run = column / RUN_OF_BINS;
    run = (run & 0x55555555) << 1 | (run >> 1 & 0x55555555);
    run = (run & 0x33333333) << 2 | (run >> 2 & 0x33333333);
    run = (run & 0x0f0f0f0f) << 4 | (run >> 4 & 0x0f0f0f0f);
    run = (run & 0x00ff00ff) << 8 | (run >> 8 & 0x00ff00ff);
    run = (run << 16 | run >> 16) / 2;
    return run / (0x80000000u / (PITCH / RUN_OF_BINS)) * RUN_OF_BINS + column % RUN_OF_BINS;
}
#define column_of(bin) bin_of(bin)

#else
// The GPU's FFT, split in SPLIT parts, leaves bin SPLIT * k + r as bin k of part r. Within a part,
// a work-item holds bins that are TEAM apart, and writes four of them side by side in one store.
// With 1 for both, columns are in the order of the bins.
#define PART_COLUMNS (PITCH / SPLIT)
#define unpacked_index(i) ((i) / (4 * TEAM) * (4 * TEAM) + (i) % 4 * TEAM + (i) / 4 % TEAM)
#define packed_index(i) ((i) / (4 * TEAM) * (4 * TEAM) + (i) % TEAM * 4 + (i) / TEAM % 4)
#define bin_of(column) (unpacked_index((column) % PART_COLUMNS) * SPLIT + (column) / PART_COLUMNS)
#define column_of(bin) ((bin) % SPLIT * PART_COLUMNS + packed_index((bin) / SPLIT))
#endif
