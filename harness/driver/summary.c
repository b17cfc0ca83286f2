/* Prints the failures, the skips, and a verdict on each solver. */
#include "harness/driver/summary.h"

#include "common/json.h"
#include "common/memory.h"
#include "harness/driver/outcome.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct tally {
    long long solvers[PL_MAX_SOLVERS][PL_STANDINGS];
    json_t *kinds, *known, *skips; /* counts by "operation/solver", and by reason */
    bool missing_files;
} tally;

static const char *painted(bool good)
{
    const char *no_color = getenv("NO_COLOR");
    if (!isatty(STDOUT_FILENO) || (no_color && *no_color))
        return good ? "PASS" : "FAIL";
    return good ? "\033[32mPASS\033[0m" : "\033[31mFAIL\033[0m";
}

/* Returns the new count. */
static json_int_t count_one(json_t *counts, const char *key)
{
    json_int_t count = json_integer_value(json_object_get(counts, key)) + 1;
    json_object_set_new(counts, key, json_integer(count));
    return count;
}

int64_t pl_count_failure(json_t *kinds, const pl_selection *selection, const pl_group *group,
                         const pl_case *failed)
{
    char *kind =
        pl_format("%s/%s", group->operation->name, pl_solver_name(selection, failed->solver));
    int64_t count = count_one(kinds, kind);
    free(kind);
    return count;
}

static void count_case(const pl_selection *selection, const pl_group *group, const pl_case *counted,
                       tally *counts)
{
    pl_standing standing = pl_standing_of(counted);
    counts->solvers[counted->solver][standing]++;
    counts->missing_files |= json_object_get(counted->verdict, "missing") != NULL;
    if (standing == PL_SKIPPED)
        count_one(counts->skips, pl_json_get_text(counted->verdict, "reason"));
    if (standing == PL_FAILED_AS_EXPECTED)
        count_one(counts->known, pl_json_get_text(counted->verdict, "expected"));
    if (standing == PL_FAILED &&
        pl_count_failure(counts->kinds, selection, group, counted) <= PL_EXPLAINED_PER_KIND) {
        printf("%s %s\n", painted(false), counted->name);
        pl_explain_failure(stdout, "     ", selection, group, counted);
    }
}

static void print_counts(const tally *counts, const char *suite)
{
    const char *key;
    json_t *count;
    json_object_foreach (counts->kinds, key, count)
        if (json_integer_value(count) > PL_EXPLAINED_PER_KIND)
            printf("%s %lld more cases of %s; --out lists them all\n", painted(false),
                   json_integer_value(count) - PL_EXPLAINED_PER_KIND, key);
    json_object_foreach (counts->known, key, count)
        printf("failed as expected %lld: %s\n", json_integer_value(count), key);
    json_object_foreach (counts->skips, key, count)
        printf("skipped %lld: %s\n", json_integer_value(count), key);
    if (counts->missing_files)
        printf("'plumbline fetch --suite %s' downloads the missing files\n", suite);
}

/* A solver must pass something. The reference alone may sit every case out. */
static bool print_verdict(const char *solver, const long long own[PL_STANDINGS])
{
    bool passed_some = own[PL_PASSED] > 0 || strcmp(solver, "reference") == 0;
    bool good = own[PL_FAILED] == 0 && own[PL_NOT_RUN] == 0 && passed_some;
    printf("%s %s: %lld passed, %lld failed, %lld skipped", painted(good), solver, own[PL_PASSED],
           own[PL_FAILED], own[PL_SKIPPED]);
    if (own[PL_FAILED_AS_EXPECTED] > 0)
        printf(", %lld failed as expected", own[PL_FAILED_AS_EXPECTED]);
    if (own[PL_NOT_RUN] > 0)
        printf(", %lld not run", own[PL_NOT_RUN]);
    putchar('\n');
    return good;
}

pl_exit pl_print_summary(const pl_selection *selection)
{
    tally counts = {.kinds = json_object(), .known = json_object(), .skips = json_object()};
    for (int64_t g = 0; g < selection->count; g++)
        for (int i = 0; i < selection->groups[g].count; i++)
            count_case(selection, &selection->groups[g], &selection->groups[g].cases[i], &counts);
    print_counts(&counts, selection->suite);
    json_decref(counts.kinds);
    json_decref(counts.known);
    json_decref(counts.skips);

    static const long long no_cases[PL_STANDINGS];
    bool all_good = true;
    long long passed = 0;
    for (int i = 0; i < PL_MAX_SOLVERS; i++) {
        if (memcmp(counts.solvers[i], no_cases, sizeof no_cases) != 0)
            all_good &= print_verdict(pl_solver_name(selection, i), counts.solvers[i]);
        passed += counts.solvers[i][PL_PASSED];
    }
    return all_good && passed > 0 ? PL_EXIT_OK : PL_EXIT_FAILED;
}
