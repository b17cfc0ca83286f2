/* The pattern of a block-sparse matrix's transpose, found on the device. */
#ifndef PL_SOLVERS_GPU_TRANSPOSE_CUH
#define PL_SOLVERS_GPU_TRANSPOSE_CUH

#include "solvers/gpu/kernel.cuh"

struct pl_gpu_transpose {
    pl_sparse_pattern pattern; /* indices rise within a row */
    int32_t *origin;           /* the block of A behind each block */
    void *memory;              /* free it by pl_release, also after a failure */
};

/* The pattern has at least one block. Waits for the stream. */
pl_status pl_gpu_transpose_create(pl_context *context, const pl_sparse_pattern &a,
                                  pl_gpu_transpose *transpose);

__host__ __device__ inline int64_t pl_entry_count(const pl_sparse_pattern &pattern)
{
    return pattern.blocks * pattern.block_height * pattern.block_width;
}

__device__ inline int64_t pl_row_of_block(const pl_sparse_pattern &pattern, int64_t block)
{
    return pl_lower_bound(pattern.row_start, pattern.block_rows, block + 1) - 1;
}

#endif
