/* Validation of a block Jacobian's pattern. One in device memory is copied to the host for it. */
#include "solvers/api/checks.h"
#include "solvers/api/jacobian.h"

#include <inttypes.h>
#include <stdlib.h>

static pl_status add_sizes(pl_context *context, const char *name, const int32_t *sizes,
                           int64_t count, int most, int64_t *sum)
{
    *sum = 0;
    for (int64_t i = 0; i < count; i++) {
        if (sizes[i] < 1 || sizes[i] > most)
            return pl_fail(context, sizes[i] < 1 ? PL_MISUSE : PL_UNSUPPORTED,
                           "%s[%" PRId64 "] is %d, outside 1 to %d", name, i, sizes[i], most);
        *sum += sizes[i];
    }
    return PL_OK;
}

static pl_status check_total(pl_context *context, const char *name, int64_t given, int64_t sum)
{
    if (given == sum)
        return PL_OK;
    return pl_fail(context, PL_MISUSE, "%s is %" PRId64 ", but the pattern's sizes give %" PRId64,
                   name, given, sum);
}

static pl_status check_factors(pl_context *context, const pl_jacobian_pattern *pattern,
                               int64_t kept)
{
    int64_t entries = 0;
    int64_t squares = 0;
    for (int64_t factor = 0; factor < pattern->factors; factor++) {
        int64_t rows = pattern->factor_size[factor];
        int32_t eliminated = -1;
        squares += rows * rows;
        for (int b = pattern->factor_start[factor]; b < pattern->factor_start[factor + 1]; b++) {
            int32_t variable = pattern->variable[b];
            entries += rows * pattern->variable_size[variable];
            if (variable < kept)
                continue;
            if (eliminated >= 0 && eliminated != variable)
                return pl_fail(context, PL_MISUSE,
                               "factor %" PRId64 " has two eliminated variables, %d and %d", factor,
                               eliminated, variable);
            eliminated = variable;
        }
    }
    PL_API_TRY(check_total(context, "entries", pattern->entries, entries));
    if (pattern->information_entries == 0)
        return PL_OK;
    return check_total(context, "information_entries", pattern->information_entries, squares);
}

static pl_status check_on_host(pl_context *context, const pl_jacobian_pattern *pattern,
                               int64_t kept, int64_t *kept_size)
{
    int64_t rows = 0;
    int64_t cols = 0;
    PL_API_TRY(add_sizes(context, "variable_size", pattern->variable_size, pattern->variables,
                         PL_MAX_VARIABLE_SIZE, &cols));
    PL_API_TRY(add_sizes(context, "factor_size", pattern->factor_size, pattern->factors,
                         PL_MAX_FACTOR_SIZE, &rows));
    PL_API_TRY(check_total(context, "rows", pattern->rows, rows));
    PL_API_TRY(check_total(context, "cols", pattern->cols, cols));
    PL_API_TRY(pl_check_host_offsets(context, "factor_start", pattern->factor_start,
                                     pattern->factors, pattern->blocks));
    PL_API_TRY(pl_check_host_indices(context, "variable", pattern->variable, pattern->blocks,
                                     pattern->variables));
    PL_API_TRY(check_factors(context, pattern, kept));
    return add_sizes(context, "variable_size", pattern->variable_size, kept, PL_MAX_VARIABLE_SIZE,
                     kept_size);
}

static pl_status check_copy(pl_context *context, pl_jacobian_pattern pattern, int64_t kept,
                            int64_t *kept_size)
{
    const int32_t **arrays[] = {&pattern.variable_size, &pattern.factor_size, &pattern.factor_start,
                                &pattern.variable};
    const int64_t counts[] = {pattern.variables, pattern.factors, pattern.factors + 1,
                              pattern.blocks};
    int32_t *copy = malloc((counts[0] + counts[1] + counts[2] + counts[3]) * sizeof *copy);
    if (!copy)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room in host memory to check the pattern");
    const pl_device *device = pl_front_of(context)->device;
    pl_status status = PL_OK;
    int32_t *next = copy;
    for (size_t i = 0; i < sizeof counts / sizeof *counts && status == PL_OK; i++) {
        if (counts[i] > 0)
            status =
                pl_device_copy(device, context->stream, next, *arrays[i], counts[i] * sizeof *copy);
        *arrays[i] = next;
        next += counts[i];
    }
    if (status == PL_OK)
        status = check_on_host(context, &pattern, kept, kept_size);
    else
        pl_fail(context, status, "copying the pattern: %s", device->last_error());
    free(copy);
    return status;
}

pl_status pl_check_jacobian(pl_context *context, const pl_jacobian_pattern *pattern, int64_t kept,
                            int64_t *kept_size)
{
    PL_API_TRY(pl_check_size(context, "variables", pattern->variables, 0));
    PL_API_TRY(pl_check_size(context, "factors", pattern->factors, 0));
    PL_API_TRY(pl_check_size(context, "blocks", pattern->blocks, 0));
    PL_API_TRY(pl_check_size(context, "rows", pattern->rows, 0));
    PL_API_TRY(pl_check_size(context, "cols", pattern->cols, 0));
    PL_API_TRY(pl_check_size(context, "entries", pattern->entries, 0));
    PL_API_TRY(pl_check_size(context, "information_entries", pattern->information_entries, 0));
    if (kept < 0 || kept > pattern->variables)
        return pl_fail(context, PL_MISUSE, "kept is %" PRId64 ", outside 0 to %" PRId64, kept,
                       pattern->variables);
    if (!pattern->factor_start || (!pattern->variable_size && pattern->variables > 0) ||
        (!pattern->factor_size && pattern->factors > 0) ||
        (!pattern->variable && pattern->blocks > 0))
        return pl_fail(context, PL_MISUSE, "an array of the Jacobian's pattern is NULL");
    if (pl_front_of(context)->arrays == PL_HOST_MEMORY)
        return check_on_host(context, pattern, kept, kept_size);
    return check_copy(context, *pattern, kept, kept_size);
}
