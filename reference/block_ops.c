/* The reference's hessian, block Schur step and pcg as a solver. The last two are CHOLMOD on the
 * whole system, or PCG where block-Jacobi is asked for. */
#include "reference/reference.h"

#include "common/memory.h"
#include "reference/block_system.h"
#include "reference/convert.h"
#include "reference/hessian.h"
#include "reference/pending.h"

#include <stdlib.h>
#include <string.h>

typedef struct solver {
    pl_precision precision;
    pl_pending pending;

    pl_jacobian jacobian; /* shares the caller's pattern */
    pl_normal_answer normal;
    bool wide_indices;

    pl_block_system *system;
    double *x;
    int64_t *places; /* of a sparse matrix's entries */
    pl_dense entries;
} solver;

static solver *start(pl_precision precision, void **out)
{
    solver *self = *out = PL_NEW(solver, 1);
    self->precision = precision;
    self->pending = pl_nothing_pending();
    return self;
}

static pl_status wait_for(void *object, pl_outcome *outcome)
{
    solver *self = object;
    return pl_pending_take(&self->pending, outcome);
}

static void destroy(void *object)
{
    solver *self = object;
    self->jacobian.pattern = (pl_jacobian_pattern){0};
    pl_jacobian_free(&self->jacobian);
    pl_normal_answer_free(&self->normal);
    pl_block_system_destroy(self->system);
    free(self->x);
    free(self->places);
    free(self->entries.values);
    free(self);
}

static pl_status narrow(const solver *self, double *from, int64_t count, void *to)
{
    return pl_narrow_vector(self->precision, from, count, to) ? PL_OK : PL_NOT_FINITE;
}

/* The product of zeros has the pattern. */
static solver *start_jacobian(const pl_jacobian_pattern *pattern, void **out)
{
    solver *self = start(pattern->precision, out);
    self->jacobian.pattern = *pattern;
    pl_jacobian_allocate(&self->jacobian, pattern->information_entries > 0, true);
    self->normal = pl_normal_answer_create(&self->jacobian, false);
    return self;
}

static pl_status set_jacobian(void *object, const pl_jacobian_values *values)
{
    solver *self = object;
    pl_jacobian *jacobian = &self->jacobian;
    const pl_jacobian_pattern *pattern = &jacobian->pattern;
    pl_widen_vector(self->precision, values->blocks, pattern->entries, jacobian->blocks);
    pl_widen_vector(self->precision, values->residuals, pattern->rows, jacobian->residuals);
    if (jacobian->information)
        pl_widen_vector(self->precision, values->information, pattern->information_entries,
                        jacobian->information);
    for (int64_t f = 0; f < pattern->factors; f++)
        jacobian->weights[f] = 1;
    if (values->weights)
        pl_widen_vector(self->precision, values->weights, pattern->factors, jacobian->weights);
    pl_normal_answer_free(&self->normal);
    self->normal = pl_normal_answer_create(jacobian, false);
    return pl_pending_keep(&self->pending, self->normal.finite ? PL_OK : PL_NOT_FINITE);
}

static pl_status set_damping(void *object, pl_damping damping)
{
    pl_normal_answer_damp(&((solver *)object)->normal, damping);
    return PL_OK;
}

static pl_status create_hessian(pl_context *context, const pl_jacobian_pattern *pattern,
                                pl_hessian_options options, int64_t *nonzeros, void **out)
{
    (void)context;
    solver *self = start_jacobian(pattern, out);
    self->wide_indices = options.wide_indices;
    *nonzeros = (self->normal.hessian.start[pattern->cols] + pattern->cols) / 2;
    return PL_OK;
}

static void store_indices(const solver *self, const int64_t *from, int64_t count, void *to)
{
    for (int64_t i = 0; i < count; i++) {
        if (self->wide_indices)
            ((int64_t *)to)[i] = from[i];
        else
            ((int32_t *)to)[i] = (int32_t)from[i];
    }
}

static pl_status export_pattern(void *object, void *column_start, void *row)
{
    const solver *self = object;
    pl_columns upper = pl_upper_triangle(&self->normal);
    store_indices(self, upper.start, self->normal.size + 1, column_start);
    store_indices(self, upper.row, upper.start[self->normal.size], row);
    pl_columns_free(&upper);
    return PL_OK;
}

