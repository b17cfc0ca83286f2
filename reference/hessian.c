/* The Hessian and gradient of a block Jacobian, by CHOLMOD's sparse product. */
#include "reference/hessian.h"

#include "common/memory.h"
#include "reference/damping.h"
#include "reference/suitesparse.h"

#include <stdlib.h>

/* The scalar rows of J and of W J, which CHOLMOD sees as the columns of their transposes. */
typedef struct expansion {
    const pl_jacobian *jacobian;
    pl_normal_answer *answer;
    int64_t *offset;
    int64_t rows, entries;
    int64_t *start, *column;
    double *plain, *weighted;
    pl_extended *gradient;
} expansion;

/* One factor's values. */
typedef struct factor_view {
    int64_t index, rows;
    double weight;
    const double *blocks, *residuals, *information;
} factor_view;

static double weight_entry(const factor_view *factor, int64_t i, int64_t k)
{
    return factor->weight * (factor->information ? factor->information[i * factor->rows + k] : 1);
}

static void add_entry(expansion *rows, int64_t column, double plain, double weighted)
{
    rows->column[rows->entries] = column;
    rows->plain[rows->entries] = plain;
    rows->weighted[rows->entries++] = weighted;
}

/* Entry (i, j) of a block. `entries` is its column j, whose entries lie `width` apart. */
static void add_block_entry(expansion *rows, const factor_view *factor, int64_t i, int64_t column,
                            const double *entries, int64_t width)
{
    if (factor->weight == 0) {
        add_entry(rows, column, 0, 0);
        return;
    }
    pl_extended weighted = 0, magnitude = 0;
    int64_t first = factor->information ? 0 : i, end = factor->information ? factor->rows : i + 1;
    for (int64_t k = first; k < end; k++) {
        pl_extended term = (pl_extended)weight_entry(factor, i, k) * entries[k * width];
        weighted += term;
        magnitude += fabsl(term);
    }
    add_entry(rows, column, entries[i * width], (double)weighted);
    rows->gradient[column] += weighted * factor->residuals[i];
    rows->answer->gradient_magnitude[column] += (double)(magnitude * fabs(factor->residuals[i]));
    rows->answer->diagonal_magnitude[column] += (double)(magnitude * fabs(entries[i * width]));
}

/* Returns the end of the factor's blocks. */
static const double *add_row(expansion *rows, const factor_view *factor, int64_t i)
{
    const pl_jacobian_pattern *pattern = &rows->jacobian->pattern;
    const int32_t *start = pattern->factor_start + factor->index;
    const double *block = factor->blocks;
    for (int64_t b = start[0]; b < start[1]; b++) {
        int32_t variable = pattern->variable[b];
        int64_t width = pattern->variable_size[variable];
        for (int64_t j = 0; j < width && !pl_jacobian_is_fixed(pattern, variable); j++)
            add_block_entry(rows, factor, i, rows->offset[variable] + j, block + j, width);
        block += factor->rows * width;
    }
    rows->start[++rows->rows] = rows->entries;
    rows->answer->finite &=
        factor->weight == 0 || (factor->weight > 0 && isfinite(factor->residuals[i]));
    return block;
}

/* Rows of zeros put every diagonal block into the pattern; a fixed variable's are the identity. */
static void add_variable(expansion *rows, int64_t variable)
{
    bool fixed = pl_jacobian_is_fixed(&rows->jacobian->pattern, variable);
    int64_t first = rows->offset[variable], end = rows->offset[variable + 1];
    for (int64_t i = first; i < (fixed ? end : first + 1); i++) {
        for (int64_t j = first; j < end; j++)
            add_entry(rows, j, fixed && i == j, fixed && i == j);
        rows->answer->diagonal_magnitude[i] += fixed;
        rows->start[++rows->rows] = rows->entries;
    }
}

static void expand(expansion *rows)
{
    const pl_jacobian *jacobian = rows->jacobian;
    const pl_jacobian_pattern *pattern = &jacobian->pattern;
    factor_view factor = {.blocks = jacobian->blocks,
                          .residuals = jacobian->residuals,
                          .information = jacobian->information};
    for (; factor.index < pattern->factors; factor.index++) {
        factor.rows = pattern->factor_size[factor.index];
        factor.weight = jacobian->weights ? jacobian->weights[factor.index] : 1;
        const double *end = factor.blocks;
        for (int64_t i = 0; i < factor.rows; i++)
            end = add_row(rows, &factor, i);
        factor.blocks = end;
        factor.residuals += factor.rows;
        if (factor.information)
            factor.information += factor.rows * factor.rows;
    }
    for (int64_t variable = 0; variable < pattern->variables; variable++)
        add_variable(rows, variable);
}

/* CHOLMOD adds in double, one term after another, which over a few thousand equal terms errs by as
 * much as the limit allows a solver. This keeps its pattern, and adds again in extended precision.
 */
static void add_again(const expansion *rows, const cholmod_sparse *weighted, pl_columns *product)
{
    const int64_t *start = weighted->p, *row = weighted->i;
    const double *values = weighted->x;
    const double *magnitude = rows->answer->diagonal_magnitude;
    double *plain_error = &rows->answer->plain_error;
    int64_t size = (int64_t)weighted->ncol;
    pl_extended *sums = PL_NEW(pl_extended, size);
    for (int64_t j = 0; j < size; j++) {
        for (int64_t k = start[j]; k < start[j + 1]; k++)
            for (int64_t e = rows->start[row[k]]; e < rows->start[row[k] + 1]; e++)
                sums[rows->column[e]] += (pl_extended)rows->plain[e] * values[k];
        for (int64_t k = product->start[j]; k < product->start[j + 1]; k++) {
            double sum = (double)sums[product->row[k]];
            double scale = sqrt(magnitude[j]) * sqrt(magnitude[product->row[k]]);
            *plain_error = fmax(*plain_error, pl_ratio(fabs(product->values[k] - sum), scale));
            product->values[k] = sum;
            sums[product->row[k]] = 0;
        }
    }
    free(sums);
}

