/* Holds the readers to their promises on any bytes: a refusal names its file, a problem is safe to
 * use, and a graph that is written back is read again. */
#include "tests/fuzz/readers.h"

#include "common/memory.h"
#include "problems/formats/write_graph.h"
#include "problems/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) require(condition, #condition)

static const char separator[] = "\n--\n";
static const char *const matrix_names[PL_MAX_DOCUMENTS] = {"input.mtx", "input_b.mtx"};
static const char *const text_names[] = {"cameras.txt", "images.txt", "points3D.txt", "frames.txt",
                                         "rigs.txt"};
static const char *const binary_names[] = {"cameras.bin", "images.bin", "points3D.bin",
                                           "frames.bin", "rigs.bin"};

static char folder[] = P_tmpdir "/plumbline-XXXXXX";
static pl_error error;

typedef struct part {
    const uint8_t *bytes;
    size_t size;
} part;

static void require(bool holds, const char *promise)
{
    if (holds)
        return;
    fprintf(stderr, "broken: %s\nlast message: %s\n", promise, error.message);
    abort();
}

static char *path_of(const char *name)
{
    return pl_format("%s/%s", folder, name);
}

static void save(const char *name, part content)
{
    char *path = path_of(name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(content.bytes, 1, content.size, file) == content.size);
    REQUIRE(fclose(file) == 0);
    free(path);
}

static void discard(const char *name)
{
    char *path = path_of(name);
    unlink(path);
    free(path);
}

static void remove_folder(void)
{
    rmdir(folder);
}

static int split(part rest, part parts[PL_MAX_DOCUMENTS])
{
    int count = 0;
    for (; count + 1 < PL_MAX_DOCUMENTS; count++) {
        const uint8_t *end = memmem(rest.bytes, rest.size, separator, strlen(separator));
        if (!end)
            break;
        parts[count] = (part){rest.bytes, end - rest.bytes};
        rest = (part){end + strlen(separator), rest.size - parts[count].size - strlen(separator)};
    }
    parts[count] = rest;
    return count + 1;
}

static void require_finite(const double *values, int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        REQUIRE(isfinite(values[k]));
}

static void require_indices(const int32_t *indices, int64_t count, int64_t limit)
{
    for (int64_t k = 0; k < count; k++)
        REQUIRE(indices[k] >= 0 && indices[k] < limit);
}

static void inspect_matrix(const pl_problem *problem)
{
    const pl_sparse *a = &problem->sparse;
    require_finite(problem->dense.values, problem->dense.rows * problem->dense.cols);
    require_finite(a->values, a->blocks);
    require_indices(a->column, a->blocks, a->block_cols);
    require_finite(problem->rhs.values, problem->rhs.rows * problem->rhs.cols);
    REQUIRE(!problem->rhs.values || problem->rhs.rows == pl_problem_rows(problem));
    pl_problem_is_symmetric(problem);
}

static void inspect_graph(const pl_graph *graph)
{
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    pl_group_id seen = pl_is_pose_graph(graph->model) ? PL_POSES : PL_POINTS;
    require_indices(graph->first, graph->factors, graph->group[PL_POSES].count);
    require_indices(graph->second, graph->factors, graph->group[seen].count);
    require_finite(graph->measurements, graph->factors * sizes.measurement);
    require_finite(graph->information, graph->factors * sizes.information);
    for (pl_group_id g = 0; g < PL_GROUPS; g++)
        require_finite(graph->group[g].values, pl_group_numbers(graph, g));
    if (graph->model == PL_COLMAP_SCENE)
        require_indices(graph->lens_index, graph->group[PL_POSES].count,
                        graph->group[PL_LENSES].count);
}

static void write_and_read_again(pl_problem *problem, const char *path)
{
    const pl_graph *graph = &problem->graph;
    double *point_errors = PL_NEW(double, graph->group[PL_POINTS].count);
    REQUIRE(pl_write_graph(problem, point_errors, path, &error));
    free(point_errors);
    pl_problem *again = pl_problem_read(path, &error);
    REQUIRE(again != NULL);
    pl_problem_make_graph(again);
    REQUIRE(again->graph.factors == graph->factors);
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        REQUIRE(again->graph.group[g].count == graph->group[g].count);
        for (int64_t k = 0; k < pl_group_numbers(graph, g); k++)
            REQUIRE(again->graph.group[g].values[k] == graph->group[g].values[k]);
    }
    pl_problem_destroy(again);
}

static void inspect_refusal(void)
{
    REQUIRE(error.code == PL_EXIT_USAGE);
    REQUIRE(strncmp(error.message, folder, strlen(folder)) == 0);
}

static void read_problem(const char *path)
{
    pl_problem *problem = pl_problem_read(path, &error);
    if (!problem) {
        inspect_refusal();
    } else if (pl_problem_is_matrix(problem)) {
        inspect_matrix(problem);
    } else {
        pl_problem_make_graph(problem);
        inspect_graph(&problem->graph);
        write_and_read_again(problem, path);
    }
    pl_problem_destroy(problem);
}

/* A suite may include any path, and the fuzzer is to stay in its folder. */
static void read_suite(const char *path, part text)
{
    pl_suite suite = {0};
    if (!memchr(text.bytes, '/', text.size) && !pl_suite_load(path, &suite, &error))
        inspect_refusal();
    pl_suite_free(&suite);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static bool started;
    if (!started)
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    started = true;

    part parts[PL_MAX_DOCUMENTS];
    int count = split((part){bytes, size}, parts);
    const char *const *names = matrix_names;
    if (count > 2)
        names = memchr(parts[0].bytes, 0, parts[0].size) ? binary_names : text_names;
    for (int i = 0; i < count; i++)
        save(names[i], parts[i]);

    char *path = path_of(count > 2 ? "" : names[0]);
    if (count == 1 && size >= strlen("#suite") && memcmp(bytes, "#suite", strlen("#suite")) == 0)
        read_suite(path, parts[0]);
    else
        read_problem(path);
    free(path);
    for (int i = 0; i < count; i++)
        discard(names[i]);
    return 0;
}
