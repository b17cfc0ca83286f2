/* Kernels whose blocks wait for each other. The driver starts such a grid only when all of it fits,
 * so it cannot hang on a small or busy device. */
#ifndef PL_SOLVERS_GPU_COOPERATIVE_CUH
#define PL_SOLVERS_GPU_COOPERATIVE_CUH

#include "solvers/gpu/kernel.cuh"

#include <algorithm>
#include <cooperative_groups.h>

/* Sets *blocks to those wanted, or to as many as the device holds at once if that is fewer. */
template <typename Kernel>
pl_status pl_cooperative_blocks(pl_context *context, Kernel kernel, pl_grid wanted, int *blocks)
{
    int each = 0;
    PL_CUDA_TRY(context, cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                             &each, kernel, wanted.threads, wanted.shared_bytes));
    *blocks = (int)std::min<int64_t>(wanted.blocks, each * pl_gpu_of(context)->processors);
    return PL_OK;
}

template <typename Argument>
pl_status pl_launch_cooperative(pl_context *context, void (*kernel)(Argument), pl_grid grid,
                                Argument argument)
{
    if (grid.blocks == 1)
        return pl_launch(context, kernel, grid, argument);
    void *arguments[] = {&argument};
    PL_CUDA_TRY(context,
                cudaLaunchCooperativeKernel(kernel, (unsigned)grid.blocks, grid.threads, arguments,
                                            grid.shared_bytes, pl_stream(context)));
    return PL_OK;
}

__device__ __forceinline__ void pl_sync_grid()
{
    if (gridDim.x == 1)
        __syncthreads();
    else
        cooperative_groups::this_grid().sync();
}

#endif
