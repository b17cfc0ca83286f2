/* The operations that the cpu solver takes from solvers/blocks. */
#include "solvers/blocks/operations.h"
#include "solvers/cpu/cpu.h"

static pl_status create_hessian(pl_context *context, const pl_jacobian_pattern *pattern,
                                pl_hessian_options options, int64_t *nonzeros, void **self)
{
    return pl_blocks_hessian_create(context, &pl_host_machine, pattern, options, nonzeros, self);
}

static pl_status create_schur(pl_context *context, const pl_jacobian_pattern *pattern, int64_t kept,
                              void **self)
{
    return pl_blocks_schur_create(context, &pl_host_machine, pattern, kept, self);
}

static pl_status create_pcg(pl_context *context, const pl_sparse_pattern *pattern, void **self)
{
    pl_pcg_parts parts = {&pl_host_machine, &pl_cpu_spmv, true};
    return pl_blocks_pcg_create(context, parts, pattern, self);
}

const pl_hessian_ops pl_cpu_hessian = PL_BLOCKS_HESSIAN(create_hessian);
const pl_block_schur_ops pl_cpu_block_schur = PL_BLOCKS_SCHUR(create_schur);
const pl_pcg_ops pl_cpu_pcg = PL_BLOCKS_PCG(create_pcg);
