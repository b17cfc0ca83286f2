/* The table of operations. */
#include "harness/operation.h"

const pl_operation *const pl_operations[] = {
    &pl_cholesky_operation,
    &pl_qr_operation,
    &pl_spmv_operation,
    &pl_spmv_t_operation,
    &pl_normal_operation,
    &pl_schur_operation,
    &pl_hessian_operation,
    &pl_block_schur_operation,
    &pl_pcg_operation,
    &pl_optimize_operation,
    NULL,
};

const pl_operation *pl_find_operation(const char *name)
{
    const pl_operation *const *operation = pl_operations;
    while (*operation && strcmp((*operation)->name, name) != 0)
        operation++;
    return *operation;
}
