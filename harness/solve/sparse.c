/* Solves a large sparse positive definite system by conjugate gradients. */
#include "harness/solve/solve.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "harness/operations/iterative.h"
#include "harness/operations/sparse.h"
#include "reference/convert.h"
#include "reference/product.h"

#include <stdlib.h>

/* A singular matrix can give a huge x, whose rounding must not excuse every residual. */
static const double MAX_EXCUSED = 1e-2;

static pl_pcg_options options_of(const pl_solve_request *request)
{
    pl_pcg_options options = pl_pcg_defaults(request->precision);
    if (request->tolerance >= 0)
        options.tolerance = request->tolerance;
    if (request->max_iterations >= 0)
        options.max_iterations = request->max_iterations;
    return options;
}

static pl_status solve_column(const pl_solve_request *request, pl_plan *plan, const double *b,
                              pl_dense x, int64_t *iterations)
{
    pl_pcg_options options = options_of(request);
    pl_outcome outcome = {0};
    void *rhs = pl_solve_narrow(request, b, x.rows);
    void *result = pl_zeroed(x.rows, pl_real_size(request->precision));
    pl_status status = pl_pcg_solve(plan, &options, rhs, result);
    if (status == PL_OK)
        status = pl_wait(plan, &outcome);
    *iterations += outcome.iterations;
    pl_widen(request->precision, result, x.rows, &x);
    free(rhs);
    free(result);
    return status;
}

pl_status pl_solve_by_pcg(const pl_solve_request *request, const pl_problem *problem, pl_dense *x)
{
    const pl_sparse *a = &problem->sparse;
    pl_sparse_pattern pattern =
        pl_sparse_pattern_of(a, request->precision, a->row_start, a->column);
    void *values = pl_solve_narrow(request, a->values, pl_sparse_entries(a));
    double start = pl_now();
    int64_t iterations = 0, n = x->rows;
    pl_plan *plan = NULL;
    pl_status status = pl_pcg_create(request->context, &pattern, &plan);
    if (status == PL_OK)
        status = pl_set_values(plan, values);
    for (int64_t k = 0; k < x->cols && status == PL_OK; k++)
        status = solve_column(request, plan, problem->rhs.values + k * n,
                              (pl_dense){n, 1, x->values + k * n}, &iterations);
    json_object_set_new(request->facts, "method", json_string("pcg"));
    json_object_set_new(request->facts, "milliseconds", pl_json_number(1e3 * (pl_now() - start)));
    json_object_set_new(request->facts, "linear_iterations", json_integer(iterations));
    pl_plan_destroy(plan);
    free(values);
    return status;
}

/* A matrix from a file has scalar entries, and no duplicates. */
static double diagonal_entry(const pl_sparse *a, int64_t row)
{
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
        if (a->column[k] == row)
            return a->values[k];
    return 0;
}

/* The relative residual in the Jacobi norm, and what rounding alone makes of it over u. */
static double column_residual(const pl_sparse *a, const double *b, const double *x,
                              double *rounding)
{
    pl_sum *product = pl_exact_product(a, false, x, NULL);
    pl_extended error = 0, magnitude = 0, size = 0;
    for (int64_t i = 0; i < a->block_rows; i++) {
        pl_extended weight = 1 / (pl_extended)diagonal_entry(a, i);
        pl_extended residual = b[i] - product[i].value, bound = product[i].magnitude + fabs(b[i]);
        error += weight * residual * residual;
        magnitude += weight * bound * bound;
        size += weight * b[i] * b[i];
    }
    free(product);
    *rounding = sqrt(pl_ratio(magnitude, size));
    return sqrt(pl_ratio(error, size));
}

bool pl_verify_pcg(const pl_solve_request *request, const pl_problem *problem, const pl_dense *x,
                   pl_error *error)
{
    double tolerance = options_of(request).tolerance, worst = 0;
    double most = pl_residual_limit(request->precision, tolerance, 0) + MAX_EXCUSED;
    for (int64_t k = 0; k < x->cols; k++) {
        double rounding = 0;
        double residual = column_residual(&problem->sparse, problem->rhs.values + k * x->rows,
                                          x->values + k * x->rows, &rounding);
        double limit = fmin(pl_residual_limit(request->precision, tolerance, rounding), most);
        if (!pl_solve_verify(request, "residual", residual, limit, error))
            return false;
        worst = fmax(worst, residual);
    }
    json_object_set_new(request->facts, "residual", pl_json_number(worst));
    return true;
}
