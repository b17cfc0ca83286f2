/* pl_optimize when it cannot succeed: each allocation failing in turn, and indefinite information.
 *
 * The linker sends the library's own calls of calloc and realloc here, beside its allocator's. */
#include "tests/solvers/scenes.h"

enum { POSES = 60, MOST_NUMBERS = 1024, NEVER = -1 };

static int allocations, failing_allocation = NEVER, live_arrays;

static bool next_fails(void)
{
    return allocations++ == failing_allocation;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes);
void *__wrap_realloc(void *memory, size_t bytes);

void *__wrap_calloc(size_t count, size_t size)
{
    return next_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    return next_fails() ? NULL : __real_realloc(memory, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void *allocate(void *user, size_t bytes)
{
    (void)user;
    void *memory = NULL;
    if (next_fails() || posix_memalign(&memory, 256, bytes) != 0)
        return NULL;
    live_arrays++;
    return memory;
}

static void release(void *user, void *memory)
{
    (void)user;
    live_arrays -= memory != NULL;
    free(memory);
}

/* Takes one step on a copy of the poses, which only a step may change. */
static pl_status step_once(pl_nonlinear problem, int failing)
{
    const void *start = problem.poses.values;
    size_t bytes = problem.poses.count * pl_sizes_of(problem.model).pose * sizeof(double);
    double poses[MOST_NUMBERS];
    problem.poses.values = memcpy(poses, start, bytes);
    pl_optimize_options options = pl_optimize_defaults();
    options.max_steps = 1;

    pl_context *context = NULL;
    allocations = 0;
    failing_allocation = failing;
    pl_status status = pl_context_create(
        pl_find_solver("cpu"), &(pl_context_options){.allocator = {allocate, release}}, &context);
    if (status == PL_OK)
        status = pl_optimize(context, &problem, &options, NULL);
    failing_allocation = NEVER;
    if (status == PL_OUT_OF_MEMORY) {
        assert_mentions(context, "room");
        assert_memory_equal(poses, start, bytes);
    }
    pl_context_destroy(context);
    assert_int_equal(live_arrays, 0);
    return status;
}

static void fail_each_allocation(pl_nonlinear problem)
{
    assert_int_equal(step_once(problem, NEVER), PL_NOT_CONVERGED);
    for (int left = allocations - 1; left >= 0; left--)
        assert_int_equal(step_once(problem, left), PL_OUT_OF_MEMORY);
}

typedef struct ring {
    double poses[POSES][3], measurements[POSES][3], information[POSES][6];
    int32_t first[POSES], second[POSES];
} ring;

static pl_nonlinear make_ring(ring *graph)
{
    *graph = (ring){0};
    for (int i = 0; i < POSES; i++) {
        graph->first[i] = i;
        graph->second[i] = (i + 1) % POSES;
        graph->poses[i][0] = i;
        graph->measurements[i][0] = 1;
        graph->information[i][0] = graph->information[i][3] = graph->information[i][5] = 1;
    }
    return (pl_nonlinear){.model = PL_POSES_2D,
                          .poses = {POSES, graph->poses},
                          .factors = POSES,
                          .first = graph->first,
                          .second = graph->second,
                          .measurements = graph->measurements,
                          .information = graph->information};
}

static void each_allocation_of_a_graph_may_fail(void **state)
{
    (void)state;
    ring graph;
    fail_each_allocation(make_ring(&graph));
}

static void each_allocation_of_a_scene_may_fail(void **state)
{
    (void)state;
    uint64_t seed = 3;
    test_scene scene = random_scene(&seed, 4, 20, 80);
    fail_each_allocation(as_nonlinear(scene));

    for (int i = 0; i < scene.reduced; i += PL_CAMERA_SIZE) { /* a distant scene is copied */
        memset(scene.numbers + i, 0, 3 * sizeof(double));
        scene.numbers[i + 3] -= 1e6;
    }
    for (int i = scene.reduced; i < scene.unknowns; i += PL_POINT_SIZE)
        scene.numbers[i] += 1e6;
    fail_each_allocation(as_nonlinear(scene));
    free_scene(scene);
}

static void information_must_be_semidefinite(void **state)
{
    const double indefinite[][6] = {
        {-5, 0, 0, 1, 0, 1}, {1, 2, 0, 1, 0, 1}, {1, 0, 2, 0, 0, 1.5}, {0, 1, 0, 1, 0, 1}};
    const double singular[][6] = {{0}, {1, 1, 0, 1, 0, 0}, {0.333333, 0.57735, 0, 0.999998, 0, 1}};
    ring graph;
    for (int i = 0; i < COUNT(indefinite); i++) {
        pl_nonlinear problem = make_ring(&graph);
        memcpy(graph.information[7], indefinite[i], sizeof *indefinite);
        assert_int_equal(pl_optimize(*state, &problem, NULL, NULL), PL_MISUSE);
        assert_mentions(*state, "factor 7");
    }
    for (int i = 0; i < COUNT(singular); i++) {
        pl_nonlinear problem = make_ring(&graph);
        memcpy(graph.information[7], singular[i], sizeof *singular);
        assert_int_equal(step_once(problem, NEVER), PL_NOT_CONVERGED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_of_a_graph_may_fail),
        cmocka_unit_test(each_allocation_of_a_scene_may_fail),
        cmocka_unit_test(information_must_be_semidefinite),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
