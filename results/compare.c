/* Pairs the cases of two records, and decides which changes are more than noise. */
#include "results/compare.h"

#include "common/json.h"
#include "common/memory.h"
#include "results/context.h"
#include "results/movement.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* The chances that noise makes any case of a run slower, or the main phase of one. Together they
 * stay under the 1% that is promised. */
static const double false_alarm = 0.005, false_phase_alarm = 0.0025;

/* A wider scatter is taken for real changes, so that many of them cannot hide each other. */
static const double most_run_noise = 0.03;

/* A time on a GPU lies between two events, each of which CUDA resolves to half a microsecond. A
 * launch drifts by about as much from run to run. */
static const double least_gpu_change_ms = 0.001;

/* Gives the kind of each case that the new record lacks: its absence is a fault if the new run
 * asked for it. */
static void judge_absences(pl_comparison *comparison)
{
    const pl_record_view *old = comparison->old, *new = comparison->new;
    regex_t filter;
    const char *pattern = pl_json_get_text(new->context, "filter");
    bool filtered = regcomp(&filter, pattern, REG_EXTENDED | REG_NOSUB) == 0;
    bool same_cases = pl_context_same_cases(old, new);
    for (int64_t i = 0; i < comparison->count; i++) {
        pl_change *change = &comparison->changes[i];
        if (change->new)
            continue;
        bool selected = same_cases && !(filtered && regexec(&filter, change->name, 0, NULL, 0));
        bool ran = change->old->status != PL_RESULT_SKIP;
        change->kind = selected && ran ? PL_VANISHED : PL_LEFT_OUT;
    }
    if (filtered)
        regfree(&filter);
}

static pl_change_kind kind_by_status(const pl_result *old, const pl_result *new, bool same_device)
{
    if (pl_result_failed(new))
        return pl_result_red(new) && !(old && pl_result_red(old)) ? PL_NEWLY_FAILING
                                                                  : PL_STILL_FAILING;
    bool ran_before = old && old->status != PL_RESULT_SKIP;
    if (new->status == PL_RESULT_SKIP)
        return ran_before && same_device ? PL_VANISHED : PL_LEFT_OUT;
    if (!ran_before)
        return PL_ADDED;
    if (pl_result_failed(old))
        return PL_FIXED;
    return same_device && !pl_result_is_reference(new) ? PL_UNCHANGED : PL_RATIO_ONLY;
}

/* The ratio, if it is at least `factor` and the rise is more than `rise`; else 0. */
static double growth(double was, double is, double factor, double rise)
{
    return is >= factor * was && is - was > rise ? is / was : 0;
}

static double row_growth(const pl_change *change, const char *key, double rise)
{
    return growth(pl_json_get_number(change->old->row, key),
                  pl_json_get_number(change->new->row, key), 1.05, rise);
}

/* Rounding errors come and go by small factors, and far below their limit they mean nothing. */
static void flag_growth(pl_change *change)
{
    const char *name;
    const json_t *metric, *before = json_object_get(change->old->check, "metrics");
    json_object_foreach (json_object_get(change->new->check, "metrics"), name, metric) {
        double grown = growth(pl_json_get_number(json_object_get(before, name), "value"),
                              pl_json_get_number(metric, "value"), 4,
                              pl_json_get_number(metric, "limit") / 100);
        change->growth[PL_ERROR_GROWTH] = fmax(change->growth[PL_ERROR_GROWTH], grown);
    }
    change->growth[PL_ITERATION_GROWTH] = row_growth(change, "solver_iterations", 1);
    change->growth[PL_MEMORY_GROWTH] = row_growth(change, "peak_memory", 4096);
}

