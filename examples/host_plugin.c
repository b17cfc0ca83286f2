/* A complete plug-in on the host: a textbook Cholesky solver in double precision.
 *
 *     cc -O2 -shared -fPIC -I include examples/host_plugin.c -o textbook.so -lm
 *     plumbline check --device cpu --plugin textbook.so --solver textbook */
#include <plumbline/solver.h>

#include <math.h>

/* One block from the context's allocator, which the harness guards and poisons. */
typedef struct plan {
    pl_context *context;
    int64_t n;
    pl_status status; /* the first failure since the last wait */
    int64_t pivot;
    double factor[]; /* L, by columns */
} plan;

static pl_status create(pl_context *context, const pl_dense_shape *shape, void **self)
{
    int64_t n = shape->cols;
    plan *solver = pl_allocate(context, sizeof(plan) + (size_t)(n * n) * sizeof(double));
    if (!solver)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room for the factor");
    *solver = (plan){.context = context, .n = n};
    *self = solver;
    return PL_OK;
}

/* A numerical failure is kept for wait; the call that finds it still returns PL_OK. */
static pl_status report(plan *solver, pl_status status, int64_t pivot)
{
    if (solver->status == PL_OK) {
        solver->status = status;
        solver->pivot = pivot;
    }
    return PL_OK;
}

static pl_status factorize(void *self, void *matrix, int64_t lda)
{
    plan *solver = self;
    const double *a = matrix;
    int64_t n = solver->n;
    for (int64_t j = 0; j < n; j++) {
        double *column = solver->factor + j * n;
        for (int64_t i = j; i < n; i++)
            column[i] = a[i + j * lda];
        for (const double *earlier = solver->factor; earlier < column; earlier += n)
            for (int64_t i = j; i < n; i++)
                column[i] -= earlier[i] * earlier[j];
        if (!isfinite(column[j]))
            return report(solver, PL_NOT_FINITE, 0);
        if (column[j] <= 0)
            return report(solver, PL_NOT_POSITIVE_DEFINITE, j + 1);
        double root = sqrt(column[j]);
        for (int64_t i = j; i < n; i++)
            column[i] /= root;
    }
    return PL_OK;
}

/* x = (L L')^-1 x */
static void substitute(plan *solver, double *x)
{
    const double *factor = solver->factor;
    int64_t n = solver->n;
    for (int64_t j = 0; j < n; j++) {
        x[j] /= factor[j + j * n];
        for (int64_t i = j + 1; i < n; i++)
            x[i] -= factor[i + j * n] * x[j];
    }
    for (int64_t j = n - 1; j >= 0; j--) {
        for (int64_t i = j + 1; i < n; i++)
            x[j] -= factor[i + j * n] * x[i];
        x[j] /= factor[j + j * n];
        if (!isfinite(x[j]))
            report(solver, PL_NOT_FINITE, 0);
    }
}

static pl_status solve(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    plan *solver = self;
    for (int64_t k = 0; k < count && solver->n > 0; k++) {
        double *column = (double *)x + k * ldx;
        memcpy(column, (const double *)b + k * ldb, (size_t)solver->n * sizeof *column);
        substitute(solver, column);
    }
    return PL_OK;
}

static pl_status await(void *self, pl_outcome *outcome)
{
    plan *solver = self;
    pl_status status = solver->status;
    outcome->pivot = status == PL_OK ? 0 : solver->pivot;
    solver->status = PL_OK;
    return status;
}

static void destroy(void *self)
{
    pl_release(((plan *)self)->context, self);
}

const pl_solver *pl_plugin_solver(void)
{
    static const pl_dense_ops cholesky = {create, factorize, solve, await, destroy};
    static const pl_solver solver = {
        .version = PL_SOLVER_VERSION,
        .name = "textbook",
        .memory = PL_HOST_MEMORY,
        .capabilities = PL_CAN_F64 | PL_REPEATABLE,
        .cholesky = &cholesky,
    };
    return &solver;
}
