/* The table of the cpu solver. */
#include "solvers/cpu/cpu.h"

const pl_solver pl_cpu_solver = {
    .version = PL_SOLVER_VERSION,
    .name = "cpu",
    .memory = PL_HOST_MEMORY,
    .capabilities = PL_CAN_F64 | PL_CAN_F32 | PL_REPEATABLE,
};
