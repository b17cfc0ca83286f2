/* CHOLMOD and LAPACK as a solver, so that they are checked and timed like any other. */
#ifndef PL_REFERENCE_H
#define PL_REFERENCE_H

#include <plumbline/solver.h>

extern const pl_solver pl_reference_solver;

/* Its operations. They take their memory from the heap, not from the context. */
extern const pl_dense_ops pl_reference_cholesky, pl_reference_qr;
extern const pl_product_ops pl_reference_spmv, pl_reference_spmv_t, pl_reference_normal;
extern const pl_block_schur_ops pl_reference_block_schur;
extern const pl_hessian_ops pl_reference_hessian;
extern const pl_pcg_ops pl_reference_pcg_ops;

/* The libraries' versions, and the kernels and threads that BLAS has picked. */
typedef struct pl_reference_info {
    char cholmod[32], lapack[32];
    char blas[256];
    int blas_threads;
} pl_reference_info;

pl_reference_info pl_reference_describe(void);

#endif
