// Kernels with a known verdict, which show that a compiler's report is read rightly.

__kernel void fits(__global float *values)
{
    values[get_global_id(0)] *= 2;
}

// Holds more values at once than there are registers. Volatile keeps every load before the stores.
// AMD's 256 registers take its compiler a minute to overflow, so it is given fewer.
#ifdef __AMDGCN__
#define HELD 12
__attribute__((amdgpu_num_vgpr(24)))
#else
#define HELD 40
#endif
__kernel void spills(__global volatile float4 *values)
{
    float4 held[HELD];
    values += get_global_id(0) * HELD;
#pragma unroll
    for (int i = 0; i < HELD; i++)
        held[i] = values[i];
#pragma unroll
    for (int i = 0; i < HELD; i++)
        values[i] = held[HELD - 1 - i];
}

// A large array whose indices are known only at run time cannot live in registers.
__kernel void private_array(__global int *values)
{
    int table[1024];
    for (int i = 0; i < values[0]; i++)
        table[values[i] & 1023] = i;
    values[get_global_id(0)] = table[values[get_global_id(0)] & 1023];
}
