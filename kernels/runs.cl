// For stages in a CPU's shape, where one work-item goes through a long run of elements, 16 at a time.
// The memory is the caller's own, so a run is aligned for one element and no more.
#include "batch.cl"

#define PASTE(a, b) a##b
#define SIXTEEN(type) PASTE(type, 16)

#ifdef __clang__
// One instruction each. PoCL's vload16 and convert_* go lane by lane for some types.
#define LOOSE(type) struct __attribute__((packed, may_alias)) { SIXTEEN(type) lanes; }
#define load_16(type, from) (((__global const LOOSE(type) *)(from))->lanes)
#define store_16(type, to, value) (((__global LOOSE(type) *)(to))->lanes = (value))
#define convert_16(type, value) __builtin_convertvector(value, SIXTEEN(type))
#else
#define CONVERSION_TO(type) PASTE(convert_, type)
#define load_16(type, from) vload16(0, from)
#define store_16(type, to, value) vstore16(value, 0, to)
#define convert_16(type, value) SIXTEEN(CONVERSION_TO(type))(value)
#endif

// A comparison with NaN is false, so these keep `kept`.
#define lower(offered, kept) ((offered) < (kept) ? (offered) : (kept))
#define higher(offered, kept) ((offered) > (kept) ? (offered) : (kept))

// The elements [x, y) that this part has of `count`.
INLINE uint2 run_of(uint count, uint part, uint parts)
{
    const uint2 share = part_of((uint2)(0, count), part, parts);
    return (uint2)(share.x, share.x + share.y);
}
