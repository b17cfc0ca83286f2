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

/* Reads the lower triangle. Each step is a rank-one product, which spares the shuffles. A division
 * in each would double the time, so the block is multiplied by the pivot's mantissa instead, and
 * one square root at the end takes those gains out again. The same column operations on the
 * identity give the transposed inverse. Each column of both is saved when its turn comes. */
__device__ __forceinline__ factored_block factor_block(double2 a)
{
    constexpr int EXPONENT = 0x7ff00000, ONE = 0x3ff00000;
    const int row = lane_row(), column = lane_column();
    const bool on_diagonal = column == (row & ~1);
    double2 z = {row == column ? 1.0 : 0.0, row == column + 1 ? 1.0 : 0.0};
    double2 saved_a = {}, saved_z = {};
    double gain = 1, own_gain = 1;
#pragma unroll
    for (int k = 0; k < BLOCK_SIDE; k++) {
        const bool holds_column = column == (k & ~1);
        double a_column = k % 2 ? a.y : a.x, z_column = k % 2 ? z.y : z.x;
        if (holds_column && row >= k)
            (k % 2 ? saved_a.y : saved_a.x) = a_column;
        if (holds_column)
            (k % 2 ? saved_z.y : saved_z.x) = z_column;
        if (row == k)
            own_gain = gain;
        if (k == BLOCK_SIDE - 1)
            break;
        double pivot = __shfl_sync(PL_ALL_LANES, a_column, 4 * k + k / 2);
        int high = __double2hiint(pivot);
        double mantissa = __hiloint2double((high & ~EXPONENT) | ONE, __double2loint(pivot));
        double below = holds_column && row > k ? a_column : 0;
        double multipliers = below * __hiloint2double(2 * ONE - (high & EXPONENT), 0);
        a = add_half_product({mantissa * a.x, mantissa * a.y}, -below, multipliers);
        z = add_half_product({mantissa * z.x, mantissa * z.y}, -z_column, multipliers);
        gain *= mantissa;
    }
    double pivot = !on_diagonal ? 1 : row % 2 ? saved_a.y : saved_a.x;
    double weight = rsqrt(pivot * own_gain);
    double2 weights = {row == column ? weight : 0, row == column + 1 ? weight : 0};
    return {add_product(double2{}, saved_a, weights), add_product(double2{}, weights, saved_z),
            __ballot_sync(PL_ALL_LANES, !(pivot > LEAST_PIVOT * own_gain))};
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
