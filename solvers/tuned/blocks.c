/* The operations that `tuned` takes from solvers/blocks. */
#include "solvers/blocks/operations.h"
#include "solvers/tuned/operations.h"

static pl_status create_hessian(pl_context *context, const pl_jacobian_pattern *pattern,
                                pl_hessian_options options, int64_t *nonzeros, void **self)
{
    return pl_blocks_hessian_create(context, &pl_gpu_machine, pattern, options, nonzeros, self);
}

static pl_status create_schur(pl_context *context, const pl_jacobian_pattern *pattern, int64_t kept,
                              void **self)
{
    return pl_blocks_schur_create(context, &pl_gpu_machine, pattern, kept, self);
}

static pl_status create_pcg(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    pl_pcg_parts parts = {&pl_gpu_machine, &pl_tuned_spmv, true};
    return pl_blocks_pcg_create(context, parts, pattern, self);
}

const pl_pcg_ops pl_tuned_pcg = PL_BLOCKS_PCG(create_pcg);
const pl_hessian_ops pl_tuned_hessian = PL_BLOCKS_HESSIAN(create_hessian);
const pl_block_schur_ops pl_tuned_block_schur = PL_BLOCKS_SCHUR(create_schur);
