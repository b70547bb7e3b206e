// The persistence as a window shows it: the most that each cell has held since the last look, so
// that nothing fades unseen, on a log scale in one byte. scale = (steps per octave, shade of 1).
#include "frames.cl"

__kernel void take_glow(__global const float *restrict persistence, __global float *restrict crests,
                        const float2 scale, __global uchar *restrict shades)
{
    const uint cell = get_global_id(0);
    const float h = larger(crests[cell], persistence[cell]);
    crests[cell] = 0.0f;
    shades[shown_at(cell)] = (uchar)clamp(log2_of(h) * scale.x + scale.y, 0.0f, 255.0f);
}
