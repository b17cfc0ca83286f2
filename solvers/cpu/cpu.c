/* The table of the cpu solver. */
#include "solvers/cpu/cpu.h"

const pl_solver pl_cpu_solver = {
    .version = PL_SOLVER_VERSION,
    .name = "cpu",
    .memory = PL_HOST_MEMORY,
    .capabilities = PL_CAN_F64 | PL_CAN_F32 | PL_REPEATABLE,
    .cholesky = &pl_cpu_cholesky,
    .qr = &pl_cpu_qr,
    .spmv = &pl_cpu_spmv,
    .spmv_t = &pl_cpu_spmv_t,
    .schur = &pl_cpu_schur,
    .optimize = pl_cpu_optimize,
};
