/* Grouping items by a key, and sharing such groups among threads. */
#ifndef PL_CPU_GROUPS_H
#define PL_CPU_GROUPS_H

#include <stdint.h>

/* A stable counting sort. Takes `count` items in the order given (NULL for 0, 1, 2, ...), whose
 * keys are key[item], and lists those with key k in sorted[start[k]] to sorted[start[k + 1] - 1].
 */
void pl_group_by_key(const int32_t *items, int64_t count, const int32_t *key, int64_t keys,
                     int32_t *start, int32_t *sorted);

/* Sets the key of each place in a sorted list. */
void pl_list_keys(const int32_t *start, int64_t keys, int32_t *key);

/* The first group of a part, when the groups are cut into `parts` runs of about equal work.
 * Part number `parts` starts at `groups`. */
int64_t pl_first_group(const int32_t *start, int64_t groups, int64_t part, int64_t parts);

#endif
