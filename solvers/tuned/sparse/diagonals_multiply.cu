/* A x for a matrix that is stored by diagonals. */
#include "solvers/tuned/sparse/diagonals.cuh"

/* A thread block owns a tile, and a thread one of its rows, of which it loads a batch at a time. */
template <typename real, int batch>
static __global__ void multiply_rows(const __grid_constant__ pl_diagonals d, const real *x, real *y,
                                     bool accumulate)
{
    int32_t row = blockIdx.x * PL_TILE_ROWS + threadIdx.x;
    if (row >= d.rows)
        return;
    const real *values = (const real *)d.values + (int64_t)blockIdx.x * d.count * PL_TILE_ROWS;
    real before = accumulate ? y[row] : 0, sum = 0;
    for (int first = 0; first < d.count; first += batch) {
        real value[batch], factor[batch];
#pragma unroll
        for (int b = 0; b < batch; b++) {
            int k = min(first + b, d.count - 1);
            value[b] = __ldcs(values + threadIdx.x + k * PL_TILE_ROWS);
            factor[b] = pl_diagonal_factor(d, row, k, x);
        }
#pragma unroll
        for (int b = 0; b < batch; b++)
            if (first + b < d.count)
                sum = pl_add_product(sum, value[b], factor[b]);
    }
    y[row] = before + sum;
}

pl_status pl_diagonals_multiply(pl_context *context, pl_precision precision, const pl_diagonals &d,
                                const void *x, void *y, pl_update update)
{
    return pl_with_real(precision, [&](auto zero) {
        using real = decltype(zero);
        auto few = d.count <= 2 ? multiply_rows<real, 2> : multiply_rows<real, 4>;
        return pl_launch(context, d.count <= 4 ? few : multiply_rows<real, 9>,
                         {d.tiles, PL_TILE_ROWS}, d, x, y, update == PL_ACCUMULATE);
    });
}
