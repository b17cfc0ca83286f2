/* Writes Matrix Market files, with digits enough to read back the same bits. */
#ifndef PL_PROBLEMS_FORMATS_WRITE_MARKET_H
#define PL_PROBLEMS_FORMATS_WRITE_MARKET_H

#include "common/data.h"

#include <stdio.h>

/* As an array. */
void pl_write_dense_market(FILE *file, const pl_dense *a);

/* As coordinates, in the stored order and with any duplicates. */
void pl_write_sparse_market(FILE *file, const pl_sparse *a);

#endif
