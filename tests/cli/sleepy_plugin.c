/* A plug-in for A x on scalar CSR in f64, whose time is set by the macro MILLISECONDS. The variable
 * SLEEPY_HICCUP makes it ten times slower, as a passing disturbance of the machine would, and
 * SLEEPY_FULL leaves it no memory. */
#include <plumbline/solver.h>

#include <stdlib.h>
#include <time.h>

typedef struct product {
    pl_sparse_pattern pattern;
    const double *values;
} product;

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    if (pattern->block_height * pattern->block_width != 1)
        return pl_fail(context, PL_UNSUPPORTED, "blocks");
    product *made = *self = getenv("SLEEPY_FULL") ? NULL : malloc(sizeof *made);
    if (!made)
        return PL_OUT_OF_MEMORY;
    made->pattern = *pattern;
    return PL_OK;
}

static pl_status set_values(void *self, const void *values)
{
    ((product *)self)->values = values;
    return PL_OK;
}

static pl_status multiply(void *self, const void *in, void *out, pl_update update)
{
    const product *a = self;
    const double *x = in;
    double *y = out;
    for (int64_t row = 0; row < a->pattern.block_rows; row++) {
        double sum = update == PL_OVERWRITE ? 0 : y[row];
        for (int32_t k = a->pattern.row_start[row]; k < a->pattern.row_start[row + 1]; k++)
            sum += a->values[k] * x[a->pattern.column[k]];
        y[row] = sum;
    }
    long milliseconds = MILLISECONDS * (getenv("SLEEPY_HICCUP") ? 10 : 1);
    nanosleep(&(struct timespec){.tv_nsec = 1000000 * milliseconds}, NULL);
    return PL_OK;
}

static pl_status wait_for(void *self, pl_outcome *outcome)
{
    (void)self;
    (void)outcome;
    return PL_OK;
}

const pl_solver *pl_plugin_solver(void)
{
    static const pl_product_ops spmv = {create, set_values, multiply, wait_for, free};
    static const pl_solver solver = {.version = PL_SOLVER_VERSION,
                                     .name = "sleepy",
                                     .memory = PL_HOST_MEMORY,
                                     .capabilities = PL_CAN_F64,
                                     .spmv = &spmv};
    return &solver;
}
