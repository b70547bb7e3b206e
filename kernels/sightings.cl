// Lists each run of zones that were not quiet, in any order, and clears their sightings.
// The first entry's first word counts the others. An entry is nine words:
// - the spectrum;
// - the run's sighting (see watch.cl), with its first and last zone in the top 12 bits of x;
// - the sighting of its other zones, which tells of a weaker signal beside a carrier.

// The other zones are those whose strongest bin is further than this from the run's.
#define CARRIER_BINS 8

// `bin_mask` is watch.cl's BIN_MASK.
__kernel void list_sightings(__global uint4 *restrict sightings, const uint spectra,
                             const uint zones, const uint bin_mask, __global uint *restrict list)
{
    const uint spectrum = get_global_id(0);
    sightings += (size_t)min(spectrum, spectra - 1) * (zones + 1);
    if (spectrum >= spectra || !sightings->x)
        return;
    *sightings++ = 0;
    for (uint zone = 0; zone < zones; zone++) {
        const uint first = zone;
        uint4 seen = 0, others = 0;
        for (; zone < zones && sightings[zone].x; zone++)
            seen = max(seen, sightings[zone]);
        for (uint each = first; each < zone; each++) {
            if (abs_diff(sightings[each].w & bin_mask, seen.w & bin_mask) > CARRIER_BINS)
                others = max(others, sightings[each]);
            sightings[each] = 0;
        }
        if (seen.x) {
            seen.x |= first << 20 | (zone - 1) << 26;
            __global uint *entry = list + 9 * (1 + atomic_inc(list));
            entry[0] = spectrum;
            vstore4(seen, 0, entry + 1);
            vstore4(others, 1, entry + 1);
        }
    }
}
