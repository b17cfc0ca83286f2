/* Sums up the speed-ups of the cases that share an operation, precision, solver and baseline. */
#include "results/speedups.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct pair {
    const pl_result *result, *baseline;
} pair;

static int by_row(const void *left, const void *right)
{
    const pair *a = left, *b = right;
    int order = strcmp(a->result->operation, b->result->operation);
    order = order ? order : strcmp(b->result->precision, a->result->precision);
    order = order ? order : strcmp(a->result->solver, b->result->solver);
    return order ? order : strcmp(a->baseline->solver, b->baseline->solver);
}

static void add_row(pl_text_table *table, const pair *pairs, int64_t count)
{
    double total = 0, least = INFINITY, most = 0;
    for (int64_t i = 0; i < count; i++) {
        double speedup = pairs[i].baseline->time / pairs[i].result->time;
        total += log(speedup);
        least = fmin(least, speedup);
        most = fmax(most, speedup);
    }
    pl_table_cell(table, "%s %s", pairs->result->operation, pairs->result->precision);
    pl_table_cell(table, "%s", pairs->result->solver);
    pl_table_cell(table, "%s", pairs->baseline->solver);
    pl_table_cell(table, "%lld", (long long)count);
    pl_table_number(table, exp(total / (double)count), "×");
    pl_table_number(table, least, "×");
    pl_table_number(table, most, "×");
}

pl_text_table pl_speedup_table(const pl_record_view *view)
{
    pair *pairs = PL_NEW(pair, view->count);
    int64_t count = 0;
    for (const pl_result *result = view->results; result < view->results + view->count; result++) {
        const pl_result *baseline = pl_result_timed(result) ? pl_view_baseline(view, result) : NULL;
        bool guards_only =
            baseline && !strcmp(result->solver, "vendor") && !strcmp(baseline->solver, "bare");
        if (baseline && baseline != result && !guards_only && !pl_result_is_reference(result))
            pairs[count++] = (pair){result, baseline};
    }
    qsort(pairs, (size_t)count, sizeof *pairs, by_row);

    static const char *const headings[] = {"operation",      "solver", "over", "cases",
                                           "geometric mean", "least",  "most"};
    pl_text_table table = pl_table_start("lllrrrr", headings);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_row(&pairs[first], &pairs[end]) == 0)
            end++;
        add_row(&table, pairs + first, end - first);
    }
    free(pairs);
    return table;
}
