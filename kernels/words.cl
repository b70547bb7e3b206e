// Reading a run of elements 16 bytes at a time, wherever it starts and ends.
// The includer defines ELEMENT. Buffers start on a 16-byte boundary.
#include "batch.cl"

#define PER_WORD (16 / (int)sizeof(ELEMENT))

typedef union {
    uint4 bits;
    ELEMENT at[16 / sizeof(ELEMENT)];
} word_t;

INLINE word_t load_word(__global const ELEMENT *elements, uint first)
{
    word_t word;
    word.bits = *(__global const uint4 *)(elements + first);
    return word;
}

// The most words that a run of this many elements can touch.
INLINE uint words_for(uint length)
{
    return (length + 2 * PER_WORD - 2) / PER_WORD;
}

// The elements [x, y) that the run [begin, begin + length) has in its word number `word`.
INLINE uint2 word_span(uint begin, uint length, uint word)
{
    const uint first = (begin / PER_WORD + word) * PER_WORD;
    return (uint2)(max(first, begin), min(first + PER_WORD, begin + length));
}

#define is_whole(span) ((span).y == (span).x + PER_WORD)
