/* Checks the caller's arrays, and stages host arrays for a solver that works in device memory. */
#include "solvers/api/arrays.h"

#include "solvers/api/checks.h"

#include <inttypes.h>

pl_status pl_array_reserve(pl_plan *plan, int array, const char *name, size_t element_size,
                           int64_t rows, int64_t cols)
{
    /* Far past any memory, yet solvers can add and widen such sizes without overflow. */
    const double max_elements = 0x1p48;
    if ((double)rows * (double)cols > max_elements)
        return pl_fail(plan->context, PL_UNSUPPORTED, "%s would have more than 2^48 entries", name);
    plan->arrays[array] = (struct pl_plan_array){name, element_size, rows, cols, NULL};
    if (!plan->staged)
        return PL_OK;
    size_t bytes = element_size * rows * cols;
    plan->arrays[array].copy = pl_allocate(plan->context, bytes ? bytes : element_size);
    if (!plan->arrays[array].copy)
        return pl_fail(plan->context, PL_OUT_OF_MEMORY,
                       "no room on the device for a copy of %s (%zu bytes)", name, bytes);
    return PL_OK;
}

pl_status pl_vector_reserve(pl_plan *plan, int array, const char *name, int64_t length)
{
    return pl_array_reserve(plan, array, name, pl_real_size(plan->precision), length, 1);
}

pl_status pl_indices_upload(pl_plan *plan, int array, const char *name, int64_t count,
                            const int32_t **indices)
{
    PL_API_TRY(pl_array_reserve(plan, array, name, sizeof(int32_t), count, 1));
    pl_argument argument = pl_vector_argument(plan, array, *indices);
    *indices = pl_argument_placed(plan, argument).data;
    return pl_argument_upload(plan, argument);
}

pl_argument pl_vector_argument(const pl_plan *plan, int array, const void *data)
{
    return (pl_argument){array, (void *)data, 1, plan->arrays[array].rows};
}

static bool is_empty(const pl_plan *plan, pl_argument argument)
{
    return plan->arrays[argument.array].rows == 0 || argument.cols == 0;
}

pl_status pl_argument_check(pl_plan *plan, pl_argument argument)
{
    const struct pl_plan_array *array = &plan->arrays[argument.array];
    if (!argument.data && !is_empty(plan, argument))
        return pl_fail(plan->context, PL_MISUSE, "%s is NULL", array->name);
    if ((uintptr_t)argument.data & (array->element_size - 1))
        return pl_fail(plan->context, PL_MISUSE, "%s is not aligned to one element", array->name);
    if (argument.leading < array->rows)
        return pl_fail(plan->context, PL_MISUSE,
                       "the leading dimension of %s is %" PRId64 ", less than its %" PRId64 " rows",
                       array->name, argument.leading, array->rows);
    if (argument.leading > array->rows)
        return pl_check_size(plan->context, "a leading dimension", argument.leading, 0);
    return PL_OK;
}

pl_status pl_arguments_check(pl_plan *plan, pl_argument in, pl_argument out)
{
    PL_API_TRY(pl_argument_check(plan, in));
    PL_API_TRY(pl_argument_check(plan, out));
    if (in.data == out.data && !is_empty(plan, in) && !is_empty(plan, out))
        return pl_fail(plan->context, PL_MISUSE, "%s and %s are the same array",
                       plan->arrays[in.array].name, plan->arrays[out.array].name);
    return PL_OK;
}

pl_argument pl_argument_placed(const pl_plan *plan, pl_argument argument)
{
    if (plan->staged) {
        argument.data = plan->arrays[argument.array].copy;
        argument.leading = plan->arrays[argument.array].rows;
    }
    /* An empty matrix may have none, but BLAS wants a positive one. */
    if (argument.leading == 0)
        argument.leading = 1;
    return argument;
}

static pl_status transfer(pl_plan *plan, pl_argument to, pl_argument from)
{
    if (!plan->staged || is_empty(plan, from))
        return PL_OK;
    const struct pl_plan_array *array = &plan->arrays[from.array];
    const pl_device *device = pl_front_of(plan->context)->device;
    size_t size = array->element_size;
    pl_status status = device->copy(plan->context->stream, to.data, size * to.leading, from.data,
                                    size * from.leading, size * array->rows, from.cols);
    if (status != PL_OK)
        return pl_fail(plan->context, status, "copying %s: %s", array->name, device->last_error());
    return PL_OK;
}

pl_status pl_argument_upload(pl_plan *plan, pl_argument argument)
{
    return transfer(plan, pl_argument_placed(plan, argument), argument);
}

pl_status pl_argument_download(pl_plan *plan, pl_argument argument)
{
    return transfer(plan, argument, pl_argument_placed(plan, argument));
}
