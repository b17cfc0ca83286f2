/* What every caller of SuiteSparse needs: a quiet start, and views of our arrays. */
#ifndef PL_REFERENCE_SUITESPARSE_H
#define PL_REFERENCE_SUITESPARSE_H

#include <cholmod.h>
#include <stdint.h>

/* Ended by cholmod_l_finish. */
static inline void pl_cholmod_start(cholmod_common *common)
{
    cholmod_l_start(common);
    common->print = 0;
    common->useGPU = 0;
}

/* CHOLMOD has no const views, but does not write to its inputs. */
static inline cholmod_sparse pl_cholmod_columns(int64_t rows, int64_t cols, const int64_t *start,
                                                const int64_t *row, const double *values)
{
    return (cholmod_sparse){
        .nrow = (size_t)rows,
        .ncol = (size_t)cols,
        .nzmax = (size_t)start[cols],
        .p = (void *)start,
        .i = (void *)row,
        .x = (void *)values,
        .itype = CHOLMOD_LONG,
        .xtype = values ? CHOLMOD_REAL : CHOLMOD_PATTERN,
        .dtype = CHOLMOD_DOUBLE,
        .sorted = 1,
        .packed = 1,
    };
}

static inline cholmod_dense pl_cholmod_dense(int64_t rows, int64_t cols, const double *values)
{
    return (cholmod_dense){
        .nrow = (size_t)rows,
        .ncol = (size_t)cols,
        .nzmax = (size_t)(rows * cols),
        .d = (size_t)rows,
        .x = (void *)values,
        .xtype = CHOLMOD_REAL,
        .dtype = CHOLMOD_DOUBLE,
    };
}

#endif
