/* Reads a pose graph in g2o's format. */
#include "common/memory.h"
#include "problems/formats/formats.h"
#include "problems/formats/records.h"
#include "problems/odometry.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Six printed digits can leave a semidefinite matrix this far from being one. */
static const double INFORMATION_SLACK = 1e-4;

static const char *const vertex_tags[] = {
    [PL_POSES_2D] = "VERTEX_SE2", [PL_POSES_3D] = "VERTEX_SE3:QUAT"};
static const char *const edge_tags[] = {
    [PL_POSES_2D] = "EDGE_SE2", [PL_POSES_3D] = "EDGE_SE3:QUAT"};

typedef struct reader {
    pl_scanner *scanner;
    pl_graph *graph;
    pl_document *document;
    pl_ids vertices, ends, fixes; /* an edge has two ends */
    int64_t pose_room, factor_room;
} reader;

static void read_id(reader *self, pl_ids *ids)
{
    if (ids->count == PL_MAX_DIMENSION)
        pl_scan_fail(self->scanner,
                     "a graph is limited to %" PRId64 " vertices, and half as many edges",
                     PL_MAX_DIMENSION);
    pl_ids_add(ids, pl_scan_integer(self->scanner, "vertex id"), self->scanner->line);
}

static void check_rotation(reader *self, const double *pose)
{
    if (self->graph->model == PL_POSES_3D && !pl_is_rotation(pose + 3))
        pl_scan_fail(self->scanner, "the quaternion is zero or huge, and so is no rotation");
}

static void read_vertex(reader *self)
{
    read_id(self, &self->vertices);
    int64_t index = pl_append_variable(self->graph, PL_POSES, &self->pose_room);
    double *pose = pl_variable(self->graph, PL_POSES, index);
    int size = pl_sizes_of(self->graph->model).pose;
    for (int i = 0; i < size; i++)
        pose[i] = pl_scan_slot(self->scanner, "vertex's pose", self->document, PL_POSES,
                               size * index + i);
    check_rotation(self, pose);
}

static bool is_semidefinite(int size, const double *upper)
{
    double a[6][6];
    for (int i = 0; i < size; i++) {
        for (int j = i; j < size; j++)
            a[i][j] = *upper++;
        a[i][i] *= 1 + INFORMATION_SLACK;
    }
    for (int k = 0; k < size; k++) {
        if (!(a[k][k] >= 0))
            return false;
        for (int i = k + 1; i < size; i++)
            for (int j = i; j < size && a[k][i] != 0; j++)
                a[i][j] -= a[k][i] / a[k][k] * a[k][j];
    }
    return true;
}

static void read_edge(reader *self)
{
    read_id(self, &self->ends);
    read_id(self, &self->ends);
    const pl_id *ends = self->ends.items + self->ends.count - 2;
    if (ends[0].id == ends[1].id)
        pl_scan_fail(self->scanner, "the edge joins vertex %" PRId64 " to itself", ends[0].id);

    pl_model_sizes sizes = pl_sizes_of(self->graph->model);
    int64_t k = pl_append_factor(self->graph, &self->factor_room);
    double *measurement = self->graph->measurements + sizes.measurement * k;
    double *information = self->graph->information + sizes.information * k;
    for (int i = 0; i < sizes.measurement; i++)
        measurement[i] = pl_scan_real(self->scanner, "edge's measurement");
    for (int i = 0; i < sizes.information; i++)
        information[i] = pl_scan_real(self->scanner, "edge's information matrix");
    check_rotation(self, measurement);
    if (!pl_scan_more(self->scanner) && !is_semidefinite(sizes.residual, information))
        pl_scan_fail(self->scanner,
                     "the information matrix is not positive semidefinite (g2o lists "
                     "its upper triangle row by row)");
}

static void read_record(reader *self)
{
    const char *tag = pl_scan_word(self->scanner, "record type");
    if (strcasecmp(tag, "FIX") == 0) {
        do
            read_id(self, &self->fixes);
        while (pl_scan_more(self->scanner));
        return;
    }
    for (pl_model model = PL_POSES_2D; model <= PL_POSES_3D; model++) {
        bool is_vertex = strcasecmp(tag, vertex_tags[model]) == 0;
        if (!is_vertex && strcasecmp(tag, edge_tags[model]) != 0)
            continue;
        if (pl_is_pose_graph(self->graph->model) && self->graph->model != model) {
            pl_scan_fail(self->scanner, "%s mixes poses in the plane with poses in space", tag);
            return;
        }
        self->graph->model = model;
        (is_vertex ? read_vertex : read_edge)(self);
        pl_scan_end_line(self->scanner, is_vertex ? "vertex's pose" : "edge's information matrix");
        return;
    }
    pl_scan_fail(self->scanner,
                 "record type '%.40s' is not supported (those that are: VERTEX_SE2, EDGE_SE2, "
                 "VERTEX_SE3:QUAT, EDGE_SE3:QUAT and FIX)",
                 tag);
}

