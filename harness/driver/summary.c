#include "harness/driver/summary.h"

#include "common/json.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct tally {
    long long passed, failed, skipped;
} tally;

static const char *painted(bool good)
{
    const char *no_color = getenv("NO_COLOR");
    if (!isatty(STDOUT_FILENO) || (no_color && *no_color))
        return good ? "PASS" : "FAIL";
    return good ? "\033[32mPASS\033[0m" : "\033[31mFAIL\033[0m";
}

static void count_case(const pl_case *counted, tally *counts, json_t *skips)
{
    const char *reason =
        counted->verdict ? pl_json_get_text(counted->verdict, "reason") : "the run ended first";
    if (pl_verdict_is(counted->verdict, "pass")) {
        counts->passed++;
    } else if (pl_verdict_is(counted->verdict, "skip")) {
        counts->skipped++;
        json_int_t before = json_integer_value(json_object_get(skips, reason));
        json_object_set_new(skips, reason, json_integer(before + 1));
    } else {
        counts->failed++;
        printf("%s %s\n     %s\n", painted(false), counted->name, reason);
    }
}

pl_exit pl_print_summary(const pl_selection *selection)
{
    tally solvers[PL_MAX_SOLVERS] = {0};
    json_t *skips = json_object();
    for (int64_t g = 0; g < selection->count; g++)
        for (int i = 0; i < selection->groups[g].count; i++) {
            const pl_case *counted = &selection->groups[g].cases[i];
            count_case(counted, &solvers[counted->solver], skips);
        }
    const char *reason;
    json_t *count;
    json_object_foreach (skips, reason, count)
        printf("skipped %lld: %s\n", (long long)json_integer_value(count), reason);
    json_decref(skips);

    bool all_good = true;
    long long passed = 0;
    for (int i = 0; i < PL_MAX_SOLVERS; i++) {
        tally own = solvers[i];
        if (own.passed + own.failed + own.skipped == 0)
            continue;
        const char *name = pl_solver_name(selection, i);
        bool good = own.failed == 0 && (own.passed > 0 || strcmp(name, "reference") == 0);
        printf("%s %s: %lld passed, %lld failed, %lld skipped\n", painted(good), name, own.passed,
               own.failed, own.skipped);
        all_good &= good;
        passed += own.passed;
    }
    return all_good && passed > 0 ? PL_EXIT_OK : PL_EXIT_FAILED;
}
