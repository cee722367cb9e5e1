/* The OpenCL built-ins that these kernels use, so that they build for AMD GPUs with no device
   library. They have the standard's types, and read what a device library would. */

typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;
typedef float float3 __attribute__((ext_vector_type(3)));
typedef float float4 __attribute__((ext_vector_type(4)));

#define ALONG(axis, what) \
    ((uint)((axis) == 0 ? what##_x() : (axis) == 1 ? what##_y() : what##_z()))
#define LOCAL_ID(axis) ALONG(axis, __builtin_amdgcn_workitem_id)
#define GROUP_ID(axis) ALONG(axis, __builtin_amdgcn_workgroup_id)
#define LOCAL_SIZE(axis) ALONG(axis, __builtin_amdgcn_workgroup_size)
/* From code object version 5, the offsets start at byte 40 of the hidden arguments. */
#define GLOBAL_OFFSET(axis) ((constant size_t *)__builtin_amdgcn_implicitarg_ptr())[5 + (axis)]

#define get_local_id(axis) ((size_t)LOCAL_ID(axis))
#define get_group_id(axis) ((size_t)GROUP_ID(axis))
#define get_local_size(axis) ((size_t)LOCAL_SIZE(axis))
#define get_global_size(axis) ((size_t)ALONG(axis, __builtin_amdgcn_grid_size))
#define get_global_id(axis) \
    (GROUP_ID(axis) * LOCAL_SIZE(axis) + LOCAL_ID(axis) + GLOBAL_OFFSET(axis))

#define CLK_LOCAL_MEM_FENCE "local"
#define barrier(space)                                                \
    do {                                                              \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", space); \
        __builtin_amdgcn_s_barrier();                                 \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", space); \
    } while (0)

#define atomic_add(address, value) \
    __scoped_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define atomic_inc(address) atomic_add(address, 1)

#define sqrt __builtin_elementwise_sqrt

/* The instruction flushes denormals, so they are scaled first. */
static inline float rsqrt(float x) {
    bool tiny = x < 0x1p-126f;
    return __builtin_amdgcn_rsqf(tiny ? x * 0x1p24f : x) * (tiny ? 0x1p12f : 1.0f);
}
