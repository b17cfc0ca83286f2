/* The operations of the `tuned` solver. */
#ifndef PL_SOLVERS_TUNED_OPERATIONS_H
#define PL_SOLVERS_TUNED_OPERATIONS_H

#include <plumbline/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const pl_dense_ops pl_tuned_cholesky, pl_tuned_qr;
extern const pl_product_ops pl_tuned_spmv, pl_tuned_spmv_t, pl_tuned_normal;
extern const pl_schur_ops pl_tuned_schur;
extern const pl_block_schur_ops pl_tuned_block_schur;
extern const pl_hessian_ops pl_tuned_hessian;
extern const pl_pcg_ops pl_tuned_pcg;

pl_status pl_tuned_optimize_bal(pl_context *context, const pl_nonlinear *problem,
                                const pl_optimize_options *options, pl_summary *summary);

extern const pl_solver pl_tuned_solver;

#ifdef __cplusplus
}
#endif
#endif
