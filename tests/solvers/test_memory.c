/* Every operation's use of memory: staging for a device solver, and each allocation failing in
 * turn.
 *
 * The cpu solver stands in for a device solver. This file replaces the library's list of devices
 * with one whose "device memory" is the host's, and whose copies are counted and can fail. */
#include "solvers/cpu/cpu.h"
#include "solvers/device/device.h"
#include "tests/solvers/scenes.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        pl_status status = (call);                                                                 \
        if (status != PL_OK)                                                                       \
            return status;                                                                         \
    } while (0)

enum { OUTPUTS = 128, NEVER = -1 };

static struct {
    int allocations, copies, live;
    int failing_allocation, failing_copy;
    int allocations_at_create;
} counts;

static void *allocate(void *user, size_t bytes)
{
    if (counts.allocations++ == counts.failing_allocation)
        return NULL;
    counts.live++;
    return memset(pl_host_device.allocator.allocate(user, bytes), 0xFF, bytes);
}

static void release(void *user, void *memory)
{
    counts.live -= memory != NULL;
    pl_host_device.allocator.release(user, memory);
}

static pl_status copy(void *stream, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t bytes, size_t count)
{
    if (counts.copies++ == counts.failing_copy)
        return PL_DEVICE_FAULT;
    return pl_host_device.copy(stream, to, to_pitch, from, from_pitch, bytes, count);
}

const pl_device *pl_device_for(pl_memory memory)
{
    static pl_device device;
    (void)memory;
    device = pl_host_device;
    device.allocator = (pl_allocator){allocate, release, NULL};
    device.copy = copy;
    return &device;
}

const pl_solver *const *pl_solvers(void)
{
    static const pl_solver *const solvers[] = {&pl_cpu_solver, NULL};
    return solvers;
}

/* Takes one operation from create to its last call. */
typedef pl_status exercise(pl_context *context, pl_plan **plan, double out[OUTPUTS]);

static test_scene scene;

static pl_status created(pl_status status)
{
    counts.allocations_at_create = counts.allocations;
    return status;
}

static pl_status use_dense(pl_plan *plan, double *out)
{
    double a[] = {4, 1, NAN, 1, 3, NAN};
    const double b[] = {1, 2, NAN, NAN, 3, 4};
    TRY(pl_factorize(plan, a, 3));
    assert_true(a[0] == 4);
    TRY(pl_solve(plan, 2, b, 4, out, 5));
    return pl_solve(plan, 1, b + 4, 2, out + 10, 2);
}

static pl_status cholesky(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_cholesky_create(context, &(pl_dense_shape){PL_F64, 2, 2, 2, false}, plan)));
    return use_dense(*plan, out);
}

static pl_status qr(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_qr_create(context, &(pl_dense_shape){PL_F64, 2, 2, 2, false}, plan)));
    return use_dense(*plan, out);
}

static const int32_t row_start[] = {0, 2, 3};
static const int32_t column[] = {2, 0, 1};
static const pl_sparse_pattern sparse = {PL_F64, 2, 3, 2, 3, 3, row_start, column};

static pl_status use_product(pl_plan *plan, double *out)
{
    TRY(pl_set_values(plan, scene.numbers));
    TRY(pl_multiply(plan, scene.numbers + 9, out, PL_ACCUMULATE));
    return pl_multiply(plan, scene.numbers + 18, out + 10, PL_OVERWRITE);
}

static pl_status spmv(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_spmv_create(context, &sparse, plan)));
    return use_product(*plan, out);
}

static pl_status spmv_t(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_spmv_t_create(context, &sparse, plan)));
    return use_product(*plan, out);
}

static pl_status normal(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_normal_create(context, &sparse, plan)));
    return use_product(*plan, out);
}

static pl_status schur(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_schur_create(context, &scene.pattern, plan)));
    TRY(pl_set_scene(*plan, &scene.values));
    TRY(pl_set_damping(*plan, (pl_damping){PL_DAMP_DIAGONAL, 1}));
    TRY(pl_schur_solve(*plan, NULL, out));
    TRY(pl_schur_apply(*plan, PL_SCHUR_RHS, NULL, out + scene.unknowns));
    return pl_schur_apply(*plan, PL_SCHUR_PRODUCT, scene.numbers,
                          out + scene.unknowns + scene.reduced);
}

/* Two variables of sizes 2 and 3, the second in both factors, with information matrices. */
static const pl_jacobian_pattern jacobian = {PL_F64,
                                             2,
                                             2,
                                             3,
                                             (const int32_t[]){2, 3},
                                             (const int32_t[]){1, 2},
                                             (const int32_t[]){0, 2, 3},
                                             (const int32_t[]){1, 0, 1},
                                             (const int32_t[]){0, 0},
                                             3,
                                             5,
                                             11,
                                             5};

