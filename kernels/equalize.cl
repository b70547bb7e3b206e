// Histogram equalisation of byte vectors: count, make the look-up table, apply it.
#define ELEMENT uchar
#include "words.cl"

#if GROUP == 1
#define count_byte(counter) (*(counter))++
#else
#define count_byte(counter) atomic_inc(counter)
#endif

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_bytes(__global const uchar *restrict vectors, const uint vlen, const uint parts,
                 __global int *restrict part_counts)
{
    __local int counts[256];
    const uint item = get_local_id(0), start = get_group_id(0) / parts * vlen;
    const uint2 share = part_of((uint2)(0, words_for(vlen)), get_group_id(0) % parts, parts);
    for (uint bin = item; bin < 256; bin += GROUP)
        counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint word = share.x + item; word < share.x + share.y; word += GROUP) {
        const uint2 span = word_span(start, vlen, word);
        if (is_whole(span)) {
            const word_t bytes = load_word(vectors, span.x);
            UNROLL for (int i = 0; i < 16; i++)
                count_byte(counts + bytes.at[i]);
        } else {
            for (uint i = span.x; i < span.y; i++)
                count_byte(counts + vectors[i]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint bin = item; bin < 256; bin += GROUP)
        part_counts[get_group_id(0) * 256 + bin] = counts[bin];
}

// 255.0f / count, rounded as IEEE 754 says. OpenCL's own division may be 2.5 ulp off, which
// moves ties. Integer division gives 40 bits, and one more that says whether any were left.
INLINE float scale_for(int count)
{
    int exponent;
    const ulong divisor = (ulong)(frexp(convert_float_rte(count), &exponent) * 0x1p24f);
    const ulong dividend = (ulong)255 << 55;
    const ulong quotient = dividend / divisor << 1 | (dividend % divisor != 0);
    return ldexp(convert_float_rte(quotient), -32 - exponent);
}

// One work-group a vector. Every item reaches every barrier, whatever the histogram holds.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void make_lut(__global const int *restrict part_counts, const uint parts, const int total,
              __global int *restrict histograms, __global uchar *restrict luts)
{
    __local int counts[256];
    __local int first, first_count;
    const uint item = get_local_id(0), vector = get_group_id(0);
    for (uint bin = item; bin < 256; bin += GROUP) {
        int count = 0;
        for (uint part = 0; part < parts; part++)
            count += part_counts[(vector * parts + part) * 256 + bin];
        histograms[vector * 256 + bin] = counts[bin] = count;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Turns the counts into running sums that leave out the first occupied bin.
    if (item == 0) {
        int bin = 0, sum = 0;
        while (bin < 256 && counts[bin] == 0)
            bin++;
        first = bin;
        first_count = bin < 256 ? counts[bin] : total;
        for (; bin < 256; bin++) {
            sum += bin > first ? counts[bin] : 0;
            counts[bin] = sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int rest = total - first_count;
    const float scale = scale_for(max(rest, 1));
    for (int bin = item; bin < 256; bin += GROUP) {
        const float exact = convert_float_rte(counts[bin]) * scale;
        const uchar level = TRUNCATE ? convert_uchar_sat_rtz(exact) : convert_uchar_sat_rte(exact);
        luts[vector * 256 + bin] = rest > 0 ? level : bin < first ? 0 : first;
    }
}

// One item a word.
__kernel void apply_lut(__global const uchar *restrict vectors, const uint vlen, const uint count,
                        __global const uchar *restrict luts, __global uchar *restrict images)
{
    const uint2 span = word_span(0, vlen * count, get_global_id(0));
    const uint vector = span.x / vlen;
    if (is_whole(span) && span.y <= (vector + 1) * vlen) {
        word_t bytes = load_word(vectors, span.x);
        UNROLL for (int i = 0; i < 16; i++)
            bytes.at[i] = luts[vector * 256 + bytes.at[i]];
        *(__global uint4 *)(images + span.x) = bytes.bits;
    } else {
        for (uint i = span.x; i < span.y; i++)
            images[i] = luts[i / vlen * 256 + vectors[i]];
    }
}
