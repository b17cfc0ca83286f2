/* block-schur: one damped Gauss-Newton step, from the blocks of any Jacobian. */
#include "common/memory.h"
#include "harness/operations/jacobian.h"
#include "harness/operations/system.h"
#include "reference/hessian.h"

#include <stdlib.h>

enum { STEP = PL_JACOBIAN_ARRAYS, PART_IN, PART_OUT = PART_IN + PL_SCHUR_PARTS };

typedef struct block_schur {
    int64_t kept;
    pl_damping damping;
    pl_system_answer answer;
    double condition;
    double *part_in[PL_SCHUR_PARTS];
} block_schur;

static bool offered_by(const pl_solver *solver)
{
    return solver->block_schur != NULL;
}

static void consult_reference(pl_task *task, block_schur *data)
{
    const pl_jacobian *jacobian = &task->problem->jacobian;
    pl_normal_answer normal = pl_normal_answer_create(jacobian, false);
    pl_normal_answer_damp(&normal, data->damping);
    pl_block_system *system = data->answer.system =
        pl_block_system_create(jacobian->pattern.variables, data->kept,
                               pl_variable_offsets(&jacobian->pattern), normal.hessian);
    normal.hessian = (pl_columns){0};
    for (int64_t i = 0; i < system->size; i++)
        system->b[i] = normal.finite ? -normal.gradient[i] : NAN;

    pl_system_consult(task, &data->answer);
    if (data->answer.has_blocks) {
        for (int64_t i = 0; i < system->reduced; i++)
            if (pl_jacobian_is_fixed(&jacobian->pattern, system->variable_of[i]))
                normal.diagonal[i] = 0;
        pl_allow_for_cancellation(task, &data->answer.options,
                                  pl_block_survival(system, normal.diagonal));
    }
    pl_normal_answer_free(&normal);
    if (task->expected == PL_NOT_POSITIVE_DEFINITE)
        pl_expect_pivot(task, pl_block_system_certain_pivot(system));
    if (!data->answer.has_blocks)
        return;
    data->condition = pl_block_condition(system);
    for (pl_schur_part part = 0; (int)part < PL_SCHUR_PARTS; part++) {
        data->part_in[part] = pl_random_vector(task, pl_part_names[part], system->reduced);
        pl_block_scale_input(system, part, data->part_in[part]);
        pl_declare_part(task, PART_IN, part, system->reduced, data->part_in[part]);
    }
}

static bool prepare(pl_task *task, pl_error *error)
{
    if (!pl_jacobian_start(task, error))
        return false;
    const pl_jacobian *jacobian = &task->problem->jacobian;
    block_schur *data = task->data = PL_NEW(block_schur, 1);
    data->kept =
        pl_spec_is(&task->spec, "eliminate", "no") ? jacobian->pattern.variables : jacobian->kept;
    if (pl_spec_is(&task->spec, "invalid", "kept"))
        data->kept = 0;
    data->damping = pl_read_damping(&task->spec);
    data->answer.options = pl_read_pcg_options(task);
    pl_declare_vector(task, STEP, "step", PL_OUTPUT, jacobian->pattern.cols, NULL);
    if (task->expected != PL_MISUSE)
        consult_reference(task, data);
    return true;
}

static void release(pl_task *task)
{
    block_schur *data = task->data;
    if (!data)
        return;
    pl_system_answer_free(&data->answer);
    for (int part = 0; part < PL_SCHUR_PARTS; part++)
        free(data->part_in[part]);
    free(data);
}

static pl_status structure(pl_run *run)
{
    const block_schur *data = run->task->data;
    pl_jacobian_pattern pattern = pl_placed_jacobian(run);
    return pl_block_schur_create(run->context, &pattern, data->kept, &run->plan);
}

static pl_status values(pl_run *run)
{
    const block_schur *data = run->task->data;
    pl_status status = pl_set_placed_jacobian(run);
    return status == PL_OK ? pl_damp_for_step(run, data->damping, run->array[STEP]) : status;
}

static pl_status solve(pl_run *run)
{
    const block_schur *data = run->task->data;
    return pl_schur_solve(run->plan, &data->answer.options, run->array[STEP]);
}

static pl_status probe(pl_run *run)
{
    return pl_probe_parts(run, PART_IN);
}

static void judge_fixed(const pl_run *run, const pl_block_system *system, pl_verdict *verdict)
{
    pl_measure motion = {0};
    for (int64_t i = 0; i < system->size; i++)
        if (pl_jacobian_is_fixed(&run->task->problem->jacobian.pattern, system->variable_of[i]))
            motion = pl_worse(motion, (pl_measure){fabs(run->result[STEP][i]), i, 0});
    pl_verdict_measure(verdict, "fixed_motion", motion.value, 0, "entry %lld of the step",
                       (long long)motion.row);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    const block_schur *data = run->task->data;
    if (!data->answer.has_blocks)
        return;
    pl_system_judge(run, &data->answer, &data->damping, run->result[STEP], verdict);
    judge_fixed(run, data->answer.system, verdict);
    for (pl_schur_part part = 0; (int)part < PL_SCHUR_PARTS; part++) {
        if (!run->result[PART_OUT + part])
            continue;
        double limit = pl_direct_limit(run->task, data->condition);
        if (part == PL_SCHUR_PRECONDITIONER)
            limit += pl_preconditioner_allowance(run->task, data->condition);
        pl_measure error = pl_block_part_error(data->answer.system, part, data->part_in[part],
                                               run->result[PART_OUT + part]);
        pl_verdict_measure(verdict, pl_part_names[part], error.value, limit, "variable %lld",
                           (long long)error.row);
    }
}

static const pl_parameter parameters[] = {
    PL_DAMPING_PARAMETERS,
    PL_PCG_PARAMETERS,
    {"eliminate", "yes|no", .help = "whether the points are eliminated (yes)"},
    {"invalid", PL_INVALID_DAMPING "|" PL_INVALID_PCG "|" PL_INVALID_JACOBIAN "|no-damping|kept",
     .help = "a misuse that must be refused"},
    {0},
};

const pl_operation pl_block_schur_operation = {
    .name = "block-schur",
    .parameters = parameters,
    .headline = PL_TIME_VALUES_TO_STATUS,
    .offered_by = offered_by,
    .suits = pl_jacobian_suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = values,
    .solve = solve,
    .probe = probe,
    .judge = judge,
};
