/* Sparse products without analysis. */
#include "solvers/tuned/sparse/plain.cuh"

constexpr int FEW_ENTRIES = 4096; /* for each processor; the time is then all latency */

/* The blocks each have an equal part of a short array brought into L2. */
template <typename T>
static __device__ __forceinline__ void prefetch_together(const T *array, int64_t count)
{
    uint32_t lines = (uint32_t)((count + PL_LINE<T> - 1) / PL_LINE<T>);
#pragma unroll 1
    for (uint32_t line = threadIdx.x * gridDim.x + blockIdx.x; line < lines;
         line += gridDim.x * blockDim.x)
        pl_prefetch(array + line * PL_LINE<T>);
}

/* A group of lanes owns a row, and takes its entries in turn. A small CSR matrix is asked for all
 * at once, so that only the first of the three dependent loads waits for memory. */
template <typename real, bool scalar, int BATCH>
static __global__ void multiply_rows(pl_operand a, int lane_bits, const real *__restrict__ values,
                                     const real *__restrict__ x, real *y, bool accumulate,
                                     bool prefetch)
{
    if (scalar && prefetch) {
        prefetch_together(x, a.pattern.block_cols <= a.pattern.blocks ? a.pattern.block_cols : 0);
        prefetch_together(a.pattern.column, a.pattern.blocks);
        prefetch_together(values, a.pattern.blocks);
    }
    if (scalar)
        a.pattern.block_height = a.pattern.block_width = 1;
    int lanes = 1 << lane_bits, lane = threadIdx.x & (lanes - 1);
    int64_t i = pl_thread_index() >> lane_bits;
    bool exists = i < a.rows();
    pl_operand_row row = exists ? pl_row_of(a, i) : pl_operand_row{};
    real before = exists && accumulate && lane == 0 ? y[i] : 0;

    real sum = 0;
    for (int64_t k = lane; k < row.length; k += BATCH * lanes) {
        pl_operand_entry entry[BATCH];
        real value[BATCH], factor[BATCH];
#pragma unroll
        for (int b = 0; b < BATCH; b++)
            entry[b] = pl_entry_of(a, row, min(k + b * lanes, row.length - 1));
#pragma unroll
        for (int b = 0; b < BATCH; b++) {
            value[b] = values[entry[b].source];
            factor[b] = x[entry[b].column];
        }
#pragma unroll
        for (int b = 0; b < BATCH; b++) {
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
    bool few = a.pattern.blocks <= (int64_t)pl_gpu_of(context)->processors * FEW_ENTRIES;
    return pl_with_real(a.pattern.precision, [&](auto zero) {
        using real = decltype(zero);
        auto scalar = few && 1 << lane_bits == PL_BLOCK
                          ? multiply_rows<real, true, 2 * PL_PLAIN_BATCH>
                          : multiply_rows<real, true, PL_PLAIN_BATCH>;
        return pl_launch_each(
            context, a.is_csr() ? scalar : multiply_rows<real, false, PL_PLAIN_BATCH>,
            a.rows() << lane_bits, a, lane_bits, values, x, y, update == PL_ACCUMULATE, few);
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

pl_status pl_find_longest_row(pl_context *context, const pl_operand &a, int64_t *length)
{
    int32_t blocks = 0;
    PL_GPU_TRY(pl_measure(context, &blocks, [&](int32_t *most) {
        return pl_launch_each(context, find_most_blocks, a.pattern.block_rows, a.pattern, most);
    }));
    *length = (int64_t)blocks * a.pattern.block_width;
    return PL_OK;
}
