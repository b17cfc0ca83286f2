/* Levenberg-Marquardt for COLMAP scenes and pose graphs, on any machine, over the block Schur step.
 */
#include "solvers/blocks/operations.h"
#include "solvers/device/device.h"
#include "solvers/shared/lm.h"

typedef struct search {
    pl_engine engine;
    const pl_nonlinear *problem;
    const pl_variables *given[PL_VARIABLE_KINDS];
    pl_factor_graph graph;
    int64_t values, unknowns;
    void *schur;
    double *current, *trial, *step, *sums;
    bool linearized;
} search;

static void *upload(pl_engine *engine, const void *from, int64_t count, size_t element_size)
{
    pl_context *context = engine->context;
    const pl_device *device = pl_device_for(context->solver->memory);
    void *to = from ? pl_engine_take(engine, &engine->lasting, count, element_size) : NULL;
    if (to && count > 0 &&
        pl_device_copy(device, context->stream, to, from, count * element_size) != PL_OK)
        engine->status = pl_fail(context, PL_DEVICE_FAULT, "uploading: %s", device->last_error());
    return to;
}

static double *upload_reals(search *self, const void *from, int64_t count)
{
    pl_precision precision = self->problem->precision;
    void *given = upload(&self->engine, from, count, pl_real_size(precision));
    if (precision == PL_F64 || !given)
        return given;
    double *widened = PL_LASTING(&self->engine, double, count);
    pl_engine_convert(&self->engine, count, precision, given, 1, PL_F64, widened);
    return widened;
}

static void measure(search *self)
{
    pl_factor_graph *graph = &self->graph;
    bool is_scene = graph->model == PL_COLMAP_SCENE;
    int pose_unknowns = is_scene ? PL_POSE_STEP : graph->sizes.residual;
    const int values[PL_VARIABLE_KINDS] = {graph->sizes.pose, PL_LENS_SIZE, PL_POINT_SIZE};
    const int unknowns[PL_VARIABLE_KINDS] = {pose_unknowns, PL_LENS_STEP, PL_POINT_SIZE};
    for (int kind = 0; kind < PL_VARIABLE_KINDS; kind++) {
        int64_t count = self->given[kind]->count;
        graph->kinds[kind] =
            (pl_variable_range){count,        graph->variables, self->values, self->unknowns,
                                values[kind], unknowns[kind],   NULL};
        graph->variables += count;
        self->values += count * values[kind];
        self->unknowns += count * unknowns[kind];
    }
    graph->blocks = is_scene ? 3 : 2;
    graph->entries = graph->sizes.residual *
                     (pose_unknowns + (is_scene ? PL_LENS_STEP + PL_POINT_SIZE : pose_unknowns));
}

static void upload_variables(search *self)
{
    pl_engine *engine = &self->engine;
    pl_precision precision = self->problem->precision;
    self->current = PL_LASTING(engine, double, self->values);
    self->trial = PL_LASTING(engine, double, self->values);
    for (int kind = 0; kind < PL_VARIABLE_KINDS; kind++) {
        pl_variable_range *range = &self->graph.kinds[kind];
        int64_t count = range->count * range->values;
        range->fixed = upload(engine, self->given[kind]->fixed, range->count, sizeof(bool));
        void *given = upload(engine, self->given[kind]->values, count, pl_real_size(precision));
        if (given)
            pl_engine_convert(engine, count, precision, given, 1, PL_F64,
                              self->current + range->first_value);
    }
}

static void upload_factors(search *self)
{
    pl_engine *engine = &self->engine;
    const pl_nonlinear *problem = self->problem;
    pl_factor_graph *graph = &self->graph;
    int64_t factors = graph->factors;
    graph->first = upload(engine, problem->first, factors, sizeof(int32_t));
    graph->second = upload(engine, problem->second, factors, sizeof(int32_t));
    if (graph->model == PL_COLMAP_SCENE) {
        graph->lens_index =
            upload(engine, problem->lens_index, problem->poses.count, sizeof(int32_t));
        graph->lens_kind =
            upload(engine, problem->lens_kind, problem->lenses.count, sizeof(int32_t));
    }
    graph->measurements =
        upload_reals(self, problem->measurements, factors * graph->sizes.measurement);
    graph->jacobian = PL_LASTING(engine, double, (factors * graph->entries));
    graph->residuals = PL_LASTING(engine, double, (factors * graph->sizes.residual));
    graph->weights = PL_LASTING(engine, double, factors);
    graph->costs = PL_LASTING(engine, double, factors);
}

