// Arithmetic written once for both shapes: `real` is a float, or a vector of LANES floats.

#ifndef LANES
#define LANES 1
#endif

#if LANES == 1
typedef float real;
typedef int whole;
typedef uint tally;
#define WIDE(type) type
#define as_real as_float
#define as_whole as_int
#define to_real(x) ((float)(x))
#define to_whole(x) ((int)(x))
// Both return `kept` when `offered` is NaN.
#define larger(offered, kept) fmax(offered, kept)
#define smaller(offered, kept) fmin(offered, kept)
#else
#define JOIN(type, lanes) type##lanes
#define VECTOR(type, lanes) JOIN(type, lanes)
#define WIDE(type) VECTOR(type, LANES)
typedef WIDE(float) real;
typedef WIDE(int) whole;
typedef WIDE(uint) tally;
#define as_real WIDE(as_float)
#define as_whole WIDE(as_int)
#define store_lanes WIDE(vstore)
#ifdef __clang__
// PoCL's convert_* functions work lane by lane; the builtin is one instruction.
#define convert_to(x, type) __builtin_convertvector(x, type)
#else
#define convert_to(x, type) VECTOR(convert_, type)(x)
#endif
#define CONVERT(type, x) convert_to(x, WIDE(type))
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define prefetch_line(address) __builtin_prefetch((__private const void *)(size_t)(address))
#else
#define prefetch_line(address)
#endif
#define to_real(x) CONVERT(float, x)
#define to_whole(x) CONVERT(int, x)
// One instruction each, where fmax and fmin take three.
#define larger(offered, kept) ((offered) > (kept) ? (offered) : (kept))
#define smaller(offered, kept) ((offered) < (kept) ? (offered) : (kept))
#endif

// Register arrays stay in registers only if every function that indexes them is inlined.
#define INLINE static inline __attribute__((always_inline))
// Declares such an array inside an inlined function. Mesa leaves one in memory if a pointer is
// taken to its very start, so the first element is spare.
#define REGISTERS(type, name, count) type name##_room[1 + (count)], *const name = &name##_room[1]
#define UNROLL _Pragma("unroll")
// A loop of up to 32 rounds, whose bound is a function's argument. PoCL unrolls before it inlines,
// and would leave a plain loop rolled.
#define FOR_EACH(i, count) UNROLL for (int i = 0; i < 32; i++) if (i < (count))

#if LANES > 1
// Whether any lane is not zero. PoCL's any() branches on each in turn.
INLINE bool any_lane(whole lanes)
{
#if LANES == 16
    const int4 four = (lanes.lo | lanes.hi).lo | (lanes.lo | lanes.hi).hi;
#elif LANES == 8
    const int4 four = lanes.lo | lanes.hi;
#else
    const int4 four = lanes;
#endif
    return (as_ulong2(four).x | as_ulong2(four).y) != 0;
}
#endif

// Adds to a sum that carries its own rounding error in `lost`, so it holds for years of terms.
INLINE void accumulate(real *sum, real *lost, real term)
{
    const real corrected = term + *lost;
    const real next = *sum + corrected;
    *lost = corrected - (next - *sum);
    *sum = next;
}
