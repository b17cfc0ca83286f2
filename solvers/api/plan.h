/* What the plans of all operations share: their life cycle and the order of their calls. */
#ifndef PL_API_PLAN_H
#define PL_API_PLAN_H

#include "solvers/api/context.h"

enum { PL_PLAN_ARRAYS = 13 };

/* Plans of one family take the same calls. */
typedef enum pl_family {
    PL_DENSE_PLAN = 1,
    PL_PRODUCT_PLAN = 2,
    PL_SCHUR_PLAN = 4,
    PL_BLOCK_SCHUR_PLAN = 8,
    PL_HESSIAN_PLAN = 16,
    PL_PCG_PLAN = 32,
} pl_family;

/* How far the calls have come. Each stage allows the calls of those before it. */
typedef enum pl_stage { PL_HAS_STRUCTURE, PL_HAS_VALUES, PL_HAS_DAMPING } pl_stage;

struct pl_plan {
    pl_context *context;
    pl_family family;
    pl_precision precision;
    pl_stage stage;
    bool factors_unconfirmed; /* the next wait tells whether the factorisation worked */

    void *self; /* the solver's object */
    pl_status (*wait)(void *self, pl_outcome *outcome);
    void (*destroy)(void *self);
    union {
        const pl_dense_ops *dense;
        const pl_product_ops *product;
        const pl_schur_ops *schur;
        const pl_hessian_ops *hessian;
        const pl_pcg_ops *pcg;
    } ops;
    struct { /* the calls that several families have */
        pl_status (*set_values)(void *self, const void *values);
        pl_status (*set_jacobian)(void *self, const pl_jacobian_values *values);
        pl_status (*set_damping)(void *self, pl_damping damping);
        pl_status (*solve_step)(void *self, const pl_pcg_options *options, void *step);
        pl_status (*apply)(void *self, pl_schur_part part, const void *in, void *out);
    } calls;

    /* Each operation numbers the arrays that it takes; see arrays.h. */
    bool staged;
    struct pl_plan_array {
        const char *name;
        size_t element_size;
        int64_t rows, cols;
        void *copy; /* in the solver's memory; only in a staged plan */
    } arrays[PL_PLAN_ARRAYS];
};

/* Checks the arguments of one operation, reserves its arrays and calls the solver's create. */
typedef pl_status pl_plan_builder(pl_plan *plan, const void *structure);

/* The frame of every create. After a failure *plan is NULL and nothing is left allocated. */
pl_status pl_plan_create(pl_context *context, pl_family family, pl_plan_builder *build,
                         const void *structure, pl_plan **plan);

/* For a builder: the answers when the solver lacks the operation, or one of its functions. */
pl_status pl_plan_lacks(pl_plan *plan, const char *operation);
pl_status pl_plan_incomplete(pl_plan *plan, const char *operation);

pl_status pl_plan_set_precision(pl_plan *plan, pl_precision precision);

/* Misuse unless the plan is of one of the families and has reached the stage. */
pl_status pl_plan_expect(pl_plan *plan, const char *call, unsigned families, pl_stage stage);

/* Ends a call into the solver that leads to `stage`; a failure leaves the stage before it. */
pl_status pl_plan_advance(pl_plan *plan, pl_status status, pl_stage stage);

#endif
