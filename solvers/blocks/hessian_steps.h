/* The steps from a block Jacobian to its Hessian and gradient, and on to compressed columns. */
#ifndef PL_BLOCKS_HESSIAN_STEPS_H
#define PL_BLOCKS_HESSIAN_STEPS_H

#include "solvers/blocks/assembly_steps.h"
#include "solvers/shared/small_blocks.h"

/* With s the root of a factor's weight, H = (s J)' (s Omega J) and g = (s Omega J)' (s r). */
typedef struct pl_hessian {
    pl_jacobian_pattern pattern;
    pl_axis axis;
    int32_t *first_row, *information_place; /* of each factor */
    int32_t *factor, *place;                /* of each block of J */
    int32_t *by_variable;                   /* the blocks of J, grouped by variable */

    double *scaled, *weighted; /* s J and s Omega J; the same array if there is no Omega */
    double *residuals;         /* s r */
    double *gradient;
    double *diagonal; /* of H, before damping */
} pl_hessian;

PL_SHARED bool pl_variable_is_fixed(const pl_hessian *hessian, int64_t variable)
{
    return hessian->pattern.fixed && hessian->pattern.fixed[variable];
}

/* Writes sizes where their offsets will be. */
PL_SHARED void pl_step_measure_factors(const pl_hessian *hessian, int64_t factor)
{
    const pl_jacobian_pattern *pattern = &hessian->pattern;
    int32_t rows = pattern->factor_size[factor];
    hessian->first_row[factor] = rows;
    hessian->information_place[factor] = pattern->information_entries > 0 ? rows * rows : 0;
    for (int64_t b = pattern->factor_start[factor]; b < pattern->factor_start[factor + 1]; b++) {
        hessian->factor[b] = (int32_t)factor;
        hessian->place[b] = rows * pattern->variable_size[pattern->variable[b]];
    }
}

/* Indices run over the blocks of J, then over the variables, for their empty diagonal terms. */
typedef struct pl_factor_terms {
    pl_hessian hessian;
    int32_t *first_term;
    pl_terms terms;
} pl_factor_terms;

/* Counts, and may list, the products of block a with the blocks of its factor that land on or
 * above the diagonal. A variable that is repeated meets itself in both orders. */
PL_SHARED int32_t pl_visit_products(const pl_factor_terms *job, int64_t a, bool list)
{
    const pl_hessian *hessian = &job->hessian;
    const pl_jacobian_pattern *pattern = &hessian->pattern;
    int32_t factor = hessian->factor[a];
    int32_t row = pattern->variable[a];
    int32_t count = 0;
    if (pl_variable_is_fixed(hessian, row))
        return 0;
    for (int64_t b = pattern->factor_start[factor]; b < pattern->factor_start[factor + 1]; b++) {
        int32_t column = pattern->variable[b];
        if (column < row || pl_variable_is_fixed(hessian, column))
            continue;
        if (list)
            pl_put_term(&job->terms, job->first_term[a] + count, row, column, hessian->place[a],
                        hessian->place[b], pattern->factor_size[factor]);
        count++;
    }
    return count;
}

PL_SHARED void pl_step_count_factor_terms(const pl_factor_terms *job, int64_t index)
{
    bool is_block = index < job->hessian.pattern.blocks;
    job->first_term[index] = is_block ? pl_visit_products(job, index, false) : 1;
}

PL_SHARED void pl_step_list_factor_terms(const pl_factor_terms *job, int64_t index)
{
    int64_t variable = index - job->hessian.pattern.blocks;
    if (variable < 0)
        pl_visit_products(job, index, true);
    else
        pl_put_term(&job->terms, job->first_term[index], variable, variable, -1, -1, 0);
}

typedef struct pl_weighing {
    pl_hessian hessian;
    pl_jacobian_values values;
    pl_faults *faults;
} pl_weighing;

/* NaN for a negative weight. */
PL_SHARED double pl_root_of_weight(const pl_weighing *job, int64_t factor)
{
    const void *weights = job->values.weights;
    return weights ? sqrt(pl_load_real(job->hessian.pattern.precision, weights, factor)) : 1;
}

PL_SHARED void pl_step_weigh_residuals(const pl_weighing *job, int64_t factor)
{
    const pl_hessian *hessian = &job->hessian;
    double root = pl_root_of_weight(job, factor);
    for (int64_t i = hessian->first_row[factor]; i < hessian->first_row[factor + 1]; i++) {
        double residual =
            root == 0 ? 0
                      : root * pl_load_real(hessian->pattern.precision, job->values.residuals, i);
        hessian->residuals[i] = residual;
        pl_require_finite(job->faults, PL_FAULT_VALUES, residual);
    }
}

PL_SHARED void pl_step_weigh_blocks(const pl_weighing *job, int64_t block)
{
    const pl_hessian *hessian = &job->hessian;
    const pl_jacobian_pattern *pattern = &hessian->pattern;
    int32_t factor = hessian->factor[block];
    int32_t variable = pattern->variable[block];
    double root = pl_variable_is_fixed(hessian, variable) ? 0 : pl_root_of_weight(job, factor);
    int64_t first = hessian->place[block];
    for (int64_t i = first; i < hessian->place[block + 1]; i++)
        hessian->scaled[i] =
            root == 0 ? 0 : root * pl_load_real(pattern->precision, job->values.blocks, i);
    if (pattern->information_entries == 0)
        return;

    int rows = pattern->factor_size[factor];
    int width = pattern->variable_size[variable];
    for (int i = 0; i < rows; i++) {
        int64_t omega = hessian->information_place[factor] + i * rows;
        for (int j = 0; j < width; j++) {
            double sum = 0;
            for (int k = 0; root != 0 && k < rows; k++)
                sum += pl_load_real(pattern->precision, job->values.information, omega + k) *
                       hessian->scaled[first + k * width + j];
            hessian->weighted[first + i * width + j] = sum;
        }
    }
}

