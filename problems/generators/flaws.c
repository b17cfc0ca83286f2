/* Non-finite entries, bad pivots and dependent columns. */
#include "problems/generators/flaws.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static double *entry(const pl_dense *a, int64_t row, int64_t col)
{
    return &a->values[row + col * a->rows];
}

/* From 0. */
static int64_t flawed_column(const pl_spec *spec, int64_t cols)
{
    if (pl_spec_is(spec, "at", "first"))
        return 0;
    if (pl_spec_is(spec, "at", "last"))
        return cols - 1;
    return pl_spec_integer(spec, "at", cols / 2 + 1) - 1;
}

/* The index that is furthest from k at either end: the last, or the first if k is the last. */
static int64_t partner_of(int64_t k, int64_t size)
{
    return k == size - 1 ? 0 : size - 1;
}

static void zero_column(pl_dense *a, int64_t k, bool symmetric)
{
    for (int64_t i = 0; i < a->rows; i++) {
        *entry(a, i, k) = 0;
        if (symmetric)
            *entry(a, k, i) = 0;
    }
}

/* Elimination takes at least a_kj^2 / a_jj from a_kk, for each j < k. Half of the largest therefore
 * makes pivot k the first negative one, while the diagonal stays positive and gives nothing away.
 */
static void make_pivot_negative(pl_dense *a, int64_t k)
{
    double loss = 0;
    for (int64_t j = 0; j < k; j++)
        loss = fmax(loss, *entry(a, j, k) * (*entry(a, j, k) / *entry(a, j, j)));
    *entry(a, k, k) = k == 0 ? -*entry(a, k, k) : loss / 2;
}

static void copy_column(pl_dense *a, int64_t to, double factor)
{
    for (int64_t i = 0; i < a->rows; i++)
        *entry(a, i, to) = factor * *entry(a, i, partner_of(to, a->cols));
}

/* If the partner is the last of the three, its small share keeps R's diagonal far above rounding.
 */
static void combine_columns(pl_dense *a, int64_t to)
{
    int64_t neighbour = to > 0 ? to - 1 : 1;
    copy_column(a, to, 0x1p-12);
    for (int64_t i = 0; i < a->rows; i++)
        *entry(a, i, to) += *entry(a, i, neighbour);
}

static bool add_non_finite(const pl_spec *spec, bool symmetric, pl_dense *a, int64_t k)
{
    bool is_nan = pl_spec_is(spec, "flaw", "nan") || pl_spec_is(spec, "flaw", "nan-off");
    bool off = pl_spec_is(spec, "flaw", "nan-off") || pl_spec_is(spec, "flaw", "inf-off");
    int64_t row = off ? partner_of(k, a->rows) : k;
    *entry(a, row, k) = is_nan ? NAN : INFINITY;
    if (is_nan && off) /* the NaN that kernels like to use as a marker */
        memset(entry(a, row, k), 0xFF, sizeof(double));
    if (symmetric)
        *entry(a, k, row) = *entry(a, row, k);
    return !off || row != k;
}

/* False if the matrix is too small to hold the flaw. */
static bool add_flaw_at(const pl_spec *spec, bool symmetric, pl_problem *problem, int64_t k)
{
    pl_dense *a = &problem->dense;
    const pl_truth bad_pivot = {.status = PL_NOT_POSITIVE_DEFINITE, .pivot = k + 1};
    const pl_truth dependent = {.status = PL_RANK_DEFICIENT};
    bool repeated = pl_spec_is(spec, "flaw", "repeated-column");
    if (pl_spec_is(spec, "flaw", "negative-eigenvalue")) {
        problem->truth = (pl_truth){.status = PL_NOT_POSITIVE_DEFINITE};
    } else if (pl_spec_is(spec, "flaw", "negative-pivot")) {
        make_pivot_negative(a, k);
        problem->truth = bad_pivot;
    } else if (pl_spec_is(spec, "flaw", "zero-pivot") || pl_spec_is(spec, "flaw", "zero-column")) {
        zero_column(a, k, symmetric);
        problem->truth = symmetric ? bad_pivot : dependent;
    } else if (repeated || pl_spec_is(spec, "flaw", "proportional-column")) {
        copy_column(a, k, repeated ? 1 : -0.3); /* not a power of two, so that it rounds */
        problem->truth = dependent;
        return a->cols > 1;
    } else if (pl_spec_is(spec, "flaw", "combined-column")) {
        if (a->cols < 3)
            return false;
        combine_columns(a, k);
        problem->truth = dependent;
    } else {
        problem->truth = (pl_truth){.status = PL_NOT_FINITE};
        return add_non_finite(spec, symmetric, a, k);
    }
    return true;
}

bool pl_add_flaw(const pl_spec *spec, bool symmetric, pl_problem *problem, pl_error *error)
{
    const char *flaw = pl_spec_text(spec, "flaw", NULL);
    const pl_dense *a = &problem->dense;
    int64_t k = flawed_column(spec, a->cols);
    if (!flaw || (k >= 0 && k < a->cols && add_flaw_at(spec, symmetric, problem, k)))
        return true;
    return pl_raise(error, PL_EXIT_USAGE,
                    "a %" PRId64 " x %" PRId64 " matrix has no room for flaw=%s at=%s", a->rows,
                    a->cols, flaw, pl_spec_text(spec, "at", "middle"));
}
