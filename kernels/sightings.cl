// Lists the spectra that were not quiet, in any order, and clears their sightings.
// list[0].x counts them. Each is (spectrum, state, lowest << 16 | highest, strongest).

__kernel void list_sightings(__global uint4 *restrict sightings, const uint spectra,
                             __global uint4 *restrict list)
{
    const uint spectrum = get_global_id(0);
    if (spectrum >= spectra)
        return;
    const uint4 seen = sightings[spectrum];
    if (seen.x) {
        sightings[spectrum] = 0;
        list[1 + atomic_inc((__global uint *)list)] =
            (uint4)(spectrum, seen.x, (65535 - seen.y) << 16 | seen.z, seen.w);
    }
}
