/* The settings in the context of a record, and how those of two records differ. */
#ifndef PL_RESULTS_CONTEXT_H
#define PL_RESULTS_CONTEXT_H

#include "results/view.h"

/* A new object from keys such as "libraries.driver" to their values as text. What differs between
 * any two runs, such as the date, is left out. */
json_t *pl_context_settings(const pl_record_view *view);

/* A new list of objects with the "key" of a setting and its "old" and "new" values. */
json_t *pl_context_differences(const pl_record_view *old, const pl_record_view *new);

/* Whether both runs chose from the same cases on the same kind of device; their filters may differ.
 */
bool pl_context_same_cases(const pl_record_view *a, const pl_record_view *b);

/* Whether a setting can change a time while the code under test stays the same. */
bool pl_context_is_surroundings(const char *key);

#endif
