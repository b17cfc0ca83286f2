/* The solver that needs no GPU. It computes in double, whatever the precision of the arrays. */
#ifndef PL_SOLVERS_CPU_H
#define PL_SOLVERS_CPU_H

#include <plumbline/solver.h>

extern const pl_solver pl_cpu_solver;

extern const pl_dense_ops pl_cpu_cholesky, pl_cpu_qr;
extern const pl_product_ops pl_cpu_spmv, pl_cpu_spmv_t;
extern const pl_schur_ops pl_cpu_schur;
extern const pl_block_schur_ops pl_cpu_block_schur;
extern const pl_hessian_ops pl_cpu_hessian;
extern const pl_pcg_ops pl_cpu_pcg;

pl_status pl_cpu_optimize(pl_context *context, const pl_nonlinear *problem,
                          const pl_optimize_options *options, pl_summary *summary);

#endif
