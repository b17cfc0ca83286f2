/* Between a caller's arrays and the unpadded doubles in which the reference computes. */
#include "reference/convert.h"

#include "reference/extended.h"

void pl_widen(pl_precision precision, const void *from, int64_t stride, pl_dense *to)
{
#pragma omp parallel for if (to->cols > 1 && to->rows * to->cols > PL_PARALLEL_WORK)
    for (int64_t j = 0; j < to->cols; j++) {
        double *column = pl_column(to, j);
        for (int64_t i = 0; i < to->rows; i++)
            column[i] = precision == PL_F64 ? ((const double *)from)[j * stride + i]
                                            : ((const float *)from)[j * stride + i];
    }
}

bool pl_narrow(pl_precision precision, const pl_dense *from, void *to, int64_t stride)
{
    bool finite = true;
    for (int64_t j = 0; j < from->cols; j++) {
        for (int64_t i = 0; i < from->rows; i++) {
            double value = pl_column(from, j)[i];
            if (precision == PL_F64)
                ((double *)to)[j * stride + i] = value;
            else
                value = ((float *)to)[j * stride + i] = (float)value;
            finite &= isfinite(value) != 0;
        }
    }
    return finite;
}
