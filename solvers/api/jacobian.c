/* A block Jacobian's arrays on their way to a solver. */
#include "solvers/api/jacobian.h"

enum {
    VARIABLE_SIZE,
    FACTOR_SIZE,
    FACTOR_START,
    VARIABLE,
    FIXED,
    BLOCKS,
    RESIDUALS,
    INFORMATION,
    WEIGHTS,
};
_Static_assert(WEIGHTS + 1 == PL_JACOBIAN_ARRAYS, "the operations number their arrays from there");

pl_status pl_jacobian_reserve(pl_plan *plan, pl_jacobian_pattern *pattern)
{
    int64_t variables = pattern->variables;
    int64_t factors = pattern->factors;
    PL_API_TRY(pl_vector_reserve(plan, BLOCKS, "blocks", pattern->entries));
    PL_API_TRY(pl_vector_reserve(plan, RESIDUALS, "residuals", pattern->rows));
    PL_API_TRY(pl_vector_reserve(plan, INFORMATION, "information", pattern->information_entries));
    PL_API_TRY(pl_vector_reserve(plan, WEIGHTS, "weights", factors));
    if (pattern->fixed)
        PL_API_TRY(pl_indices_upload(plan, FIXED, "fixed", variables, &pattern->fixed));
    PL_API_TRY(pl_indices_upload(plan, VARIABLE_SIZE, "variable_size", variables,
                                 &pattern->variable_size));
    PL_API_TRY(pl_indices_upload(plan, FACTOR_SIZE, "factor_size", factors, &pattern->factor_size));
    PL_API_TRY(
        pl_indices_upload(plan, FACTOR_START, "factor_start", factors + 1, &pattern->factor_start));
    return pl_indices_upload(plan, VARIABLE, "variable", pattern->blocks, &pattern->variable);
}

pl_status pl_set_jacobian(pl_plan *plan, const pl_jacobian_values *values)
{
    PL_API_TRY(
        pl_plan_expect(plan, __func__, PL_HESSIAN_PLAN | PL_BLOCK_SCHUR_PLAN, PL_HAS_STRUCTURE));
    if (!values)
        return pl_fail(plan->context, PL_MISUSE, "values is NULL");
    if (values->information && plan->arrays[INFORMATION].rows == 0 &&
        plan->arrays[WEIGHTS].rows > 0)
        return pl_fail(plan->context, PL_MISUSE,
                       "information is given, but the pattern's information_entries is 0");
    pl_jacobian_values placed = *values;
    const void **arrays[] = {&placed.blocks, &placed.residuals, &placed.information,
                             &placed.weights};
    int last = values->weights ? WEIGHTS : INFORMATION;
    for (int array = BLOCKS; array <= last; array++)
        PL_API_TRY(
            pl_argument_check(plan, pl_vector_argument(plan, array, *arrays[array - BLOCKS])));

    plan->stage = PL_HAS_STRUCTURE;
    for (int array = BLOCKS; array <= last; array++) {
        pl_argument argument = pl_vector_argument(plan, array, *arrays[array - BLOCKS]);
        PL_API_TRY(pl_argument_upload(plan, argument));
        *arrays[array - BLOCKS] = pl_argument_placed(plan, argument).data;
    }
    pl_call_begin(plan->context);
    return pl_plan_advance(plan, plan->calls.set_jacobian(plan->self, &placed), PL_HAS_VALUES);
}
