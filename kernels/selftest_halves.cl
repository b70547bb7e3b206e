// Runs the helper PUT_LOW on a word in each address space: words[0] global, [1] local, [2] private.
#include "halves.cl"

#define JOIN(name, suffix) name##suffix
#define EXPANDED_JOIN(name, suffix) JOIN(name, suffix)

__kernel void put_low_everywhere(__global uint *words, __global const VALUE *value)
{
    __local uint shared;
    uint own = words[2];
    shared = words[1];
#if GENERIC
    // Chosen at run time, so that the compiler cannot work out which space a pointer is in.
    for (uint i = 0; i < 3 * get_global_size(0); i++) {
        uint *word = i == 0 ? (uint *)words : i == 1 ? (uint *)&shared : &own;
        PUT_LOW(word, *value);
    }
#else
    EXPANDED_JOIN(PUT_LOW, _global)(words, *value);
    EXPANDED_JOIN(PUT_LOW, _local)(&shared, *value);
    EXPANDED_JOIN(PUT_LOW, _private)(&own, *value);
#endif
    words[1] = shared;
    words[2] = own;
}
