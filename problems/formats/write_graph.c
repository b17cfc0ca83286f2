/* Writes a scene or a pose graph in the format that it came in. */
#include "problems/formats/write_graph.h"

#include "common/memory.h"
#include "common/output.h"
#include "problems/formats/number.h"
#include "problems/formats/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void put_number(FILE *file, const char *before, double value)
{
    char text[PL_NUMBER_SIZE];
    fputs_unlocked(before, file);
    fwrite_unlocked(text, 1, pl_print_double(value, text), file);
}

static void put_bal(FILE *file, const pl_graph *graph)
{
    fprintf(file, "%" PRId64 " %" PRId64 " %" PRId64, graph->group[PL_POSES].count,
            graph->group[PL_POINTS].count, graph->factors);
    for (int64_t k = 0; k < graph->factors; k++) {
        fprintf(file, "\n%d %d", graph->first[k], graph->second[k]);
        put_number(file, " ", graph->measurements[PL_PIXEL_SIZE * k]);
        put_number(file, " ", graph->measurements[PL_PIXEL_SIZE * k + 1]);
    }
    for (pl_group_id g = PL_POSES; g <= PL_POINTS; g++)
        for (int64_t i = 0; i < pl_group_numbers(graph, g); i++)
            put_number(file, "\n", graph->group[g].values[i]);
    fputc('\n', file);
}

static void put_little_endian(FILE *file, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    for (size_t i = 0; i < sizeof bits; i++, bits >>= 8)
        fputc_unlocked((int)(bits & 0xFF), file);
}

static void put_document(FILE *file, const pl_document *document, const pl_graph *graph,
                         const double *point_errors)
{
    int64_t done = 0;
    for (int64_t i = 0; i < document->slot_count; i++) {
        const pl_slot *slot = &document->slots[i];
        double value = slot->group == PL_POINT_ERRORS
                           ? point_errors[slot->entry]
                           : graph->group[slot->group].values[slot->entry];
        if (value == slot->value)
            continue;
        fwrite_unlocked(document->bytes + done, 1, slot->offset - done, file);
        if (document->binary)
            put_little_endian(file, value);
        else
            put_number(file, "", value);
        done = slot->offset + slot->length;
    }
    fwrite_unlocked(document->bytes + done, 1, document->size - done, file);
}

static bool is_written(const pl_problem *problem, const char *name)
{
    for (int i = 0; i < problem->document_count; i++)
        if (strcmp(problem->documents[i].name, name) == 0)
            return true;
    return false;
}

/* COLMAP would read these in place of the result, or together with it. */
static bool holds_no_other_model(const pl_problem *problem, const char *folder, pl_error *error)
{
    const char *rivals[] = {"cameras.bin",
                            problem->documents[0].binary ? "frames.bin" : "frames.txt"};
    bool ok = true;
    for (int64_t i = 0; i < PL_COUNT(rivals) && ok; i++) {
        char *path = pl_format("%s/%s", folder, rivals[i]);
        char *rival = is_written(problem, rivals[i]) ? NULL : pl_find_packed(path);
        if (rival)
            ok = pl_raise(
                error, PL_EXIT_USAGE,
                "%s belongs to another model, and would hide the result; name another folder",
                rival);
        free(rival);
        free(path);
    }
    return ok;
}

bool pl_graph_writable(const pl_problem *problem, const char *path, pl_error *error)
{
    if (problem->graph.model != PL_COLMAP_SCENE)
        return pl_sink_possible(path, error);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        return pl_raise(error, PL_EXIT_USAGE, "%s is a file, and a COLMAP model needs a folder",
                        path);
    return pl_folder_possible(path, error) && holds_no_other_model(problem, path, error);
}

/* No file is moved into place until all have been written. */
static bool write_model(const pl_problem *problem, const double *point_errors, const char *folder,
                        pl_error *error)
{
    pl_output outputs[PL_MAX_DOCUMENTS];
    int opened = 0;
    bool ok = pl_graph_writable(problem, folder, error) && pl_make_folder(folder, error);
    while (ok && opened < problem->document_count) {
        const pl_document *document = &problem->documents[opened];
        char *path = pl_format("%s/%s", folder, document->name);
        ok = pl_output_open(&outputs[opened], path, error);
        if (ok) {
            FILE *file = outputs[opened++].file;
            put_document(file, document, &problem->graph, point_errors);
            if (fflush(file) != 0 || ferror(file))
                ok =
                    pl_raise(error, PL_EXIT_MACHINE, "%s: cannot write: %s", path, strerror(errno));
        }
        free(path);
    }
    for (int i = 0; i < opened; i++)
        if (ok)
            ok = pl_output_commit(&outputs[i], error);
        else
            pl_output_abandon(&outputs[i]);
    return ok;
}

bool pl_write_graph(const pl_problem *problem, const double *point_errors, const char *path,
                    pl_error *error)
{
    if (problem->graph.model == PL_COLMAP_SCENE)
        return write_model(problem, point_errors, path, error);
    pl_sink sink;
    if (!pl_sink_open(&sink, path, error))
        return false;
    if (problem->graph.model == PL_BAL_SCENE)
        put_bal(sink.file, &problem->graph);
    else
        put_document(sink.file, problem->documents, &problem->graph, point_errors);
    return pl_sink_commit(&sink, error);
}
