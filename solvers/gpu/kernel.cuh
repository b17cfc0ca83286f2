/* Helpers for writing and launching kernels. */
#ifndef PL_SOLVERS_GPU_KERNEL_CUH
#define PL_SOLVERS_GPU_KERNEL_CUH

#include "solvers/gpu/runtime.h"

constexpr int PL_WARP = 32;
constexpr unsigned PL_ALL_LANES = 0xffffffff;
constexpr int PL_BLOCK = 256; /* threads in a block of pl_launch_each */

struct pl_grid {
    int64_t blocks;
    int threads;
    size_t shared_bytes = 0;
};

/* Enqueues a kernel on the context's stream. A grid without blocks does nothing. */
template <typename... Parameters, typename... Arguments>
pl_status pl_launch(pl_context *context, void (*kernel)(Parameters...), pl_grid grid,
                    Arguments... arguments)
{
    if (grid.blocks == 0)
        return PL_OK;
    if (grid.blocks > INT32_MAX)
        return pl_fail(context, PL_UNSUPPORTED, "the problem needs too many thread blocks");
    kernel<<<(unsigned)grid.blocks, grid.threads, grid.shared_bytes, pl_stream(context)>>>(
        static_cast<Parameters>(arguments)...);
    return pl_cuda_status(context, cudaGetLastError(), "kernel launch");
}

/* Enqueues at least `count` threads; each compares pl_thread_index() with the count. */
template <typename Kernel, typename... Arguments>
pl_status pl_launch_each(pl_context *context, Kernel kernel, int64_t count, Arguments... arguments)
{
    return pl_launch(context, kernel, {pl_ceil_div(count, PL_BLOCK), PL_BLOCK}, arguments...);
}

/* Lets a kernel have more than 48 KB of dynamic shared memory. Call it in `create`. */
template <typename Kernel>
pl_status pl_allow_shared(pl_context *context, Kernel kernel, size_t bytes)
{
    PL_CUDA_TRY(context,
                cudaFuncSetAttribute((const void *)kernel,
                                     cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes));
    return PL_OK;
}

/* Calls body with a zero of the precision's type:
 * pl_with_real(precision, [&](auto zero) { using real = decltype(zero); ... }). */
template <typename Body>
auto pl_with_real(pl_precision precision, Body body)
{
    return precision == PL_F64 ? body(0.0) : body(0.0f);
}

/* pl_roundoff, for kernels. */
template <typename real>
constexpr double PL_ROUNDOFF = sizeof(real) == sizeof(double) ? 0x1p-53 : 0x1p-24;

template <typename T>
T *pl_take(pl_layout *layout, int64_t count)
{
    return static_cast<T *>(pl_layout_take(layout, count, sizeof(T)));
}

/* Copies to the host, and waits for the stream. */
template <typename T>
pl_status pl_read_back(pl_context *context, T *to, const T *from, int64_t count)
{
    PL_CUDA_TRY(context, cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDeviceToHost,
                                         pl_stream(context)));
    return pl_gpu_wait(context, nullptr, nullptr);
}

/* Ends a step that works in temporary memory: waits for the stream, and releases that. */
inline pl_status pl_release_after(pl_context *context, pl_status step, void *memory)
{
    pl_status waited = pl_gpu_wait(context, nullptr, nullptr);
    pl_release(context, memory);
    return step != PL_OK ? step : waited;
}

/* Gives `enqueue` a number on the device that starts at zero, and waits for what it leaves there.
 */
template <typename Enqueue>
pl_status pl_measure(pl_context *context, int32_t *result, Enqueue enqueue)
{
    int32_t *number = (int32_t *)pl_allocate(context, sizeof *number);
    if (!number)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room on the GPU for a counter");
    pl_status status = [&] {
        PL_CUDA_TRY(context, cudaMemsetAsync(number, 0, sizeof *number, pl_stream(context)));
        PL_GPU_TRY(enqueue(number));
        return pl_read_back(context, result, number, 1);
    }();
    return pl_release_after(context, status, number);
}

__device__ __forceinline__ int64_t pl_thread_index()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* The elements in a cache line. */
template <typename T>
constexpr int PL_LINE = 128 / sizeof(T);

/* Has a line brought into L2, without waiting for it. */
__device__ __forceinline__ void pl_prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* How many entries of an ascending array are less than the value. */
__device__ inline int64_t pl_lower_bound(const int32_t *ascending, int64_t count, int64_t value)
{
    int64_t low = 0;
    int64_t high = count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (ascending[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct pl_index_pair {
    int32_t row, column;
};

/* The place of an entry of a lower triangle that is packed by rows. */
__device__ inline pl_index_pair pl_pair_at(int32_t entry)
{
    int32_t row = (int32_t)((sqrt(1.0 + 8.0 * entry) - 1) / 2);
    return {row, entry - row * (row + 1) / 2};
}

/* The sum over each aligned group of `lanes` lanes, in all of them. The whole warp calls it. */
template <int lanes = PL_WARP, typename T>
__device__ __forceinline__ T pl_warp_sum(T value)
{
#pragma unroll
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(PL_ALL_LANES, value, distance);
    return value;
}

/* The sum over a block of whole warps, in every thread and in a fixed order. */
template <typename T>
__device__ T pl_block_sum(T value)
{
    __shared__ T partial[PL_WARP];
    unsigned lane = threadIdx.x % PL_WARP;
    value = pl_warp_sum(value);
    __syncthreads(); /* the previous sum may still be being read */
    if (lane == 0)
        partial[threadIdx.x / PL_WARP] = value;
    __syncthreads();
    return pl_warp_sum(lane < blockDim.x / PL_WARP ? partial[lane] : T(0));
}

/* sums[block] = the sum over the block. */
__device__ inline void pl_store_block_sum(double value, double *sums)
{
    value = pl_block_sum(value);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = value;
}

/* Keeps the first failure since the last wait. Threads that may race must report the same one. */
__device__ inline void pl_report_failure(volatile pl_report *report, pl_status status,
                                         int64_t pivot = 0)
{
    if (report->status != PL_OK)
        return;
    report->outcome.pivot = pivot;
    report->status = status;
}

#endif
