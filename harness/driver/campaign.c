/* Sets up a run of check or bench, and concludes it. */
#include "harness/driver/campaign.h"

#include "common/json.h"
#include "common/output.h"
#include "harness/driver/shard.h"
#include "results/record.h"
#include "results/repayment.h"

#include <math.h>
#include <unistd.h>

static const double default_timeout = 120;
static const double least_patience = 1800;

void pl_campaign_parse(pl_campaign *campaign, int argc, char **argv, const char *usage,
                       const pl_option *own)
{
    pl_option selection[PL_SELECTION_OPTIONS];
    pl_selection_options_bind(&campaign->options, selection);
    campaign->timeout = default_timeout;
    const pl_option common[] = {
        {"out", PL_TEXT, &campaign->out, "RUN.json", "write the record"},
        {"expect", PL_TEXT, &campaign->expect, "FILE", "known failures: a name, then a reason"},
        {"commit", PL_TEXT, &campaign->commit, "ID", "the commit under test, if it is a plug-in's"},
        {"shard", PL_TEXT, &campaign->shard, "I/N", "only the Ith of N shares, from 1"},
        {"resume", PL_FLAG, &campaign->resume, NULL, "go on with the interrupted run of --out"},
        {"timeout", PL_NUMBER, &campaign->timeout, "SECONDS", "for one case; 0 is none (120)"},
        {0},
    };
    campaign->options.problems =
        pl_parse_options(argc, argv, usage, (const pl_option *[]){selection, common, own, NULL});
    if (campaign->timeout == 0)
        campaign->timeout = INFINITY;
}

double pl_campaign_patience(const pl_campaign *campaign)
{
    return fmax(campaign->timeout, least_patience);
}

static json_t *describe_plugins(const json_t *solvers)
{
    json_t *plugins = json_array();
    for (size_t i = 0; i < json_array_size(solvers); i++) {
        const json_t *solver = json_array_get(solvers, i);
        json_t *hash = json_object_get(solver, "plugin_hash");
        if (hash)
            json_array_append_new(
                plugins,
                json_pack("{sssO}", "name", pl_json_get_text(solver, "name"), "hash", hash));
    }
    return plugins;
}

static json_t *describe_problems(pl_operands problems)
{
    json_t *names = json_array();
    for (int i = 0; i < problems.count; i++)
        json_array_append_new(names, pl_json_text(basename(problems.items[i])));
    return names;
}

static void describe_selection(const pl_campaign *campaign, json_t *context)
{
    const pl_selection_options *options = &campaign->options;
    json_t *settings = json_array();
    for (int64_t i = 0; i < options->worker.settings.count; i++)
        json_array_append_new(settings, pl_json_text(options->worker.settings.items[i]));
    json_object_set_new(context, "settings", settings);
    json_object_set_new(context, "plugins", describe_plugins(campaign->selection.solvers));
    json_object_set_new(context, "seed", json_integer(options->worker.seed));
    if (campaign->selection.suite)
        json_object_set_new(context, "suite", pl_json_text(basename(campaign->selection.suite)));
    else
        json_object_set_new(context, "problems", describe_problems(options->problems));
    if (options->solvers)
        json_object_set_new(context, "solvers", pl_json_text(options->solvers));
    if (options->filter)
        json_object_set_new(context, "filter", pl_json_text(options->filter));
    if (campaign->commit) {
        json_object_set(context, "harness_commit", json_object_get(context, "commit"));
        json_object_set_new(context, "commit", pl_json_text(campaign->commit));
        json_object_set_new(context, "dirty", json_false());
    }
}

static bool spares_inputs(const pl_campaign *campaign, const char *path, pl_error *error)
{
    if (!path || access(path, F_OK) != 0)
        return true;
    const pl_selection_options *options = &campaign->options;
    bool spared = pl_output_spares(path, options->suite, error) &&
                  pl_output_spares(path, campaign->expect, error);
    for (int i = 0; spared && i < options->problems.count; i++)
        spared = pl_output_spares(path, options->problems.items[i], error);
    for (int64_t i = 0; spared && i < options->worker.plugins.count; i++)
        spared = pl_output_spares(path, options->worker.plugins.items[i], error);
    for (int64_t g = 0; spared && g < campaign->selection.count; g++) {
        const pl_spec *spec = &campaign->selection.groups[g].spec;
        spared = !spec->is_file || pl_spares_problem(path, spec->source, error);
    }
    return spared;
}

static bool outputs_are_possible(const pl_campaign *campaign, pl_error *error)
{
    const char *out = campaign->out, *junit = campaign->junit;
    if (out && junit && strcmp(out, junit) == 0)
        return pl_raise(error, PL_EXIT_USAGE, "%s: --out and --junit need a file each", out);
    return (!out || pl_output_possible(out, error)) && (!junit || pl_output_possible(junit, error));
}

/* Returns the context. */
static json_t *open_device(pl_link *link, pl_purpose purpose, pl_error *error)
{
    json_t *reply =
        pl_link_call(link, &(pl_request){.kind = PL_OPEN_DEVICE}, default_timeout, error);
    json_t *context = json_incref(json_object_get(reply, "context"));
    json_decref(reply);
    if (context && purpose == PL_TO_BENCH) {
        reply = pl_link_call(link, &(pl_request){.kind = PL_GAUGE}, default_timeout, error);
        json_object_update_new(json_object_get(context, "device"), reply);
    }
    if (context && pl_link_alive(link))
        return context;
    json_decref(context);
    error->code = PL_EXIT_MACHINE;
    return NULL;
}

