/* Solves a linear system or a least-squares problem, by the method that suits its matrix. */
#include "harness/solve/solve.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "problems/formats/sink.h"
#include "problems/formats/write_market.h"
#include "reference/convert.h"
#include "reference/dense_error.h"
#include "reference/extended.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

/* Entries of a sparse matrix that is written out in full: 8 GiB. */
static const double MAX_DENSE_ENTRIES = 0x1p30;

/* Up to here, a sparse matrix is factorised in full within a second or so. */
enum { MAX_DIRECT_ROWS = 4096 };

static bool fits_in_full(const pl_problem *problem)
{
    return problem->kind == PL_DENSE_MATRIX ||
           (double)pl_problem_rows(problem) * (double)pl_problem_cols(problem) <= MAX_DENSE_ENTRIES;
}

static bool read_rhs(const char *path, int64_t rows, pl_dense *b, pl_error *error)
{
    pl_problem *rhs = pl_problem_read(path, error);
    if (!rhs)
        return false;
    bool fits = pl_problem_is_matrix(rhs) && pl_problem_rows(rhs) == rows &&
                pl_problem_cols(rhs) > 0 && fits_in_full(rhs);
    if (fits) {
        pl_problem_densify(rhs);
        free(b->values);
        *b = rhs->dense;
        rhs->dense = (pl_dense){0};
    } else {
        pl_raise(error, PL_EXIT_USAGE,
                 "%s: the right-hand side must be a matrix with %" PRId64 " rows, not %" PRId64
                 " x %" PRId64,
                 path, rows, pl_problem_rows(rhs), pl_problem_cols(rhs));
    }
    pl_problem_destroy(rhs);
    return fits;
}

static bool choose_rhs(const pl_solve_request *request, pl_problem *problem, pl_error *error)
{
    int64_t rows = pl_problem_rows(problem);
    const char *source = request->rhs ? "given" : "the problem's own";
    if (request->rhs && !read_rhs(request->rhs, rows, &problem->rhs, error))
        return false;
    if (!problem->rhs.values) {
        source = "all ones";
        problem->rhs = (pl_dense){rows, 1, PL_NEW(double, rows)};
        for (int64_t i = 0; i < rows; i++)
            problem->rhs.values[i] = 1;
    }
    json_object_set_new(request->facts, "right_hand_side", json_string(source));
    return true;
}

static pl_status factorize_and_solve(const pl_solve_request *request, const pl_problem *problem,
                                     bool by_cholesky, pl_dense *x)
{
    const pl_dense *a = &problem->dense, *b = &problem->rhs;
    pl_dense_shape shape = {request->precision, a->rows, a->cols, b->cols, true};
    void *matrix = pl_solve_narrow(request, a->values, a->rows * a->cols);
    void *rhs = pl_solve_narrow(request, b->values, b->rows * b->cols);
    void *result = pl_zeroed(x->rows * x->cols, pl_real_size(request->precision));
    double start = pl_now();
    pl_plan *plan = NULL;
    pl_status status =
        (by_cholesky ? pl_cholesky_create : pl_qr_create)(request->context, &shape, &plan);
    if (status == PL_OK)
        status = pl_factorize(plan, matrix, a->rows);
    if (status == PL_OK)
        status = pl_solve(plan, b->cols, rhs, b->rows, result, x->rows);
    if (status == PL_OK)
        status = pl_wait(plan, NULL);
    json_object_set_new(request->facts, "method", json_string(by_cholesky ? "cholesky" : "qr"));
    json_object_set_new(request->facts, "milliseconds", pl_json_number(1e3 * (pl_now() - start)));
    if (by_cholesky && status == PL_OK && pl_seems_singular(request, plan, a))
        status = PL_NOT_POSITIVE_DEFINITE;
    pl_plan_destroy(plan);
    pl_widen(request->precision, result, x->rows, x);
    free(matrix);
    free(rhs);
    free(result);
    return status;
}

static bool verify_least_squares(const pl_solve_request *request, const pl_problem *problem,
                                 const pl_dense *x, pl_error *error)
{
    const pl_dense *a = &problem->dense;
    pl_qr_factor *factor = a->rows > a->cols ? pl_qr_factor_create(a->rows, a->cols) : NULL;
    if (factor)
        pl_qr_factor_compute(factor, a);
    pl_measure measure =
        pl_qr_backward_error(factor, a, &problem->rhs, x, pl_roundoff(request->precision));
    if (factor)
        pl_qr_factor_destroy(factor);
    return pl_solve_verify(request, "backward_error", measure.value,
                           pl_qr_backward_limit(a->rows, a->cols), error);
}

/* For a symmetric matrix that turns out indefinite or singular, QR finds whether it has a solution.
 */