PL_SHARED int pl_tiles_gradient(const pl_hessian *hessian, int64_t variable)
{
    return pl_tiles_in(pl_size_of(&hessian->axis, variable));
}

PL_SHARED void pl_add_gradient(const pl_hessian *hessian, int64_t variable, int tile,
                               pl_term_run run, double *sum)
{
    int width = pl_size_of(&hessian->axis, variable);
    for (int64_t index = run.first; index < run.end; index += run.stride) {
        int32_t block = hessian->by_variable[index];
        int32_t factor = hessian->factor[block];
        const double *row = hessian->weighted + hessian->place[block];
        for (int64_t i = hessian->first_row[factor]; i < hessian->first_row[factor + 1]; i++) {
            PL_UNROLL
            for (int k = 0; k < PL_TILE; k++)
                sum[k] += row[pl_tile_line(tile, k, width)] * hessian->residuals[i];
            row += width;
        }
    }
}

PL_SHARED void pl_store_gradient(const pl_hessian *hessian, int64_t variable, int tile,
                                 const double *sum)
{
    int width = pl_size_of(&hessian->axis, variable);
    PL_UNROLL
    for (int k = 0; k < PL_TILE; k++)
        hessian->gradient[hessian->axis.offset[variable] + pl_tile_line(tile, k, width)] = sum[k];
}

typedef struct pl_diagonal_update {
    pl_hessian hessian;
    pl_block_matrix matrix;
    pl_damping damping;
    pl_faults *faults;
} pl_diagonal_update;

/* Whatever is not finite in J or Omega reaches the diagonal. */
PL_SHARED void pl_step_keep_diagonal(const pl_diagonal_update *job, int64_t variable)
{
    const pl_block_matrix *matrix = &job->matrix;
    int size = pl_size_of(&matrix->axis, variable);
    for (int i = 0; i < size; i++) {
        int64_t entry = pl_diagonal_place(matrix, variable) + i * (size + 1);
        int64_t row = matrix->axis.offset[variable] + i;
        if (pl_variable_is_fixed(&job->hessian, variable))
            pl_store_real(matrix->storage, matrix->values, entry, 1);
        job->hessian.diagonal[row] = pl_load_real(matrix->storage, matrix->values, entry);
        pl_require_finite(job->faults, PL_FAULT_VALUES, job->hessian.diagonal[row]);
        pl_require_finite(job->faults, PL_FAULT_VALUES, job->hessian.gradient[row]);
    }
}

PL_SHARED void pl_step_damp_diagonal(const pl_diagonal_update *job, int64_t variable)
{
    const pl_block_matrix *matrix = &job->matrix;
    int size = pl_size_of(&matrix->axis, variable);
    for (int i = 0; i < size; i++) {
        double plain = job->hessian.diagonal[matrix->axis.offset[variable] + i];
        pl_store_real(matrix->storage, matrix->values,
                      pl_diagonal_place(matrix, variable) + i * (size + 1),
                      plain + pl_damping_term(job->damping, plain));
    }
}

/* The upper triangle in compressed columns: either its pattern or its values. */
typedef struct pl_export {
    pl_block_matrix matrix;
    int32_t *lower_before; /* of each variable: the stored entries below the diagonal before it */
    bool wide_indices;
    void *column_start, *row;
    pl_precision precision;
    void *values;
    pl_faults *faults;
} pl_export;

PL_SHARED void pl_step_count_lower_entries(const pl_export *job, int64_t variable)
{
    job->lower_before[variable] = PL_PACKED_SIZE(pl_size_of(&job->matrix.axis, variable) - 1);
}

PL_SHARED void pl_store_index(const pl_export *job, void *indices, int64_t place, int64_t index)
{
    if (job->wide_indices)
        ((int64_t *)indices)[place] = index;
    else
        ((int32_t *)indices)[place] = (int32_t)index;
}

PL_SHARED void pl_export_entry(const pl_export *job, int64_t to, int64_t row, int64_t from)
{
    if (job->values) {
        pl_store_real(job->precision, job->values, to,
                      pl_load_real(job->matrix.storage, job->matrix.values, from));
        pl_require_finite(job->faults, PL_FAULT_RESULT,
                          pl_load_real(job->precision, job->values, to));
    } else {
        pl_store_index(job, job->row, to, row);
    }
}

/* The blocks of a column have one width, so their places tell how many rows lie above each. */
PL_SHARED void pl_step_export_block(const pl_export *job, int64_t block)
{
    const pl_block_matrix *matrix = &job->matrix;
    int32_t row = matrix->row[block];
    int32_t column = matrix->column[block];
    int width = pl_size_of(&matrix->axis, column);
    int64_t top = matrix->place[matrix->column_start[column]];
    int64_t above_block = (matrix->place[block] - top) / width;
    int64_t above_diagonal = (pl_diagonal_place(matrix, column) - top) / width;
    for (int j = 0; j < width; j++) {
        int64_t first =
            top - job->lower_before[column] + j * above_diagonal + PL_PACKED_SIZE(j) + above_block;
        int height = row == column ? j + 1 : pl_size_of(&matrix->axis, row);
        for (int i = 0; i < height; i++)
            pl_export_entry(job, first + i, matrix->axis.offset[row] + i,
                            matrix->place[block] + i * width + j);
        if (row == column && !job->values)
            pl_store_index(job, job->column_start, matrix->axis.offset[column] + j + 1,
                           first + height);
    }
}

#endif
