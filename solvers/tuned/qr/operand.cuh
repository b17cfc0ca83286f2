/* Exact scalings of an operand's columns, and the report on a solution that has them taken out. */
#ifndef PL_SOLVERS_TUNED_QR_OPERAND_CUH
#define PL_SOLVERS_TUNED_QR_OPERAND_CUH

#include "solvers/gpu/kernel.cuh"
#include "solvers/tuned/qr/kernels.h"

#include <cfloat>

/* Within these exponents a power of two and its inverse are both normal numbers. */
__device__ __forceinline__ int usable_exponent(int exponent)
{
    return max(DBL_MIN_EXP - 1, min(exponent, 1 - DBL_MIN_EXP));
}

__device__ __forceinline__ double inverse_power_of_two(int exponent)
{
    constexpr int FRACTION_BITS_IN_HIGH_WORD = DBL_MANT_DIG - 1 - 32;
    return __hiloint2double((DBL_MAX_EXP - 1 - exponent) << FRACTION_BITS_IN_HIGH_WORD, 0);
}

__device__ __forceinline__ int column_exponent(const pl_operand &matrix, int64_t col)
{
    return matrix.exponent && col < matrix.cols ? usable_exponent(matrix.exponent[col]) : 0;
}

__device__ __forceinline__ double column_scale(const pl_operand &matrix, int64_t col)
{
    return inverse_power_of_two(column_exponent(matrix, col));
}

/* The whole block calls it, each thread with what it knows. */
__device__ inline void report_solution(pl_report *report, bool finite, bool settled)
{
    finite = __syncthreads_and(finite);
    settled = __syncthreads_and(settled);
    if (threadIdx.x == 0 && !(finite && settled))
        pl_report_failure(report, finite ? PL_NOT_CONVERGED : PL_NOT_FINITE);
}

#endif
