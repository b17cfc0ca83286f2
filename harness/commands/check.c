/* plumbline check: judges solvers against the CPU references. */
#include "harness/driver/checker.h"
#include "harness/driver/summary.h"

static const char usage[] =
    "usage: plumbline check [PROBLEM...] [options]\n\n"
    "Judges each solver on a suite (conformance), or on the given files or\n"
    "generated problems, such as spd,n=100.";

static pl_exit check(pl_campaign *campaign, int64_t jobs)
{
    pl_error error;
    if (!pl_campaign_open(campaign, PL_TO_CHECK, &error))
        return pl_complain(&error);
    if (!pl_check_cases(campaign, jobs, &error))
        return pl_complain(&error);
    pl_exit code = pl_print_summary(&campaign->selection);
    return pl_campaign_save(campaign, &error) ? code : pl_complain(&error);
}

int pl_check_command(int argc, char **argv)
{
    pl_campaign campaign = {0};
    int64_t jobs = 0;
    const pl_option own[] = {
        {"jobs", PL_INTEGER, &jobs, "N", "workers at once (one for each core, up to 8)"},
        {"in-process", PL_FLAG, &campaign.options.worker.in_process, NULL,
         "run each case once, without a worker, for profilers and debuggers"},
        {0},
    };
    pl_campaign_parse(&campaign, argc, argv, usage, own);
    pl_exit code = check(&campaign, jobs);
    pl_campaign_close(&campaign);
    return (int)code;
}