bool pl_campaign_open(pl_campaign *campaign, pl_purpose purpose, pl_error *error)
{
    campaign->progress = pl_progress_start();
    if (!outputs_are_possible(campaign, error) ||
        !(campaign->link = pl_link_start(&campaign->options.worker, error)) ||
        !pl_select(&campaign->selection, &campaign->options, purpose, campaign->link, error) ||
        !spares_inputs(campaign, campaign->out, error) ||
        !spares_inputs(campaign, campaign->junit, error))
        return false;
    json_t *shard = NULL;
    if (campaign->shard && !(shard = pl_keep_shard(&campaign->selection, campaign->shard, error)))
        return false;
    json_t *context = open_device(campaign->link, purpose, error);
    if (!context) {
        json_decref(shard);
        return false;
    }
    json_object_update_new(context,
                           json_pack("{ssso*}", "command",
                                     purpose == PL_TO_BENCH ? "bench" : "check", "shard", shard));
    describe_selection(campaign, context);
    campaign->record = pl_record_create(context);
    if (!pl_journal_open(&campaign->journal, campaign->out,
                         json_object_get(campaign->record, "context"), campaign->resume,
                         &campaign->selection, error))
        return false;
    for (int64_t g = 0; g < campaign->selection.count; g++)
        for (int i = 0; i < campaign->selection.groups[g].count; i++)
            campaign->decided += campaign->selection.groups[g].cases[i].verdict != NULL;
    return true;
}

pl_link *pl_campaign_start_worker(const pl_campaign *campaign, pl_error *error)
{
    pl_link *link = pl_link_start(&campaign->options.worker, error);
    if (link) {
        pl_link_send(link, &(pl_request){.kind = PL_LIST_SOLVERS}, default_timeout);
        pl_link_send(link, &(pl_request){.kind = PL_OPEN_DEVICE}, default_timeout);
    }
    return link;
}

bool pl_campaign_replace_worker(pl_campaign *campaign, pl_error *error)
{
    pl_link_stop(campaign->link);
    campaign->link = pl_campaign_start_worker(campaign, error);
    for (int i = 0; campaign->link && i < PL_GREETINGS; i++) {
        json_t *reply = pl_link_receive(campaign->link, error);
        if (!reply) {
            error->code = PL_EXIT_MACHINE;
            return pl_locate(error, "a new worker cannot start");
        }
        json_decref(reply);
    }
    return campaign->link != NULL;
}

pl_request pl_prepare_request(const pl_group *group, int task, int sharers)
{
    pl_request request = pl_request_for(PL_PREPARE, &group->spec);
    request.task = task;
    request.sharers = sharers;
    request.precision = group->precision;
    snprintf(request.operation, sizeof request.operation, "%s", group->operation->name);
    return request;
}

void pl_campaign_decide(pl_campaign *campaign, pl_case *decided, pl_verdict *verdict)
{
    campaign->decided += decided->verdict == NULL;
    json_decref(decided->verdict);
    decided->verdict = verdict;
    pl_journal_add(&campaign->journal, decided);
    pl_progress_show(&campaign->progress, campaign->decided, campaign->selection.case_count,
                     decided->name);
}

void pl_campaign_abandon(pl_campaign *campaign, pl_case *lost, const char *reason)
{
    pl_verdict *verdict = pl_verdict_create();
    pl_verdict_error(verdict, "%s", reason);
    pl_campaign_decide(campaign, lost, verdict);
}

static void add_to_record(const pl_case *added, json_t *checks, json_t *benchmarks)
{
    json_t *check = json_pack("{so}", "name", pl_json_text(added->name));
    if (added->verdict)
        json_object_update(check, added->verdict);
    else
        json_object_update_new(check, json_pack("{sssssb}", "status", "error", "reason",
                                                "the run ended before this case", "unfinished", 1));
    json_array_append_new(checks, check);
    if (added->row && pl_verdict_is(check, "pass"))
        json_array_append(benchmarks, added->row);
}

bool pl_campaign_save(pl_campaign *campaign, pl_error *error)
{
    json_t *checks = json_array();
    json_t *benchmarks = json_array();
    for (int64_t g = 0; g < campaign->selection.count; g++)
        for (int i = 0; i < campaign->selection.groups[g].count; i++)
            add_to_record(&campaign->selection.groups[g].cases[i], checks, benchmarks);
    json_object_set_new(campaign->record, "benchmarks", benchmarks);
    json_object_set_new(campaign->record, "checks", checks);
    if (json_array_size(benchmarks) > 0)
        pl_note_repayments(campaign->record);
    campaign->saved = !campaign->out || pl_record_save(campaign->record, campaign->out, error);
    return campaign->saved;
}

void pl_campaign_close(pl_campaign *campaign)
{
    pl_link_stop(campaign->link);
    pl_journal_close(&campaign->journal, campaign->saved);
    json_decref(campaign->record);
    pl_selection_free(&campaign->selection);
    pl_selection_options_free(&campaign->options);
}
