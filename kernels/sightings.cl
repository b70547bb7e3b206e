// Lists the spectra that were not quiet, in any order, and clears their sightings.
// An entry is five words: the spectrum, and its sighting (see watch.cl). The first entry's first
// word counts the others.

__kernel void list_sightings(__global uint4 *restrict sightings, const uint spectra,
                             __global uint *restrict list)
{
    const uint spectrum = get_global_id(0);
    if (spectrum >= spectra)
        return;
    const uint4 seen = sightings[spectrum];
    if (seen.x) {
        sightings[spectrum] = 0;
        __global uint *entry = list + 5 * (1 + atomic_inc(list));
        entry[0] = spectrum;
        vstore4(seen, 0, entry + 1);
    }
}
