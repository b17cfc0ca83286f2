/* Shrinks failing cases, and has their inputs saved. */
#include "harness/driver/diagnosis.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "harness/driver/outcome.h"
#include "harness/driver/summary.h"
#include "problems/generate.h"

#include <math.h>
#include <stdlib.h>

/* A size that was left at its default is searched up to this. */
enum { DEFAULT_BOUND = 130, SHRUNK_PER_KIND = 3 };

/* For all searches together, so that they never hold up a verdict for long. */
static const double search_seconds = 10;

typedef struct search {
    pl_campaign *campaign;
    pl_group group; /* its spec is the smallest that is known to fail */
    int solver;
    const char *status; /* that a smaller case must end with too */
    double size;        /* of that spec, or NaN if its worker was lost */
    double deadline;
} search;

static bool prepare(pl_campaign *campaign, const pl_group *group, pl_error *error)
{
    if (!(pl_link_alive(campaign->link) || pl_campaign_replace_worker(campaign, error)))
        return false;
    pl_request request = pl_prepare_request(group, 0, 1);
    json_t *reply = pl_link_call(campaign->link, &request, pl_campaign_patience(campaign), error);
    json_decref(reply);
    return reply != NULL;
}

/* Keeps the size if the case still fails with it. A size that the family refuses does not fail. */
static bool fails_at(search *hunt, const char *key, int64_t size)
{
    pl_group smaller = hunt->group;
    pl_error error;
    char value[PL_PARAMETER_SIZE];
    snprintf(value, sizeof value, "%lld", (long long)size);
    if (pl_now() >= hunt->deadline || !pl_spec_set(&smaller.spec, key, value, &error) ||
        !prepare(hunt->campaign, &smaller, &error))
        return false;
    pl_request request = {.kind = PL_CHECK, .solver = hunt->solver};
    json_t *reply = pl_link_call(hunt->campaign->link, &request, hunt->deadline - pl_now(), &error);
    const pl_verdict *verdict = json_object_get(reply, "verdict");
    double found_size = pl_json_get_number(verdict, "size");
    bool crashed = !reply && pl_now() < hunt->deadline;
    bool fails = crashed ? strcmp(hunt->status, "error") == 0
                         : pl_verdict_is(verdict, hunt->status) && !(found_size > hunt->size);
    json_decref(reply);
    if (fails) {
        hunt->group = smaller;
        hunt->size = found_size;
    }
    return fails;
}

/* 1 to 9, then the neighbours of each power of two, where tiles end. */
static int64_t next_candidate(int64_t size)
{
    bool past_edge = size >= 9 && ((size - 1) & (size - 2)) == 0;
    return past_edge ? 2 * size - 3 : size + 1;
}

/* Failure need not be monotonic in the size, so this climbs from below before it bisects. */
static void shrink_size(search *hunt, const pl_parameter *parameter)
{
    int64_t given = pl_spec_integer(&hunt->group.spec, parameter->key, -1);
    if (given < 0 && isnan(hunt->size))
        return; /* nothing would show whether a case is smaller than the default */
    int64_t bound = given < 0 ? DEFAULT_BOUND : given;
    int64_t passing = (int64_t)fmax(parameter->min, 1) - 1;
    int64_t failing = passing + 1;
    while (failing < bound && !fails_at(hunt, parameter->key, failing)) {
        passing = failing;
        failing = next_candidate(failing);
    }
    if (failing >= bound && given < 0)
        return;
    for (failing = failing < bound ? failing : bound; failing - passing > 1;) {
        int64_t middle = passing + (failing - passing) / 2;
        *(fails_at(hunt, parameter->key, middle) ? &failing : &passing) = middle;
    }
}

static void shrink(pl_campaign *campaign, const pl_group *group, pl_case *failed, double deadline)
{
    search hunt = {campaign,
                   *group,
                   failed->solver,
                   pl_json_get_text(failed->verdict, "status"),
                   pl_json_get_number(failed->verdict, "size"),
                   deadline};
    const pl_parameter *parameters = pl_find_family(group->spec.source)->parameters;
    for (const char *const *key = pl_size_keys; *key; key++)
        for (const pl_parameter *parameter = parameters; parameter->key; parameter++)
            if (strcmp(parameter->key, *key) == 0)
                shrink_size(&hunt, parameter);
    char *smallest = pl_spec_format(&hunt.group.spec);
    char *original = pl_spec_format(&group->spec);
    if (pl_now() < deadline || strcmp(smallest, original) != 0)
        json_object_set_new(failed->verdict, "smallest", pl_json_text(smallest));
    free(smallest);
    free(original);
}

static bool dump(pl_campaign *campaign, const pl_group *group, pl_case *failed, const char *folder,
                 pl_error *error)
{
    if (!prepare(campaign, group, error))
        return error->code == PL_EXIT_FAILED; /* that is the case's own failure, and is reported */
    failed->dump = pl_format("%s/%s", folder, failed->name);
    pl_request request = {.kind = PL_DUMP};
    snprintf(request.source, sizeof request.source, "%s", failed->dump);
    json_t *reply = pl_link_call(campaign->link, &request, pl_campaign_patience(campaign), error);
    json_decref(reply);
    return reply != NULL;
}

bool pl_diagnose(pl_campaign *campaign, const char *dump_folder, pl_error *error)
{
    const pl_selection *selection = &campaign->selection;
    json_t *kinds = json_object();
    double deadline = campaign->options.worker.in_process ? 0 : pl_now() + search_seconds;
    bool ok = true;
    for (int64_t g = 0; ok && g < selection->count; g++)
        for (int i = 0; ok && i < selection->groups[g].count; i++) {
            const pl_group *group = &selection->groups[g];
            pl_case *failed = &group->cases[i];
            if (pl_standing_of(failed) != PL_FAILED)
                continue;
            int64_t rank = pl_count_failure(kinds, selection, group, failed);
            if (json_object_get(failed->verdict, "unexpected_pass"))
                continue;
            bool hung = failed->seconds >= campaign->timeout; /* each step would take as long */
            if (rank <= SHRUNK_PER_KIND && !group->spec.is_file && !hung && pl_now() < deadline)
                shrink(campaign, group, failed, deadline);
            if (rank <= PL_EXPLAINED_PER_KIND && dump_folder)
                ok = dump(campaign, group, failed, dump_folder, error);
        }
    json_decref(kinds);
    return ok;
}
