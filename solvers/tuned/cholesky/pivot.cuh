/* The Cholesky factor of one square, by one warp. Every other step of a factorisation waits for
 * this one, so it is written for latency. */
#ifndef PL_SOLVERS_TUNED_PIVOT_CUH
#define PL_SOLVERS_TUNED_PIVOT_CUH

#include "solvers/tuned/cholesky/square.cuh"

/* The diagonal is scaled to [1, 4), so a smaller pivot than this is all rounding error. */
constexpr double LEAST_PIVOT = 0x1p-54;

struct factored_block {
    double2 lower, inverse;
    unsigned bad_lanes; /* those whose row had no positive pivot */
};

__device__ __forceinline__ double from_lane(double value, int row, int column)
{
    return __shfl_sync(PL_ALL_LANES, value, 4 * row + column / 2);
}

/* Reads the lower triangle. A division in each step would double the time, so the rest of the block
 * is multiplied by the pivot's mantissa instead, and one square root at the end takes all those
 * gains out again. The same row operations on the identity give the inverse. */
__device__ __forceinline__ factored_block factor_block(double2 a)
{
    constexpr int EXPONENT = 0x7ff00000, ONE = 0x3ff00000;
    const int row = lane_row(), column = lane_column();
    double2 y = {row == column ? 1.0 : 0.0, row == column + 1 ? 1.0 : 0.0};
    double gain = 1, own_gain = 1, own_pivot = 1;
#pragma unroll
    for (int k = 0; k < BLOCK_SIDE; k++) {
        double held = k % 2 ? a.y : a.x;
        double pivot = from_lane(held, k, k);
        if (row == k) {
            own_pivot = pivot;
            own_gain = gain;
        }
        if (k == BLOCK_SIDE - 1)
            break;
        double beside = from_lane(held, row, k);
        double2 above = {from_lane(held, column, k), from_lane(held, column + 1, k)};
        double2 y_above = {from_lane(y.x, k, column), from_lane(y.y, k, column)};
        int high = __double2hiint(pivot);
        double mantissa = __hiloint2double((high & ~EXPONENT) | ONE, __double2loint(pivot));
        double multiplier = beside * __hiloint2double(2 * ONE - (high & EXPONENT), 0);
        if (column > k)
            a.x = fma(-multiplier, above.x, mantissa * a.x);
        if (column + 1 > k)
            a.y = fma(-multiplier, above.y, mantissa * a.y);
        if (row > k) {
            y.x = fma(-multiplier, y_above.x, mantissa * y.x);
            y.y = fma(-multiplier, y_above.y, mantissa * y.y);
        }
        gain *= mantissa;
    }
    double weight = rsqrt(own_pivot * own_gain);
    double2 weights = {from_lane(weight, column, 0), from_lane(weight, column + 1, 0)};
    return {{row >= column ? a.x * weights.x : 0, row > column ? a.y * weights.y : 0},
            {y.x * weight, y.y * weight},
            __ballot_sync(PL_ALL_LANES, !(own_pivot > LEAST_PIVOT * own_gain))};
}

struct factored_square {
    square lower;
    slab inverses;
    int bad_pivot; /* the first, from 1; 0 if there is none */
};

__device__ __forceinline__ factored_square factor_square(square a)
{
    factored_block first = factor_block(a.left.top);
    double2 below = divide(a.left.bottom, first.lower, first.inverse);
    factored_block second = factor_block(subtract_product(a.right.bottom, below, below));
    unsigned long long bad_lanes =
        (unsigned long long)second.bad_lanes << PL_WARP | first.bad_lanes;
    return {{{first.lower, below}, {{}, second.lower}},
            {first.inverse, second.inverse},
            (__ffsll(bad_lanes) + 3) / 4};
}

#endif
