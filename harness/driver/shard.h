/* One share of a selection, for runs that are spread over several GPUs. */
#ifndef PL_HARNESS_SHARD_H
#define PL_HARNESS_SHARD_H

#include "harness/driver/selection.h"

/* Keeps every Nth group from the Ith on, for "I/N" with I from 1, and returns the record's
 * description of the shard. A group holds all the solvers of one problem. */
json_t *pl_keep_shard(pl_selection *selection, const char *shard, pl_error *error);

#endif
