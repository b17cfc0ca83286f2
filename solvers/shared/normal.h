/* y += A' A x as the solver's own spmv and then its spmv_t, on the host or the device. */
#ifndef PL_SOLVERS_SHARED_NORMAL_H
#define PL_SOLVERS_SHARED_NORMAL_H

#include <plumbline/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const pl_product_ops pl_two_pass_normal;

#ifdef __cplusplus
}
#endif
#endif
