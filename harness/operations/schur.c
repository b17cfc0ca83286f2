/* schur: one damped Gauss-Newton step of bundle adjustment. */
#include "harness/operation.h"

#include "common/memory.h"
#include "problems/random.h"
#include "reference/schur.h"

#include <stdlib.h>

/* A part's input and output are at PART_IN + part and PART_OUT + part. */
enum { PARTS = 3 };
enum {
    CAMERA_INDEX,
    POINT_INDEX,
    CAMERAS,
    POINTS,
    PIXELS,
    STEP,
    PART_IN,
    PART_OUT = PART_IN + PARTS
};

static const char *const part_names[PARTS] = {"product", "reduced_rhs", "preconditioner"};

static const double USUAL_LAMBDA = 1e-4;
static const double ROUNDING_ALLOWANCE = 30;

/* A preconditioner may be held in lower precision; a wrong one is off by far more than this. */
static const double PRECONDITIONER_ERROR = 1e-2;

/* Rounding parts two runs of PCG after a few iterations, and then shifts their counts. */
enum { FEW_ITERATIONS = 10 };
static const double ITERATION_FACTOR = 1.5;

typedef struct schur {
    pl_damping damping;
    pl_pcg_options options;
    pl_schur_answer answer;
    pl_outcome jacobi; /* of the reference's PCG, where block-Jacobi is asked for */
    double *part_in[PARTS];
} schur;

static bool offered_by(const pl_solver *solver)
{
    return solver->schur != NULL;
}

static bool suits(const pl_problem *problem)
{
    return problem->kind == PL_SCENE;
}

static void read_parameters(const pl_task *task, schur *data)
{
    const pl_spec *spec = &task->spec;
    data->damping.lambda = pl_spec_number(spec, "lambda", USUAL_LAMBDA);
    if (pl_spec_is(spec, "damping", "identity"))
        data->damping.kind = PL_DAMP_IDENTITY;

    pl_pcg_options *options = &data->options;
    *options = pl_pcg_defaults(task->precision);
    options->tolerance = pl_spec_number(spec, "tolerance", options->tolerance);
    options->max_iterations = pl_spec_integer(spec, "iterations", options->max_iterations);
    options->rejection_ratio = pl_spec_number(spec, "rejection", options->rejection_ratio);
    /* Only with a known preconditioner is it known whether a solve must meet these limits. */
    if (pl_spec_is(spec, "preconditioner", "jacobi") || pl_spec_text(spec, "iterations", NULL) ||
        pl_spec_text(spec, "rejection", NULL))
        options->preconditioner = PL_PRECONDITION_BLOCK_JACOBI;
}

static void make_invalid(const pl_spec *spec, schur *data, pl_scene *scene)
{
    int64_t last = scene->observation_count - 1;
    if (pl_spec_is(spec, "invalid", "lambda"))
        data->damping.lambda = -1;
    if (pl_spec_is(spec, "invalid", "nan-lambda"))
        data->damping.lambda = NAN;
    if (pl_spec_is(spec, "invalid", "damping"))
        data->damping.kind = (pl_damping_kind)-1;
    if (pl_spec_is(spec, "invalid", "tolerance"))
        data->options.tolerance = -1;
    if (pl_spec_is(spec, "invalid", "iterations"))
        data->options.max_iterations = -1;
    if (pl_spec_is(spec, "invalid", "preconditioner"))
        data->options.preconditioner = (pl_preconditioner)-1;
    if (pl_spec_is(spec, "invalid", "camera-index") && last >= 0)
        scene->camera_index[last] = (int32_t)scene->camera_count;
    if (pl_spec_is(spec, "invalid", "point-index") && last >= 0)
        scene->point_index[last] = -1;
}

static void declare(pl_task *task, int index, const char *name, pl_role role, int64_t size,
                    const void *data)
{
    task->arrays[index] =
        (pl_array){.name = name, .role = role, .rows = size, .cols = 1, .data = data};
}

static void declare_scene(pl_task *task, const pl_scene *scene)
{
    int64_t cameras = PL_CAMERA_SIZE * scene->camera_count;
    int64_t points = PL_POINT_SIZE * scene->point_count, views = scene->observation_count;
    declare(task, CAMERA_INDEX, "camera_index", PL_PATTERN, views, scene->camera_index);
    declare(task, POINT_INDEX, "point_index", PL_PATTERN, views, scene->point_index);
    declare(task, CAMERAS, "cameras", PL_VALUES, cameras, scene->cameras);
    declare(task, POINTS, "points", PL_VALUES, points, scene->points);
    declare(task, PIXELS, "pixels", PL_VALUES, PL_PIXEL_SIZE * views, scene->pixels);
    declare(task, STEP, "step", PL_OUTPUT, cameras + points, NULL);
    task->size = (double)views;
}