static pl_jacobian_pattern lay_out(search *self)
{
    pl_engine *engine = &self->engine;
    pl_factor_graph *graph = &self->graph;
    int64_t factors = graph->factors, rows = factors * graph->sizes.residual;
    int64_t information_entries = graph->sizes.information ? rows * graph->sizes.residual : 0;
    graph->information = PL_LASTING(engine, double, information_entries);
    pl_graph_layout job = {.graph = *graph, .indefinite = &engine->faults->word[PL_FAULT_PIVOT]};
    job.variable_size = PL_LASTING(engine, int32_t, graph->variables);
    job.fixed = PL_LASTING(engine, int32_t, graph->variables);
    job.factor_size = PL_LASTING(engine, int32_t, factors);
    job.factor_start = PL_LASTING(engine, int32_t, factors + 1);
    job.variable = PL_LASTING(engine, int32_t, (factors * graph->blocks));
    job.triangles =
        upload_reals(self, self->problem->information, factors * graph->sizes.information);
    PL_EACH(engine, lay_out_variables, graph->variables, &job);
    PL_EACH(engine, lay_out_factors, factors + 1, &job);
    return (pl_jacobian_pattern){
        .precision = PL_F64,
        .variables = graph->variables,
        .factors = factors,
        .blocks = factors * graph->blocks,
        .variable_size = job.variable_size,
        .factor_size = job.factor_size,
        .factor_start = job.factor_start,
        .variable = job.variable,
        .fixed = job.fixed,
        .rows = rows,
        .cols = self->unknowns,
        .entries = factors * graph->entries,
        .information_entries = information_entries,
    };
}

/* Such a cost has no least value, and the search would end at once on a negative one. */
static void refuse_indefinite_information(pl_engine *engine)
{
    uint32_t factor = PL_NO_FAULT;
    pl_engine_read(engine, &factor, &engine->faults->word[PL_FAULT_PIVOT], sizeof factor);
    if (factor != PL_NO_FAULT)
        engine->status = pl_fail(engine->context, PL_MISUSE,
                                 "the information of factor %u is not positive semidefinite (give "
                                 "its upper triangle, row by row)",
                                 factor);
}

static pl_status create(search *self)
{
    pl_engine *engine = &self->engine;
    pl_factor_graph *graph = &self->graph;
    measure(self);
    if (graph->factors * graph->entries > INT32_MAX)
        return pl_fail(engine->context, PL_UNSUPPORTED, "this model is limited to %d factors",
                       INT32_MAX / graph->entries);
    upload_variables(self);
    upload_factors(self);
    graph->gains = PL_LASTING(engine, double, graph->variables);
    self->step = PL_LASTING(engine, double, self->unknowns);
    self->sums = PL_LASTING(engine, double, (int64_t)2 * PL_PARTIAL_SUMS);
    pl_jacobian_pattern pattern = lay_out(self);
    if (graph->sizes.information)
        refuse_indefinite_information(engine);
    PL_ATTEMPT(engine, pl_blocks_schur_create(engine->context, engine->machine, &pattern,
                                              graph->kinds[PL_POINT_KIND].first, &self->schur));
    return pl_engine_settle(engine);
}

/* Waits for the cost at `values`, and for the total of the first `gains` variables' gains. */
static void evaluate(search *self, const double *values, int64_t gains, pl_lm_trial *trial)
{
    pl_engine *engine = &self->engine;
    const pl_factor_graph *graph = &self->graph;
    pl_totals totals = {
        {graph->costs, graph->gains}, {graph->factors, gains}, PL_PARTIAL_SUMS, self->sums};
    double sums[2][PL_PARTIAL_SUMS] = {{0}};
    PL_EACH(engine, evaluate_factors, graph->factors,
            &(pl_graph_evaluation){*graph, values, false});
    PL_EACH(engine, sum_partly, (int64_t)2 * PL_PARTIAL_SUMS, &totals);
    pl_engine_read(engine, sums, self->sums, sizeof sums);
    for (int i = 0; i < PL_PARTIAL_SUMS; i++) {
        trial->cost += sums[0][i];
        trial->predicted += sums[1][i];
    }
}

static pl_status start(void *object, double *cost)
{
    search *self = object;
    pl_lm_trial trial = {0};
    evaluate(self, self->current, 0, &trial);
    *cost = trial.cost;
    for (int kind = 0; kind < PL_VARIABLE_KINDS; kind++) {
        const pl_variable_range *range = &self->graph.kinds[kind];
        if (!pl_reals_are_finite(self->problem->precision, self->given[kind]->values, 0,
                                 range->count * range->values))
            *cost = NAN;
    }
    return pl_engine_settle(&self->engine);
}

