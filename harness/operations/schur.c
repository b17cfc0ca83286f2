/* schur: one damped Gauss-Newton step of bundle adjustment. */
#include "reference/schur.h"

#include "common/memory.h"
#include "harness/operations/iterative.h"

#include <stdlib.h>

/* A part's input and output are at PART_IN + part and PART_OUT + part. */
enum {
    CAMERA_INDEX,
    POINT_INDEX,
    CAMERAS,
    POINTS,
    PIXELS,
    STEP,
    PART_IN,
    PART_OUT = PART_IN + PL_SCHUR_PARTS
};

typedef struct schur {
    pl_damping damping;
    pl_pcg_options options;
    pl_schur_answer answer;
    pl_outcome jacobi; /* of the reference's PCG, where block-Jacobi is asked for */
    double *part_in[PL_SCHUR_PARTS];
} schur;

static bool offered_by(const pl_solver *solver)
{
    return solver->schur != NULL;
}

static bool suits(const pl_problem *problem)
{
    return problem->kind == PL_SCENE;
}

static void spoil_indices(const pl_spec *spec, pl_scene *scene)
{
    int64_t last = scene->observation_count - 1;
    if (pl_spec_is(spec, "invalid", "camera-index") && last >= 0)
        scene->camera_index[last] = (int32_t)scene->camera_count;
    if (pl_spec_is(spec, "invalid", "point-index") && last >= 0)
        scene->point_index[last] = -1;
}

static void declare_scene(pl_task *task, const pl_scene *scene)
{
    int64_t cameras = PL_CAMERA_SIZE * scene->camera_count;
    int64_t points = PL_POINT_SIZE * scene->point_count, views = scene->observation_count;
    pl_declare_vector(task, CAMERA_INDEX, "camera_index", PL_PATTERN, views, scene->camera_index);
    pl_declare_vector(task, POINT_INDEX, "point_index", PL_PATTERN, views, scene->point_index);
    pl_declare_vector(task, CAMERAS, "cameras", PL_VALUES, cameras, scene->cameras);
    pl_declare_vector(task, POINTS, "points", PL_VALUES, points, scene->points);
    pl_declare_vector(task, PIXELS, "pixels", PL_VALUES, PL_PIXEL_SIZE * views, scene->pixels);
    pl_declare_vector(task, STEP, "step", PL_OUTPUT, cameras + points, NULL);
    task->size = (double)views;
}

static void declare_part(pl_task *task, schur *data, pl_schur_part part)
{
    int64_t size = data->answer.system->size;
    data->part_in[part] = pl_random_vector(task, pl_part_names[part], size);
    pl_schur_scale_input(&data->answer, part, data->part_in[part]);
    pl_declare_part(task, PART_IN, part, size, data->part_in[part]);
}

/* For a generated scene CHOLMOD's step only sets the floor, which is not worth seconds. */
static const double MOST_GENERATED_VIEWS = 5e5;

static void consult_reference(pl_task *task, schur *data)
{
    data->answer = pl_schur_answer_create(&task->problem->scene, data->damping);
    task->expected = data->answer.status;
    if (task->expected == PL_NOT_POSITIVE_DEFINITE)
        pl_expect_pivot(task, pl_schur_certain_pivot(&data->answer));
    if (task->expected != PL_OK)
        return;
    pl_allow_for_cancellation(task, &data->options, pl_schur_survival(&data->answer));
    bool wants_step = task->spec.is_file || task->size <= MOST_GENERATED_VIEWS;
    if (wants_step)
        pl_schur_answer_solve(&data->answer);
    else
        task->note = "a large generated scene, so the verdict rests on the recomputed residual";
    if (wants_step && !data->answer.step) {
        task->note = "CHOLMOD cannot factorise this system in a suite's time or in double "
                     "precision, so the verdict rests on the recomputed residual";
        task->reference_too_slow = true;
    }
    if (data->options.preconditioner == PL_PRECONDITION_BLOCK_JACOBI) {
        double *x = PL_NEW(double, data->answer.system->size);
        task->expected = pl_reduced_pcg(data->answer.system, &data->options, x, &data->jacobi);
        free(x);
    }
    /* In f32 it would only repeat its f64 case, and its own PCG is no method to compare with. */
    task->reference_too_slow |=
        !wants_step &&
        (task->precision == PL_F32 || data->options.preconditioner == PL_PRECONDITION_BLOCK_JACOBI);
    for (pl_schur_part part = 0; (int)part < PL_SCHUR_PARTS; part++)
        declare_part(task, data, part);
}

static bool prepare(pl_task *task, pl_error *error)
{
    if (!suits(task->problem))
        return pl_raise(error, PL_EXIT_USAGE, "schur needs a scene, and this problem is not one");
    schur *data = task->data = PL_NEW(schur, 1);
    data->damping = pl_read_damping(&task->spec);
    data->options = pl_read_pcg_options(task);
    declare_scene(task, &task->problem->scene);
    if (pl_spec_text(&task->spec, "invalid", NULL)) {
        spoil_indices(&task->spec, &task->problem->scene);
        task->expected = PL_MISUSE;
    } else {
        consult_reference(task, data);
    }
    return true;
}

