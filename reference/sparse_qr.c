/* Reference answers for sparse least squares, from SPQR. */
#include "reference/compress.h"
#include "reference/qr.h"
#include "reference/suitesparse.h"

#include <SuiteSparseQR_C.h>
#include <string.h>

pl_status pl_sparse_qr_solve(const pl_dense *a, const pl_dense *b, pl_dense *x)
{
    pl_columns columns;
    pl_compress(a, false, INT64_MAX, &columns);
    cholmod_sparse matrix =
        pl_cholmod_columns(a->rows, a->cols, columns.start, columns.row, columns.values);
    cholmod_dense rhs = pl_cholmod_dense(b->rows, b->cols, b->values);

    /* With a tolerance SPQR would drop short columns, and return a basic solution. */
    cholmod_common common;
    pl_cholmod_start(&common);
    cholmod_dense *solution =
        SuiteSparseQR_C_backslash(SPQR_ORDERING_DEFAULT, SPQR_NO_TOL, &matrix, &rhs, &common);
    pl_status status = PL_OUT_OF_MEMORY;
    if (solution) {
        memcpy(x->values, solution->x, (size_t)(x->rows * x->cols) * sizeof *x->values);
        status = pl_all_finite(x->values, x->rows * x->cols) ? PL_OK : PL_NOT_FINITE;
    }
    cholmod_l_free_dense(&solution, &common);
    cholmod_l_finish(&common);
    pl_columns_free(&columns);
    return status;
}
