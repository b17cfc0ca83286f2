/* The decisions that the general kernels and those for thin matrices have in common. */
#ifndef PL_SOLVERS_TUNED_QR_RULES_CUH
#define PL_SOLVERS_TUNED_QR_RULES_CUH

#include "solvers/gpu/kernel.cuh"
#include "solvers/shared/rank.h"
#include "solvers/tuned/qr/kernels.h"

/* Whether a squared column norm could overflow or vanish further on. */
__device__ inline bool is_extreme_weight(double weight)
{
    constexpr double LARGEST = 0x1p400;
    return !(weight <= LARGEST && weight >= 1 / LARGEST);
}

/* If so, meets_rule does not look at the lengths. */
__device__ inline bool is_foreseen(pl_stopping_rule rule, int pass)
{
    return pass == 1 || (pass == rule.passes && !rule.noisy);
}

/* Whether x is final after this pass, given the lengths of x, the step and its image. NaN is. */
__device__ inline bool meets_rule(pl_stopping_rule rule, int pass, double x, double step,
                                  double image)
{
    /* A step's own rounding error is harmless while it is at most this many times as long as x. */
    constexpr double LONGEST_LAST_STEP = 3;
    if (is_foreseen(rule, pass))
        return pass == rule.passes;
    if (step > LONGEST_LAST_STEP * x)
        return false;
    return pass >= rule.passes ||
           !(rule.per_step * step + rule.per_image * image > rule.target * x);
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