static pl_status export_values(void *object, void *values, void *gradient)
{
    solver *self = object;
    if (values) {
        pl_columns upper = pl_upper_triangle(&self->normal);
        pl_pending_keep(&self->pending,
                        narrow(self, upper.values, upper.start[self->normal.size], values));
        pl_columns_free(&upper);
    }
    if (gradient)
        pl_pending_keep(&self->pending,
                        narrow(self, self->normal.gradient, self->normal.size, gradient));
    return pl_pending_keep(&self->pending, self->normal.finite ? PL_OK : PL_NOT_FINITE);
}

static pl_status adopt(pl_context *context, solver *self, pl_block_system *system)
{
    self->system = system;
    self->x = PL_NEW(double, system->size);
    return system->cholesky
               ? PL_OK
               : pl_fail(context, PL_UNSUPPORTED, "the system is too large for CHOLMOD");
}

static pl_status solve_system(solver *self, const pl_pcg_options *options, void *out)
{
    pl_block_system *system = self->system;
    bool direct = options->preconditioner == PL_PRECONDITION_AUTO;
    pl_status status = direct ? pl_block_system_solve(system, 0, self->x)
                              : pl_block_system_factorize_blocks(system);
    if (status == PL_OK && !direct)
        status = pl_block_system_iterate(system, options, self->x, &self->pending.outcome);
    pl_status narrowed = narrow(self, self->x, system->size, out);
    return status == PL_OK ? narrowed : status;
}

static pl_status create_schur(pl_context *context, const pl_jacobian_pattern *pattern, int64_t kept,
                              void **out)
{
    solver *self = start_jacobian(pattern, out);
    pl_columns zeros = self->normal.hessian;
    self->normal.hessian = (pl_columns){0};
    return adopt(
        context, self,
        pl_block_system_create(pattern->variables, kept, pl_variable_offsets(pattern), zeros));
}

static pl_status solve_schur(void *object, const pl_pcg_options *options, void *step)
{
    solver *self = object;
    pl_block_system *system = self->system;
    memcpy(system->a.values, self->normal.hessian.values,
           system->a.start[system->size] * sizeof(double));
    for (int64_t i = 0; i < system->size; i++)
        system->b[i] = -self->normal.gradient[i];
    return pl_pending_keep(&self->pending,
                           self->normal.finite ? solve_system(self, options, step) : PL_NOT_FINITE);
}

static pl_status create_pcg(pl_context *context, const pl_sparse_pattern *pattern, void **out)
{
    if (pattern->block_width > PL_MAX_VARIABLE_SIZE)
        return pl_fail(context, PL_UNSUPPORTED, "the blocks are too large");
    solver *self = start(pattern->precision, out);
    pl_block_system *system = pl_block_system_of_sparse(pattern);
    int64_t count = pattern->blocks * pattern->block_height * pattern->block_width;
    self->places = pl_block_system_places(system, pattern);
    self->entries = (pl_dense){count, 1, PL_NEW(double, count)};
    return adopt(context, self, system);
}

static pl_status set_matrix(void *object, const void *values)
{
    solver *self = object;
    pl_widen_vector(self->precision, values, self->entries.rows, self->entries.values);
    pl_block_system_scatter(self->system, self->places, self->entries.values, self->entries.rows);
    return PL_OK;
}

static pl_status solve_pcg(void *object, const pl_pcg_options *options, const void *b, void *x)
{
    solver *self = object;
    pl_widen_vector(self->precision, b, self->system->size, self->system->b);
    pl_status status = solve_system(self, options, x);
    return pl_pending_keep(&self->pending,
                           status == PL_NOT_POSITIVE_DEFINITE ? PL_BREAKDOWN : status);
}

const pl_hessian_ops pl_reference_hessian = {
    create_hessian, set_jacobian, set_damping, export_pattern, export_values, wait_for, destroy};
const pl_block_schur_ops pl_reference_block_schur = {
    create_schur, set_jacobian, set_damping, solve_schur, NULL, wait_for, destroy};
const pl_pcg_ops pl_reference_pcg_ops = {create_pcg, set_matrix, solve_pcg, wait_for, destroy};
