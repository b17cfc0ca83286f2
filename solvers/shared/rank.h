/* The rule by which every least-squares solver refuses dependent columns.
 *
 * Scale the columns of R to unit norm, estimate its largest singular value by power iteration on
 * R'R and its smallest by inverse iteration, and compare their ratio with the roundoff. The
 * diagonal of R alone cannot tell dependent columns from badly scaled independent ones. */
#ifndef PL_SOLVERS_RANK_H
#define PL_SOLVERS_RANK_H

#include "solvers/shared/portable.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PL_RANK_ITERATIONS = 3,  /* of each kind; one iteration applies both R and R', or inverses */
    PL_RANK_THRESHOLD = 200, /* in roundoffs; dependent columns score under 90 */
};

/* One entry of the vector that both iterations start from, 0.5 to 1.5 in size. It is scrambled
 * because a regular one, such as all ones, is orthogonal to the null vector of a repeated column.
 */
PL_SHARED double pl_rank_start(uint32_t index)
{
    uint32_t bits = (index + 1) * 0x9E3779B1U;
    bits = (bits ^ (bits >> 15)) * 0x85EBCA77U;
    bits ^= bits >> 13;
    double size = 0.5 + (bits >> 1) / 2147483648.0;
    return (bits & 1) ? -size : size;
}

/* The verdict on the estimated singular values. An estimate that is NaN means deficient. */
PL_SHARED bool pl_rank_deficient(double smallest, double largest, double roundoff)
{
    return !(smallest > PL_RANK_THRESHOLD * roundoff * largest);
}

/* The largest singular value of n unit columns lies between 1 and sqrt(n), which often decides. */
PL_SHARED bool pl_rank_needs_largest(double smallest, double n, double roundoff)
{
    return !pl_rank_deficient(smallest, 1, roundoff) &&
           pl_rank_deficient(smallest, sqrt(n), roundoff);
}

#endif
