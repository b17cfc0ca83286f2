/* `tuned` is our own kernels, and NVIDIA's libraries wherever they win. */
#include "solvers/blocks/operations.h"
#include "solvers/gpu/runtime.h"
#include "solvers/tuned/operations.h"

static const char *const KEYS[] = {"cholesky", "schur", "pcg-loop", "qr", "sparse", NULL};

static pl_status optimize(pl_context *context, const pl_nonlinear *problem,
                          const pl_optimize_options *options, pl_summary *summary)
{
    if (problem->model != PL_BAL_SCENE)
        return pl_blocks_optimize(context, &pl_gpu_machine, problem, options, summary);
    return pl_tuned_optimize_bal(context, problem, options, summary);
}

const pl_solver pl_tuned_solver = {
    .version = PL_SOLVER_VERSION,
    .name = "tuned",
    .memory = PL_DEVICE_MEMORY,
    .capabilities = PL_CAN_F64 | PL_CAN_F32 | PL_REPEATABLE | PL_CHECKS_BAL_INDICES,
    .setting_keys = KEYS,
    .open = pl_gpu_open,
    .close = pl_gpu_close,
    .cholesky = &pl_tuned_cholesky,
    .qr = &pl_tuned_qr,
    .spmv = &pl_tuned_spmv,
    .spmv_t = &pl_tuned_spmv_t,
    .normal = &pl_tuned_normal,
    .schur = &pl_tuned_schur,
    .optimize = optimize,
    .block_schur = &pl_tuned_block_schur,
    .hessian = &pl_tuned_hessian,
    .pcg = &pl_tuned_pcg,
};
