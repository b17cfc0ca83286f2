/* CHOLMOD's LL' factorisation, with a status that can be trusted. */
#include "reference/sparse_cholesky.h"

#include "common/memory.h"
#include "reference/numbers.h"
#include "reference/suitesparse.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

struct pl_sparse_cholesky {
    cholmod_common common;
    pl_triangle pattern;
    cholmod_factor *factor;
    cholmod_dense *solution, *workspace[2]; /* kept, so that later solves allocate nothing */
    double flops;
    bool factorized;
};

static cholmod_sparse view(const pl_triangle *pattern, const double *values)
{
    cholmod_sparse a = pl_cholmod_columns(pattern->size, pattern->size, pattern->column_start,
                                          pattern->row, values);
    a.stype = pattern->upper ? 1 : -1;
    return a;
}

pl_sparse_cholesky *pl_sparse_cholesky_analyze(const pl_triangle *pattern, pl_ordering ordering)
{
    pl_sparse_cholesky *cholesky = PL_NEW(pl_sparse_cholesky, 1);
    cholmod_common *common = &cholesky->common;
    cholesky->pattern = *pattern;
    pl_cholmod_start(common);
    common->final_ll = 1; /* the default for small factors, LDL', accepts indefinite matrices */
    if (ordering == PL_ORDER_AS_GIVEN) {
        common->nmethods = 1;
        common->method[0].ordering = CHOLMOD_NATURAL;
        common->postorder = 0;
    }

    if (ordering == PL_ORDER_BLOCKS) {
        /* Of a graph of blocks, AMD would take well connected rows for dense and put them last. */
        common->nmethods = 2;
        common->method[0].ordering = CHOLMOD_NATURAL;
        common->method[1].ordering = CHOLMOD_AMD;
        common->method[1].prune_dense = -1;
    }

    cholmod_sparse a = view(pattern, NULL);
    cholesky->factor = cholmod_l_analyze(&a, common);
    cholesky->flops = common->fl;
    if (cholesky->factor)
        return cholesky;
    pl_sparse_cholesky_destroy(cholesky);
    return NULL;
}

void pl_sparse_cholesky_fill_in(pl_sparse_cholesky *cholesky, const pl_triangle *pattern)
{
    cholesky->pattern = *pattern;
}

int64_t *pl_sparse_cholesky_order(const pl_triangle *pattern)
{
    pl_sparse_cholesky *cholesky = pl_sparse_cholesky_analyze(pattern, PL_ORDER_BLOCKS);
    int64_t *order =
        cholesky ? pl_duplicate(cholesky->factor->Perm, pattern->size, sizeof *order) : NULL;
    pl_sparse_cholesky_destroy(cholesky);
    return order;
}

double pl_sparse_cholesky_flops(const pl_sparse_cholesky *cholesky)
{
    return cholesky->flops;
}

/* CHOLMOD wakes four OpenMP threads for each small copy, whatever OMP_NUM_THREADS says. On a busy
 * host that takes many times as long as the work, so those loops run on this thread. The BLAS keeps
 * its threads, unless they are OpenMP's too, in which case nothing is changed. */
static bool factorize_at_full_speed(cholmod_sparse *a, cholmod_factor *factor,
                                    cholmod_common *common)
{
    int levels = omp_get_max_active_levels();
    if (openblas_get_parallel() != OPENBLAS_OPENMP)
        omp_set_max_active_levels(0);
    bool done = cholmod_l_factorize(a, factor, common);
    omp_set_max_active_levels(levels);
    return done;
}

pl_status pl_sparse_cholesky_factorize(pl_sparse_cholesky *cholesky, const double *values)
{
    const pl_triangle *pattern = &cholesky->pattern;
    cholmod_factor *factor = cholesky->factor;
    cholesky->factorized = false;
    /* CHOLMOD lets a NaN pivot pass. */
    if (!pl_all_finite(values, pattern->column_start[pattern->size]))
        return PL_NOT_FINITE;

    /* The call returns true for a matrix that is not positive definite; only `minor` tells. */
    cholmod_sparse a = view(pattern, values);
    if (!factorize_at_full_speed(&a, factor, &cholesky->common))
        return PL_OUT_OF_MEMORY;
    cholesky->factorized = factor->minor >= factor->n;
    return cholesky->factorized ? PL_OK : PL_NOT_POSITIVE_DEFINITE;
}

pl_status pl_sparse_cholesky_solve(pl_sparse_cholesky *cholesky, int64_t count, const double *b,
                                   double *x)
{
    int64_t size = cholesky->pattern.size;
    if (!cholesky->factorized)
        return PL_MISUSE;
    if (size == 0 || count == 0)
        return PL_OK;

    cholmod_dense rhs = pl_cholmod_dense(size, count, b);
    if (!cholmod_l_solve2(CHOLMOD_A, cholesky->factor, &rhs, NULL, &cholesky->solution, NULL,
                          &cholesky->workspace[0], &cholesky->workspace[1], &cholesky->common))
        return PL_OUT_OF_MEMORY;
    memcpy(x, cholesky->solution->x, (size_t)(size * count) * sizeof *x);
    return pl_all_finite(x, size * count) ? PL_OK : PL_NOT_FINITE;
}

void pl_sparse_cholesky_destroy(pl_sparse_cholesky *cholesky)
{
    if (!cholesky)
        return;
    cholmod_common *common = &cholesky->common;
    cholmod_l_free_dense(&cholesky->solution, common);
    cholmod_l_free_dense(&cholesky->workspace[0], common);
    cholmod_l_free_dense(&cholesky->workspace[1], common);
    cholmod_l_free_factor(&cholesky->factor, common);
    cholmod_l_finish(common);
    free(cholesky);
}
