/* Picks the cases of one shard. */
#include "harness/driver/shard.h"

#include <stdlib.h>

json_t *pl_keep_shard(pl_selection *selection, const char *shard, pl_error *error)
{
    char *end;
    long long index = strtoll(shard, &end, 10);
    long long count = *end == '/' ? strtoll(end + 1, &end, 10) : 0;
    if (*end || *shard == '/' || count < 1 || index < 0 || index > count) {
        pl_raise(error, PL_EXIT_USAGE, "--shard: '%s' is not I/N with I from 1 to N", shard);
        return NULL;
    }
    if (count > selection->count) {
        pl_raise(error, PL_EXIT_USAGE, "--shard: %lld shards are too many for %lld problems", count,
                 (long long)selection->count);
        return NULL;
    }
    index = index ? index : count; /* so that counting from 0 covers every shard too */
    int64_t kept = 0;
    for (int64_t g = 0; g < selection->count; g++)
        if (g % count == index - 1) {
            selection->groups[kept++] = selection->groups[g];
        } else {
            selection->case_count -= selection->groups[g].count;
            pl_group_free(&selection->groups[g]);
        }
    selection->count = kept;
    return json_pack("{sIsI}", "index", index, "count", count);
}
