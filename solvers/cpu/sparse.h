/* Kernels on block-sparse matrices. The bits of a result do not depend on the number of threads. */
#ifndef PL_CPU_SPARSE_H
#define PL_CPU_SPARSE_H

#include "solvers/cpu/object.h"

/* y += A x or y = A x, with all three arrays in the pattern's precision. */
void pl_sparse_multiply(const pl_sparse_pattern *pattern, const void *values, const void *x,
                        void *y, pl_update update);

/* The transpose, stored, so that its product too gives each entry of y to one thread. */
typedef struct pl_sparse_transpose {
    pl_sparse_pattern pattern;
    int32_t *source; /* the original block of each block */
    void *values;
} pl_sparse_transpose;

/* Takes its memory from the object's workspace, whose status it returns. */
pl_status pl_transpose_pattern(pl_cpu_object *object, const pl_sparse_pattern *original,
                               pl_sparse_transpose *transpose);
void pl_transpose_values(pl_sparse_transpose *transpose, const void *original);

#endif
