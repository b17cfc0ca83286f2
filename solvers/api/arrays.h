/* The caller's arrays on their way to and from a solver.
 *
 * A plan describes each array once. If the arrays are already in the solver's kind of memory they
 * pass straight through; if not, the plan is staged, and keeps a packed copy of each. */
#ifndef PL_API_ARRAYS_H
#define PL_API_ARRAYS_H

#include "solvers/api/plan.h"

/* One use of a plan's array: `cols` columns, `leading` elements apart. */
typedef struct pl_argument {
    int array;
    void *data; /* not written unless the argument is downloaded */
    int64_t cols, leading;
} pl_argument;

/* Describes an array of at most rows x cols elements, and allocates its copy in a staged plan. */
pl_status pl_array_reserve(pl_plan *plan, int array, const char *name, size_t element_size,
                           int64_t rows, int64_t cols);

/* The same for a vector in the plan's precision. */
pl_status pl_vector_reserve(pl_plan *plan, int array, const char *name, int64_t length);

/* Reserves and uploads indices that never change, and points *indices to the solver's view. */
pl_status pl_indices_upload(pl_plan *plan, int array, const char *name, int64_t count,
                            const int32_t **indices);

/* The argument for the whole of an array with one column. */
pl_argument pl_vector_argument(const pl_plan *plan, int array, const void *data);

/* Misuse if an argument with elements is NULL, or its columns overlap. */
pl_status pl_argument_check(pl_plan *plan, pl_argument argument);

/* The same for the input and the output of one call, which must also differ. */
pl_status pl_arguments_check(pl_plan *plan, pl_argument in, pl_argument out);

/* The argument as the solver sees it. */
pl_argument pl_argument_placed(const pl_plan *plan, pl_argument argument);

/* Copy to and from the solver's memory, in stream order, and do nothing unless the plan is staged.
 */
pl_status pl_argument_upload(pl_plan *plan, pl_argument argument);
pl_status pl_argument_download(pl_plan *plan, pl_argument argument);

#endif
