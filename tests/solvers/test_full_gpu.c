/* On a GPU that is really full a solver says so, and works again once there is room. Kernels and
 * libraries load at their first use, so each solver meets the full device before that. */
#include "solvers/device/device.h"
#include "tests/solvers/scenes.h"

enum { MOST_BLOCKS = 1024, ORDER = 2, SKIPPED = 77 };

static const pl_device *device;
static void *blocks[MOST_BLOCKS];
static int block_count;

static void fill_device(void)
{
    for (size_t bytes = (size_t)1 << 40; bytes >= 4096 && block_count < MOST_BLOCKS;) {
        blocks[block_count] = device->allocator.allocate(device->allocator.user, bytes);
        if (blocks[block_count])
            block_count++;
        else
            bytes /= 2;
    }
}

static int empty_device(void **state)
{
    (void)state;
    while (block_count > 0)
        device->allocator.release(device->allocator.user, blocks[--block_count]);
    return 0;
}

static pl_status adjust_scene(pl_context *context)
{
    uint64_t seed = 11;
    test_scene scene = random_scene(&seed, 3, 6, 12);
    pl_nonlinear problem = as_nonlinear(scene);
    pl_status status = pl_optimize(context, &problem, NULL, NULL);
    free_scene(scene);
    return status == PL_NOT_CONVERGED ? PL_OK : status;
}

static pl_status factorize(pl_context *context)
{
    double a[ORDER * ORDER] = {4, 1, 1, 3};
    pl_plan *plan = NULL;
    pl_status status =
        pl_cholesky_create(context, &(pl_dense_shape){PL_F64, ORDER, ORDER, 1, false}, &plan);
    if (status == PL_OK)
        status = pl_factorize(plan, a, ORDER);
    if (status == PL_OK)
        status = pl_wait(plan, NULL);
    pl_plan_destroy(plan);
    return status;
}

/* With room for the small arrays, it is the libraries that find none. */
static void fails_then_recovers(const char *solver, pl_status (*use)(pl_context *), size_t room)
{
    pl_context *context = NULL;
    assert_ok(pl_context_create(pl_find_solver(solver), NULL, &context));
    void *kept_free = room ? device->allocator.allocate(device->allocator.user, room) : NULL;
    fill_device();
    device->allocator.release(device->allocator.user, kept_free);
    assert_int_equal(use(context), PL_OUT_OF_MEMORY);
    assert_mentions(context, room ? "no room on the GPU for cu" : "no room");
    empty_device(NULL);
    assert_ok(use(context));
    pl_context_destroy(context);
}

static void a_scene_that_does_not_fit(void **state)
{
    (void)state;
    fails_then_recovers("tuned", adjust_scene, 0);
}

static void a_library_that_does_not_fit(void **state)
{
    (void)state;
    fails_then_recovers("vendor", factorize, 6 << 20);
}

int main(void)
{
    device = pl_device_for(PL_DEVICE_MEMORY);
    pl_device_info info;
    if (!pl_find_solver("tuned") || device->select(0, &info) != PL_OK) {
        puts("skipped: there is no GPU, or this build has no GPU solvers");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_scene_that_does_not_fit, empty_device),
        cmocka_unit_test_teardown(a_library_that_does_not_fit, empty_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
