/* Checks of sizes, patterns and options. */
#include "solvers/api/checks.h"

#include <inttypes.h>
#include <math.h>

/* Below this many indices, one thread is done before the others have started. */
enum { PARALLEL_INDICES = 1 << 21 };

pl_status pl_check_size(pl_context *context, const char *name, int64_t size, int64_t least)
{
    if (size < least)
        return pl_fail(context, PL_MISUSE, "%s is %" PRId64 ", and must be at least %" PRId64, name,
                       size, least);
    if (size > INT32_MAX)
        return pl_fail(context, PL_UNSUPPORTED, "%s is %" PRId64 ", past the limit of %d", name,
                       size, INT32_MAX);
    return PL_OK;
}

static bool is_readable(pl_context *context)
{
    return pl_front_of(context)->arrays == PL_HOST_MEMORY;
}

/* Has no early exit, so that it vectorises. A negative index is a large unsigned one. */
static bool any_out_of_range(const int32_t *indices, int64_t count, uint32_t limit)
{
    int found = 0;
#pragma omp parallel for reduction(| : found) if (count > PARALLEL_INDICES)
    for (int64_t i = 0; i < count; i++)
        found |= (uint32_t)indices[i] >= limit;
    return found;
}

pl_status pl_check_host_indices(pl_context *context, const char *name, const int32_t *indices,
                                int64_t count, int64_t limit)
{
    if (!indices && count > 0)
        return pl_fail(context, PL_MISUSE, "%s is NULL", name);
    if (count == 0 || !any_out_of_range(indices, count, (uint32_t)limit))
        return PL_OK;
    int64_t first = 0;
    while (indices[first] >= 0 && indices[first] < limit)
        first++;
    return pl_fail(context, PL_MISUSE,
                   "%s[%" PRId64 "] is %d, out of range (there are %" PRId64 ", counted from 0)",
                   name, first, indices[first], limit);
}

pl_status pl_check_indices(pl_context *context, const char *name, const int32_t *indices,
                           int64_t count, int64_t limit)
{
    bool on_device = indices && !is_readable(context);
    return on_device ? PL_OK : pl_check_host_indices(context, name, indices, count, limit);
}

pl_status pl_check_precision(pl_context *context, pl_precision precision)
{
    const pl_solver *solver = context->solver;
    if (precision != PL_F64 && precision != PL_F32)
        return pl_fail(context, PL_MISUSE, "%d is no precision", (int)precision);
    if (!(solver->capabilities & (precision == PL_F64 ? PL_CAN_F64 : PL_CAN_F32)))
        return pl_fail(context, PL_UNSUPPORTED, "solver '%s' does not work in %s", solver->name,
                       precision == PL_F64 ? "f64" : "f32");
    return PL_OK;
}

pl_status pl_check_host_offsets(pl_context *context, const char *name, const int32_t *offsets,
                                int64_t count, int64_t total)
{
    if (!offsets)
        return pl_fail(context, PL_MISUSE, "%s is NULL", name);
    if (offsets[0] != 0 || offsets[count] != total)
        return pl_fail(context, PL_MISUSE, "%s runs from %d to %d, not from 0 to %" PRId64, name,
                       offsets[0], offsets[count], total);
    for (int64_t i = 0; i < count; i++)
        if (offsets[i + 1] < offsets[i])
            return pl_fail(context, PL_MISUSE, "%s falls from %d to %d at position %" PRId64, name,
                           offsets[i], offsets[i + 1], i + 1);
    return PL_OK;
}

pl_status pl_check_sparse_pattern(pl_context *context, const pl_sparse_pattern *pattern)
{
    int64_t rows = pattern->block_rows;
    int64_t cols = pattern->block_cols;
    PL_API_TRY(pl_check_size(context, "block_rows", rows, 0));
    PL_API_TRY(pl_check_size(context, "block_cols", cols, 0));
    PL_API_TRY(pl_check_size(context, "blocks", pattern->blocks, 0));
    PL_API_TRY(pl_check_size(context, "block_height", pattern->block_height, 1));
    PL_API_TRY(pl_check_size(context, "block_width", pattern->block_width, 1));
    PL_API_TRY(pl_check_size(context, "the size of a block",
                             (int64_t)pattern->block_height * pattern->block_width, 1));
    PL_API_TRY(pl_check_size(context, "the number of rows", rows * pattern->block_height, 0));
    PL_API_TRY(pl_check_size(context, "the number of columns", cols * pattern->block_width, 0));
    if (is_readable(context) || !pattern->row_start)
        PL_API_TRY(
            pl_check_host_offsets(context, "row_start", pattern->row_start, rows, pattern->blocks));
    return pl_check_indices(context, "column", pattern->column, pattern->blocks, cols);
}

pl_status pl_check_damping(pl_context *context, pl_damping damping)
{
    if (damping.kind != PL_DAMP_DIAGONAL && damping.kind != PL_DAMP_IDENTITY)
        return pl_fail(context, PL_MISUSE, "%d is no kind of damping", (int)damping.kind);
    if (!isfinite(damping.lambda) || damping.lambda < 0)
        return pl_fail(context, PL_MISUSE, "lambda is %g, and must be finite and not negative",
                       damping.lambda);
    return PL_OK;
}

pl_status pl_check_pcg_options(pl_context *context, const pl_pcg_options *options)
{
    if (!isfinite(options->tolerance) || options->tolerance < 0)
        return pl_fail(context, PL_MISUSE, "tolerance is %g, and must be finite and not negative",
                       options->tolerance);
    if (options->max_iterations < 0)
        return pl_fail(context, PL_MISUSE, "max_iterations is negative");
    if (!(options->rejection_ratio > 0))
        return pl_fail(context, PL_MISUSE, "rejection_ratio is %g, and must be positive",
                       options->rejection_ratio);
    if (options->preconditioner != PL_PRECONDITION_AUTO &&
        options->preconditioner != PL_PRECONDITION_BLOCK_JACOBI)
        return pl_fail(context, PL_MISUSE, "%d is no preconditioner", (int)options->preconditioner);
    return PL_OK;
}

pl_pcg_options pl_pcg_defaults(pl_precision precision)
{
    return (pl_pcg_options){
        .tolerance = precision == PL_F32 ? 1e-4 : 1e-8,
        .max_iterations = 20000,
        /* The residual of a converging solve rises by at most the root of the condition number. */
        .rejection_ratio = 1e8,
        .preconditioner = PL_PRECONDITION_AUTO,
    };
}
