/* plumbline bench: checks solvers, and times those that pass. */
#include "harness/driver/known_failures.h"
#include "harness/driver/summary.h"
#include "harness/driver/time_table.h"
#include "harness/driver/timer.h"
#include "results/archive.h"
#include "results/compare.h"

static const char usage[] = "usage: plumbline bench [PROBLEM...] [options]\n\n"
                            "Checks and times each solver on a suite (nightly), or on the given\n"
                            "files or generated problems, such as spd,n=100.";

typedef struct bench_options {
    pl_timer_options timer;
    const char *against;
    double threshold_percent;
} bench_options;

/* Loaded before anything is timed, so that a wrong path costs no run. */
static pl_record_view *load_earlier(const pl_campaign *campaign, const char *path, pl_error *error)
{
    pl_record_view *head = pl_view_create(campaign->record, "this run", error);
    pl_record_view *earlier = head ? pl_load_baseline(path, head, error) : NULL;
    pl_view_destroy(head);
    return earlier;
}

static pl_exit compare(const pl_record_view *earlier, const pl_record_view *run, double threshold)
{
    pl_error error;
    pl_comparison *comparison = pl_compare(earlier, run, threshold, &error);
    if (!comparison)
        return pl_complain(&error);
    putchar('\n');
    pl_comparison_print(comparison, true, PL_PLAIN_TEXT, stdout);
    pl_exit code = pl_comparison_red(comparison) ? PL_EXIT_FAILED : PL_EXIT_OK;
    pl_comparison_destroy(comparison);
    return code;
}

static pl_exit conclude(pl_campaign *campaign, const pl_record_view *earlier, double threshold)
{
    pl_error error;
    bool saved = pl_campaign_save(campaign, &error);
    pl_record_view *view = pl_view_create(campaign->record, "this run", &error);
    if (!view)
        return pl_complain(&error);
    pl_print_times(view);
    pl_exit code = pl_print_summary(&campaign->selection);
    pl_exit compared = earlier ? compare(earlier, view, threshold) : PL_EXIT_OK;
    pl_view_destroy(view);
    if (!saved)
        return pl_complain(&error);
    return code == PL_EXIT_OK ? compared : code;
}

static void apply_known_failures(const pl_selection *selection, const pl_known_failures *known)
{
    for (int64_t g = 0; g < selection->count; g++) {
        for (int i = 0; i < selection->groups[g].count; i++) {
            const pl_case *decided = &selection->groups[g].cases[i];
            if (decided->verdict)
                pl_known_failures_apply(known, decided->name, decided->verdict);
        }
    }
}

static pl_exit bench(pl_campaign *campaign, const bench_options *options)
{
    pl_error error;
    pl_record_view *earlier = NULL;
    pl_known_failures known = {0};
    bool timed =
        (!campaign->expect || pl_known_failures_load(&known, campaign->expect, &error)) &&
        pl_campaign_open(campaign, PL_TO_BENCH, &error) &&
        (!options->against || (earlier = load_earlier(campaign, options->against, &error))) &&
        pl_time_cases(campaign, &options->timer, &error);
    if (timed)
        apply_known_failures(&campaign->selection, &known);
    pl_known_failures_free(&known);
    pl_exit code =
        timed ? conclude(campaign, earlier, options->threshold_percent / 100) : pl_complain(&error);
    pl_view_destroy(earlier);
    return code;
}

int pl_bench_command(int argc, char **argv)
{
    bench_options options = {.timer.processes = 3, .threshold_percent = 100 * PL_DEFAULT_THRESHOLD};
    const pl_option own[] = {
        {"against", PL_TEXT, &options.against, "RUN.json|DIR",
         "compare with this record, or a folder's newest"},
        {"threshold", PL_NUMBER, &options.threshold_percent, "PERCENT",
         "the least change that counts (2)"},
        {"budget", PL_NUMBER, &options.timer.budget, "SECONDS",
         "time to spend; every case still gets its least samples"},
        {"processes", PL_INTEGER, &options.timer.processes, "N",
         "workers to spread samples over (3)"},
        {"verbose", PL_FLAG, &options.timer.verbose, NULL,
         "say which slots change hands, and where the time goes"},
        {0},
    };
    pl_campaign campaign = {0};
    pl_campaign_parse(&campaign, argc, argv, usage, own);
    pl_exit code = bench(&campaign, &options);
    pl_campaign_close(&campaign);
    return (int)code;
}
