// Lists each run of zones that were not quiet, in any order, and clears their sightings.
// An entry is five words: the spectrum, and the run's sighting (see watch.cl), with its first and
// last zone in the top 12 bits of x. The first entry's first word counts the others.

__kernel void list_sightings(__global uint4 *restrict sightings, const uint spectra,
                             const uint zones, __global uint *restrict list)
{
    const uint spectrum = get_global_id(0);
    sightings += (size_t)min(spectrum, spectra - 1) * (zones + 1);
    if (spectrum >= spectra || !sightings->x)
        return;
    *sightings++ = 0;
    for (uint zone = 0; zone < zones; zone++) {
        const uint first = zone;
        uint4 seen = 0;
        for (; zone < zones && sightings[zone].x; zone++) {
            seen = max(seen, sightings[zone]);
            sightings[zone] = 0;
        }
        if (seen.x) {
            seen.x |= first << 20 | (zone - 1) << 26;
            __global uint *entry = list + 5 * (1 + atomic_inc(list));
            entry[0] = spectrum;
            vstore4(seen, 0, entry + 1);
        }
    }
}
