// The display histogram with a QS x QS work-group.
//
// A work-group counts a tile of 4 * QS columns, over one slice of a segment and one band of rows,
// in local memory, then writes it to that slice's histogram. Across, each item takes four adjacent
// columns in one load; down, the items take turns at spectra.
//
// Two 16-bit counters share a word, which halves the local memory and puts each item of a row of
// 32 in a bank of its own. A slice is therefore at most 65535 spectra.
//
// A slice's histogram has a byte for each cell. Where slices are longer than 255 spectra, `planes`
// is 2, and the counts' high bytes follow. At large sizes, these outweigh the spectra themselves.
#define LANES 4
#include "frames.cl"

#define ATOMICS_NONE 0
#define ATOMICS_CORE 1
#define ATOMICS_EXTENSION 2

#if ATOMICS == ATOMICS_CORE
#define add_local(word, n) atomic_add(word, n)
#elif ATOMICS == ATOMICS_EXTENSION
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#define add_local(word, n) atom_add(word, n)
#else
// Without atomics every counter has one owner: each item reads all the spectra and keeps every
// QS-th row.
#define add_local(word, n) (*(word) += (n))
#endif

#define BANDS ((LEVELS + BAND - 1) / BAND)
#define TILES ((PITCH + 4 * QS - 1) / (4 * QS))
#define TURNS (ATOMICS == ATOMICS_NONE ? 1 : QS)
#define QUADS (CELLS / 4)
#define LOADS_IN_FLIGHT 8
#define SLICES_IN_FLIGHT 4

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

// This item's turns at `spectra` spectra, of which the first is at `from`.
INLINE void count_turns(__local uint *words, __global const row4_t *restrict from, uint spectra,
                        uint lowest_row)
{
    row4_t loaded[LOADS_IN_FLIGHT];
    uint next = get_local_id(1) % TURNS;
    from += next * (PITCH / 4);
    for (; next + (LOADS_IN_FLIGHT - 1) * TURNS < spectra; next += LOADS_IN_FLIGHT * TURNS) {
        UNROLL for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            loaded[i] = from[i * TURNS * (PITCH / 4)];
        UNROLL for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            count_four(words, loaded[i], lowest_row);
        from += LOADS_IN_FLIGHT * TURNS * (PITCH / 4);
    }
    _Pragma("unroll 4") for (; next < spectra; next += TURNS, from += TURNS * (PITCH / 4))
        count_four(words, *from, lowest_row);
}

__kernel __attribute__((reqd_work_group_size(QS, QS, 1)))
void count_rows(__global const row4_t *restrict rows, const uint4 cut, const uint planes,
                __global uint *restrict slice_counts)
{
    __local uint tile[BAND * 2 * QS];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint quad = get_group_id(0) % TILES * QS + x;
    const uint slice = get_group_id(0) / TILES, lowest_row = get_group_id(1) * BAND;
    const uint2 span = piece_span(cut, slice);

    UNROLL for (uint word = 0; word < BAND * 2 * QS; word += QS * QS)
        if (word + y * QS < BAND * 2 * QS)
            tile[word + y * QS + x] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (quad < PITCH / 4)
        count_turns(tile + x, rows + (size_t)span.x * (PITCH / 4) + quad, span.y, lowest_row);
    barrier(CLK_LOCAL_MEM_FENCE);

    __global uint *counts = slice_counts + (size_t)slice * planes * QUADS + quad;
    _Pragma("unroll 8") for (uint first = 0; first < BAND; first += QS) {
        const uint row = first + y;
        if (quad < PITCH / 4 && row < BAND && lowest_row + row < LEVELS) {
            const uint even = tile[row * 2 * QS + x], odd = tile[(row * 2 + 1) * QS + x];
            __global uint *to = counts + (lowest_row + row) * (PITCH / 4);
            to[0] = (even & 0x00ff00ff) | (odd << 8 & 0xff00ff00);
            if (planes > 1)
                to[QUADS] = (even >> 8 & 0x00ff00ff) | (odd & 0xff00ff00);
        }
    }
}

INLINE tally bytes_of(uint word)
{
    return (tally)(word, word >> 8, word >> 16, word >> 24) & 0xff;
}

INLINE void record_quad(__global float *record, int place, uint quad, real values)
{
    if (place < 0)
        return;
    __global float *row = record + place + quad / (PITCH / 4) * PITCH;
    const uint column = quad % (PITCH / 4) * 4;
    row[bin_of(column)] = values.x;
    row[bin_of(column + 1)] = values.y;
    row[bin_of(column + 2)] = values.z;
    row[bin_of(column + 3)] = values.w;
}

// One item follows four cells of a row through all slices, of which a segment has `per_segment`.
__kernel void close_cells(__global const uint *restrict slice_counts, const uint planes,
                          const uint per_segment, CLOSING_ARGS)
{
    const uint quad = get_global_id(0), slices = frames.x * per_segment;
    const bool is_floor = quad / (PITCH / 4) == floor_row;
    const float rise = frames.z * rates.x, decay = frames.z * rates.y;
    const real faded = settled((real)decay);
    // A batch has fewer than 2^31 spectra, and so has a frame: `closed` cannot overflow.
    tally count = open_counts[quad], closed = 0;
    real h = persistence[quad], crest = 0.0f;
    uint segment = 0, segment_end = per_segment;

    for (uint first = 0; first < slices; first += SLICES_IN_FLIGHT) {
        uint low[SLICES_IN_FLIGHT], high[SLICES_IN_FLIGHT];
        UNROLL for (uint i = 0; i < SLICES_IN_FLIGHT; i++) {
            __global const uint *from = slice_counts + (size_t)(first + i) * planes * QUADS + quad;
            low[i] = first + i < slices ? from[0] : 0;
            high[i] = first + i < slices && planes > 1 ? from[QUADS] : 0;
        }

        UNROLL for (uint i = 0; i < SLICES_IN_FLIGHT; i++) {
            if (low[i] | high[i])
                count += bytes_of(low[i]) | bytes_of(high[i]) << 8;
            if (first + i + 1 != segment_end || segment >= frames.y)
                continue;

            const uint good = frame_good[segment];
            const float spectra = max(good, 1u);
            if (any_lane(as_whole(count))) {
                count -= is_floor ? frames.z - good : 0;
                h = persist(h, to_real(count) * (1.0f / spectra), rise, decay, frames.w + segment);
                crest = fmax(h, crest);
                closed += count;
            } else {
                h = fade(h, faded, frames.w + segment);
            }
            if (RECORD_STRIDE) {
                __global float *record = records + (size_t)segment * RECORD_STRIDE;
                record_quad(record, AT_DENSITY, quad, to_real(count) / spectra);
                record_quad(record, AT_PERSISTENCE, quad, h);
            }
            count = 0;
            segment++;
            segment_end += per_segment;
        }
    }

    open_counts[quad] = count;
    persistence[quad] = h;
    if (any_lane(as_whole(closed))) {
        totals[quad] += CONVERT(ulong, closed);
        crests[quad] = fmax(crest, crests[quad]);
    }
}
