#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))

namespace demo {

struct Line {
    char sign;
    int slope;
    long start;
};

__device__ int offset = 1000;

/* Reverses each workgroup's points of a line, through static and then dynamic LDS. */
template <unsigned Block, typename T>
__global__ __attribute__((amdgpu_flat_work_group_size(1, Block))) void plot(T *out, Line line) {
    __shared__ T fixed[Block];
    extern __shared__ long dynamic[];
    unsigned item = __builtin_amdgcn_workitem_id_x(), size = __builtin_amdgcn_workgroup_size_x();
    unsigned x = __builtin_amdgcn_workgroup_id_x() * size + item;
    fixed[item] = offset;
    dynamic[item] = line.sign * (line.start + line.slope * x);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    out[x] = dynamic[size - 1 - item] + fixed[size - 1 - item];
}

template __global__ void plot<128, int>(int *, Line);
template __global__ void plot<128, float>(float *, Line);

/* As ROCm's printf and malloc begin: by following one of the hidden arguments. */
template <int Word>
__global__ void service(int *out) {
    *out = *((int **)__builtin_amdgcn_implicitarg_ptr())[Word];
}

template __global__ void service<10>(int *);
template __global__ void service<12>(int *);

}
