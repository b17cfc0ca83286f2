#include "harness/driver/time_table.h"

#include "common/json.h"
#include "common/memory.h"

static const char *const baselines[] = {"bare", "vendor", "reference"};

static const pl_case *find_baseline(const pl_selection *selection, const pl_group *group)
{
    for (int b = 0; b < PL_COUNT(baselines); b++)
        for (int i = 0; i < group->count; i++) {
            const pl_case *candidate = &group->cases[i];
            if (candidate->row &&
                strcmp(pl_solver_name(selection, candidate->solver), baselines[b]) == 0)
                return candidate;
        }
    return NULL;
}

static void print_group(const pl_selection *selection, const pl_group *group, int width)
{
    const pl_case *baseline = find_baseline(selection, group);
    for (int i = 0; i < group->count; i++) {
        const pl_case *timed = &group->cases[i];
        if (!timed->row)
            continue;
        double time = pl_json_get_number(timed->row, "real_time");
        double iterations = pl_json_get_number(timed->row, "solver_iterations");
        printf("%-*s %11.4f", width, timed->name, time);
        if (iterations > 0)
            printf(" %6.0f", iterations);
        else
            printf(" %6s", "-");
        if (baseline && baseline != timed)
            printf(" %7.2fx %s", pl_json_get_number(baseline->row, "real_time") / time,
                   pl_solver_name(selection, baseline->solver));
        putchar('\n');
    }
}

void pl_print_times(const pl_selection *selection)
{
    int width = 0;
    for (int64_t g = 0; g < selection->count; g++)
        for (int i = 0; i < selection->groups[g].count; i++) {
            const pl_case *timed = &selection->groups[g].cases[i];
            if (timed->row && (int)strlen(timed->name) > width)
                width = (int)strlen(timed->name);
        }
    if (width == 0)
        return;
    printf("%-*s %11s %6s %s\n", width, "case", "median ms", "steps", "speed-up");
    for (int64_t g = 0; g < selection->count; g++)
        print_group(selection, &selection->groups[g], width);
    putchar('\n');
}
