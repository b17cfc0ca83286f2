/* A block Jacobian in host memory. */
#include "common/jacobian.h"

#include "common/data.h"
#include "common/memory.h"

#include <stdlib.h>

void pl_jacobian_allocate(pl_jacobian *jacobian, bool with_information, bool with_weights)
{
    pl_jacobian_pattern *pattern = &jacobian->pattern;
    pattern->rows = pattern->cols = pattern->entries = pattern->information_entries = 0;
    for (int64_t v = 0; v < pattern->variables; v++)
        pattern->cols += pattern->variable_size[v];
    for (int64_t f = 0; f < pattern->factors; f++) {
        int64_t rows = pattern->factor_size[f];
        pattern->rows += rows;
        pattern->information_entries += with_information ? rows * rows : 0;
        for (int64_t b = pattern->factor_start[f]; b < pattern->factor_start[f + 1]; b++)
            pattern->entries += rows * pattern->variable_size[pattern->variable[b]];
    }
    jacobian->blocks = PL_NEW(double, pattern->entries);
    jacobian->residuals = PL_NEW(double, pattern->rows);
    if (pattern->information_entries > 0)
        jacobian->information = PL_NEW(double, pattern->information_entries);
    if (with_weights)
        jacobian->weights = PL_NEW(double, pattern->factors);
}

void pl_jacobian_round(pl_jacobian *jacobian, pl_precision precision)
{
    pl_jacobian_pattern *pattern = &jacobian->pattern;
    pattern->precision = precision;
    pl_round_reals(precision, jacobian->blocks, pattern->entries);
    pl_round_reals(precision, jacobian->residuals, pattern->rows);
    pl_round_reals(precision, jacobian->information, pattern->information_entries);
    pl_round_reals(precision, jacobian->weights, pattern->factors);
}

void pl_jacobian_free(pl_jacobian *jacobian)
{
    const pl_jacobian_pattern *pattern = &jacobian->pattern;
    free((void *)pattern->variable_size);
    free((void *)pattern->factor_size);
    free((void *)pattern->factor_start);
    free((void *)pattern->variable);
    free((void *)pattern->fixed);
    free(jacobian->blocks);
    free(jacobian->residuals);
    free(jacobian->information);
    free(jacobian->weights);
    *jacobian = (pl_jacobian){0};
}

int64_t *pl_variable_offsets(const pl_jacobian_pattern *pattern)
{
    int64_t *offset = PL_NEW(int64_t, pattern->variables + 1);
    for (int64_t v = 0; v < pattern->variables; v++)
        offset[v + 1] = offset[v] + pattern->variable_size[v];
    return offset;
}
