// Putting a value in the low 16 bits of a word while its high half stays.
#include "lanes.cl"

#define DEFINE_PUT_LOW(suffix, space)                                 \
    INLINE void put_low_ushort##suffix(space uint *word, ushort value) \
    {                                                                 \
        *word = (*word & 0xffff0000u) | value;                        \
    }                                                                 \
    INLINE void put_low_uchar##suffix(space uint *word, uchar value)  \
    {                                                                 \
        put_low_ushort##suffix(word, value);                          \
    }                                                                 \
    INLINE void put_low_char##suffix(space uint *word, char value)    \
    {                                                                 \
        put_low_ushort##suffix(word, (ushort)(short)value);           \
    }

// Unqualified pointers are generic from OpenCL C 2.0 on, and private before it.
DEFINE_PUT_LOW(, )
DEFINE_PUT_LOW(_global, __global)
DEFINE_PUT_LOW(_local, __local)
DEFINE_PUT_LOW(_private, __private)
