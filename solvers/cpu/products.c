/* The sparse products of the cpu solver. */
#include "solvers/cpu/cpu.h"
#include "solvers/cpu/sparse.h"

typedef struct products {
    pl_cpu_object object;
    pl_sparse_pattern pattern;
    const void *values;
    pl_sparse_transpose transpose; /* only where a product needs it */
} products;

static pl_status create(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    products *solver = pl_cpu_create(context, sizeof *solver, pattern->precision, self);
    if (!solver)
        return PL_OUT_OF_MEMORY;
    solver->pattern = *pattern;
    return PL_OK;
}

static pl_status create_transposed(pl_context *context, const pl_sparse_pattern *pattern,
                                   void **self)
{
    if (create(context, pattern, self) != PL_OK)
        return PL_OUT_OF_MEMORY;
    products *solver = *self;
    return pl_transpose_pattern(&solver->object, pattern, &solver->transpose);
}

static pl_status set_values(void *self, const void *values)
{
    products *solver = self;
    solver->values = values;
    if (solver->transpose.values)
        pl_transpose_values(&solver->transpose, values);
    return PL_OK;
}

static pl_status multiply(void *self, const void *x, void *y, pl_update update)
{
    const products *solver = self;
    pl_sparse_multiply(&solver->pattern, solver->values, x, y, update);
    return PL_OK;
}

static pl_status multiply_transposed(void *self, const void *x, void *y, pl_update update)
{
    const products *solver = self;
    pl_sparse_multiply(&solver->transpose.pattern, solver->transpose.values, x, y, update);
    return PL_OK;
}

const pl_product_ops pl_cpu_spmv = {create, set_values, multiply, pl_cpu_wait, pl_cpu_destroy};
const pl_product_ops pl_cpu_spmv_t = {create_transposed, set_values, multiply_transposed,
                                      pl_cpu_wait, pl_cpu_destroy};
