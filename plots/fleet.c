/* Sorts the shown records by device. */
#include "plots/fleet.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static pl_member *find_or_add(pl_fleet *fleet, const char *name, int most_views)
{
    for (int i = 0; i < fleet->count; i++)
        if (strcmp(fleet->members[i].name, name) == 0)
            return &fleet->members[i];
    fleet->members[fleet->count] = (pl_member){name, PL_NEW(const pl_record_view *, most_views), 0};
    return &fleet->members[fleet->count++];
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const pl_member *)left)->name, ((const pl_member *)right)->name);
}

static pl_cases list_cases(const pl_shown *shown, int count)
{
    int64_t room = 0, listed = 0;
    for (int i = 0; i < count; i++)
        room += shown[i].view->count;
    pl_cases cases = {PL_NEW(const pl_result *, room), 0};
    for (int i = 0; i < count; i++) {
        for (int64_t k = 0; k < shown[i].view->count; k++) {
            const pl_result *result = &shown[i].view->results[k];
            if (pl_result_timed(result) && !pl_result_is_reference(result))
                cases.items[listed++] = result;
        }
    }
    pl_sort_cases((pl_cases){cases.items, listed});
    for (int64_t i = 0; i < listed; i++)
        if (i == 0 || strcmp(cases.items[i]->name, cases.items[i - 1]->name) != 0)
            cases.items[cases.count++] = cases.items[i];
    return cases;
}

pl_fleet pl_fleet_gather(const pl_shown *shown, int count)
{
    pl_fleet fleet = {PL_NEW(pl_member, count), 0, list_cases(shown, count)};
    for (int i = count - 1; i >= 0; i--) {
        if (!*shown[i].view->device || !pl_view_has_times(shown[i].view))
            continue;
        pl_member *member = find_or_add(&fleet, shown[i].view->device, count);
        member->views[member->view_count++] = shown[i].view;
    }
    qsort(fleet.members, (size_t)fleet.count, sizeof(pl_member), by_name);
    return fleet;
}

void pl_fleet_release(pl_fleet *fleet)
{
    for (int i = 0; i < fleet->count; i++)
        free((void *)fleet->members[i].views);
    free(fleet->members);
    free((void *)fleet->cases.items);
}

const pl_record_view *pl_member_record(const pl_member *member, const char *name)
{
    for (int i = 0; i < member->view_count; i++)
        if (pl_view_find(member->views[i], name))
            return member->views[i];
    return member->views[0];
}

const pl_result *pl_member_result(const pl_member *member, const char *name)
{
    return pl_view_find(pl_member_record(member, name), name);
}

const pl_result *pl_member_fastest(const pl_member *member, pl_cases cases)
{
    const pl_result *best = NULL;
    for (int64_t i = 0; i < cases.count; i++) {
        const pl_result *result = pl_member_result(member, cases.items[i]->name);
        if (result && pl_result_timed(result) && (!best || result->time < best->time))
            best = result;
    }
    return best;
}
