/* The reference's solver table, and the libraries behind it. */
#include "reference/reference.h"

#include "reference/optimize.h"
#include "reference/schur.h"

#include <cblas.h>
#include <cholmod.h>
#include <lapacke.h>

const pl_solver pl_reference_solver = {
    .version = PL_SOLVER_VERSION,
    .name = "reference",
    .memory = PL_HOST_MEMORY,
    .capabilities = PL_CAN_F64 | PL_CAN_F32,
    .cholesky = &pl_reference_cholesky,
    .qr = &pl_reference_qr,
    .spmv = &pl_reference_spmv,
    .spmv_t = &pl_reference_spmv_t,
    .normal = &pl_reference_normal,
    .schur = &pl_reference_schur,
    .block_schur = &pl_reference_block_schur,
    .hessian = &pl_reference_hessian,
    .pcg = &pl_reference_pcg_ops,
    .optimize = pl_reference_optimize,
};

pl_reference_info pl_reference_describe(void)
{
    pl_reference_info info = {.blas_threads = openblas_get_num_threads()};
    int cholmod[3];
    cholmod_l_version(cholmod);
    snprintf(info.cholmod, sizeof info.cholmod, "%d.%d.%d", cholmod[0], cholmod[1], cholmod[2]);
    lapack_int lapack[3];
    LAPACKE_ilaver(&lapack[0], &lapack[1], &lapack[2]);
    snprintf(info.lapack, sizeof info.lapack, "%d.%d.%d", lapack[0], lapack[1], lapack[2]);
    snprintf(info.blas, sizeof info.blas, "%s", openblas_get_config());
    return info;
}
