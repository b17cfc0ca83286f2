/* Kernels that stream once over a dense matrix. A block owns a piece of one column. */
#include "solvers/gpu/matrix.h"

#include "solvers/gpu/kernel.cuh"

constexpr int LOADS_IN_FLIGHT = 4;
constexpr int PIECE = PL_BLOCK * LOADS_IN_FLIGHT;

/* Filling with this byte gives an exponent far below that of any number, yet safe to subtract. */
constexpr int NO_EXPONENT_BYTE = 0xf0;

static __device__ bool is_inside(const pl_matrix_copy &copy, int64_t row, int64_t column)
{
    return row < copy.rows && (!copy.lower || row >= column);
}

/* This thread's entries, PL_BLOCK rows apart; zero where they are outside the matrix. */
template <typename real>
struct piece {
    int64_t first_row, column;
    real entry[LOADS_IN_FLIGHT];

    __device__ explicit piece(const pl_matrix_copy &copy)
    {
        unsigned pieces = gridDim.x / (unsigned)copy.cols;
        column = blockIdx.x / pieces;
        first_row = (int64_t)(blockIdx.x % pieces) * PIECE + threadIdx.x;
        const real *from = (const real *)copy.from + column * copy.from_stride;
#pragma unroll
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            entry[k] = is_inside(copy, row(k), column) ? from[row(k)] : real(0);
    }

    __device__ int64_t row(int k) const
    {
        return first_row + k * PL_BLOCK;
    }
};

static pl_grid grid_for(const pl_matrix_copy *copy)
{
    return {pl_ceil_div(copy->rows, PIECE) * copy->cols, PL_BLOCK};
}

template <typename real>
static __global__ void copy_matrix(pl_matrix_copy copy)
{
    piece<real> own(copy);
    bool bad = false;
#pragma unroll
    for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
        if (!is_inside(copy, own.row(k), own.column))
            continue;
        real value = own.entry[k];
        if (copy.sign != 0) {
            int row_exponent = copy.row_exponent ? copy.row_exponent[own.row(k)] : 0;
            value = ldexp(value, copy.sign * (copy.column_exponent[own.column] - row_exponent));
        }
        bad |= !isfinite(value);
        if (copy.to)
            ((real *)copy.to)[own.row(k) + own.column * copy.to_stride] = value;
    }
    if (copy.report && __syncthreads_or(bad) && threadIdx.x == 0)
        pl_report_failure(copy.report, PL_NOT_FINITE);
}

pl_status pl_copy_matrix(pl_context *context, const pl_matrix_copy *copy)
{
    bool moves = copy->to && (copy->to != copy->from || copy->sign != 0);
    if (!moves && !copy->report)
        return PL_OK;
    return pl_with_real(copy->precision, [&](auto zero) {
        return pl_launch(context, copy_matrix<decltype(zero)>, grid_for(copy), *copy);
    });
}

template <typename real>
static __global__ void column_exponents(pl_matrix_copy copy, int32_t *exponent)
{
    piece<real> own(copy);
    real largest = 0;
#pragma unroll
    for (int k = 0; k < LOADS_IN_FLIGHT; k++)
        largest = fmax(largest, fabs(own.entry[k]));
    for (int distance = PL_WARP / 2; distance > 0; distance /= 2)
        largest = fmax(largest, __shfl_xor_sync(PL_ALL_LANES, largest, distance));
    if (threadIdx.x % PL_WARP != 0 || largest == 0 || !isfinite(largest))
        return;
    int found = ilogb(largest);
    if (found > __ldcg(&exponent[own.column]))
        atomicMax(&exponent[own.column], found);
}

pl_status pl_column_exponents(pl_context *context, const pl_matrix_copy *copy, int32_t *exponent)
{
    PL_CUDA_TRY(context, cudaMemsetAsync(exponent, NO_EXPONENT_BYTE, copy->cols * sizeof *exponent,
                                         pl_stream(context)));
    return pl_with_real(copy->precision, [&](auto zero) {
        return pl_launch(context, column_exponents<decltype(zero)>, grid_for(copy), *copy,
                         exponent);
    });
}
