/* What solving a matrix and solving a graph share. */
#include "harness/solve/solve.h"

#include "common/json.h"
#include "common/memory.h"
#include "reference/convert.h"

static const char *advice_after(pl_status status, pl_precision precision)
{
    if (status == PL_RANK_DEFICIENT && precision == PL_F32)
        return ", as far as floats can tell; try --precision f64";
    if (status == PL_BREAKDOWN || status == PL_DIVERGED)
        return "; conjugate gradients need a positive definite matrix";
    return status == PL_NOT_CONVERGED ? "; raise --max-iterations or --tolerance" : "";
}

bool pl_solve_conclude(const pl_solve_request *request, pl_status status, pl_error *error)
{
    json_object_set_new(request->facts, "status", json_string(pl_status_name(status)));
    if (status == PL_OK)
        return true;
    pl_exit code = status == PL_MISUSE ? PL_EXIT_USAGE : PL_EXIT_FAILED;
    if (status == PL_OUT_OF_MEMORY || status == PL_DEVICE_FAULT)
        code = PL_EXIT_MACHINE;
    return pl_raise(error, code, "%s: %s%s", request->path, pl_message(request->context),
                    advice_after(status, request->precision));
}

bool pl_solve_verify(const pl_solve_request *request, const char *measure, double value,
                     double limit, pl_error *error)
{
    json_object_set_new(request->facts, measure, pl_json_number(value));
    if (value <= limit)
        return true;
    json_object_set_new(request->facts, "status", json_string("wrong"));
    return pl_raise(error, PL_EXIT_FAILED, "%s: the answer fails its check: %s is %g, over %g",
                    request->path, measure, value, limit);
}

void *pl_solve_narrow(const pl_solve_request *request, const double *values, int64_t count)
{
    void *narrowed = pl_zeroed(count, pl_real_size(request->precision));
    if (count > 0)
        pl_narrow(request->precision, &(pl_dense){count, 1, (double *)values}, narrowed, count);
    return narrowed;
}
