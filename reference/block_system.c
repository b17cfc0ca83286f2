/* Products and solves with a block system, in extended precision and by CHOLMOD. */
#include "reference/block_system.h"

#include "common/memory.h"
#include "reference/pcg.h"
#include "reference/small_cholesky.h"

#include <plumbline/jacobian.h>

#include <stdlib.h>

static bool is_large(const pl_block_system *system)
{
    return system->a.start[system->size] > PL_PARALLEL_WORK;
}

void pl_block_system_couplings(const pl_block_system *system, int64_t column,
                               pl_coupling_visitor *visit, void *user)
{
    const pl_columns *a = &system->a;
    for (int64_t k = a->start[column]; k < a->start[column + 1];) {
        int32_t variable = system->variable_of[a->row[k]];
        int size = pl_block_size(system, variable);
        if (variable >= system->kept) {
            pl_extended solved[PL_MAX_VARIABLE_SIZE];
            for (int i = 0; i < size; i++)
                solved[i] = a->values[k + i];
            pl_small_solve(size, pl_block_factor(system, variable), solved);
            visit(user, column, k, size, solved);
        }
        k += size;
    }
}

/* The columns of a variable have one pattern, so an entry has the same place in each. */
static void subtract_coupling(void *user, int64_t column, int64_t first_entry, int size,
                              const pl_extended *solved)
{
    const pl_block_system *system = user;
    const pl_columns *a = &system->a;
    int32_t variable = system->variable_of[column];
    int width = pl_block_size(system, variable);
    int64_t first = system->offset[variable];
    pl_extended *row = pl_block_factor(system, variable) + (column - first) * width;
    for (int j = 0; j < width; j++)
        for (int i = 0; i < size; i++)
            row[j] -=
                solved[i] * a->values[a->start[first + j] + first_entry - a->start[column] + i];
}

static bool factorize_block(pl_block_system *system, int64_t variable)
{
    const pl_columns *a = &system->a;
    int size = pl_block_size(system, variable);
    int64_t first = system->offset[variable];
    pl_extended *block = pl_block_factor(system, variable);
    for (int64_t j = first; j < first + size; j++) {
        for (int64_t k = a->start[j]; k < a->start[j + 1]; k++)
            if (system->variable_of[a->row[k]] == variable)
                block[(j - first) * size + a->row[k] - first] = a->values[k];
        if (variable < system->kept)
            pl_block_system_couplings(system, j, subtract_coupling, system);
    }
    return pl_small_factorize(size, block);
}

static bool factorize_range(pl_block_system *system, int64_t first, int64_t end)
{
    int64_t failures = 0;
#pragma omp parallel for schedule(guided) reduction(+ : failures) if (is_large(system))
    for (int64_t variable = first; variable < end; variable++)
        failures += !factorize_block(system, variable);
    return failures == 0;
}

pl_status pl_block_system_factorize_blocks(pl_block_system *system)
{
    if (!pl_all_finite(system->a.values, system->a.start[system->size]) ||
        !pl_all_finite(system->b, system->size))
        return PL_NOT_FINITE;
    return factorize_range(system, system->kept, system->variables) &&
                   factorize_range(system, 0, system->kept)
               ? PL_OK
               : PL_NOT_POSITIVE_DEFINITE;
}

int64_t pl_block_system_certain_pivot(const pl_block_system *system)
{
    for (int64_t turn = 0; turn < system->variables; turn++) {
        int64_t variable = (system->kept + turn) % system->variables;
        int64_t first = system->offset[variable];
        int size = pl_block_size(system, variable);
        double diagonal[PL_MAX_VARIABLE_SIZE];
        for (int i = 0; i < size; i++)
            diagonal[i] = *pl_columns_diagonal(&system->a, first + i);
        pl_block_state state = pl_small_state(size, pl_block_factor(system, variable), diagonal);
        if (state != PL_SOUND_BLOCK)
            return state == PL_ZERO_BLOCK ? first + 1 : 0;
    }
    return 0;
}

