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

// Measures each spectrum by the bins beside the spike, whose cells sum to `beside`, so that keying
// still shows. `whole` is the sum of all cells, once they are bridged.
INLINE void share_out(__global Lobe *lobe, __global const ushort *restrict powers,
                      __global const float *restrict floors, float gain, float beside, float whole)
{
    // A ratio of sums that are mostly noise would magnify that noise.
    const float scale = beside > 0.0f ? clamp(whole / beside, 1.0f, 4.0f) : 1.0f;
    for (int i = 0; i < SLAB; i++) {
        if (lobe->excess[i] == 0.0f)  // A bad spectrum.
            continue;
        float sum = 0.0f;
        for (int bin = lobe->low; bin < lobe->high; bin++) {
            const float power = as_float((uint)powers[i * BINS + bin] << 16) * MAKE_UP;
            sum += plane_at(SPIKE, bin) == 0.0f ? power - floor_at(bin) : 0.0f;
        }
        lobe->excess[i] = sum * scale;
    }
}

// Bins beside the spike that are enough to measure a signal by.
#define ENOUGH_BINS 5
// The share of the spike's power that is lost in the rounding of short powers.
#define ROUNDING 0.004f

// For a signal that is no stronger than the spike, which has been taken out of its cells.
INLINE void measure_again(__global Lobe *lobe, __global const ushort *restrict powers,
                          __global const float *restrict floors, float gain,
                          __global float *restrict cells, int middle, float spike, float beat)
{
    int beside = 0;
    float sum = 0.0f, highest = -MAXFLOAT;
    for (int bin = lobe->low; bin < lobe->high; bin++) {
        beside += plane_at(SPIKE, bin) == 0.0f;
        sum += plane_at(SPIKE, bin) == 0.0f ? cell_of(lobe, bin) : 0.0f;
    }
    // The spike beats with the signal too. If that drowns it, only its other bins can be trusted.
    const float density = fmax(sum, 0.0f) / max(beside, 1);
    const float doubt = 8 * (beat + ROUNDING * spike) + 2 * beat * sqrt(density / floor_at(middle));
    if (beside >= ENOUGH_BINS && density * (lobe->high - lobe->low) < doubt) {
        bridge_spike(lobe, floors, cells);
        float whole = lobe->noise = 0.0f;
        for (int bin = lobe->low; bin < lobe->high; bin++) {
            whole += cell_of(lobe, bin);
            lobe->noise += floor_at(bin);
        }
        share_out(lobe, powers, floors, gain, sum, whole);
    }
    for (int bin = lobe->low; bin < lobe->high; bin++)
        highest = fmax(cell_of(lobe, bin), highest);
    const float core = fmin(highest / 100, highest);  // It may be under 0.
    int low = lobe->low, high = lobe->high;
    while (low + 1 < high && cell_of(lobe, low) < core)
        low++;
    while (low + 1 < high && cell_of(lobe, high - 1) < core)
        high--;
    lobe->core_low = low, lobe->core_high = high;
    lobe->highest = lobe->peak = highest;
    lobe->core_noise = 0.0f;
    for (int bin = low; bin < high; bin++)
        lobe->core_noise += floor_at(bin);
}

// Standard deviations by which a signal must stand out beside the spike.
#define PROOF 7.0f
// The spike's skirts reach this many independent bins, and may hold this share of its power.
#define SKIRT_BINS 2.2f
#define SKIRT_SHARE 0.05f
// The share that it may leak further out.
#define LEAK 1e-6f

// For a lobe that covers the spike's strongest bin, `middle`. Returns whether it is the spike
// alone; if not, the spike is taken out of it. `Spike` in ops/strokes.py explains `beat` and `most`.
// `powers` are the spectra of its slab.
INLINE bool take_out_dc(__global Lobe *lobe, __global const ushort *restrict powers,
                        __global const float *restrict floors, float gain,
                        __global float *restrict cells, int middle, float spike, float beat,
                        float most, float spread, float bin_spread)
{
    float present = 0.0f;  // A bad spectrum has no power at all.
    for (int i = 0; i < SLAB; i++)
        present += lobe->excess[i] != 0.0f ? 1.0f / SLAB : 0.0f;
    // Beside a spike there is often a hump of noise, which belongs to it.
    const float all_hump = sum_over(lobe, floors, HUMP), hump = fmin(all_hump, spike);
    const float unit = floor_at(middle), counted = all_hump > spike ? spike / all_hump : 1.0f;
    float inside = 0.0f, outside = 0.0f, skirt = 0.0f, variance = 0.0f;
    for (int bin = lobe->low; bin < lobe->high; bin++) {
        const float cell = cell_of(lobe, bin) / present, own = counted * plane_at(HUMP, bin);
        const float quiet = (floor_at(bin) + own) / unit;
        variance += spread * quiet * quiet;
        if (plane_at(SPIKE, bin) > 0.0f) {
            inside += cell;
        } else {
            outside += cell;
            skirt += abs(bin - middle) <= SKIRT_BINS * bin_spread ? cell - own : 0.0f;
        }
    }
    const float noise = PROOF * unit * sqrt(variance), channel = sum_over(lobe, floors, CHANNEL);
    // A carrier's own modulation takes from it what it puts beside it. Another signal only seems
    // to, in the slabs in which it beats against the spike.
    const bool is_modulation = inside < 0.8f * spike - noise && outside < 2 * (spike - inside)
        && channel < outside / 3;
    // A channel that is known to be there needs less proof, or chance would decide each slab.
    const float needed = channel > noise / 2
        ? fmin(channel / 4, noise)
        : noise + fmin(fmax(skirt, 0.0f), SKIRT_SHARE * spike);
    const bool is_beside = !is_modulation && outside > hump + needed + LEAK * spike;
    if (!(is_beside || inside > most + noise))
        return true;

    for (int bin = lobe->low; bin < lobe->high; bin++)
        cell_of(lobe, bin) -= plane_at(SPIKE, bin) * present;
    const float taken = sum_over(lobe, floors, SPIKE);
    for (int i = 0; i < SLAB; i++)
        lobe->excess[i] -= lobe->excess[i] != 0.0f ? taken : 0.0f;
    lobe->noise += beat * sqrt((lobe->high - lobe->low) / bin_spread);
    if (lobe->highest < 2 * plane_at(SPIKE, middle))
        measure_again(lobe, powers, floors, gain, cells, middle, spike, beat);
    return false;
}