static void release(pl_task *task)
{
    schur *data = task->data;
    if (!data)
        return;
    pl_schur_answer_free(&data->answer);
    for (int part = 0; part < PL_SCHUR_PARTS; part++)
        free(data->part_in[part]);
    free(data);
}

static pl_status structure(pl_run *run)
{
    const pl_scene *scene = &run->task->problem->scene;
    pl_scene_pattern pattern = {run->task->precision,     scene->camera_count,
                                scene->point_count,       scene->observation_count,
                                run->array[CAMERA_INDEX], run->array[POINT_INDEX]};
    return pl_schur_create(run->context, &pattern, &run->plan);
}

static pl_status values(pl_run *run)
{
    const schur *data = run->task->data;
    const pl_spec *spec = &run->task->spec;
    pl_scene_values scene = {run->array[CAMERAS], run->array[POINTS], run->array[PIXELS]};
    pl_status status = PL_OK;
    if (!pl_spec_is(spec, "invalid", "no-values"))
        status = pl_set_scene(run->plan, &scene);
    return status == PL_OK ? pl_damp_for_step(run, data->damping, run->array[STEP]) : status;
}

static pl_status solve(pl_run *run)
{
    const schur *data = run->task->data;
    return pl_schur_solve(run->plan, &data->options, run->array[STEP]);
}

static pl_status probe(pl_run *run)
{
    return pl_probe_parts(run, PART_IN);
}

static void judge_cameras(const pl_run *run, pl_verdict *verdict)
{
    const schur *data = run->task->data;
    const double *step = run->result[STEP];
    double floor = pl_bounded_floor(run->task, &data->options, data->answer.step,
                                    pl_schur_floor(&data->answer, step));
    pl_iterate iterate = {&data->options, data->jacobi, pl_schur_residual(&data->answer, step),
                          floor, "camera"};
    pl_judge_iterate(run, iterate, verdict);
}

static void judge_whole_step(const pl_run *run, pl_verdict *verdict)
{
    const pl_task *task = run->task;
    const schur *data = task->data;
    const pl_schur_answer *answer = &data->answer;
    const double *step = run->result[STEP];
    pl_measure points = pl_schur_point_residual(answer, step);
    double floor =
        pl_bounded_floor(task, &data->options, answer->step, pl_schur_point_floor(answer, step));
    pl_verdict_measure(verdict, "point_residual", points.value, pl_direct_limit(task, floor),
                       "point %lld", (long long)points.row);
    pl_measure idle = pl_schur_idle_motion(answer, step);
    pl_verdict_measure(verdict, "unobserved_motion", idle.value, 0, "entry %lld of the step",
                       (long long)idle.row);

    double limit = pl_energy_limit(task, &data->damping, &data->options);
    if (limit > 0 && answer->step && run->status == PL_OK)
        pl_verdict_measure(verdict, "energy_error", pl_schur_energy_error(answer, step), limit,
                           NULL);
}

static void judge_part(const pl_run *run, pl_schur_part part, pl_verdict *verdict)
{
    const schur *data = run->task->data;
    const pl_schur_answer *answer = &data->answer;
    /* The norm magnifies even the rounding of an exact output, by the root of the condition of M.
     */
    double limit =
        pl_direct_limit(run->task, answer->point_condition + sqrt(answer->camera_condition));
    if (part == PL_SCHUR_PRECONDITIONER)
        limit += pl_preconditioner_allowance(run->task, answer->camera_condition);
    pl_measure error =
        pl_schur_part_error(answer, part, data->part_in[part], run->result[PART_OUT + part]);
    pl_verdict_measure(verdict, pl_part_names[part], error.value, limit, "camera %lld",
                       (long long)error.row);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    if (run->status == PL_MISUSE || run->status == PL_NOT_FINITE ||
        run->status == PL_NOT_POSITIVE_DEFINITE)
        return;
    judge_cameras(run, verdict);
    judge_whole_step(run, verdict);
    for (pl_schur_part part = 0; (int)part < PL_SCHUR_PARTS && run->status == PL_OK; part++)
        if (run->result[PART_OUT + part])
            judge_part(run, part, verdict);
}

static const pl_parameter parameters[] = {
    PL_DAMPING_PARAMETERS,
    PL_PCG_PARAMETERS,
    {"invalid",
     PL_INVALID_DAMPING "|" PL_INVALID_PCG "|no-values|no-damping|camera-index|point-index", 0, 0,
     false, "a misuse that must be refused"},
    {0},
};

const pl_operation pl_schur_operation = {
    .name = "schur",
    .parameters = parameters,
    .headline = PL_TIME_VALUES_TO_STATUS,
    .offered_by = offered_by,
    .suits = suits,
    .prepare = prepare,
    .release = release,
    .structure = structure,
    .values = values,
    .solve = solve,
    .probe = probe,
    .judge = judge,
};