/* One row of A x over the columns before `end`, where x is system->work. */
static pl_extended row_product(const pl_block_system *system, int64_t row, int64_t end)
{
    const pl_columns *a = &system->a;
    pl_extended sum = 0;
    for (int64_t k = a->start[row]; k < a->start[row + 1] && a->row[k] < end; k++)
        sum += a->values[k] * system->work[a->row[k]];
    return sum;
}

void pl_block_system_product(pl_block_system *system, const double *x, bool with_b, double *out)
{
    for (int64_t i = 0; i < system->reduced; i++)
        system->work[i] = x[i];
#pragma omp parallel for if (is_large(system))
    for (int64_t variable = system->kept; variable < system->variables; variable++) {
        int64_t first = system->offset[variable];
        for (int64_t i = first; i < system->offset[variable + 1]; i++)
            system->work[i] = (with_b ? system->b[i] : 0) - row_product(system, i, system->reduced);
        pl_small_solve(pl_block_size(system, variable), pl_block_factor(system, variable),
                       system->work + first);
    }
#pragma omp parallel for schedule(guided) if (is_large(system))
    for (int64_t i = 0; i < system->reduced; i++)
        out[i] = (double)(row_product(system, i, system->size) - (with_b ? system->b[i] : 0));
}

void pl_block_system_rhs(pl_block_system *system, double *out)
{
    double *zero = PL_NEW(double, system->reduced);
    pl_block_system_product(system, zero, true, out);
    for (int64_t i = 0; i < system->reduced; i++)
        out[i] = -out[i];
    free(zero);
}

void pl_block_system_precondition(void *self, const double *in, double *out)
{
    const pl_block_system *system = self;
#pragma omp parallel for if (system->reduced > PL_PARALLEL_WORK)
    for (int64_t variable = 0; variable < system->kept; variable++) {
        int size = pl_block_size(system, variable);
        pl_extended x[PL_MAX_VARIABLE_SIZE];
        for (int i = 0; i < size; i++)
            x[i] = in[system->offset[variable] + i];
        pl_small_solve(size, pl_block_factor(system, variable), x);
        for (int i = 0; i < size; i++)
            out[system->offset[variable] + i] = (double)x[i];
    }
}

pl_status pl_block_system_solve(pl_block_system *system, int refinements, double *x)
{
    pl_status status = pl_sparse_cholesky_factorize(system->cholesky, system->a.values);
    if (status == PL_OK)
        status = pl_sparse_cholesky_solve(system->cholesky, 1, system->b, x);
    double *correction = PL_NEW(double, refinements > 0 ? system->size : 0);
    for (int round = 0; round < refinements && status == PL_OK; round++) {
        for (int64_t i = 0; i < system->size; i++)
            system->work[i] = x[i];
        for (int64_t i = 0; i < system->size; i++)
            correction[i] = (double)(system->b[i] - row_product(system, i, system->size));
        status = pl_sparse_cholesky_solve(system->cholesky, 1, correction, correction);
        for (int64_t i = 0; i < system->size; i++)
            x[i] += correction[i];
    }
    free(correction);
    return status;
}

static void multiply(void *self, const double *in, double *out)
{
    pl_block_system_product(self, in, false, out);
}

pl_status pl_block_system_iterate(pl_block_system *system, const pl_pcg_options *options, double *x,
                                  pl_outcome *outcome)
{
    pl_reference_operator reduced = {system->reduced, system, multiply,
                                     pl_block_system_precondition};
    double *rhs = PL_NEW(double, system->reduced);
    pl_block_system_rhs(system, rhs);
    pl_status status = pl_reference_pcg(reduced, options, rhs, x, outcome);
    pl_block_system_product(system, x, true, rhs);
    for (int64_t i = system->reduced; i < system->size; i++)
        x[i] = (double)system->work[i];
    free(rhs);
    return status;
}
