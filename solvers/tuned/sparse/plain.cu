/* Sparse products without analysis. */
#include "solvers/tuned/sparse/plain.cuh"

/* A group of lanes owns a row, and takes its entries in turn. */
template <typename real, bool scalar>
static __global__ void multiply_rows(pl_operand a, int lane_bits, const real *__restrict__ values,
                                     const real *__restrict__ x, real *y, bool accumulate)
{
    if (scalar)
        a.pattern.block_height = a.pattern.block_width = 1;
    int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
    int64_t i = pl_thread_index() >> lane_bits;
    bool exists = i < a.rows();
    pl_operand_row row = exists ? pl_row_of(a, i) : pl_operand_row{};
    real before = exists && accumulate && lane == 0 ? y[i] : 0;

    real sum = 0;
    for (int64_t k = lane; k < row.length; k += PL_PLAIN_BATCH * lanes) {
        pl_operand_entry entry[PL_PLAIN_BATCH];
        real value[PL_PLAIN_BATCH], factor[PL_PLAIN_BATCH];
#pragma unroll
        for (int b = 0; b < PL_PLAIN_BATCH; b++)
            entry[b] = pl_entry_of(a, row, min(k + b * lanes, row.length - 1));
#pragma unroll
        for (int b = 0; b < PL_PLAIN_BATCH; b++) {
            value[b] = values[entry[b].source];
            factor[b] = x[entry[b].column];
        }
#pragma unroll
        for (int b = 0; b < PL_PLAIN_BATCH; b++) {
            real next = fma(value[b], factor[b], sum);
            sum = k + b * lanes < row.length ? next : sum;
        }
    }
    if (lanes == PL_BLOCK)
        sum = pl_block_sum(sum);
    for (int distance = lanes % PL_BLOCK / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(PL_ALL_LANES, sum, distance);
    if (exists && lane == 0)
        y[i] = before + sum;
}

pl_status pl_plain_multiply(pl_context *context, const pl_operand &a, int lane_bits,
                            const void *values, const void *x, void *y, pl_update update)
{
    return pl_with_real(a.pattern.precision, [&](auto zero) {
        using real = decltype(zero);
        auto kernel = a.is_csr() ? multiply_rows<real, true> : multiply_rows<real, false>;
        return pl_launch_each(context, kernel, a.rows() << lane_bits, a, lane_bits, values, x, y,
                              update == PL_ACCUMULATE);
    });
}

static __global__ void find_most_blocks(pl_sparse_pattern pattern, int32_t *most)
{
    int64_t row = pl_thread_index();
    if (row >= pattern.block_rows)
        return;
    int32_t blocks = pattern.row_start[row + 1] - pattern.row_start[row];
    if (blocks > *most)
        atomicMax(most, blocks);
}

static pl_status read_most_blocks(pl_context *context, const pl_sparse_pattern &pattern,
                                  int32_t *on_device, int32_t *most)
{
    cudaStream_t stream = pl_stream(context);
    PL_CUDA_TRY(context, cudaMemsetAsync(on_device, 0, sizeof *most, stream));
    PL_GPU_TRY(pl_launch_each(context, find_most_blocks, pattern.block_rows, pattern, on_device));
    return pl_read_back(context, most, on_device, 1);
}

pl_status pl_find_longest_row(pl_context *context, const pl_operand &a, int64_t *length)
{
    int32_t most = 0;
    int32_t *on_device = (int32_t *)pl_allocate(context, sizeof most);
    if (!on_device)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room on the GPU for a counter");
    pl_status status = read_most_blocks(context, a.pattern, on_device, &most);
    pl_release(context, on_device);
    *length = (int64_t)most * a.pattern.block_width;
    return status;
}
