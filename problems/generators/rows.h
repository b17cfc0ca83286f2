/* Builds a sparse matrix from a rule for its rows, in parallel. */
#ifndef PL_PROBLEMS_GENERATORS_ROWS_H
#define PL_PROBLEMS_GENERATORS_ROWS_H

#include "problems/problem.h"
#include "problems/spec.h"

/* clang-format off */
#define PL_VALUES_PARAMETER \
    {"values", "random|integers|zeros|nan", \
     .help = "from -1 to 1; 1 to 3 with either sign; random, but half are 0; or but one is NaN"}
/* clang-format on */

/* Returns how many blocks a row has and, unless `columns` is NULL, writes their columns. */
typedef int64_t pl_row_rule(const void *data, int64_t row, int32_t *columns);

/* Makes the problem's matrix with the dimensions of `size`, and with the values that the spec asks
 * for. Refuses more blocks than 32-bit offsets can count. */
bool pl_build_rows(pl_sparse size, pl_row_rule *rule, const void *data, const pl_spec *spec,
                   uint64_t seed, pl_problem *problem, pl_error *error);

#endif
