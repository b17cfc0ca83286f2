/* Sorts cases, and walks them in runs that belong together. */
#include "plots/listing.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static int listing_order(const void *left, const void *right)
{
    const pl_result *a = *(const pl_result *const *)left, *b = *(const pl_result *const *)right;
    int order = strcmp(a->operation, b->operation);
    order = order ? order : strcmp(b->precision, a->precision);
    order = order ? order : strverscmp(a->problem, b->problem);
    return order ? order : strcmp(a->solver, b->solver);
}

void pl_sort_cases(pl_cases cases)
{
    qsort((void *)cases.items, (size_t)cases.count, sizeof(pl_result *), listing_order);
}

pl_cases pl_listing(const pl_record_view *view)
{
    pl_cases cases = {PL_NEW(const pl_result *, view->count), view->count};
    for (int64_t i = 0; i < view->count; i++)
        cases.items[i] = &view->results[i];
    pl_sort_cases(cases);
    return cases;
}

bool pl_same_operation(const pl_result *a, const pl_result *b)
{
    return strcmp(a->operation, b->operation) == 0;
}

bool pl_same_group(const pl_result *a, const pl_result *b)
{
    return pl_same_operation(a, b) && strcmp(a->precision, b->precision) == 0;
}

bool pl_same_problem(const pl_result *a, const pl_result *b)
{
    return pl_same_group(a, b) && strcmp(a->problem, b->problem) == 0;
}

pl_cases pl_take_alike(pl_cases *rest, bool (*alike)(const pl_result *a, const pl_result *b))
{
    pl_cases taken = {rest->items, 0};
    while (taken.count < rest->count && alike(taken.items[0], taken.items[taken.count]))
        taken.count++;
    *rest = (pl_cases){rest->items + taken.count, rest->count - taken.count};
    return taken;
}
