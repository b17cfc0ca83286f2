/* The product with a CSR matrix that has no structure to exploit, or is too small to repay it.
 *
 * Entries and row ends, in their order, are dealt out to thread blocks in equal shares (the merge
 * path). A share does not begin inside a short row. The block in which a long row ends waits for
 * the earlier blocks' parts of it and adds them in a fixed order, so one kernel does it all. Like
 * CUB's scans, that relies on blocks starting in the order of their numbers. */
#ifndef PL_SOLVERS_TUNED_SPARSE_BALANCED_CUH
#define PL_SOLVERS_TUNED_SPARSE_BALANCED_CUH

#include "solvers/tuned/sparse/operand.cuh"

struct alignas(8) pl_share_start {
    int32_t row, entry;
};

struct pl_balanced {
    pl_operand a;
    int threads;            /* of a block */
    int32_t count;          /* of shares */
    pl_share_start *starts; /* for each share, and one past the last */
    void *parts;  /* for each share, of the row that ends later; missing between products */
    void *stored; /* the values in order, if the caller's are not */
    const void *values;
    void *memory; /* free it by pl_release, also after a failure */
};

/* The matrix has 1 x 1 blocks, and at least one. */
pl_status pl_balanced_create(pl_context *context, const pl_operand &a, pl_balanced *balanced);
pl_status pl_balanced_set_values(pl_context *context, pl_balanced *balanced, const void *values);
pl_status pl_balanced_multiply(pl_context *context, const pl_balanced &balanced, const void *x,
                               void *y, pl_update update);

#endif
