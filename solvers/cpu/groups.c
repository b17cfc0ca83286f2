/* Grouping items by a key, and sharing such groups among threads. */
#include "solvers/cpu/groups.h"

#include <string.h>

void pl_group_by_key(const int32_t *items, int64_t count, const int32_t *key, int64_t keys,
                     int32_t *start, int32_t *sorted)
{
    memset(start, 0, (keys + 1) * sizeof *start);
    for (int64_t i = 0; i < count; i++)
        start[key[items ? items[i] : i]]++;
    for (int64_t k = 0; k < keys; k++)
        start[k + 1] += start[k];
    /* Each offset now ends its group, and filling from the back walks it to the start. */
    for (int64_t i = count - 1; i >= 0; i--) {
        int32_t item = items ? items[i] : (int32_t)i;
        sorted[--start[key[item]]] = item;
    }
}

void pl_list_keys(const int32_t *start, int64_t keys, int32_t *key)
{
    for (int32_t k = 0; k < keys; k++)
        for (int32_t place = start[k]; place < start[k + 1]; place++)
            key[place] = k;
}

/* An item and a group each count as one unit of work. */
int64_t pl_first_group(const int32_t *start, int64_t groups, int64_t part, int64_t parts)
{
    int64_t work_before = (start[groups] + groups) * part / parts;
    int64_t low = 0;
    int64_t high = groups;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (start[middle] + middle < work_before)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