static void add_pair(pl_comparison *comparison, const pl_result *old, const pl_result *new)
{
    pl_change *change = &comparison->changes[comparison->count++];
    *change = (pl_change){.name = new ? new->name : old->name, .old = old, .new = new, .phase = ""};
    change->low = change->high = NAN;
    change->change = old && new ? new->time / old->time - 1 : NAN;
    if (new)
        change->kind = kind_by_status(old, new, comparison->same_device);
    if (old && new && change->kind == PL_UNCHANGED) {
        bool timing_run = json_array_size(json_object_get(comparison->new->record, "benchmarks"));
        if (timing_run && pl_result_timed(old) && !new->row)
            change->kind = PL_VANISHED;
        flag_growth(change);
    }
    comparison->timed += !isnan(change->change);
}

static void pair_cases(pl_comparison *comparison)
{
    const pl_record_view *old = comparison->old, *new = comparison->new;
    comparison->changes = PL_NEW(pl_change, old->count + new->count);
    for (int64_t i = 0; i < new->count; i++)
        add_pair(comparison, pl_view_find(old, new->results[i].name), &new->results[i]);
    for (int64_t i = 0; i < old->count; i++)
        if (!pl_view_find(new, old->results[i].name))
            add_pair(comparison, &old->results[i], NULL);
}

/* A product's new values are recorded beside its time, not inside it. */
static bool is_all_solve(const pl_result *result)
{
    return pl_json_get_number(json_object_get(result->row, "phases"), "solve") >=
           (1 - 1e-6) * result->time;
}

/* The phase whose time moved furthest in the direction of the change. */
static const char *phase_that_moved(const pl_change *change)
{
    const json_t *before = json_object_get(change->old->row, "phases"), *time;
    const char *name, *found = "";
    double furthest = 0;
    json_object_foreach (json_object_get(change->new->row, "phases"), name, time) {
        double moved = json_number_value(time) - pl_json_get_number(before, name);
        moved *= copysign(1, change->change);
        bool outside_headline =
            !strcmp(name, "upload") || !strcmp(name, "download") ||
            (!strcmp(name, "values") && is_all_solve(change->new)) ||
            (!strcmp(name, "structure") && strcmp(change->new->operation, "optimize") != 0);
        if (moved > furthest && !outside_headline) {
            furthest = moved;
            found = name;
        }
    }
    return found;
}

static bool has_ratio(const pl_change *change)
{
    return change->old && change->new && !isnan(change->change);
}

/* `movements` has one for each change. This looks at the references, or at the cases under test. */
static pl_uncertainty noise_of(const pl_comparison *comparison, const pl_movement *movements,
                               bool references)
{
    pl_movement *chosen = PL_NEW(pl_movement, comparison->count);
    int64_t count = 0;
    for (int64_t i = 0; comparison->same_device && i < comparison->count; i++) {
        const pl_change *change = &comparison->changes[i];
        if (has_ratio(change) && pl_result_is_reference(change->new) == references)
            chosen[count++] = movements[i];
    }
    pl_uncertainty noise = pl_noise_between_runs(chosen, count);
    free(chosen);
    return noise;
}

static bool ran_on(const pl_record_view *view, const char *kind)
{
    return strcmp(pl_json_get_text(json_object_get(view->context, "device"), "kind"), kind) == 0;
}

/* On the CPU, the references are a control: the same processors, and code that has not changed. */
static pl_uncertainty run_noise(const pl_comparison *comparison, const pl_movement *movements)
{
    pl_uncertainty noise = noise_of(comparison, movements, false);
    noise.variance = fmin(noise.variance, most_run_noise * most_run_noise);
    pl_uncertainty control = noise_of(comparison, movements, true);
    return ran_on(comparison->new, "cpu") && control.variance > noise.variance ? control : noise;
}

/* The gap matters since some cases run at one of two speeds, by the luck of a process. */
static bool is_real(const pl_comparison *comparison, pl_movement moved, pl_uncertainty noise,
                    double alarm)
{
    double margin =
        pl_margin(pl_uncertainty_sum(moved.own, noise), alarm / (double)comparison->timed);
    return fabs(expm1(moved.ratio)) > comparison->threshold &&
           moved.gap > log1p(comparison->threshold / 4) && fabs(moved.ratio) > margin;
}

