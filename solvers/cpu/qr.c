/* Dense least squares by LAPACK's Householder QR. Each column of A and b is scaled by a power of
 * two, which changes no rounding but keeps the work clear of under- and overflow. */
#include "solvers/cpu/cpu.h"
#include "solvers/cpu/object.h"
#include "solvers/shared/rank.h"
#include "solvers/shared/reals.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum {
    /* Wide panels make the updates of a large matrix run at the rate of its products. */
    NARROW_PANEL = 32,
    WIDE_PANEL = 128,
    WIDE_COLUMNS = 1024,
    PARALLEL_ENTRIES = 1 << 20, /* fewer are copied before other threads have woken */
};

typedef struct qr {
    pl_cpu_object object;
    int m, n, panel;
    bool factored;
    double *factors; /* R, and the reflectors below it */
    double *panels;  /* the triangle that combines each panel's reflectors */
    double *work, *columns;
    double *norms; /* of the columns of R */
    int32_t *a_exponent, *b_exponent;
} qr;

static pl_status create(pl_context *context, const pl_dense_shape *shape, void **self)
{
    qr *solver = pl_cpu_create(context, sizeof *solver, shape->precision, self);
    if (!solver)
        return PL_OUT_OF_MEMORY;
    pl_cpu_object *object = &solver->object;
    int64_t n = shape->cols;
    int64_t panel = n < WIDE_COLUMNS ? NARROW_PANEL : WIDE_PANEL;
    solver->m = (int)shape->rows;
    solver->n = (int)n;
    solver->panel = (int)(n < panel ? n : panel);
    solver->factors = pl_cpu_doubles(object, shape->rows * n);
    solver->panels = pl_cpu_doubles(object, solver->panel * n);
    solver->work = pl_cpu_doubles(object, solver->panel * (n + shape->max_rhs));
    solver->columns = pl_cpu_doubles(object, shape->rows * shape->max_rhs);
    solver->norms = pl_cpu_doubles(object, n);
    solver->a_exponent = pl_cpu_indices(object, n);
    solver->b_exponent = pl_cpu_indices(object, shape->max_rhs);
    return object->workspace.status;
}

/* Copies `count` columns, each divided by 2^exponent, and tells whether they are finite. */
static bool load_scaled(const qr *solver, const void *from, int64_t leading, int64_t count,
                        double *to, int32_t *exponent)
{
    int64_t m = solver->m;
    bool finite = true;
#pragma omp parallel for reduction(& : finite) if (m * count >= PARALLEL_ENTRIES)
    for (int64_t j = 0; j < count; j++) {
        double *column = to + j * m;
        finite &= pl_widen_reals(solver->object.precision, from, j * leading, m, column);
        exponent[j] = pl_scale_exponent(column, m);
        double scale = ldexp(1, -exponent[j]);
        for (int64_t i = 0; i < m; i++)
            column[i] *= scale;
    }
    return finite;
}

/* Scales v to unit length, and returns the length that it had. */
static double normalize(int n, double *v)
{
    double length = cblas_dnrm2(n, v, 1);
    for (int i = 0; i < n; i++)
        v[i] /= length;
    return length;
}

/* v = U v or U' v, or the same with the inverse, where U is R with columns of unit length. */
static void apply_unit_factor(const qr *solver, bool inverse, bool transposed, double *v)
{
    int n = solver->n;
    enum CBLAS_TRANSPOSE form = transposed ? CblasTrans : CblasNoTrans;
    bool scale_first = inverse == transposed;
    for (int i = 0; scale_first && i < n; i++)
        v[i] *= inverse ? solver->norms[i] : 1 / solver->norms[i];
    (inverse ? cblas_dtrsv : cblas_dtrmv)(CblasColMajor, CblasUpper, form, CblasNonUnit, n,
                                          solver->factors, solver->m, v, 1);
    for (int i = 0; !scale_first && i < n; i++)
        v[i] *= inverse ? solver->norms[i] : 1 / solver->norms[i];
}

/* An estimate of the 2-norm of U or of its inverse. */
static double estimate_norm(const qr *solver, bool inverse)
{
    double *v = solver->work;
    for (int i = 0; i < solver->n; i++)
        v[i] = pl_rank_start(i);
    double length = 0;
    for (int step = 0; step < 2 * PL_RANK_ITERATIONS; step++) {
        apply_unit_factor(solver, inverse, (step % 2 == 0) == inverse, v);
        length = normalize(solver->n, v);
    }
    return length;
}

static bool is_rank_deficient(qr *solver)
{
    for (int j = 0; j < solver->n; j++) {
        const double *column = solver->factors + (int64_t)j * solver->m;
        if (column[j] == 0)
            return true;
        solver->norms[j] = cblas_dnrm2(j + 1, column, 1);
    }
    return pl_rank_deficient(1 / estimate_norm(solver, true), estimate_norm(solver, false),
                             pl_roundoff(solver->object.precision));
}

static pl_status factorize(void *self, void *a, int64_t lda)
{
    qr *solver = self;
    solver->factored = false;
    if (solver->n == 0)
        return PL_OK;
    if (!load_scaled(solver, a, lda, solver->n, solver->factors, solver->a_exponent))
        return pl_cpu_report(&solver->object, PL_NOT_FINITE, 0);
    LAPACKE_dgeqrt_work(LAPACK_COL_MAJOR, solver->m, solver->n, solver->panel, solver->factors,
                        solver->m, solver->panels, solver->panel, solver->work);
    solver->factored = !is_rank_deficient(solver);
    return pl_cpu_report(&solver->object, solver->factored ? PL_OK : PL_RANK_DEFICIENT, 0);
}

static pl_status solve(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    qr *solver = self;
    int m = solver->m;
    int n = solver->n;
    if (!solver->factored)
        return PL_OK; /* there are no columns, or the failure is already waiting */
    bool finite = load_scaled(solver, b, ldb, count, solver->columns, solver->b_exponent);
    LAPACKE_dgemqrt_work(LAPACK_COL_MAJOR, 'L', 'T', m, (int)count, n, solver->panel,
                         solver->factors, m, solver->panels, solver->panel, solver->columns, m,
                         solver->work);
    LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'U', 'N', 'N', n, (int)count, solver->factors, m,
                        solver->columns, m);
    for (int64_t k = 0; k < count; k++) {
        double *column = solver->columns + k * m;
        for (int j = 0; j < n; j++)
            column[j] = ldexp(column[j], solver->b_exponent[k] - solver->a_exponent[j]);
        finite &= pl_narrow_reals(solver->object.precision, column, n, x, k * ldx);
    }
    return pl_cpu_report(&solver->object, finite ? PL_OK : PL_NOT_FINITE, 0);
}

const pl_dense_ops pl_cpu_qr = {create, factorize, solve, pl_cpu_wait, pl_cpu_destroy};
