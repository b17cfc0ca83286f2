/* plumbline bench: checks solvers, and times those that pass. */
#include "harness/driver/summary.h"
#include "harness/driver/time_table.h"
#include "harness/driver/timer.h"

static const char usage[] = "usage: plumbline bench [PROBLEM...] [options]\n\n"
                            "Checks and times each solver on a suite (nightly), or on the given\n"
                            "files or generated problems, such as spd,n=100.";

static pl_exit bench(pl_campaign *campaign)
{
    pl_error error;
    if (!pl_campaign_open(campaign, PL_TO_BENCH, &error) || !pl_time_cases(campaign, &error))
        return pl_complain(&error);
    bool saved = pl_campaign_save(campaign, &error);
    pl_record_view *view = pl_view_create(campaign->record, "this run", &error);
    if (!view)
        return pl_complain(&error);
    pl_print_times(view);
    pl_view_destroy(view);
    pl_exit code = pl_print_summary(&campaign->selection);
    return saved ? code : pl_complain(&error);
}

int pl_bench_command(int argc, char **argv)
{
    pl_campaign campaign = {0};
    pl_campaign_parse(&campaign, argc, argv, usage, NULL);
    pl_exit code = bench(&campaign);
    pl_campaign_close(&campaign);
    return (int)code;
}