static pl_columns multiply(const expansion *rows, int64_t size, bool extended)
{
    cholmod_common common;
    pl_cholmod_start(&common);
    cholmod_sparse left =
        pl_cholmod_columns(size, rows->rows, rows->start, rows->column, rows->plain);
    cholmod_sparse weighted =
        pl_cholmod_columns(size, rows->rows, rows->start, rows->column, rows->weighted);
    left.sorted = weighted.sorted = 0;
    cholmod_sparse *right = cholmod_l_transpose(&weighted, 1, &common);
    cholmod_sparse *product = right ? cholmod_l_ssmult(&left, right, 0, 1, 1, &common) : NULL;
    if (!product)
        pl_out_of_memory((double)rows->entries * (sizeof(int64_t) + sizeof(double)));
    int64_t entries = ((const int64_t *)product->p)[size];
    pl_columns columns = {pl_duplicate(product->p, size + 1, sizeof(int64_t)),
                          pl_duplicate(product->i, entries, sizeof(int64_t)),
                          pl_duplicate(product->x, entries, sizeof(double))};
    if (extended)
        add_again(rows, right, &columns);
    cholmod_l_free_sparse(&right, &common);
    cholmod_l_free_sparse(&product, &common);
    cholmod_l_finish(&common);
    return columns;
}

pl_normal_answer pl_normal_answer_create(const pl_jacobian *jacobian, bool extended)
{
    const pl_jacobian_pattern *pattern = &jacobian->pattern;
    int64_t size = pattern->cols, most = pattern->entries + size;
    for (int64_t v = 0; v < pattern->variables; v++)
        most += pl_jacobian_is_fixed(pattern, v) * pattern->variable_size[v] *
                pattern->variable_size[v];
    pl_normal_answer answer = {.size = size, .finite = true};
    answer.diagonal = PL_NEW(double, size);
    answer.gradient = PL_NEW(double, size);
    answer.diagonal_magnitude = PL_NEW(double, size);
    answer.gradient_magnitude = PL_NEW(double, size);
    expansion rows = {jacobian,
                      &answer,
                      pl_variable_offsets(pattern),
                      .start = PL_NEW(int64_t, pattern->rows + size + 1),
                      .column = PL_NEW(int64_t, most),
                      .plain = PL_NEW(double, most),
                      .weighted = PL_NEW(double, most),
                      .gradient = PL_NEW(pl_extended, size)};
    expand(&rows);
    answer.hessian = multiply(&rows, size, extended);
    for (int64_t i = 0; i < size; i++) {
        answer.gradient[i] = (double)rows.gradient[i];
        answer.diagonal[i] = *pl_columns_diagonal(&answer.hessian, i);
    }
    answer.finite &= pl_all_finite(answer.diagonal, size) && pl_all_finite(answer.gradient, size);
    pl_columns_free(&(pl_columns){rows.start, rows.column, rows.plain});
    free(rows.weighted);
    free(rows.gradient);
    free(rows.offset);
    return answer;
}

void pl_normal_answer_damp(pl_normal_answer *answer, pl_damping damping)
{
    for (int64_t i = 0; i < answer->size; i++) {
        double *entry = pl_columns_diagonal(&answer->hessian, i);
        double added = pl_reference_damping(damping, answer->diagonal[i]);
        answer->diagonal_magnitude[i] += added - (*entry - answer->diagonal[i]);
        *entry = answer->diagonal[i] + added;
    }
}

void pl_normal_answer_free(pl_normal_answer *answer)
{
    pl_columns_free(&answer->hessian);
    free(answer->diagonal);
    free(answer->gradient);
    free(answer->diagonal_magnitude);
    free(answer->gradient_magnitude);
    *answer = (pl_normal_answer){0};
}

pl_columns pl_upper_triangle(const pl_normal_answer *answer)
{
    const pl_columns *whole = &answer->hessian;
    int64_t count = (whole->start[answer->size] + answer->size) / 2, next = 0;
    pl_columns upper = {PL_NEW(int64_t, answer->size + 1), PL_NEW(int64_t, count),
                        PL_NEW(double, count)};
    for (int64_t j = 0; j < answer->size; j++) {
        for (int64_t k = whole->start[j]; k < whole->start[j + 1] && whole->row[k] <= j; k++) {
            upper.row[next] = whole->row[k];
            upper.values[next++] = whole->values[k];
        }
        upper.start[j + 1] = next;
    }
    return upper;
}

pl_measure pl_hessian_error(const pl_normal_answer *answer, const pl_columns *upper,
                            const double *values)
{
    const double *magnitude = answer->diagonal_magnitude;
    pl_measure worst = {0};
    for (int64_t j = 0; j < answer->size; j++) {
        for (int64_t k = upper->start[j]; k < upper->start[j + 1]; k++) {
            double scale = sqrt(magnitude[j]) * sqrt(magnitude[upper->row[k]]);
            double error = pl_ratio(fabs(values[k] - upper->values[k]), scale);
            worst = pl_worse(worst, (pl_measure){error, upper->row[k], j});
        }
    }
    return worst;
}

pl_measure pl_gradient_error(const pl_normal_answer *answer, const double *gradient)
{
    pl_measure worst = {0};
    for (int64_t i = 0; i < answer->size; i++) {
        double error =
            pl_ratio(fabs(gradient[i] - answer->gradient[i]), answer->gradient_magnitude[i]);
        worst = pl_worse(worst, (pl_measure){error, i, 0});
    }
    return worst;
}