/* A slower kernel shows most clearly in its own phase. That counts only if the whole time follows,
 * since work may also move from one phase to the other. */
static void judge_time(const pl_comparison *comparison, pl_change *change, pl_movement moved,
                       pl_uncertainty noise)
{
    double margin = pl_margin(pl_uncertainty_sum(moved.own, noise), 0.025);
    change->low = expm1(moved.ratio - margin);
    change->high = expm1(moved.ratio + margin);
    double least_ms = ran_on(comparison->new, "cuda") ? least_gpu_change_ms : 0;
    if (change->kind != PL_UNCHANGED || fabs(moved.ratio) <= margin ||
        fabs(change->new->time - change->old->time) <= least_ms)
        return;

    const char *main_phase;
    pl_movement part = pl_movement_of_main_phase(change->old, change->new, &main_phase);
    if (is_real(comparison, moved, noise, false_alarm))
        change->phase = phase_that_moved(change);
    else if (part.ratio * moved.ratio > 0 && fabs(change->change) > comparison->threshold / 2 &&
             is_real(comparison, part, noise, false_phase_alarm))
        change->phase = main_phase;
    else
        return;
    change->kind = change->change > 0 ? PL_SLOWER : PL_FASTER;
}

static void judge_times(pl_comparison *comparison)
{
    pl_change *changes = comparison->changes;
    pl_movement *movements = PL_NEW(pl_movement, comparison->count);
    double total = 0;
    for (int64_t i = 0; i < comparison->count; i++) {
        if (has_ratio(&changes[i]))
            movements[i] = pl_movement_between(changes[i].old, changes[i].new);
        total += movements[i].ratio;
    }
    pl_uncertainty noise = run_noise(comparison, movements);
    for (int64_t i = 0; i < comparison->count; i++)
        if (has_ratio(&changes[i]))
            judge_time(comparison, &changes[i], movements[i], noise);
    comparison->run_noise = sqrt(noise.variance);
    comparison->mean = comparison->timed ? expm1(total / (double)comparison->timed) : NAN;
    free(movements);
}

static int most_important_first(const void *left, const void *right)
{
    const pl_change *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    bool by_size = a->kind == PL_SLOWER || a->kind == PL_FASTER;
    if (by_size && a->change != b->change)
        return fabs(a->change) > fabs(b->change) ? -1 : 1;
    return strverscmp(a->name, b->name);
}

static bool judged_anything(const pl_comparison *comparison)
{
    const int64_t *count_of = comparison->count_of;
    return count_of[PL_ADDED] + count_of[PL_LEFT_OUT] < comparison->count;
}

pl_comparison *pl_compare(const pl_record_view *old, const pl_record_view *new, double threshold,
                          pl_error *error)
{
    pl_comparison *comparison = PL_NEW(pl_comparison, 1);
    *comparison = (pl_comparison){.old = old, .new = new, .threshold = threshold};
    comparison->same_device = strcmp(old->device, new->device) == 0;
    pair_cases(comparison);
    judge_absences(comparison);
    judge_times(comparison);
    qsort(comparison->changes, (size_t)comparison->count, sizeof(pl_change), most_important_first);
    for (int64_t i = 0; i < comparison->count; i++)
        comparison->count_of[comparison->changes[i].kind]++;
    if (judged_anything(comparison))
        return comparison;
    pl_raise(error, PL_EXIT_USAGE, "%s and %s have no case that ran in both", old->source,
             new->source);
    pl_comparison_destroy(comparison);
    return NULL;
}

void pl_comparison_destroy(pl_comparison *comparison)
{
    if (comparison)
        free(comparison->changes);
    free(comparison);
}

bool pl_comparison_red(const pl_comparison *comparison)
{
    const int64_t *count_of = comparison->count_of;
    return count_of[PL_NEWLY_FAILING] || count_of[PL_VANISHED] || count_of[PL_SLOWER];
}
