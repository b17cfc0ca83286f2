/* Checks that records are the parts of one run, and joins them. */
#include "results/merge.h"

#include "common/json.h"
#include "common/memory.h"
#include "results/context.h"

#include <stdlib.h>
#include <string.h>

static const json_t *shard_of(const pl_record_view *part)
{
    return json_object_get(part->context, "shard");
}

static json_int_t shard_number(const pl_record_view *part, const char *key)
{
    return json_integer_value(json_object_get(shard_of(part), key));
}

static bool must_agree(const char *key, bool sharded)
{
    static const char *const always[] = {"commit",       "dirty",    "harness_commit",
                                         "solvers_hash", "plugins",  "device.name",
                                         "seed",         "settings", "shard.count"};
    static const char *const in_shards[] = {"command", "suite", "problems", "solvers", "filter"};
    bool must = false;
    for (int i = 0; i < PL_COUNT(always); i++)
        must = must || strcmp(key, always[i]) == 0;
    for (int i = 0; sharded && i < PL_COUNT(in_shards); i++)
        must = must || strcmp(key, in_shards[i]) == 0;
    return must;
}

/* Adds the settings that may differ, and do, to `mixed`. */
static bool check_context(const pl_record_view *first, const pl_record_view *part, json_t *mixed,
                          pl_error *error)
{
    json_t *differences = pl_context_differences(first, part);
    bool agreed = true;
    for (size_t i = 0; agreed && i < json_array_size(differences); i++) {
        const json_t *difference = json_array_get(differences, i);
        const char *key = pl_json_get_text(difference, "key");
        if (must_agree(key, shard_of(first) != NULL))
            agreed = pl_raise(error, PL_EXIT_USAGE,
                              "%s and %s are not parts of one run: %s is '%s' and '%s'",
                              first->source, part->source, key, pl_json_get_text(difference, "old"),
                              pl_json_get_text(difference, "new"));
        else if (strcmp(key, "shard.index") != 0)
            json_object_set(mixed, key, json_object_get(difference, "new"));
    }
    json_decref(differences);
    return agreed;
}

static bool check_shards(pl_record_view *const *parts, int count, pl_error *error)
{
    json_int_t total = shard_number(parts[0], "count");
    for (json_int_t index = 1; index <= total; index++) {
        int found = 0;
        for (int i = 0; i < count; i++)
            found += shard_number(parts[i], "index") == index;
        if (found != 1)
            return pl_raise(error, PL_EXIT_USAGE, "shard %lld/%lld is %s", index, total,
                            found ? "given twice" : "missing");
    }
    return true;
}

/* `sources` has the file of each case so far. */
static bool check_cases(const pl_record_view *part, json_t *sources, pl_error *error)
{
    for (const pl_result *result = part->results; result < part->results + part->count; result++) {
        const char *other = json_string_value(json_object_get(sources, result->name));
        if (other)
            return pl_raise(error, PL_EXIT_USAGE, "%s is in both %s and %s", result->name, other,
                            part->source);
        if (json_is_true(json_object_get(result->check, "unfinished")))
            return pl_raise(error, PL_EXIT_USAGE, "%s is unfinished; run it again with --resume",
                            part->source);
        json_object_set_new(sources, result->name, json_string_nocheck(part->source));
    }
    return true;
}

static json_t *join(pl_record_view *const *parts, int count, json_t *mixed)
{
    json_t *context = parts[0]->context ? json_deep_copy(parts[0]->context) : json_object();
    json_t *benchmarks = json_array(), *checks = json_array();
    json_object_del(context, "shard");
    if (json_object_size(mixed))
        json_object_set(context, "mixed", mixed);
    for (int i = 0; i < count; i++) {
        json_array_extend(benchmarks, json_object_get(parts[i]->record, "benchmarks"));
        json_array_extend(checks, json_object_get(parts[i]->record, "checks"));
        if (strcmp(parts[i]->date, pl_json_get_text(context, "date")) < 0)
            json_object_set_new(context, "date", json_string(parts[i]->date));
    }
    return json_pack("{so so so}", "context", context, "benchmarks", benchmarks, "checks", checks);
}

json_t *pl_merge(pl_record_view *const *parts, int count, pl_error *error)
{
    json_t *mixed = json_object(), *sources = json_object();
    bool valid = true;
    for (int i = 1; valid && i < count; i++)
        valid = check_context(parts[0], parts[i], mixed, error);
    valid = valid && check_shards(parts, count, error);
    for (int i = 0; valid && i < count; i++)
        valid = check_cases(parts[i], sources, error);
    json_t *record = valid ? join(parts, count, mixed) : NULL;
    json_decref(mixed);
    json_decref(sources);
    return record;
}
