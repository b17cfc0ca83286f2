/* The table of the cpu solver. */
#include "solvers/cpu/cpu.h"

#include "solvers/shared/normal.h"

const pl_solver pl_cpu_solver = {
    .version = PL_SOLVER_VERSION,
    .name = "cpu",
    .memory = PL_HOST_MEMORY,
    .capabilities = PL_CAN_F64 | PL_CAN_F32 | PL_REPEATABLE,
    .cholesky = &pl_cpu_cholesky,
    .qr = &pl_cpu_qr,
    .spmv = &pl_cpu_spmv,
    .spmv_t = &pl_cpu_spmv_t,
    .normal = &pl_two_pass_normal,
    .schur = &pl_cpu_schur,
    .block_schur = &pl_cpu_block_schur,
    .hessian = &pl_cpu_hessian,
    .pcg = &pl_cpu_pcg,
    .optimize = pl_cpu_optimize,
};
