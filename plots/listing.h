/* Cases in the order in which the report lists them: by operation, precision, problem and solver.
 */
#ifndef PL_PLOTS_LISTING_H
#define PL_PLOTS_LISTING_H

#include "results/view.h"

typedef struct pl_cases {
    const pl_result **items;
    int64_t count;
} pl_cases;

void pl_sort_cases(pl_cases cases);

/* All of the record's, sorted. Free the items. */
pl_cases pl_listing(const pl_record_view *view);

/* Each includes the one before. A group is one operation in one precision. */
bool pl_same_operation(const pl_result *a, const pl_result *b);
bool pl_same_group(const pl_result *a, const pl_result *b);
bool pl_same_problem(const pl_result *a, const pl_result *b);

/* Takes the first case off `rest`, with those after it that are alike; none once it is empty. */
pl_cases pl_take_alike(pl_cases *rest, bool (*alike)(const pl_result *a, const pl_result *b));

#endif
