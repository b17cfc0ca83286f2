/* Flattens the context of a record into settings, and compares those of two records. */
#include "results/context.h"

#include "common/json.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static const char *const never_equal[] = {"date", "load_avg", "device.bandwidth",
                                          "device.flops_f64", "device.flops_f32"};

static json_t *as_text(json_t *value)
{
    if (json_is_string(value))
        return json_incref(value);
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    json_t *string = json_string(text);
    free(text);
    return string;
}

json_t *pl_context_settings(const pl_record_view *view)
{
    json_t *settings = json_object(), *value, *member;
    const char *key, *inner;
    json_object_foreach ((json_t *)view->context, key, value) {
        if (strcmp(key, "confirmed") == 0) /* a finding, not a setting */
            continue;
        if (!json_is_object(value))
            json_object_set_new(settings, key, as_text(value));
        json_object_foreach (value, inner, member) {
            char *path = pl_format("%s.%s", key, inner);
            json_object_set_new(settings, path, as_text(member));
            free(path);
        }
    }
    for (int i = 0; i < PL_COUNT(never_equal); i++)
        json_object_del(settings, never_equal[i]);
    return settings;
}

json_t *pl_context_differences(const pl_record_view *old, const pl_record_view *new)
{
    json_t *before = pl_context_settings(old), *after = pl_context_settings(new);
    json_t *keys = json_copy(before), *differences = json_array(), *unused;
    json_object_update(keys, after);
    const char *key;
    json_object_foreach (keys, key, unused) {
        const char *was = pl_json_get_text(before, key), *is = pl_json_get_text(after, key);
        if (strcmp(was, is) != 0)
            json_array_append_new(differences,
                                  json_pack("{s:s, s:s, s:s}", "key", key, "old", was, "new", is));
    }
    json_decref(keys);
    json_decref(before);
    json_decref(after);
    return differences;
}

bool pl_context_same_cases(const pl_record_view *a, const pl_record_view *b)
{
    static const char *const keys[] = {"suite", "problems", "solvers", "shard"};
    for (int i = 0; i < PL_COUNT(keys); i++) {
        const json_t *first = json_object_get(a->context, keys[i]);
        const json_t *second = json_object_get(b->context, keys[i]);
        if (first != second && !json_equal(first, second))
            return false;
    }
    return strcmp(a->device, b->device) == 0;
}

bool pl_context_is_surroundings(const char *key)
{
    static const char *const starts[] = {"libraries.", "build.",       "host.",
                                         "device.",    "environment.", "settings",
                                         "seed",       "driver",       "harness_commit"};
    for (int i = 0; i < PL_COUNT(starts); i++)
        if (strncmp(key, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}
