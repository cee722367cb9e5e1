/* What random kernels share, for an AMD GPU and for the host. A kernel defines WIDTH, HEIGHT and
   DEPTH first. */

#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define VECTOR(type, count) typedef type type##count __attribute__((ext_vector_type(count)))
VECTOR(uchar, 4);
VECTOR(ushort, 2);
VECTOR(short, 2);
VECTOR(uint, 4);

typedef struct __attribute__((packed)) {
    uchar byte;
    uint word;
    short pair;
    ulong wide;
    uint4 quad;
} Packed;

typedef struct {
    uint words[18];
    ulong wide;
} Record;

#define ITEMS (WIDTH * HEIGHT * DEPTH)
#define INLINE static inline __attribute__((always_inline))
#define ROLLED _Pragma("nounroll")
#define APART static __attribute__((noinline))

#ifdef __AMDGCN__
#define KERNEL kernel __attribute__((reqd_work_group_size(WIDTH, HEIGHT, DEPTH)))
#define SHARED local
#define LOCAL local
#define ITEM                          \
    (__builtin_amdgcn_workitem_id_x() + \
     WIDTH * (__builtin_amdgcn_workitem_id_y() + HEIGHT * __builtin_amdgcn_workitem_id_z()))
#define GROUP __builtin_amdgcn_workgroup_id_x()
INLINE void barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#else
#define KERNEL
#define SHARED static global
#define LOCAL global
uint host_item(void), host_group(void);
void barrier(void);
#define ITEM host_item()
#define GROUP host_group()
#endif

#define ATOMIC(operation, address, value) \
    __scoped_atomic_##operation(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define SWAP_IF(address, expected, value) __sync_val_compare_and_swap(address, expected, value)
#define AS(type, value) __builtin_astype(value, type)
#define EACH(operation, ...) __builtin_elementwise_##operation(__VA_ARGS__)

/* These define what C leaves open: division by zero, conversions out of range, and NaNs' bits. */
INLINE uint quotient(uint a, uint b) { return b ? a / b : a; }
INLINE int signed_rest(int a, int b) { return b && b != -1 ? a % b : a; }
INLINE ulong wide_quotient(ulong a, ulong b) { return b ? a / b : a; }
INLINE uint whole(float x) { return EACH(abs, x) < 2e9f ? (int)x : 7; }
INLINE ulong wide_whole(double x) { return EACH(abs, x) < 9e18 ? (long)x : 7; }
INLINE uint bits(float x) { return x == x ? AS(uint, x) : 1; }
INLINE ulong wide_bits(double x) { return x == x ? AS(ulong, x) : 1; }

INLINE uint fold(ulong x) { return (uint)x * 31 + (uint)(x >> 32); }
INLINE uint fold4(uint4 x) { return (x.x * 31 + x.y) ^ (x.z * 17 + x.w); }

constant uint words[8] = {3, 0x80000000, 0xffffffff, 65537, 0x9e3779b9, 0, 255, 0x7fffffff};
constant char bytes[11] = {1, -2, 3, 127, -128, 0, 77, -1, 16, 9, -45};
constant ulong wides[3] = {0x123456789abcdef, 1ul << 63, 0xffffffff};
constant Packed packs[2] = {{1, 0xdeadbeef, -7, 0x1122334455667788}, {200, 5, 300, 1ul << 40}};

/* The variables of every function. `s` and `t` are the same throughout a workgroup. */
#define VARIABLES(seed, other)                                          \
    uint a = seed, b = other, c = a * 0x9e3779b9 >> 9, d = (a ^ b) & 7; \
    ulong w = (ulong)c << 29 ^ b, x = a;                                \
    uchar e = c;                                                        \
    ushort h = c >> 3;                                                  \
    float f = d;                                                        \
    double g = 0.75;                                                    \
    uint4 q = (uint4)(a, b, c, d);                                      \
    bool p = c & 64
#define DIGEST                                                                                  \
    (fold4((uint4)(a, b, c, d)) + 3 * fold(w) + 5 * fold(x) + 7 * (e + 3 * h + p) + 9 * fold4(q) + \
     bits(f) + fold(wide_bits(g)))

#define ARRAY uint array[12] = {a, 1, b, 3, c, 5, d, 7, s, 9, t, 11}
#define ARRAY_DIGEST \
    for (uint i = 0; i < 12; i++) a = a * 3 + array[i]

/* A work-item has four words of `shared`, one of `halves`, and eight of `out`, which are `own`. */
#define LDS                                                                \
    SHARED uint shared[4 * ITEMS] __attribute__((aligned(16)));            \
    SHARED uint counts[4];                                                 \
    SHARED short halves[ITEMS];                                            \
    ((LOCAL uint4 *)shared)[item] = q, halves[item] = h;                   \
    for (uint i = item; i < 4; i += ITEMS) counts[i] = i;                  \
    barrier()
#define LDS_DIGEST b += fold4(((LOCAL uint4 *)shared)[item]) + halves[item]

#define TEST \
    KERNEL void test(global uint *out, global uint *totals, global const uint *in, uint s, uint t)
#define START                                          \
    uint item = ITEM;                                  \
    global uint *own = out + 8 * (GROUP * ITEMS + item); \
    VARIABLES(in[(item + GROUP) & 255], item)

/* `mine` points to four words that belong to the work-item. */
#define PARAMETERS uint first, ulong second, uint *mine, global const uint *in, uint s, uint t
typedef uint (*Function)(PARAMETERS);

/* Too large for registers, so it passes through the stack both ways. */
APART Record turn(Record record, uint by) {
    record.words[by % 18] += record.words[by % 5];
    record.wide += record.words[2];
    return record;
}
