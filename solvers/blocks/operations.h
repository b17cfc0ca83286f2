/* The operations that are written once for every machine. A solver's table adds only a create. */
#ifndef PL_BLOCKS_OPERATIONS_H
#define PL_BLOCKS_OPERATIONS_H

#include "solvers/blocks/engine.h"

pl_status pl_blocks_hessian_create(pl_context *context, const pl_machine *machine,
                                   const pl_jacobian_pattern *pattern, pl_hessian_options options,
                                   int64_t *nonzeros, void **self);
pl_status pl_blocks_hessian_set_values(void *self, const pl_jacobian_values *values);
pl_status pl_blocks_hessian_set_damping(void *self, pl_damping damping);
pl_status pl_blocks_hessian_export_pattern(void *self, void *column_start, void *row);
pl_status pl_blocks_hessian_export_values(void *self, void *values, void *gradient);

#define PL_BLOCKS_HESSIAN(create)                                                                  \
    {                                                                                              \
        create, pl_blocks_hessian_set_values, pl_blocks_hessian_set_damping,                       \
            pl_blocks_hessian_export_pattern, pl_blocks_hessian_export_values, pl_engine_wait,     \
            pl_engine_destroy                                                                      \
    }

pl_status pl_blocks_schur_create(pl_context *context, const pl_machine *machine,
                                 const pl_jacobian_pattern *pattern, int64_t kept, void **self);
pl_status pl_blocks_schur_set_values(void *self, const pl_jacobian_values *values);
pl_status pl_blocks_schur_set_damping(void *self, pl_damping damping);
pl_status pl_blocks_schur_solve(void *self, const pl_pcg_options *options, void *step);
pl_status pl_blocks_schur_apply(void *self, pl_schur_part part, const void *in, void *out);
void pl_blocks_schur_destroy(void *self);

/* Its gradient and undamped diagonal follow set_values, in the machine's memory. */
const pl_hessian *pl_blocks_schur_hessian(const void *self);

#define PL_BLOCKS_SCHUR(create)                                                                    \
    {                                                                                              \
        create, pl_blocks_schur_set_values, pl_blocks_schur_set_damping, pl_blocks_schur_solve,    \
            pl_blocks_schur_apply, pl_engine_wait, pl_blocks_schur_destroy                         \
    }

/* A solver's optimize, for every model but BAL's. */
pl_status pl_blocks_optimize(pl_context *context, const pl_machine *machine,
                             const pl_nonlinear *problem, const pl_optimize_options *options,
                             pl_summary *summary);

/* What pcg runs on. */
typedef struct pl_pcg_parts {
    const pl_machine *machine;
    const pl_product_ops *spmv;
    bool multilevel; /* else only block-Jacobi */
} pl_pcg_parts;

pl_status pl_blocks_pcg_create(pl_context *context, pl_pcg_parts parts,
                               const pl_sparse_pattern *pattern, void **self);
pl_status pl_blocks_pcg_set_values(void *self, const void *values);
pl_status pl_blocks_pcg_solve(void *self, const pl_pcg_options *options, const void *b, void *x);
void pl_blocks_pcg_destroy(void *self);

#define PL_BLOCKS_PCG(create)                                                                      \
    {                                                                                              \
        create, pl_blocks_pcg_set_values, pl_blocks_pcg_solve, pl_engine_wait,                     \
            pl_blocks_pcg_destroy                                                                  \
    }

#endif
