/* The `cholesky` operation of `tuned`: our kernels where they win and have room, else cuSOLVER. */
#include "solvers/tuned/choice.h"
#include "solvers/tuned/cholesky/cholesky.h"
#include "solvers/tuned/operations.h"
#include "solvers/vendor/operations.h"

#include <stdlib.h>

enum {
    MAX_ORDER = 1 << 20, /* keeps the count of tiles in 32 bits; such a factor takes 4 TB */
};

typedef struct cholesky {
    pl_context *context;
    pl_dense_shape shape;
    pl_factor factor;
    pl_report *report;
    void *workspace;
    void *library; /* cuSOLVER's plan, if that does the work */
} cholesky;

static void lay_out(void *self, pl_layout *layout)
{
    cholesky *plan = self;
    pl_factor_lay_out(&plan->factor, (int)plan->shape.cols, plan->shape.max_rhs, layout);
}

static pl_status create(pl_context *context, const pl_dense_shape *shape, void **self)
{
    bool ours = false;
    PL_GPU_TRY(pl_choose_kernels(context, "cholesky", "tiles", true, &ours));
    cholesky *plan = *self = calloc(1, sizeof *plan);
    if (!plan)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no host memory for a plan");
    plan->context = context;
    plan->shape = *shape;
    if (ours && shape->cols > 0 && shape->cols <= MAX_ORDER &&
        pl_workspace_create(context, lay_out, plan, &plan->workspace) == PL_OK)
        return pl_report_create(context, &plan->report);
    return pl_vendor_cholesky.create(context, shape, &plan->library);
}

static pl_status factorize(void *self, void *a, int64_t lda)
{
    cholesky *plan = self;
    if (plan->library)
        return pl_vendor_cholesky.factorize(plan->library, a, lda);
    return pl_factor_compute(plan->context, &plan->factor, plan->shape.precision, a, lda,
                             plan->report);
}

static pl_status solve(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    cholesky *plan = self;
    if (plan->library)
        return pl_vendor_cholesky.solve(plan->library, count, b, ldb, x, ldx);
    return pl_factor_solve(plan->context, &plan->factor, plan->shape.precision, count, b, ldb, x,
                           ldx, plan->report);
}

static pl_status wait_for(void *self, pl_outcome *outcome)
{
    cholesky *plan = self;
    if (plan->library)
        return pl_vendor_cholesky.wait(plan->library, outcome);
    return pl_gpu_wait(plan->context, plan->report, outcome);
}

static void destroy(void *self)
{
    cholesky *plan = self;
    if (plan->library)
        pl_vendor_cholesky.destroy(plan->library);
    pl_report_destroy(plan->context, plan->report);
    pl_release(plan->context, plan->workspace);
    free(plan);
}

const pl_dense_ops pl_tuned_cholesky = {create, factorize, solve, wait_for, destroy};
