/* The life cycle of plans and the order of their calls. */
#include "solvers/api/plan.h"

#include "solvers/api/checks.h"

#include <math.h>
#include <stdlib.h>

/* The stream must be idle. */
static void release_plan(pl_plan *plan)
{
    if (plan->self)
        plan->destroy(plan->self);
    for (int array = 0; array < PL_PLAN_ARRAYS; array++)
        if (plan->arrays[array].copy)
            pl_release(plan->context, plan->arrays[array].copy);
    free(plan);
}

pl_status pl_plan_create(pl_context *context, pl_family family, pl_plan_builder *build,
                         const void *structure, pl_plan **plan)
{
    if (plan)
        *plan = NULL;
    if (!context || !pl_front_of(context)->usable)
        return PL_MISUSE; /* the message still says why the context failed */
    if (!plan || !structure)
        return pl_fail(context, PL_MISUSE, "create needs a structure, and a place for the plan");
    pl_plan *created = calloc(1, sizeof *created);
    if (!created)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room for a plan");
    created->context = context;
    created->family = family;
    created->staged = pl_front_of(context)->arrays != context->solver->memory;

    pl_status status = build(created, structure);
    if (status == PL_OK) {
        *plan = created;
        return PL_OK;
    }
    /* A half-built object cannot be asked to wait, but may have enqueued work. */
    if (created->self)
        pl_front_of(context)->device->synchronize();
    release_plan(created);
    return status;
}

pl_status pl_plan_lacks(pl_plan *plan, const char *operation)
{
    return pl_fail(plan->context, PL_UNSUPPORTED, "solver '%s' has no %s",
                   plan->context->solver->name, operation);
}

pl_status pl_plan_incomplete(pl_plan *plan, const char *operation)
{
    return pl_fail(plan->context, PL_MISUSE, "the %s table of solver '%s' lacks a function",
                   operation, plan->context->solver->name);
}

pl_status pl_plan_set_precision(pl_plan *plan, pl_precision precision)
{
    plan->precision = precision;
    return pl_check_precision(plan->context, precision);
}

pl_status pl_plan_expect(pl_plan *plan, const char *call, unsigned families, pl_stage stage)
{
    if (!plan)
        return PL_MISUSE;
    if (!(plan->family & families))
        return pl_fail(plan->context, PL_MISUSE, "%s got the plan of another operation", call);
    if (plan->stage >= stage)
        return PL_OK;
    const char *missing =
        plan->stage == PL_HAS_VALUES ? "damping for the current values" : "values";
    if (plan->family == PL_DENSE_PLAN)
        missing = "a factorisation that did not fail";
    return pl_fail(plan->context, PL_MISUSE, "%s needs %s first", call, missing);
}

pl_status pl_plan_advance(pl_plan *plan, pl_status status, pl_stage stage)
{
    plan->stage = status == PL_OK ? stage : stage - 1;
    return pl_call_end(plan->context, status, NULL);
}

pl_status pl_wait(pl_plan *plan, pl_outcome *outcome)
{
    if (!plan)
        return PL_MISUSE;
    pl_outcome result = {.residual = NAN};
    pl_call_begin(plan->context);
    pl_status status = pl_call_end(plan->context, plan->wait(plan->self, &result), &result);
    if (status != PL_OK && plan->factors_unconfirmed)
        plan->stage = PL_HAS_STRUCTURE;
    plan->factors_unconfirmed = false;
    if (outcome)
        *outcome = result;
    return status;
}

void pl_plan_destroy(pl_plan *plan)
{
    if (!plan)
        return;
    /* The caller may be cleaning up after a failure, and still wants its message. */
    char message[PL_MESSAGE_SIZE];
    memcpy(message, plan->context->message, sizeof message);
    pl_wait(plan, NULL);
    memcpy(plan->context->message, message, sizeof message);
    release_plan(plan);
}
