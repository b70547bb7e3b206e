// Adds the spectra of a sweep's dwells to the histogram of its whole span, and reduces each dwell
// to a max, a min and a sum. One work-item has eight bins of one cut, and no two cuts of a launch
// share a bin, so there are no atomics. A bin's levels lie side by side.

#define POWER_PER_DB 0.33219281f  // As a power of two.
#define FADED 1e-12f              // Under this, floats would become subnormal and slow.
#define SHORT_SUM 256             // Terms that are summed before they join the total.

// The last work-item of a cut has fewer than eight.
static float8 load_some(__global const float *from, const uint count)
{
    if (count == 8)
        return vload8(0, from);
    float some[8];
    for (uint lane = 0; lane < 8; lane++)
        some[lane] = from[min(lane, count - 1)];
    return vload8(0, some);
}

static void store_some(const float8 values, __global float *to, const uint count)
{
    float all[8];
    vstore8(values, 0, all);
    for (uint lane = 0; lane < count; lane++)
        to[lane] = all[lane];
}

// Most cells are empty, and memory that is only read costs half as much.
static void fade(__global float *cells, const uint count, const float keep)
{
    for (uint part = 0; part < count / 8; part++) {
        const float8 before = vload8(part, cells);
        if (any(before > 0.0f))
            vstore8(before < FADED ? 0.0f : before * keep, part, cells);
    }
    for (uint cell = count / 8 * 8; cell < count; cell++)
        cells[cell] = cells[cell] < FADED ? 0.0f : cells[cell] * keep;
}

// A cut is (its first value in `db`, its first bin, its bins, its first place in `planes`).
// `shape` is (spectra, values from one to the next, levels, the length of a plane).
// `scale` is (the lowest level, rows a dB, the persistence that a visit keeps, a hit's gain).
__kernel void add_dwells(__global const float *restrict db, __global const uint4 *restrict cuts,
                         __global const float *restrict gains_db, const uint4 shape,
                         const float4 scale, __global uint *restrict counts,
                         __global float *restrict persistence, __global float *restrict planes)
{
    const uint4 cut = cuts[get_global_id(1)];
    const uint place = 8 * get_global_id(0), levels = shape.z;
    if (place >= cut.z)
        return;
    const uint bins = min(cut.z - place, 8u), first = cut.y + place;
    __global uint *const own_counts = counts + (size_t)first * levels;
    __global float *const glow = persistence + (size_t)first * levels;
    fade(glow, bins * levels, scale.z);

    const float8 shift_db = load_some(gains_db + first, bins) - scale.x;
    const int8 bin_starts = (int8)(0, 1, 2, 3, 4, 5, 6, 7) * (int)levels;
    float8 most = -FLT_MAX, least = FLT_MAX, total = 0.0f, sum = 0.0f, good = 0.0f;
    for (uint spectrum = 0; spectrum < shape.x; spectrum++) {
        const float8 level = load_some(db + cut.x + spectrum * shape.y + place, bins);
        // A bad spectrum is NaN throughout. One that was measured elsewhere may lack single bins.
        const int8 is_good = level == level;
        most = level > most ? level : most;
        least = level < least ? level : least;
        sum += is_good ? exp2(level * POWER_PER_DB) : 0.0f;
        good += is_good ? (float8)1.0f : 0.0f;
        if (spectrum % SHORT_SUM == SHORT_SUM - 1) {
            total += sum;
            sum = 0.0f;
        }
        float8 height = (level + shift_db) * scale.y;
        height = height > 0.0f ? height : 0.0f;
        height = height < (float)(levels - 1) ? height : (float)(levels - 1);
        int cells[8];
        vstore8(is_good ? bin_starts + convert_int8(height) : -1, 0, cells);
        for (uint lane = 0; lane < bins; lane++) {
            if (cells[lane] >= 0) {
                own_counts[cells[lane]]++;
                glow[cells[lane]] += (1.0f - glow[cells[lane]]) * scale.w;
            }
        }
    }
    __global float *const own = planes + cut.w + place;
    store_some(most, own, bins);
    store_some(least, own + shape.w, bins);
    store_some(total + sum, own + 2 * shape.w, bins);
    store_some(good, own + 3 * shape.w, bins);
}
