// How a batch of spectra is divided.
//
// Frame boundaries cut it into segments: the first continues the open frame, and the last may
// leave one open. Each segment is cut into equally many pieces, which are reduced independently.
// cut = (spectra, spectra in the first segment, spectra in later ones, pieces per segment).
#include "lanes.cl"

// A piece's result is PLANES rows of PITCH floats, and its number of good spectra. The host defines
// PLANES, and the index of each, such as PLANE_MAX, from the table in results/statistics.py.
// The last plane, of squared power, is there only if kurtosis is wanted.
#define HAS_SQUARES (PLANES > PLANE_SQUARES)

// Spans are (first spectrum, number of spectra).
INLINE uint2 segment_span(uint4 cut, uint segment)
{
    const uint begin = segment ? min(cut.x, cut.y + (segment - 1) * cut.z) : 0;
    return (uint2)(begin, min(cut.x, cut.y + segment * cut.z) - begin);
}

INLINE uint2 part_of(uint2 span, uint part, uint parts)
{
    const uint share = span.y / parts, longer = span.y % parts;
    return (uint2)(span.x + part * share + min(part, longer), share + (part < longer));
}

INLINE uint2 piece_span(uint4 cut, uint piece)
{
    return part_of(segment_span(cut, piece / cut.w), piece % cut.w, cut.w);
}
