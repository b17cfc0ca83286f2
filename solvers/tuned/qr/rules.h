/* When the rounds of a factorisation and the passes of a solve stop, for the host and the kernels.
 *
 * Take A's columns to be of unit norm. Rounds with shifts s1, s2, ... leave P P' close to the
 * inverse of A'A + s1 s2 ... I, so each reaches singular values about 10^7 times smaller than the
 * last. The norm of P tells whether any are left, and how fast a solve will converge. */
#ifndef PL_SOLVERS_TUNED_QR_RULES_H
#define PL_SOLVERS_TUNED_QR_RULES_H

#include "solvers/shared/rank.h"

#define PL_QR_ROUNDOFF 0x1p-53

enum {
    PL_SHIFT_GROWTH = 16, /* after a bad pivot */
    PL_MOST_ATTEMPTS = 6,
    PL_SPARE_PASSES = 30, /* for a noisy solve; each of them usually ends the matter */
};

typedef struct pl_rounds {
    double shift;       /* of each */
    double total_shift; /* the product of those so far */
    double norm;        /* of P, in the Frobenius sense */
} pl_rounds;

/* A step d leaves a backward error of at most (per_step |d| + per_image |A d|) / |x|. */
typedef struct pl_stopping_rule {
    double per_step, per_image, target;
    int passes; /* that reach the target from any start, or the floor that rounding sets */
    bool noisy; /* rounding may move x by more than its length, so that it needs further passes */
} pl_stopping_rule;

/* Covers the Gram matrix's error. */
PL_SHARED double pl_first_shift(int n)
{
    const int spare_roundoffs = 64;
    return (n + spare_roundoffs) * PL_QR_ROUNDOFF;
}

/* Whether a squared column norm could overflow or vanish further on. */
PL_SHARED bool pl_is_extreme_weight(double weight)
{
    const double largest = 0x1p400;
    return !(weight <= largest && weight >= 1 / largest);
}

/* Whether more passes in the solve cost less than another round. */
PL_SHARED bool pl_rounds_suffice(pl_rounds done)
{
    const double good_contraction = 2e-3;
    return done.total_shift * done.norm * done.norm <= good_contraction;
}

/* The Frobenius norms of P and A, which is sqrt(n), usually clear a matrix at no cost. */
PL_SHARED bool pl_rank_in_doubt(pl_rounds done, int n, double roundoff)
{
    return pl_rank_deficient(1 / done.norm, sqrt((double)n), roundoff);
}

PL_SHARED pl_stopping_rule pl_stopping_rule_after(pl_rounds done, int n, double roundoff)
{
    const double target_roundoffs = 8;
    /* The estimate of rounding's part is a bound that passes this only close to the rank limit. */
    const double worst_contraction = 0.3;
    /* Rounding in A'r moves x by about u |P|^2 |r|. Below this share of |r| that never matters. */
    const double harmless_noise = 1e-2;

    pl_stopping_rule rule = {
        .per_step = done.total_shift * done.norm,
        .per_image = 4 * PL_QR_ROUNDOFF * sqrt((double)n) * done.norm + done.shift,
        .target = target_roundoffs * roundoff * sqrt(fmax(1.0, n / 100.0)),
        .passes = 1,
        .noisy = PL_QR_ROUNDOFF * done.norm * done.norm > harmless_noise,
    };
    double error = fmin(rule.per_step + rule.per_image, 1.0);
    double contraction = fmin(rule.per_step * done.norm + rule.per_image, worst_contraction);
    while (error > rule.target) {
        error *= contraction;
        rule.passes++;
    }
    return rule;
}

/* If so, x is final exactly when this is the rule's last pass. Passes count from 1. */
PL_SHARED bool pl_is_foreseen(pl_stopping_rule rule, int pass)
{
    return pass == 1 || (pass == rule.passes && !rule.noisy);
}

/* Whether x is final after any other pass, from the lengths of x, the step and its image. NaN is.
 */
PL_SHARED bool pl_meets_rule(pl_stopping_rule rule, int pass, double x, double step, double image)
{
    /* A step's own rounding error is harmless while it is at most this many times as long as x. */
    const double longest_last_step = 3;
    if (step > longest_last_step * x)
        return false;
    return pass >= rule.passes ||
           !(rule.per_step * step + rule.per_image * image > rule.target * x);
}

#endif
