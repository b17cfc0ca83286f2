/* Checks of sizes, patterns and options. Each leaves a message when it fails. */
#ifndef PL_API_CHECKS_H
#define PL_API_CHECKS_H

#include "solvers/api/context.h"

/* Misuse below `least`, and unsupported past INT32_MAX: what passes may be narrowed to 32 bits. */
pl_status pl_check_size(pl_context *context, const char *name, int64_t size, int64_t least);

/* Misuse unless all `count` indices lie in [0, limit). Device arrays are not read. */
pl_status pl_check_indices(pl_context *context, const char *name, const int32_t *indices,
                           int64_t count, int64_t limit);

/* The same for an array that is in host memory in any context. */
pl_status pl_check_host_indices(pl_context *context, const char *name, const int32_t *indices,
                                int64_t count, int64_t limit);

/* Misuse if it is no precision, and unsupported if the solver lacks it. */
pl_status pl_check_precision(pl_context *context, pl_precision precision);

/* Misuse unless count + 1 offsets rise from 0 to `total`, in host memory. */
pl_status pl_check_host_offsets(pl_context *context, const char *name, const int32_t *offsets,
                                int64_t count, int64_t total);

pl_status pl_check_sparse_pattern(pl_context *context, const pl_sparse_pattern *pattern);
pl_status pl_check_damping(pl_context *context, pl_damping damping);
pl_status pl_check_pcg_options(pl_context *context, const pl_pcg_options *options);

#endif
