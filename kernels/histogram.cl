// The display histogram with a QS x QS work-group.
//
// A work-group counts a tile of 4 * QS columns, over one slice of a segment and one band of rows,
// in local memory, then adds the cells that were hit to the segment's histogram. Across, each item
// takes four adjacent columns in one load; down, the items take turns at spectra.
//
// Two 16-bit counters share a word, which halves the local memory and puts each item of a row of
// 32 in a bank of its own. A slice is therefore at most 65535 spectra.
#include "frames.cl"

#define ATOMICS_NONE 0
#define ATOMICS_CORE 1
#define ATOMICS_EXTENSION 2

#if ATOMICS == ATOMICS_CORE
#define add_local(word, n) atomic_add(word, n)
#define add_global(word, n) atomic_add(word, n)
#elif ATOMICS == ATOMICS_EXTENSION
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#define add_local(word, n) atom_add(word, n)
#define add_global(word, n) atom_add(word, n)
#else
// Without atomics every counter has one owner: each item reads all the spectra and keeps every
// QS-th row, and the host launches one slice per segment.
#define add_local(word, n) (*(word) += (n))
#define add_global(word, n) (*(word) += (n))
#endif

#define BANDS ((LEVELS + BAND - 1) / BAND)
#define TILES ((PITCH + 4 * QS - 1) / (4 * QS))
#define TURNS (ATOMICS == ATOMICS_NONE ? 1 : QS)
#define LOADS_IN_FLIGHT 8

INLINE void count_row(__local uint *words, uint row, uint lowest_row, uint one)
{
    if (BANDS > 1)
        row -= lowest_row;
    const bool owned = ATOMICS != ATOMICS_NONE || row % QS == get_local_id(1);
    if (owned && (BANDS == 1 || row < BAND))
        add_local(words + row * 2 * QS, one);
}

INLINE void count_four(__local uint *words, row4_t rows, uint lowest_row)
{
    count_row(words, rows.x, lowest_row, 1);
    count_row(words + QS, rows.y, lowest_row, 1);
    count_row(words, rows.z, lowest_row, 1 << 16);
    count_row(words + QS, rows.w, lowest_row, 1 << 16);
}

__kernel __attribute__((reqd_work_group_size(QS, QS, 1)))
void count_rows(__global const row4_t *restrict rows, const uint4 cut,
                __global uint *restrict segment_counts)
{
    __local uint tile[BAND * 2 * QS];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint first_column = get_group_id(0) % TILES * 4 * QS;
    const uint slice = get_group_id(0) / TILES, lowest_row = get_group_id(1) * BAND;
    const uint2 span = piece_span(cut, slice);

    for (uint word = y * QS + x; word < BAND * 2 * QS; word += QS * QS)
        tile[word] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (first_column + 4 * x < PITCH) {
        __global const row4_t *from = rows + ((size_t)span.x * PITCH + first_column) / 4 + x;
        uint next = y % TURNS;
        for (; next + (LOADS_IN_FLIGHT - 1) * TURNS < span.y; next += LOADS_IN_FLIGHT * TURNS) {
            __global const row4_t *run = from + (size_t)next * (PITCH / 4);
            row4_t loaded[LOADS_IN_FLIGHT];
            UNROLL for (int i = 0; i < LOADS_IN_FLIGHT; i++)
                loaded[i] = run[i * TURNS * (PITCH / 4)];
            UNROLL for (int i = 0; i < LOADS_IN_FLIGHT; i++)
                count_four(tile + x, loaded[i], lowest_row);
        }
        for (; next < span.y; next += TURNS)
            count_four(tile + x, from[(size_t)next * (PITCH / 4)], lowest_row);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    __global uint *counts = segment_counts + (size_t)(slice / cut.w) * CELLS;
    for (uint cell = y * QS + x; cell < BAND * 4 * QS; cell += QS * QS) {
        const uint row = cell / (4 * QS), column = cell % (4 * QS);
        const uint word = tile[(row * 2 + column % 2) * QS + column / 4];
        const uint hits = column & 2 ? word >> 16 : word & 0xffff;
        if (hits)
            add_global(counts + cell_of(lowest_row + row, first_column + column), hits);
    }
}

// One item a cell. It takes the segments' counts, leaving zeros for the next batch.
__kernel void close_cells(__global uint *restrict segment_counts, const uint4 frames,
                          const float4 rates, const uint floor_row,
                          __global uint *restrict open_counts, __global ulong *restrict totals,
                          __global float *restrict persistence, __global float *restrict crests,
                          const int8 places, __global float *restrict records)
{
    const uint cell = get_global_id(0), row = cell / STRIP % LEVELS;
    const uint shown = shown_at(cell);
    uint count = open_counts[cell];
    ulong closed = 0;
    float h = persistence[cell], crest = 0.0f;
    const float faded = settled(frames.z * rates.y);

    for (uint first = 0; first < frames.x; first += LOADS_IN_FLIGHT) {
        __global uint *fresh = segment_counts + (size_t)first * CELLS + cell;
        uint hits[LOADS_IN_FLIGHT];
        UNROLL for (uint i = 0; i < LOADS_IN_FLIGHT; i++)
            hits[i] = first + i < frames.x ? fresh[(size_t)i * CELLS] : 0;

        UNROLL for (uint i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (hits[i])
                fresh[(size_t)i * CELLS] = 0;
            count += hits[i];
            if (first + i >= frames.y)
                continue;

            __global float *record = records + (size_t)(first + i) * STRIDE(places);
            float density = 0.0f;
            if (count) {
                const uint good = as_uint(record[0]);
                if (row == floor_row)
                    count -= frames.z - good;
                density = (float)count / (float)max(good, 1u);
                h = persist(h, density, frames.z * rates.x, frames.z * rates.y);
                crest = fmax(h, crest);
            } else {
                h -= h * faded;
            }
            if (AT_DENSITY(places) >= 0)
                record[AT_DENSITY(places) + shown] = density;
            if (AT_PERSISTENCE(places) >= 0)
                record[AT_PERSISTENCE(places) + shown] = h;
            closed += count;
            count = 0;
        }
    }

    open_counts[cell] = count;
    persistence[cell] = h;
    if (closed) {
        totals[cell] += closed;
        crests[cell] = fmax(crest, crests[cell]);
    }
}
