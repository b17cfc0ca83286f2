/* A comparison as tables for people, and as JSON for programs. */
#include "common/json.h"
#include "common/memory.h"
#include "results/compare.h"
#include "results/context.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *word; /* in the table */
    const char *list; /* in JSON */
} kinds[PL_CHANGE_KINDS] = {
    [PL_NEWLY_FAILING] = {"newly failing", "failures"},
    [PL_VANISHED] = {"vanished", "vanished"},
    [PL_SLOWER] = {"slower", "regressions"},
    [PL_FASTER] = {"faster", "improvements"},
    [PL_FIXED] = {"fixed", "fixed"},
    [PL_STILL_FAILING] = {"still failing", "still_failing"},
    [PL_ADDED] = {"added", "added"},
    [PL_UNCHANGED] = {"unchanged", "unchanged"},
    [PL_RATIO_ONLY] = {"not judged", "not_judged"},
    [PL_LEFT_OUT] = {"left out", "left_out"},
};

static const char *const growth_names[PL_GROWTH_KINDS] = {"error", "iterations", "memory"};

static double time_of(const pl_result *result)
{
    return result ? result->time : NAN;
}

static bool grew(const pl_change *change)
{
    bool any = false;
    for (int kind = 0; kind < PL_GROWTH_KINDS; kind++)
        any = any || change->growth[kind] > 0;
    return any;
}

static char *verdict_for(const pl_change *change)
{
    pl_text_stream verdict;
    pl_text_open(&verdict);
    fputs(kinds[change->kind].word, verdict.file);
    if (*change->phase)
        fprintf(verdict.file, " in %s", change->phase);
    if (change->new && * change->new->reason)
        fprintf(verdict.file, ": %s", change->new->reason);
    if (!isnan(change->change) &&
        pl_result_power_capped(change->old) != pl_result_power_capped(change->new))
        fputs("; only one run was power-capped", verdict.file);
    for (int kind = 0; kind < PL_GROWTH_KINDS; kind++)
        if (change->growth[kind] > 0)
            fprintf(verdict.file, "; %s grew %.3g×", growth_names[kind], change->growth[kind]);
    return pl_text_close(&verdict);
}

static void add_row(pl_text_table *table, const pl_change *change)
{
    pl_table_cell(table, "%s", change->name);
    pl_table_time(table, time_of(change->old));
    pl_table_time(table, time_of(change->new));
    pl_table_number(table, change->change + 1, "×");
    if (isnan(change->change))
        pl_table_cell(table, "%s", "");
    else
        pl_table_cell(table, "%+.1f%% (%+.1f to %+.1f)", 100 * change->change, 100 * change->low,
                      100 * change->high);

    char *verdict = verdict_for(change);
    pl_table_cell(table, "%s", verdict);
    free(verdict);
}

static void print_changes(const pl_comparison *comparison, bool all, pl_text_form form, FILE *out)
{
    static const char *const headings[] = {
        "case", "old", "new", "new/old", "change (95% interval)", "verdict"};
    pl_text_table table = pl_table_start("lrrrrl", headings);
    for (int64_t i = 0; i < comparison->count; i++) {
        const pl_change *change = &comparison->changes[i];
        bool ratio_wanted = (all || !comparison->same_device) && !isnan(change->change);
        if (change->kind < PL_ADDED || ratio_wanted || grew(change))
            add_row(&table, change);
    }
    pl_table_finish(&table, form, out);
}

static void print_context(const pl_comparison *comparison, pl_text_form form, FILE *out)
{
    static const char *const headings[] = {"differs in the context", "old", "new"};
    pl_text_table table = pl_table_start("lll", headings);
    json_t *differences = pl_context_differences(comparison->old, comparison->new);
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *difference = json_array_get(differences, i);
        pl_table_cell(&table, "%s", pl_json_get_text(difference, "key"));
        pl_table_cell(&table, "%s", pl_json_get_text(difference, "old"));
        pl_table_cell(&table, "%s", pl_json_get_text(difference, "new"));
    }
    json_decref(differences);
    pl_table_finish(&table, form, out);
}

static void print_summary(const pl_comparison *comparison, FILE *out)
{
    const char *separator = "";
    for (pl_change_kind kind = 0; kind < PL_CHANGE_KINDS; kind++) {
        if (!comparison->count_of[kind])
            continue;
        fprintf(out, "%s%lld %s", separator, (long long)comparison->count_of[kind],
                kinds[kind].word);
        separator = ", ";
    }
    fputc('.', out);
    if (comparison->timed)
        fprintf(out, " Geometric mean of new/old: %.3f.", 1 + comparison->mean);
    else
        fputs(" No case has a time in both records.", out);
    if (comparison->run_noise > comparison->threshold)
        fprintf(
            out,
            " The runs differ by %.0f%% of noise, which can hide a slowdown; is the machine busy?",
            100 * comparison->run_noise);
    if (!comparison->same_device)
        fputs(" The devices differ, so these are ratios and not regressions.", out);
    fputc('\n', out);
}

void pl_comparison_print(const pl_comparison *comparison, bool all, pl_text_form form, FILE *out)
{
    print_changes(comparison, all, form, out);
    print_context(comparison, form, out);
    print_summary(comparison, out);
}

static json_t *change_json(const pl_change *change)
{
    json_t *entry = json_pack("{s:s}", "name", change->name);
    json_object_set_new(entry, "change", pl_json_number(change->change));
    json_object_set_new(entry, "low", pl_json_number(change->low));
    json_object_set_new(entry, "high", pl_json_number(change->high));
    json_object_set_new(entry, "old_time", pl_json_number(time_of(change->old)));
    json_object_set_new(entry, "new_time", pl_json_number(time_of(change->new)));
    if (*change->phase)
        json_object_set_new(entry, "phase", json_string(change->phase));
    if (change->new && * change->new->reason)
        json_object_set_new(entry, "reason", json_string(change->new->reason));
    for (int kind = 0; kind < PL_GROWTH_KINDS; kind++)
        if (change->growth[kind] > 0)
            json_object_set_new(entry, growth_names[kind], pl_json_number(change->growth[kind]));
    return entry;
}

json_t *pl_comparison_json(const pl_comparison *comparison)
{
    json_t *summary = json_pack(
        "{s:b, s:b, s:f, s:o, s:f, s:o}", "red", pl_comparison_red(comparison), "same_device",
        comparison->same_device, "threshold", comparison->threshold, "mean_change",
        pl_json_number(comparison->mean), "run_noise", comparison->run_noise, "context",
        pl_context_differences(comparison->old, comparison->new));
    for (pl_change_kind kind = 0; kind < PL_CHANGE_KINDS; kind++)
        json_object_set_new(summary, kinds[kind].list, json_array());
    json_object_set_new(summary, "grown", json_array());
    for (int64_t i = 0; i < comparison->count; i++) {
        const pl_change *change = &comparison->changes[i];
        json_array_append_new(json_object_get(summary, kinds[change->kind].list),
                              change_json(change));
        if (grew(change))
            json_array_append_new(json_object_get(summary, "grown"), change_json(change));
    }
    return summary;
}