static void fail_at(reader *self, const pl_id *use, const char *fault)
{
    self->scanner->line = use->place;
    pl_scan_fail(self->scanner, "vertex %" PRId64 " %s", use->id, fault);
}

static int32_t resolve(reader *self, const pl_id *use)
{
    int64_t index = pl_ids_find(&self->vertices, use->id);
    if (index < 0)
        fail_at(self, use, "is not defined in this file");
    return index < 0 ? 0 : (int32_t)index;
}

static void infer_vertices(reader *self)
{
    pl_ids ends = self->ends;
    ends.items = pl_duplicate(ends.items, ends.count, sizeof *ends.items);
    pl_ids_sort(&ends);
    for (int64_t i = 0; i < ends.count; i++)
        if (i == 0 || ends.items[i].id != ends.items[i - 1].id) {
            pl_ids_add(&self->vertices, ends.items[i].id, 0);
            pl_append_variable(self->graph, PL_POSES, &self->pose_room);
        }
    free(ends.items);
}

static void append(pl_document *document, int64_t *room, const char *bytes, int64_t size)
{
    PL_RESERVE(document->bytes, *room, document->size + size);
    memcpy(document->bytes + document->size, bytes, size);
    document->size += size;
}

/* A result needs vertices, so the document gains a line for each in front, with empty slots. */
static void add_vertex_lines(reader *self)
{
    pl_document *document = self->document;
    char *text = document->bytes;
    int64_t size = document->size, room = 0;
    int64_t mark = size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    const char *line_end = memmem(text, size, "\r\n", 2) ? "\r\n" : "\n";
    int numbers = pl_sizes_of(self->graph->model).pose;
    *document = (pl_document){0};
    append(document, &room, text, mark);
    for (int64_t i = 0; i < self->vertices.count; i++) {
        char *start =
            pl_format("%s %" PRId64, vertex_tags[self->graph->model], self->vertices.items[i].id);
        append(document, &room, start, (int64_t)strlen(start));
        free(start);
        for (int k = 0; k < numbers; k++) {
            append(document, &room, " ", 1);
            pl_add_slot(document, (pl_slot){document->size, 0, PL_POSES, numbers * i + k, NAN});
        }
        append(document, &room, line_end, (int64_t)strlen(line_end));
    }
    append(document, &room, text + mark, size - mark);
    free(text);
}

static void check_chained(reader *self)
{
    int size = pl_sizes_of(self->graph->model).pose;
    for (int64_t k = 0; k < pl_group_numbers(self->graph, PL_POSES); k++)
        if (!isfinite(self->graph->group[PL_POSES].values[k]))
            pl_scan_fail(self->scanner, "the edges that lead to vertex %" PRId64 " overflow",
                         self->vertices.items[k / size].id);
}

static void connect(reader *self)
{
    pl_graph *graph = self->graph;
    bool only_edges = self->vertices.count == 0;
    if (only_edges)
        infer_vertices(self);
    const pl_id *repeated = pl_ids_sort(&self->vertices);
    if (repeated)
        fail_at(self, repeated, "is defined twice");
    for (int64_t k = 0; k < graph->factors; k++) {
        graph->first[k] = resolve(self, &self->ends.items[2 * k]);
        graph->second[k] = resolve(self, &self->ends.items[2 * k + 1]);
    }
    for (int64_t i = 0; i < self->fixes.count; i++)
        pl_graph_fix(graph, PL_POSES, resolve(self, &self->fixes.items[i]));
    if (self->fixes.count == 0)
        pl_graph_fix(graph, PL_POSES, self->vertices.items[0].index);
    pl_take_transcript(self->scanner, self->document);
    if (only_edges) {
        pl_chain_poses(graph);
        check_chained(self);
        add_vertex_lines(self);
    }
}

void pl_read_g2o(pl_scanner *scanner, pl_problem *problem)
{
    problem->kind = PL_GRAPH;
    problem->document_count = 1;
    reader self = {.scanner = scanner, .graph = &problem->graph, .document = problem->documents};
    while (pl_scan_seek(scanner))
        read_record(&self);
    if (problem->graph.factors == 0)
        pl_scan_fail(scanner, "the graph has no edges; the file may be cut off");
    if (!scanner->failed)
        connect(&self);
    free(self.vertices.items);
    free(self.ends.items);
    free(self.fixes.items);
}
