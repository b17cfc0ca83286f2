/* plumbline check: judges solvers against the CPU references. */
#include "common/output.h"
#include "harness/driver/checker.h"
#include "harness/driver/diagnosis.h"
#include "harness/driver/junit.h"
#include "harness/driver/summary.h"

static const char usage[] =
    "usage: plumbline check [PROBLEM|CASE...] [options]\n\n"
    "Judges each solver on a suite (conformance), on the given files or generated\n"
    "problems, such as spd,n=100, or on single cases, such as qr/tuned/f64/tall,n=9.";

typedef struct check_options {
    pl_check_policy policy;
    const char *dump;
} check_options;

/* Finds bad paths before the run, not after it. */
static bool start(pl_campaign *campaign, check_options *options, pl_error *error)
{
    return (!campaign->expect ||
            pl_known_failures_load(&options->policy.known, campaign->expect, error)) &&
           (!options->dump || pl_make_folder(options->dump, error)) &&
           pl_campaign_open(campaign, PL_TO_CHECK, error);
}

static pl_exit check(pl_campaign *campaign, check_options *options)
{
    pl_error error;
    if (!start(campaign, options, &error) || !pl_check_cases(campaign, &options->policy, &error))
        return pl_complain(&error);
    bool diagnosed = pl_diagnose(campaign, options->dump, &error);
    pl_exit code = pl_print_summary(&campaign->selection);
    if (!diagnosed)
        code = pl_complain(&error);
    if (!pl_campaign_save(campaign, &error))
        code = pl_complain(&error);
    if (campaign->junit && !pl_save_junit(&campaign->selection, campaign->junit, &error))
        code = pl_complain(&error);

    bool parted_well = pl_link_stop(campaign->link) && !options->policy.bad_parting;
    campaign->link = NULL;
    if (parted_well || code != PL_EXIT_OK)
        return code;
    pl_raise(&error, PL_EXIT_FAILED, "a worker crashed while it closed its solvers");
    return pl_complain(&error);
}

int pl_check_command(int argc, char **argv)
{
    pl_campaign campaign = {0};
    check_options options = {0};
    const pl_option own[] = {
        {"junit", PL_TEXT, &campaign.junit, "FILE.xml", "write the verdicts for a CI system"},
        {"dump", PL_TEXT, &options.dump, "DIR", "save failing systems as Matrix Market"},
        {"fail-fast", PL_FLAG, &options.policy.fail_fast, NULL, "stop at the first failure"},
        {"jobs", PL_INTEGER, &options.policy.jobs, "N",
         "workers at once (one for each core, up to 8)"},
        {"in-process", PL_FLAG, &campaign.options.worker.in_process, NULL,
         "run each case once, without a worker, for profilers and debuggers"},
        {0},
    };
    pl_campaign_parse(&campaign, argc, argv, usage, own);
    pl_exit code = check(&campaign, &options);
    pl_campaign_close(&campaign);
    pl_known_failures_free(&options.policy.known);
    return (int)code;
}
