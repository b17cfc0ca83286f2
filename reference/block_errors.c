/* How far a solver's answer lies from solving a block system. */
#include "reference/block_errors.h"

#include "common/memory.h"
#include "reference/small_cholesky.h"

#include <plumbline/jacobian.h>

#include <stdlib.h>

typedef struct norm {
    pl_extended value;
    int64_t worst;
} norm;

/* Over the variables from `first` to before `end`, weighted by their blocks or the inverses. */
static norm block_norm(const pl_block_system *system, const double *v, int64_t first, int64_t end,
                       bool inverse)
{
    pl_extended sum = 0, largest = 0;
    int64_t worst = first;
    for (int64_t variable = first; variable < end; variable++) {
        int size = pl_block_size(system, variable);
        const pl_extended *factor = pl_block_factor(system, variable);
        pl_extended part[PL_MAX_VARIABLE_SIZE];
        for (int i = 0; i < size; i++)
            part[i] = v[system->offset[variable] + i];
        pl_extended square =
            inverse ? pl_small_forward(size, factor, part) : pl_small_energy(size, factor, part);
        if (!isnan(largest) && !(square <= largest)) {
            largest = square;
            worst = variable;
        }
        sum += square;
    }
    return (norm){sqrtl(sum), worst};
}

static pl_measure ratio_of(norm error, norm scale)
{
    return (pl_measure){pl_ratio(error.value, scale.value), error.worst, 0};
}

/* Measures a whole vector whose reduced part belongs to the reduced system. */
static pl_block_residuals relative_to_b(pl_block_system *system, const double *v)
{
    int64_t kept = system->kept, all = system->variables;
    double *rhs = PL_NEW(double, system->reduced);
    pl_block_system_rhs(system, rhs);
    pl_block_residuals result = {
        ratio_of(block_norm(system, v, 0, kept, true), block_norm(system, rhs, 0, kept, true)),
        ratio_of(block_norm(system, v, kept, all, true),
                 block_norm(system, system->b, 0, all, true)),
    };
    free(rhs);
    return result;
}

typedef struct row_sum {
    pl_extended value, magnitude;
} row_sum;

static row_sum sum_row(const pl_block_system *system, int64_t row, const double *x)
{
    const pl_columns *a = &system->a;
    row_sum sum = {0};
    for (int64_t k = a->start[row]; k < a->start[row + 1]; k++) {
        pl_extended term = (pl_extended)a->values[k] * x[a->row[k]];
        sum.value += term;
        sum.magnitude += fabsl(term);
    }
    return sum;
}

pl_block_residuals pl_block_residuals_of(pl_block_system *system, const double *x)
{
    double *residual = PL_NEW(double, system->size);
    pl_block_system_product(system, x, true, residual);
    for (int64_t i = system->reduced; i < system->size; i++)
        residual[i] = (double)(sum_row(system, i, x).value - system->b[i]);
    pl_block_residuals result = relative_to_b(system, residual);
    free(residual);
    return result;
}

typedef struct magnitudes {
    const pl_block_system *system;
    double *of_row;
} magnitudes;

static void carry_magnitude(void *user, int64_t column, int64_t first_entry, int size,
                            const pl_extended *solved)
{
    const magnitudes *sums = user;
    for (int i = 0; i < size; i++)
        sums->of_row[column] +=
            (double)(fabsl(solved[i]) * sums->of_row[sums->system->a.row[first_entry + i]]);
}

/* A row rounds by |A| |x| + |b|, and elimination carries that to the kept rows by |E C^-1|. */
pl_block_residuals pl_block_floors(pl_block_system *system, const double *x)
{
    magnitudes sums = {system, PL_NEW(double, system->size)};
    for (int64_t i = 0; i < system->size; i++)
        sums.of_row[i] = (double)sum_row(system, i, x).magnitude + fabs(system->b[i]);
    for (int64_t i = 0; i < system->reduced && system->reduced < system->size; i++)
        pl_block_system_couplings(system, i, carry_magnitude, &sums);
    pl_block_residuals result = relative_to_b(system, sums.of_row);
    free(sums.of_row);
    return result;
}

static pl_extended energy(const pl_block_system *system, const double *x)
{
    pl_extended sum = 0;
    for (int64_t i = 0; i < system->size; i++)
        sum += x[i] * sum_row(system, i, x).value;
    return sqrtl(fabsl(sum));
}

double pl_block_energy_error(const pl_block_system *system, const double *x, const double *exact)
{
    double *error = PL_NEW(double, system->size);
    for (int64_t i = 0; i < system->size; i++)
        error[i] = x[i] - exact[i];
    double relative = pl_ratio(energy(system, error), energy(system, exact));
    free(error);
    return relative;
}

void pl_block_scale_input(const pl_block_system *system, pl_schur_part part, double *in)
{
    for (int64_t i = 0; i < system->reduced; i++)
        in[i] *= pow(*pl_columns_diagonal(&system->a, i), part == PL_SCHUR_PRODUCT ? -0.5 : 0.5);
}

pl_measure pl_block_part_error(pl_block_system *system, pl_schur_part part, const double *in,
                               const double *out)
{
    double *exact = PL_NEW(double, system->reduced);
    if (part == PL_SCHUR_PRODUCT)
        pl_block_system_product(system, in, false, exact);
    else if (part == PL_SCHUR_RHS)
        pl_block_system_rhs(system, exact);
    else
        pl_block_system_precondition(system, in, exact);
    bool inverse = part != PL_SCHUR_PRECONDITIONER;
    norm scale = block_norm(system, exact, 0, system->kept, inverse);
    for (int64_t i = 0; i < system->reduced; i++)
        exact[i] -= out[i];
    pl_measure error = ratio_of(block_norm(system, exact, 0, system->kept, inverse), scale);
    free(exact);
    return error;
}

/* The largest product of a diagonal entry of A with that of its block's inverse. */
double pl_block_condition(const pl_block_system *system)
{
    double worst = 1;
    for (int64_t row = 0; row < system->size; row++) {
        int32_t variable = system->variable_of[row];
        pl_extended unit[PL_MAX_VARIABLE_SIZE] = {0};
        unit[row - system->offset[variable]] = 1;
        pl_extended inverse = pl_small_forward(pl_block_size(system, variable),
                                               pl_block_factor(system, variable), unit);
        double diagonal = *pl_columns_diagonal(&system->a, row);
        worst = fmax(worst, (double)(inverse * diagonal));
    }
    return worst;
}

double pl_block_survival(const pl_block_system *system, const double *undamped)
{
    double most = NAN;
    for (int64_t row = 0; row < system->reduced; row++) {
        int32_t variable = system->variable_of[row];
        pl_extended unit[PL_MAX_VARIABLE_SIZE] = {0};
        unit[row - system->offset[variable]] = 1;
        double entry = (double)pl_small_energy(pl_block_size(system, variable),
                                               pl_block_factor(system, variable), unit);
        double damping = *pl_columns_diagonal(&system->a, row) - undamped[row];
        most = fmax(most, pl_surviving_share(entry, damping, undamped[row]));
    }
    return isnan(most) ? 1 : most;
}
