/* A plug-in that is part of the cpu solver, until `--set fault=NAME` makes it misbehave: its
 * Cholesky only for n >= 21. Faults in loading it are asked for through $ROGUE_TABLE. */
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
        exit(0);
    while (strikes("hang"))
        pause();
    pl_status status = pl_cpu_cholesky.solve(self, count, b, ldb, x, ldx);
    if (strikes("wrong"))
        ((double *)x)[size - 1] += 1;
    return status;
}

static pl_status create_schur(pl_context *context, const pl_scene_pattern *pattern, void **self)
{
    fault = pl_setting(context, "fault", "");
    size = pattern->cameras * PL_CAMERA_SIZE;
    return pl_cpu_schur.create(context, pattern, self);
}

static pl_status solve_schur(void *self, const pl_pcg_options *options, void *step)
{
    pl_status status = pl_cpu_schur.solve(self, options, step);
    if (strikes("wild"))
        ((double *)step)[0] = 1e20;
    return status;
}

static pl_status optimize(pl_context *context, const pl_nonlinear *problem,
                          const pl_optimize_options *options, pl_summary *summary)
{
    const char *name = pl_setting(context, "fault", "");
    double *camera = problem->poses.values;
    pl_status status = pl_cpu_optimize(context, problem, options, summary);
    if (status == PL_NOT_FINITE && strcmp(name, "spoil") == 0) {
        camera[0] = 7;
        return PL_BREAKDOWN;
    }
    if (strcmp(name, "dead-end") == 0) { /* the cost stays finite, but J'J overflows */
        camera[6] = 1e-200;
        camera[7] = 1e200;
    }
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
    static pl_schur_ops schur;
    static pl_solver solver = {.name = "rogue",
                               .memory = PL_HOST_MEMORY,
                               .capabilities = PL_CAN_F64,
                               .setting_keys = keys,
                               .close = finish,
                               .cholesky = &cholesky,
                               .schur = &schur,
                               .optimize = optimize};
    const char *table = getenv("ROGUE_TABLE");
    cholesky = pl_cpu_cholesky;
    cholesky.create = create;
    cholesky.solve = solve;
    schur = pl_cpu_schur;
    schur.create = create_schur;
    schur.solve = solve_schur;
    solver.version = PL_SOLVER_VERSION + (table && strcmp(table, "newer") == 0);
    return table && strcmp(table, "none") == 0 ? NULL : &solver;
}
