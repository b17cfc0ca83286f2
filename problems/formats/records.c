/* What the readers of graphs share: variables that remember their place, and tables of ids. */
#include "problems/formats/records.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void pl_add_slot(pl_document *document, pl_slot slot)
{
    PL_RESERVE(document->slots, document->slot_room, document->slot_count + 1);
    document->slots[document->slot_count++] = slot;
}

double pl_scan_slot(pl_scanner *scanner, const char *what, pl_document *document, pl_group_id group,
                    int64_t entry)
{
    pl_scan_more(scanner);
    int64_t offset = pl_scan_offset(scanner);
    double value = pl_scan_real(scanner, what);
    int32_t length = (int32_t)(pl_scan_offset(scanner) - offset);
    pl_add_slot(document, (pl_slot){offset, length, group, entry, value});
    return value;
}

void pl_take_transcript(pl_scanner *scanner, pl_document *document)
{
    document->bytes = scanner->transcript;
    document->size = scanner->bytes_read;
    scanner->transcript = NULL;
    scanner->transcribing = false;
}

int64_t pl_append_variable(pl_graph *graph, pl_group_id group, int64_t *room)
{
    int64_t index = graph->group[group].count++;
    PL_RESERVE(graph->group[group].values, *room, pl_group_numbers(graph, group));
    memset(pl_variable(graph, group, index), 0,
           pl_variable_size(graph->model, group) * sizeof(double));
    return index;
}

int64_t pl_append_factor(pl_graph *graph, int64_t *room)
{
    if (graph->factors == *room) {
        pl_model_sizes sizes = pl_sizes_of(graph->model);
        int64_t former = *room;
        PL_RESERVE(graph->first, *room, former + 1);
        graph->second = pl_reserve(graph->second, &(int64_t){former}, former + 1, sizeof(int32_t));
        graph->measurements = pl_reserve(graph->measurements, &(int64_t){former}, former + 1,
                                         sizes.measurement * sizeof(double));
        if (sizes.information)
            graph->information = pl_reserve(graph->information, &(int64_t){former}, former + 1,
                                            sizes.information * sizeof(double));
    }
    return graph->factors++;
}

bool pl_is_rotation(const double quaternion[4])
{
    double square = 0;
    for (int i = 0; i < 4; i++)
        square += quaternion[i] * quaternion[i];
    return isnormal(square);
}

void pl_ids_add(pl_ids *ids, int64_t id, int64_t place)
{
    PL_RESERVE(ids->items, ids->room, ids->count + 1);
    ids->items[ids->count] = (pl_id){id, ids->count, place};
    ids->count++;
}

static int by_id(const void *first, const void *second)
{
    const pl_id *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

static int by_id_then_index(const void *first, const void *second)
{
    const pl_id *a = first, *b = second;
    return a->id != b->id ? by_id(a, b) : (a->index > b->index) - (a->index < b->index);
}

const pl_id *pl_ids_sort(pl_ids *ids)
{
    if (ids->count > 0)
        qsort(ids->items, ids->count, sizeof(pl_id), by_id_then_index);
    for (int64_t i = 1; i < ids->count; i++)
        if (ids->items[i].id == ids->items[i - 1].id)
            return &ids->items[i];
    return NULL;
}

int64_t pl_ids_find(const pl_ids *ids, int64_t id)
{
    const pl_id *found =
        ids->count ? bsearch(&(pl_id){.id = id}, ids->items, ids->count, sizeof(pl_id), by_id)
                   : NULL;
    return found ? found->index : -1;
}
