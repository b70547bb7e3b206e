// Tells the DC spike from the signals that pass over it.
#include "lobes.cl"

#define plane_at(plane, bin) floors[(plane) * BINS + (bin)]
#define cell_of(lobe, bin) cells[(lobe)->first_cell + (bin) - (lobe)->low]

INLINE float sum_over(__global const Lobe *lobe, __global const float *restrict floors, int plane)
{
    float sum = 0.0f;
    for (int bin = lobe->low; bin < lobe->high; bin++)
        sum += plane_at(plane, bin);
    return sum;
}

INLINE float mean_excess(__global const Lobe *lobe)
{
    return total(vload4(0, lobe->excess) / SLAB + vload4(1, lobe->excess) / SLAB);
}

// How far noise strays in the mean of a lobe's cells, as a share of it.
INLINE float stray_in(__global const Lobe *lobe, float spread)
{
    return sqrt(spread / (lobe->high - lobe->low));
}

// Replaces the cells under the spike by a straight line between those on each side.
INLINE void bridge_spike(__global const Lobe *lobe, __global const float *restrict floors,
                         __global float *restrict cells)
{
    for (int bin = lobe->low; bin < lobe->high; bin++) {
        int left = bin, right = bin;
        while (left >= lobe->low && plane_at(SPIKE, left) > 0.0f)
            left--;
        while (right < lobe->high && plane_at(SPIKE, right) > 0.0f)
            right++;
        left = left < lobe->low ? right : left;
        right = right == lobe->high ? left : right;
        const float share = (float)(bin - left) / max(right - left, 1);
        cell_of(lobe, bin) = mix(cell_of(lobe, left), cell_of(lobe, right), left < right ? share : 0.0f);
    }
}

// For a signal that is no stronger than the spike, which has been taken out of its cells.
INLINE void measure_again(__global Lobe *lobe, __global const float *restrict floors, float gain,
                          __global float *restrict cells, float beat)
{
    int beside = 0;
    float sum = 0.0f, highest = -MAXFLOAT;
    for (int bin = lobe->low; bin < lobe->high; bin++) {
        beside += plane_at(SPIKE, bin) == 0.0f;
        sum += cell_of(lobe, bin);
    }
    if (beside > 4 && sum < 8 * beat) {  // Only its other bins can be trusted.
        bridge_spike(lobe, floors, cells);
        sum = lobe->noise = 0.0f;
        for (int bin = lobe->low; bin < lobe->high; bin++) {
            sum += cell_of(lobe, bin);
            lobe->noise += floor_at(bin);
        }
        vstore8((float8)sum, 0, lobe->excess);
    }
    for (int bin = lobe->low; bin < lobe->high; bin++)
        highest = fmax(cell_of(lobe, bin), highest);
    int low = lobe->low, high = lobe->high;
    while (low + 1 < high && cell_of(lobe, low) < fmin(highest / 100, highest))
        low++;
    while (low + 1 < high && cell_of(lobe, high - 1) < fmin(highest / 100, highest))
        high--;
    lobe->core_low = low, lobe->core_high = high;
    lobe->highest = lobe->peak = highest;
    lobe->core_noise = 0.0f;
    for (int bin = low; bin < high; bin++)
        lobe->core_noise += floor_at(bin);
}

// For a lobe that covers the spike's strongest bin, `middle`. Returns whether it is the spike
// alone; if not, the spike is taken out of it. `spike` is the spike's power, and `beat` how far
// that makes a spectrum stray by beating with the noise.
INLINE bool take_out_dc(__global Lobe *lobe, __global const float *restrict floors, float gain,
                        __global float *restrict cells, int middle, float spike, float beat,
                        float spread, float bin_spread)
{
    float present = 0.0f, inside = 0.0f;  // A bad spectrum has no power at all.
    for (int i = 0; i < SLAB; i++)
        present += lobe->excess[i] != 0.0f ? 1.0f / SLAB : 0.0f;
    for (int bin = lobe->low; bin < lobe->high; bin++)
        inside += plane_at(SPIKE, bin) > 0.0f ? cell_of(lobe, bin) / present : 0.0f;
    const float outside = mean_excess(lobe) / present - inside;
    // Beside a spike there is often a hump of noise, which belongs to it.
    const float hump = fmin(sum_over(lobe, floors, HUMP), spike);
    const float noise = 7 * stray_in(lobe, spread) * (lobe->noise + hump);
    // A carrier's own modulation takes from it what it puts beside it. A steady channel only
    // seems to, in the slabs in which it beats against the spike.
    const float channel = sum_over(lobe, floors, CHANNEL);
    const bool is_channel = channel > outside / 3;
    const bool is_whole = is_channel || inside > 0.8f * spike - noise;
    // A channel that is known to be there needs less proof, or chance would decide each slab.
    const float proof = channel > noise / 2 ? fmin(channel / 4, noise) : noise;
    const bool is_beside = is_whole && outside > hump + proof + spike * 1e-4f;
    if (!(is_beside || inside > 2 * spike + noise))
        return true;

    for (int bin = lobe->low; bin < lobe->high; bin++)
        cell_of(lobe, bin) -= plane_at(SPIKE, bin) * present;
    const float taken = sum_over(lobe, floors, SPIKE);
    for (int i = 0; i < SLAB; i++)
        lobe->excess[i] -= lobe->excess[i] != 0.0f ? taken : 0.0f;
    lobe->noise += beat * sqrt((lobe->high - lobe->low) / bin_spread);
    if (lobe->highest < 2 * plane_at(SPIKE, middle))
        measure_again(lobe, floors, gain, cells, beat);
    return false;
}
