// Floats to bytes, so that levels or densities can be equalised or shown. NaN gives 0.

__kernel void quantize(__global const float *restrict values, const uint count, const float low,
                       const float steps_per_unit, __global uchar *restrict bytes)
{
    const uint i = get_global_id(0);
    if (i < count) {
        const float value = LOGARITHMIC ? log2(values[i]) : values[i];
        bytes[i] = (uchar)(fmin(fmax((value - low) * steps_per_unit, 0.0f), 255.0f) + 0.5f);
    }
}
