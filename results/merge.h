/* Joins the records of the shards of one run. */
#ifndef PL_RESULTS_MERGE_H
#define PL_RESULTS_MERGE_H

#include "results/view.h"

/* A new record with every case of the parts, of which there is at least one. NULL if they differ
 * in code, device or settings, if a shard is missing or unfinished, or if a case comes twice. */
json_t *pl_merge(pl_record_view *const *parts, int count, pl_error *error);

#endif
