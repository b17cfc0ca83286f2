/* The life cycle that all objects of the cpu solver share. */
#include "solvers/cpu/object.h"

#include <math.h>

static const pl_outcome no_outcome = {.residual = NAN};

void *pl_cpu_create(pl_context *context, size_t bytes, pl_precision precision, void **self)
{
    pl_workspace workspace = {.context = context};
    pl_cpu_object *object = pl_workspace_take(&workspace, 1, bytes);
    if (object) {
        memset(object, 0, bytes);
        *object = (pl_cpu_object){workspace, precision, PL_OK, no_outcome};
    }
    *self = object;
    return object;
}

pl_status pl_cpu_report_outcome(pl_cpu_object *object, pl_status status, pl_outcome outcome)
{
    if (object->status == PL_OK) {
        object->status = status;
        object->outcome = outcome;
    }
    return PL_OK;
}

pl_status pl_cpu_report(pl_cpu_object *object, pl_status status, int64_t pivot)
{
    if (status == PL_OK)
        return PL_OK;
    pl_outcome outcome = no_outcome;
    outcome.pivot = status == PL_NOT_POSITIVE_DEFINITE ? pivot : 0;
    return pl_cpu_report_outcome(object, status, outcome);
}

pl_status pl_cpu_wait(void *self, pl_outcome *outcome)
{
    pl_cpu_object *object = self;
    pl_status status = object->status;
    *outcome = object->outcome;
    object->status = PL_OK;
    object->outcome = no_outcome;
    return status;
}

void pl_cpu_destroy(void *self)
{
    pl_workspace workspace = ((pl_cpu_object *)self)->workspace; /* it holds the object itself */
    pl_workspace_release(&workspace);
}