/* Makes the trial point, and each variable's gain for a step that was solved with this damping. */
static void move(search *self, pl_damping damping)
{
    const pl_hessian *hessian = pl_blocks_schur_hessian(self->schur);
    pl_graph_move job = {self->graph,       self->current, self->step, hessian->gradient,
                         hessian->diagonal, damping,       self->trial};
    PL_EACH(&self->engine, move_variables, self->graph.variables, &job);
}

static pl_status try_step(void *object, pl_damping damping, const pl_pcg_options *options,
                          pl_lm_trial *trial)
{
    search *self = object;
    pl_engine *engine = &self->engine;
    const pl_factor_graph *graph = &self->graph;
    if (!self->linearized) {
        pl_jacobian_values values = {graph->jacobian, graph->residuals,
                                     graph->sizes.information ? graph->information : NULL,
                                     graph->weights};
        PL_EACH(engine, evaluate_factors, graph->factors,
                &(pl_graph_evaluation){*graph, self->current, true});
        PL_ATTEMPT(engine, pl_blocks_schur_set_values(self->schur, &values));
        self->linearized = true;
    }
    PL_ATTEMPT(engine, pl_blocks_schur_set_damping(self->schur, damping));
    PL_ATTEMPT(engine, pl_blocks_schur_solve(self->schur, options, self->step));
    move(self, damping);
    evaluate(self, self->trial, graph->variables, trial);

    pl_outcome outcome = {0};
    PL_ATTEMPT(engine, pl_engine_wait(self->schur, &outcome));
    trial->status = pl_engine_settle(engine);
    trial->iterations = outcome.iterations;
    return pl_status_is_numerical(trial->status) ? PL_OK : trial->status;
}

static pl_status try_further(void *object, double factor, double *cost)
{
    search *self = object;
    pl_lm_trial trial = {0};
    pl_engine_convert(&self->engine, self->unknowns, PL_F64, self->step, factor, PL_F64,
                      self->step);
    move(self, (pl_damping){0});
    evaluate(self, self->trial, 0, &trial);
    *cost = trial.cost;
    return pl_engine_settle(&self->engine);
}

static pl_status try_rounded(void *object, double *cost)
{
    search *self = object;
    pl_lm_trial trial = {0};
    void *floats = self->step; /* no variable has twice as many values as unknowns */
    pl_engine_convert(&self->engine, self->values, PL_F64, self->current, 1, PL_F32, floats);
    pl_engine_convert(&self->engine, self->values, PL_F32, floats, 1, PL_F64, self->trial);
    evaluate(self, self->trial, 0, &trial);
    *cost = trial.cost;
    return pl_engine_settle(&self->engine);
}

static void accept(void *object)
{
    search *self = object;
    double *former = self->current;
    self->current = self->trial;
    self->trial = former;
    self->linearized = false;
}

static pl_status finish(void *object)
{
    search *self = object;
    pl_engine *engine = &self->engine;
    pl_precision precision = self->problem->precision;
    size_t size = pl_real_size(precision);
    pl_engine_convert(engine, self->values, PL_F64, self->current, 1, precision, self->trial);
    for (int kind = 0; kind < PL_VARIABLE_KINDS; kind++) {
        const pl_variable_range *range = &self->graph.kinds[kind];
        if (range->count > 0)
            pl_engine_read(engine, self->given[kind]->values,
                           (char *)self->trial + range->first_value * size,
                           range->count * range->values * size);
    }
    return pl_engine_settle(engine);
}

pl_status pl_blocks_optimize(pl_context *context, const pl_machine *machine,
                             const pl_nonlinear *problem, const pl_optimize_options *options,
                             pl_summary *summary)
{
    void *object = NULL;
    search *self = pl_engine_create(context, machine, sizeof *self, &object);
    pl_status status = PL_OUT_OF_MEMORY;
    if (self) {
        self->problem = problem;
        self->given[PL_POSE_KIND] = &problem->poses;
        self->given[PL_LENS_KIND] = &problem->lenses;
        self->given[PL_POINT_KIND] = &problem->points;
        self->graph = (pl_factor_graph){.model = problem->model,
                                        .sizes = pl_sizes_of(problem->model),
                                        .loss = options->loss,
                                        .factors = problem->factors};
        status = create(self);
    }
    pl_lm_backend backend = {self, start, try_step, accept, finish, try_further, try_rounded};
    if (status == PL_OK)
        status = pl_lm_minimize(&backend, problem, options, summary);
    machine->read(context, NULL, NULL, 0); /* after a failure, work may still be running */
    if (self && self->schur)
        pl_blocks_schur_destroy(self->schur);
    if (object)
        pl_engine_destroy(object);
    return status;
}