static void declare_part(pl_task *task, schur *data, pl_schur_part part)
{
    int64_t size = data->answer.system->size;
    declare(task, PART_OUT + part, part_names[part], PL_PROBED, size, NULL);
    if (part == PL_SCHUR_RHS)
        return;
    double *in = data->part_in[part] = PL_NEW(double, size);
    uint64_t key = pl_random_key(task->seed, part_names[part]);
    for (int64_t i = 0; i < size; i++)
        in[i] = pl_random_signed(key, i);
    pl_schur_scale_input(&data->answer, part, in);
    for (int64_t i = 0; i < size && task->precision == PL_F32; i++)
        in[i] = (float)in[i];
    const char *name = part == PL_SCHUR_PRODUCT ? "product_input" : "preconditioner_input";
    declare(task, PART_IN + part, name, PL_INPUT, size, in);
}

static void consult_reference(pl_task *task, schur *data)
{
    data->answer = pl_schur_answer_create(&task->problem->scene, data->damping);
    task->expected = data->answer.status;
    if (task->expected == PL_NOT_POSITIVE_DEFINITE)
        task->skip = "the damping is too small for the reference to factorise the diagonal blocks";
    if (task->expected != PL_OK)
        return;
    if (!data->answer.step) {
        task->note = "CHOLMOD cannot factorise this system in a suite's time or in double "
                     "precision, so the verdict rests on the recomputed residual";
        task->reference_too_slow = true;
    }
    if (data->options.preconditioner == PL_PRECONDITION_BLOCK_JACOBI) {
        double *x = PL_NEW(double, data->answer.system->size);
        task->expected = pl_reduced_pcg(data->answer.system, &data->options, x, &data->jacobi);
        free(x);
    }
    for (pl_schur_part part = 0; (int)part < PARTS; part++)
        declare_part(task, data, part);
}