static pl_status set_jacobian(pl_plan *plan)
{
    const double information[] = {2, 3, 1, 1, 3};
    pl_jacobian_values values = {scene.numbers, scene.numbers + 11, information, information};
    TRY(pl_set_jacobian(plan, &values));
    return pl_set_damping(plan, (pl_damping){PL_DAMP_DIAGONAL, 1});
}

static pl_status hessian(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_hessian_create(context, &jacobian, NULL, NULL, plan)));
    TRY(set_jacobian(*plan));
    TRY(pl_hessian_pattern(*plan, out, out + 10));
    TRY(pl_hessian_values(*plan, NULL, out + 20));
    return pl_hessian_values(*plan, out + 30, NULL);
}

static pl_status block_schur(pl_context *context, pl_plan **plan, double *out)
{
    TRY(created(pl_block_schur_create(context, &jacobian, 1, plan)));
    TRY(set_jacobian(*plan));
    return pl_schur_solve(*plan, NULL, out);
}

/* A chain, long enough for a few levels of elimination. */
static pl_status pcg(pl_context *context, pl_plan **plan, double *out)
{
    static int32_t start[OUTPUTS + 1];
    static int32_t neighbour[3 * OUTPUTS];
    static double values[3 * OUTPUTS];
    int count = 0;
    for (int i = 0; i < OUTPUTS; start[++i] = count) {
        for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < OUTPUTS; j++) {
            neighbour[count] = j;
            values[count++] = i == j ? 2 : -1;
        }
    }
    pl_sparse_pattern chain = {PL_F64, OUTPUTS, OUTPUTS, 1, 1, count, start, neighbour};
    TRY(created(pl_pcg_create(context, &chain, plan)));
    TRY(pl_set_values(*plan, values));
    return pl_pcg_solve(*plan, NULL, values, out);
}

static exercise *const exercises[] = {hessian, block_schur, pcg,    cholesky, qr,
                                      spmv,    spmv_t,      normal, schur};

static pl_status run(exercise *use, pl_memory solver_memory, int failing_allocation,
                     int failing_copy, double out[OUTPUTS])
{
    pl_solver solver = pl_cpu_solver;
    pl_context *context = NULL;
    pl_plan *plan = NULL;
    solver.memory = solver_memory;
    memset(&counts, 0, sizeof counts);
    counts.failing_allocation = failing_allocation;
    counts.failing_copy = failing_copy;
    for (int i = 0; i < OUTPUTS; i++)
        out[i] = i;
    assert_ok(pl_context_create(&solver, NULL, &context));
    pl_status status = use(context, &plan, out);
    if (status == PL_OK)
        assert_ok(pl_wait(plan, NULL));
    else
        assert_mentions(context, status == PL_OUT_OF_MEMORY ? "no room" : "copying");
    pl_plan_destroy(plan);
    pl_context_destroy(context);
    assert_int_equal(counts.live, 0);
    assert_int_equal(counts.allocations, counts.allocations_at_create);
    return status;
}

static void staging_changes_no_result(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT(exercises); i++) {
        double direct[OUTPUTS];
        double staged[OUTPUTS];
        assert_ok(run(exercises[i], PL_HOST_MEMORY, NEVER, NEVER, direct));
        assert_int_equal(counts.copies, 0);
        assert_ok(run(exercises[i], PL_DEVICE_MEMORY, NEVER, NEVER, staged));
        assert_true(counts.copies > 0);
        assert_memory_equal(direct, staged, sizeof direct);
    }
}

static void each_allocation_and_copy_may_fail(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT(exercises); i++) {
        double out[OUTPUTS];
        assert_ok(run(exercises[i], PL_DEVICE_MEMORY, NEVER, NEVER, out));
        int allocations = counts.allocations;
        int copies = counts.copies;
        for (int k = 0; k < allocations; k++)
            assert_int_equal(run(exercises[i], PL_DEVICE_MEMORY, k, NEVER, out), PL_OUT_OF_MEMORY);
        for (int k = 0; k < copies; k++)
            assert_int_equal(run(exercises[i], PL_DEVICE_MEMORY, NEVER, k, out), PL_DEVICE_FAULT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(staging_changes_no_result),
        cmocka_unit_test(each_allocation_and_copy_may_fail),
    };
    uint64_t seed = 11;
    scene = random_scene(&seed, 3, 6, 12);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free_scene(scene);
    return failures;
}
