/* What the operations on a block Jacobian share. */
#include "harness/operations/jacobian.h"

#include "reference/linearize.h"

enum {
    VARIABLE_SIZE,
    FACTOR_SIZE,
    FACTOR_START,
    VARIABLE,
    FIXED,
    BLOCKS,
    RESIDUALS,
    INFORMATION,
    WEIGHTS,
};
_Static_assert(WEIGHTS + 1 == PL_JACOBIAN_ARRAYS, "the operations number their arrays from there");

/* CHOLMOD forms J'J on one core, which past this takes seconds a run. */
enum { MOST_TIMED_ENTRIES = 1 << 22 };

bool pl_jacobian_suits(const pl_problem *problem)
{
    return !pl_problem_is_matrix(problem);
}

/* An array that the problem lacks stays NULL for the solver too. */
static void declare(pl_task *task, int index, const char *name, int64_t size, const void *data)
{
    if (data)
        pl_declare_vector(task, index, name, index < BLOCKS ? PL_PATTERN : PL_VALUES, size, data);
}

static void spoil_pattern(const pl_spec *spec, pl_jacobian_pattern *pattern)
{
    if (pl_spec_is(spec, "invalid", "entries"))
        pattern->entries--;
    if (pattern->blocks == 0)
        return;
    if (pl_spec_is(spec, "invalid", "variable"))
        ((int32_t *)pattern->variable)[pattern->blocks - 1] = (int32_t)pattern->variables;
    if (pl_spec_is(spec, "invalid", "size"))
        ((int32_t *)pattern->variable_size)[0] = 0;
    if (pl_spec_is(spec, "invalid", "offsets"))
        ((int32_t *)pattern->factor_start)[pattern->factors / 2] = INT32_MAX;
}

bool pl_jacobian_start(pl_task *task, pl_error *error)
{
    pl_problem *problem = task->problem;
    pl_jacobian *jacobian = &problem->jacobian;
    pl_jacobian_pattern *pattern = &jacobian->pattern;
    if (!pl_jacobian_suits(problem))
        return pl_raise(error, PL_EXIT_USAGE, "%s needs a scene, a graph or factors, not a matrix",
                        task->operation->name);
    pl_problem_make_graph(problem);
    if (problem->kind == PL_GRAPH)
        *jacobian = pl_reference_jacobian(&problem->graph);
    pl_jacobian_round(jacobian, task->precision);

    declare(task, VARIABLE_SIZE, "variable_size", pattern->variables, pattern->variable_size);
    declare(task, FACTOR_SIZE, "factor_size", pattern->factors, pattern->factor_size);
    declare(task, FACTOR_START, "factor_start", pattern->factors + 1, pattern->factor_start);
    declare(task, VARIABLE, "variable", pattern->blocks, pattern->variable);
    declare(task, FIXED, "fixed", pattern->variables, pattern->fixed);
    declare(task, BLOCKS, "blocks", pattern->entries, jacobian->blocks);
    declare(task, RESIDUALS, "residuals", pattern->rows, jacobian->residuals);
    declare(task, INFORMATION, "information", pattern->information_entries, jacobian->information);
    declare(task, WEIGHTS, "weights", pattern->factors, jacobian->weights);
    task->size = (double)pattern->factors;
    task->reference_too_slow = pattern->entries > MOST_TIMED_ENTRIES;
    if (pl_spec_text(&task->spec, "invalid", NULL)) {
        spoil_pattern(&task->spec, pattern);
        task->expected = PL_MISUSE;
    }
    return true;
}

pl_jacobian_pattern pl_placed_jacobian(const pl_run *run)
{
    pl_jacobian_pattern pattern = run->task->problem->jacobian.pattern;
    pattern.variable_size = run->array[VARIABLE_SIZE];
    pattern.factor_size = run->array[FACTOR_SIZE];
    pattern.factor_start = run->array[FACTOR_START];
    pattern.variable = run->array[VARIABLE];
    pattern.fixed = run->array[FIXED];
    return pattern;
}

pl_status pl_set_placed_jacobian(pl_run *run)
{
    pl_jacobian_values values = {run->array[BLOCKS], run->array[RESIDUALS], run->array[INFORMATION],
                                 run->array[WEIGHTS]};
    return pl_spec_is(&run->task->spec, "invalid", "no-values")
               ? PL_OK
               : pl_set_jacobian(run->plan, &values);
}
