/* Sorting and prefix sums on the device. Every call only enqueues work. */
#ifndef PL_SOLVERS_GPU_SORT_H
#define PL_SOLVERS_GPU_SORT_H

#include "solvers/gpu/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Bytes of scratch that are enough for any call below on up to `count` items. */
size_t pl_sort_scratch_bytes(int64_t count);

/* Sorts pairs by keys in [0, key_limit), keeping equal keys in order. Outputs are not inputs. */
pl_status pl_sort_pairs(pl_context *context, void *scratch, int64_t count, int64_t key_limit,
                        const int32_t *keys, const int32_t *values, int32_t *sorted_keys,
                        int32_t *sorted_values);

/* sums[i] = values[0] + ... + values[i - 1]. May work in place. */
pl_status pl_exclusive_sum(pl_context *context, void *scratch, int64_t count, const int32_t *values,
                           int32_t *sums);

/* values[i] = i. */
pl_status pl_fill_sequence(pl_context *context, int64_t count, int32_t *values);

/* start[k] = the first position whose key is at least k, for k from 0 to key_limit inclusive. */
pl_status pl_find_starts(pl_context *context, int64_t count, int64_t key_limit,
                         const int32_t *sorted_keys, int32_t *start);

#ifdef __cplusplus
}
#endif
#endif
