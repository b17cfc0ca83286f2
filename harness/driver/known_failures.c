/* Reads a solver's known failures, and holds its verdicts to them. */
#include "harness/driver/known_failures.h"

#include "common/json.h"
#include "common/lines.h"
#include "common/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

struct pl_known_failure {
    char *pattern, *reason;
};

static bool read_line(void *user, char *line, const char *place, pl_error *error)
{
    (void)place;
    pl_known_failures *known = user;
    line += strspn(line, BLANKS);
    if (*line == '\0' || *line == '#')
        return true;
    bool quoted = *line == '"';
    char *reason = line + quoted;
    const char *pattern = strsep(&reason, quoted ? "\"" : BLANKS);
    if (reason)
        reason += strspn(reason, BLANKS "#");
    if (!reason || *reason == '\0')
        return pl_raise(error, PL_EXIT_USAGE, "'%s' needs a reason after it", pattern);
    if (!strpbrk(pattern, "/*"))
        return pl_raise(error, PL_EXIT_USAGE,
                        "'%s' is no case's name (operation/solver/precision/problem)", pattern);
    PL_RESERVE(known->items, known->capacity, known->count + 1);
    known->items[known->count++] =
        (struct pl_known_failure){pl_format("%s", pattern), pl_format("%s", reason)};
    return true;
}

bool pl_known_failures_load(pl_known_failures *known, const char *path, pl_error *error)
{
    char *text = pl_read_text(path, error);
    bool loaded = text && pl_read_lines(path, text, read_line, known, error);
    free(text);
    return loaded;
}

static const char *reason_for(const pl_known_failures *known, const char *name)
{
    for (int64_t i = 0; i < known->count; i++) {
        const char *pattern = known->items[i].pattern;
        if (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0)
            return known->items[i].reason;
    }
    return NULL;
}

void pl_known_failures_apply(const pl_known_failures *known, const char *name, pl_verdict *verdict)
{
    const char *reason = reason_for(known, name);
    if (!reason || pl_verdict_is(verdict, "skip") || json_object_get(verdict, "unexpected_pass"))
        return;
    if (!pl_verdict_is(verdict, "pass")) {
        json_object_set_new(verdict, "expected", pl_json_text(reason));
        return;
    }
    pl_verdict_fail(verdict, "passes, but --expect lists it as a known failure (%s)", reason);
    json_object_set_new(verdict, "unexpected_pass", json_true());
}

void pl_known_failures_free(pl_known_failures *known)
{
    for (int64_t i = 0; i < known->count; i++) {
        free(known->items[i].pattern);
        free(known->items[i].reason);
    }
    free(known->items);
}
