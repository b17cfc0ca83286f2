/* A plug-in that is the cpu solver's Cholesky, until `--set fault=NAME` makes it misbehave for
 * n >= 21. Faults in loading it are asked for through $ROGUE_TABLE. */
#include "solvers/cpu/cpu.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_FAULTY_SIZE = 21 };

static const char *fault = "";
static int64_t size;

static bool strikes(const char *name)
{
    return size >= FIRST_FAULTY_SIZE && strcmp(fault, name) == 0;
}

static pl_status create(pl_context *context, const pl_dense_shape *shape, void **self)
{
    fault = pl_setting(context, "fault", "");
    size = shape->cols;
    if (strikes("decline"))
        return pl_fail(context, PL_UNSUPPORTED, "n < %d & \"small\" \x01\xff", FIRST_FAULTY_SIZE);
    if (strikes("exhaust"))
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room");
    return pl_cpu_cholesky.create(context, shape, self);
}

static pl_status solve(void *self, int64_t count, const void *b, int64_t ldb, void *x, int64_t ldx)
{
    if (strikes("crash"))
        raise(SIGKILL); /* which no sanitizer intercepts */
    if (strikes("exit"))
        _exit(0);
    while (strikes("hang"))
        pause();
    pl_status status = pl_cpu_cholesky.solve(self, count, b, ldb, x, ldx);
    if (strikes("wrong"))
        ((double *)x)[size - 1] += 1;
    return status;
}

static void finish(pl_context *context)
{
    (void)context;
    if (strikes("close"))
        raise(SIGKILL);
}

const pl_solver *pl_plugin_solver(void)
{
    static const char *const keys[] = {"fault", NULL};
    static pl_dense_ops cholesky;
    static pl_solver solver = {.name = "rogue",
                               .memory = PL_HOST_MEMORY,
                               .capabilities = PL_CAN_F64,
                               .setting_keys = keys,
                               .close = finish,
                               .cholesky = &cholesky};
    const char *table = getenv("ROGUE_TABLE");
    cholesky = pl_cpu_cholesky;
    cholesky.create = create;
    cholesky.solve = solve;
    solver.version = PL_SOLVER_VERSION + (table && strcmp(table, "newer") == 0);
    return table && strcmp(table, "none") == 0 ? NULL : &solver;
}