static bool solve_dense(const pl_solve_request *request, pl_problem *problem, bool symmetric,
                        pl_dense *x, pl_error *error)
{
    if (!fits_in_full(problem))
        return pl_raise(error, PL_EXIT_FAILED,
                        "%s: a sparse matrix of this size must be symmetric positive definite, and "
                        "this one is not exactly symmetric",
                        request->path);
    pl_problem_densify(problem);
    pl_status status =
        symmetric ? factorize_and_solve(request, problem, true, x) : PL_NOT_POSITIVE_DEFINITE;
    if (status == PL_NOT_POSITIVE_DEFINITE)
        return pl_solve_conclude(request, factorize_and_solve(request, problem, false, x), error) &&
               verify_least_squares(request, problem, x, error);
    if (!pl_solve_conclude(request, status, error))
        return false;
    pl_measure measure = pl_cholesky_backward_error(&problem->dense, &problem->rhs, x,
                                                    pl_roundoff(request->precision));
    return pl_solve_verify(request, "backward_error", measure.value, pl_dense_limit(x->rows),
                           error);
}

/* Beside a number that a float holds, what underflows is lost in rounding anyway. */
static bool largest_is_a_float(const double *values, int64_t count)
{
    double largest = 0;
    for (int64_t k = 0; k < count; k++)
        largest = fmax(largest, fabs(values[k]));
    return largest == 0 || (largest >= FLT_MIN && largest <= FLT_MAX);
}

static bool fits_in_floats(const pl_problem *problem)
{
    const pl_dense *a = &problem->dense, *b = &problem->rhs;
    bool fits =
        problem->kind == PL_DENSE_MATRIX
            ? largest_is_a_float(a->values, a->rows * a->cols)
            : largest_is_a_float(problem->sparse.values, pl_sparse_entries(&problem->sparse));
    for (int64_t k = 0; k < b->cols; k++)
        fits &= largest_is_a_float(pl_column(b, k), b->rows);
    return fits;
}

/* Where conjugate gradients fail within their usual limits, a direct method gets its turn. */
static bool solve_system(const pl_solve_request *request, pl_problem *problem, pl_dense *x,
                         pl_error *error)
{
    if (request->precision == PL_F32 && !fits_in_floats(problem))
        return pl_raise(error, PL_EXIT_FAILED,
                        "%s: the matrix or a right-hand side is too large or too small for floats; "
                        "use --precision f64",
                        request->path);
    pl_problem_round(problem, request->precision);
    bool symmetric = pl_problem_is_symmetric(problem);
    if (symmetric && problem->kind == PL_SPARSE_MATRIX && x->rows > MAX_DIRECT_ROWS) {
        pl_status status = pl_solve_by_pcg(request, problem, x);
        bool met_own_limit = status == PL_NOT_CONVERGED && request->max_iterations >= 0;
        if (status == PL_OK || met_own_limit || !fits_in_full(problem))
            return pl_solve_conclude(request, status, error) &&
                   pl_verify_pcg(request, problem, x, error);
    }
    return solve_dense(request, problem, symmetric, x, error);
}

static bool write_solution(const pl_solve_request *request, const pl_dense *x, pl_error *error)
{
    if (!request->out) {
        if (!request->as_json)
            pl_write_dense_market(stdout, x);
        return true;
    }
    pl_sink sink;
    if (!pl_sink_open(&sink, request->out, error))
        return false;
    pl_write_dense_market(sink.file, x);
    return pl_sink_commit(&sink, error);
}

static bool check_request(const pl_solve_request *request, const pl_problem *problem,
                          pl_error *error)
{
    int64_t rows = pl_problem_rows(problem), cols = pl_problem_cols(problem);
    if (request->loss || request->fix)
        return pl_raise(error, PL_EXIT_USAGE,
                        "--loss and --fix are for scenes and graphs, and %s is a matrix",
                        request->path);
    if (request->tolerance >= 1)
        return pl_raise(error, PL_EXIT_USAGE, "--tolerance is relative, so it must be below 1");
    if (rows < cols || cols == 0)
        return pl_raise(
            error, PL_EXIT_FAILED,
            "%s: a %" PRId64 " x %" PRId64
            " matrix has no unique solution; it needs a column, and at least as many rows",
            request->path, rows, cols);
    /* A tiny file may declare a size whose vectors alone would fill the machine. */
    if (problem->kind == PL_SPARSE_MATRIX && pl_sparse_entries(&problem->sparse) < cols)
        return pl_raise(error, PL_EXIT_FAILED,
                        "%s: the matrix has fewer entries than its %" PRId64
                        " columns, so no unique solution",
                        request->path, cols);
    return !request->out || (pl_spares_problem(request->out, request->path, error) &&
                             pl_output_spares(request->out, request->rhs, error) &&
                             pl_sink_possible(request->out, error));
}

bool pl_solve_matrix(const pl_solve_request *request, pl_problem *problem, pl_error *error)
{
    if (!check_request(request, problem, error) || !choose_rhs(request, problem, error))
        return false;
    pl_dense x = {pl_problem_cols(problem), problem->rhs.cols, NULL};
    x.values = pl_zeroed(x.rows * x.cols, sizeof(double));
    bool ok = solve_system(request, problem, &x, error) && write_solution(request, &x, error);
    free(x.values);
    return ok;
}
