/* What changed between two records. docs/tracking.md gives the method. */
#ifndef PL_RESULTS_COMPARE_H
#define PL_RESULTS_COMPARE_H

#include "results/table.h"
#include "results/view.h"

/* The least change of time that is reported, as a fraction. */
#define PL_DEFAULT_THRESHOLD 0.02

/* The first three make a comparison red. */
typedef enum pl_change_kind {
    PL_NEWLY_FAILING,
    PL_VANISHED,
    PL_SLOWER,
    PL_FASTER,
    PL_FIXED,
    PL_STILL_FAILING,
    PL_ADDED,
    PL_UNCHANGED,  /* within the noise or the threshold */
    PL_RATIO_ONLY, /* on another device, or the time of the reference, which is not under test */
    PL_LEFT_OUT,   /* not selected or not run this time, through no fault of the code */
    PL_CHANGE_KINDS,
} pl_change_kind;

typedef enum pl_growth_kind {
    PL_ERROR_GROWTH,
    PL_ITERATION_GROWTH,
    PL_MEMORY_GROWTH,
    PL_GROWTH_KINDS
} pl_growth_kind;

typedef struct pl_change {
    const char *name;
    pl_change_kind kind;
    const pl_result *old, *new; /* one may be NULL */
    /* new time / old time - 1, and its 95% interval. NaN unless both were timed. */
    double change, low, high;
    const char *phase;              /* the phase that explains most of a change of time, or "" */
    double growth[PL_GROWTH_KINDS]; /* new / old where it grew enough to flag, else 0 */
} pl_change;

typedef struct pl_comparison {
    const pl_record_view *old, *new; /* borrowed */
    double threshold;
    bool same_device;
    pl_change *changes; /* by kind, then the largest first */
    int64_t count, count_of[PL_CHANGE_KINDS];
    int64_t timed;    /* the cases that have a time in both records */
    double mean;      /* the geometric mean of their changes */
    double run_noise; /* relative noise between the runs that their samples do not show */
} pl_comparison;

/* NULL if the records have nothing to compare. */
pl_comparison *pl_compare(const pl_record_view *old, const pl_record_view *new, double threshold,
                          pl_error *error);
void pl_comparison_destroy(pl_comparison *comparison);

/* Whether a case is slower, newly fails or vanished. */
bool pl_comparison_red(const pl_comparison *comparison);

/* With `all`, the table has the unchanged cases too. */
void pl_comparison_print(const pl_comparison *comparison, bool all, pl_text_form form, FILE *out);
json_t *pl_comparison_json(const pl_comparison *comparison);

#endif