static bool prepare(pl_task *task, pl_error *error)
{
    if (!suits(task->problem))
        return pl_raise(error, PL_EXIT_USAGE, "schur needs a scene, and this problem is not one");
    schur *data = task->data = PL_NEW(schur, 1);
    read_parameters(task, data);
    declare_scene(task, &task->problem->scene);
    if (pl_spec_text(&task->spec, "invalid", NULL)) {
        make_invalid(&task->spec, data, &task->problem->scene);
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
    for (int part = 0; part < PARTS; part++)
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

/* Leaves behind whatever a solver keeps of an earlier damping, as a rejected step of LM does. */
static pl_status solve_with_other_damping(pl_run *run, pl_damping damping)
{
    pl_damping other = {damping.kind == PL_DAMP_DIAGONAL ? PL_DAMP_IDENTITY : PL_DAMP_DIAGONAL,
                        10 * (1 + damping.lambda)};
    pl_pcg_options options = pl_pcg_defaults(run->task->precision);
    options.max_iterations = FEW_ITERATIONS;
    pl_status status = pl_set_damping(run->plan, other);
    if (status == PL_OK)
        status = pl_schur_solve(run->plan, &options, run->array[STEP]);
    if (status == PL_OK)
        status = pl_wait(run->plan, NULL);
    return pl_status_is_numerical(status) ? PL_OK : status;
}

static pl_status values(pl_run *run)
{
    const schur *data = run->task->data;
    const pl_spec *spec = &run->task->spec;
    pl_scene_values scene = {run->array[CAMERAS], run->array[POINTS], run->array[PIXELS]};
    pl_status status = PL_OK;
    if (!pl_spec_is(spec, "invalid", "no-values"))
        status = pl_set_scene(run->plan, &scene);
    if (status == PL_OK && pl_spec_is(spec, "redamp", "yes"))
        status = solve_with_other_damping(run, data->damping);
    if (status == PL_OK && !pl_spec_is(spec, "invalid", "no-damping"))
        status = pl_set_damping(run->plan, data->damping);
    return status;
}

static pl_status solve(pl_run *run)
{
    const schur *data = run->task->data;
    return pl_schur_solve(run->plan, &data->options, run->array[STEP]);
}

static pl_status probe(pl_run *run)
{
    pl_status status = PL_OK;
    for (pl_schur_part part = 0; (int)part < PARTS && status == PL_OK; part++)
        status = pl_schur_apply(run->plan, part, run->array[PART_IN + part],
                                run->array[PART_OUT + part]);
    return status == PL_OK ? pl_wait(run->plan, NULL) : status;
}

/* The larger of a / b and b / a; NaN if either is. */
static double spread(double a, double b)
{
    return a > b ? a / b : b / a;
}

static void judge_iterations(const pl_run *run, double residual, double limit, pl_verdict *verdict)
{
    const schur *data = run->task->data;
    int64_t taken = run->outcome.iterations, expected = data->jacobi.iterations;
    double factor = spread((double)(taken + FEW_ITERATIONS), (double)(expected + FEW_ITERATIONS));
    pl_verdict_measure(verdict, "iterations", factor, ITERATION_FACTOR,
                       "%lld, where the reference takes %lld", (long long)taken,
                       (long long)expected);
    if (run->status == PL_NOT_CONVERGED && taken != expected)
        pl_verdict_fail(verdict, "it reports %lld iterations at a limit of %lld", (long long)taken,
                        (long long)expected);
    /* A solve that was cut short must leave the very iterate that the reference's has. */
    if (run->status != PL_OK && expected <= FEW_ITERATIONS)
        pl_verdict_measure(verdict, "last_iterate", fabs(residual - data->jacobi.residual),
                           limit + PRECONDITIONER_ERROR * data->jacobi.residual, NULL);
}

static void judge_cameras(const pl_run *run, pl_verdict *verdict)
{
    const schur *data = run->task->data;
    const double *step = run->result[STEP];
    double rounding = pl_roundoff(run->task->precision) * pl_schur_floor(&data->answer, step);
    double limit = 2 * data->options.tolerance + ROUNDING_ALLOWANCE * rounding;
    pl_measure residual = pl_schur_residual(&data->answer, step);
    double allowance = run->status == PL_OK ? 0 : 10 * data->jacobi.residual;
    pl_verdict_measure(verdict, "residual", residual.value, limit + allowance, "camera %lld",
                       (long long)residual.row);

    double reported = run->outcome.residual;
    if (!isnan(reported)) {
        bool both_small = reported >= 0 && reported <= limit && residual.value <= limit;
        double factor = reported < 0 ? INFINITY : spread(reported, residual.value);
        pl_verdict_measure(verdict, "reported_residual", both_small ? 1 : factor, 10,
                           "it reports %.3g for %.3g", reported, residual.value);
    }
    if (data->options.preconditioner == PL_PRECONDITION_BLOCK_JACOBI)
        judge_iterations(run, residual.value, limit, verdict);
}

/* Back-substitution and the parts are direct, so a looser tolerance for PCG does not excuse them.
 */
static double direct_limit(const pl_task *task, double amplification)
{
    return 2 * pl_pcg_defaults(task->precision).tolerance +
           ROUNDING_ALLOWANCE * pl_roundoff(task->precision) * amplification;
}

static void judge_whole_step(const pl_run *run, pl_verdict *verdict)
{
    const pl_task *task = run->task;
    const schur *data = task->data;
    const pl_schur_answer *answer = &data->answer;
    const double *step = run->result[STEP];
    pl_measure points = pl_schur_point_residual(answer, step);
    pl_verdict_measure(verdict, "point_residual", points.value,
                       direct_limit(task, pl_schur_point_floor(answer, step)), "point %lld",
                       (long long)points.row);
    pl_measure idle = pl_schur_idle_motion(answer, step);
    pl_verdict_measure(verdict, "unobserved_motion", idle.value, 0, "entry %lld of the step",
                       (long long)idle.row);

    /* Elsewhere the system's condition, which has no bound, would decide this error. */
    bool usual = task->spec.is_file && data->damping.kind == PL_DAMP_DIAGONAL &&
                 data->damping.lambda >= USUAL_LAMBDA &&
                 data->options.tolerance <= pl_pcg_defaults(task->precision).tolerance;
    if (usual && answer->step && run->status == PL_OK)
        pl_verdict_measure(verdict, "energy_error", pl_schur_energy_error(answer, step),
                           task->precision == PL_F64 ? 1e-6 : 2e-3, NULL);
}

static void judge_part(const pl_run *run, pl_schur_part part, pl_verdict *verdict)
{
    const schur *data = run->task->data;
    const pl_schur_answer *answer = &data->answer;
    /* The norm magnifies even the rounding of an exact output, by the root of the condition of M.
     */
    double limit =
        direct_limit(run->task, answer->point_condition + sqrt(answer->camera_condition));
    if (part == PL_SCHUR_PRECONDITIONER)
        limit += PRECONDITIONER_ERROR + direct_limit(run->task, answer->camera_condition);
    pl_measure error =
        pl_schur_part_error(answer, part, data->part_in[part], run->result[PART_OUT + part]);
    pl_verdict_measure(verdict, part_names[part], error.value, limit, "camera %lld",
                       (long long)error.row);
}

static void judge(const pl_run *run, pl_verdict *verdict)
{
    if (run->status == PL_MISUSE || run->status == PL_NOT_FINITE)
        return;
    judge_cameras(run, verdict);
    judge_whole_step(run, verdict);
    for (pl_schur_part part = 0; (int)part < PARTS && run->status == PL_OK; part++)
        if (run->result[PART_OUT + part])
            judge_part(run, part, verdict);
}

static const pl_parameter parameters[] = {
    {"lambda", NULL, 1e-16, 1e32, false, "the damping (1e-4)"},
    {"damping", "diagonal|identity", 0, 0, false, "what lambda multiplies (diagonal)"},
    {"tolerance", NULL, 1e-14, 0.9, false, "on the relative residual (1e-8; f32: 1e-4)"},
    {"iterations", NULL, 0, 1e6, true, "the iteration limit; implies jacobi"},
    {"rejection", NULL, 1, 1e300, false, "the rejection ratio; implies jacobi"},
    {"preconditioner", "auto|jacobi", 0, 0, false, "auto may be a direct method (auto)"},
    {"redamp", "no|yes", 0, 0, false, "solves with another damping first"},
    {"invalid",
     "lambda|nan-lambda|damping|tolerance|iterations|preconditioner|no-values|no-damping|"
     "camera-index|point-index",
     0, 0, false, "a misuse that must be refused"},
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
