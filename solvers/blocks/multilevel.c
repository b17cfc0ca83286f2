/* A preconditioner that eliminates a matrix's variables, level by level. */
#include "solvers/blocks/multilevel.h"

#include "solvers/blocks/elimination.h"
#include "solvers/blocks/jacobi.h"

#include <stdlib.h>

enum {
    /* All levels together may have this many terms, and a few more for each block that they get.
     * That bounds the memory, and the time that is lost if no dense factor comes within reach. */
    TERM_BUDGET = 24 << 20,
    TERMS_PER_BLOCK = 8,

    /* Fill could not bring more variables than this down to a dense factor within the budget. */
    MOST_VARIABLES_TO_FILL = 100000,

    /* With more blocks than this for each variable, elimination adds more than it removes. */
    CHAIN_BLOCKS = 3,
};

/* What the levels and the dense factor may still cost. */
typedef struct budget {
    double terms, seconds;
} budget;

static double dense_seconds(const pl_machine_costs *costs, int64_t size)
{
    double rows = (double)size;
    return costs->dense_flop * rows * rows * rows / 3 + costs->dense_row * rows;
}

static double mean_size(const pl_axis *axis)
{
    return (double)axis->size / (double)axis->variables;
}

static double term_seconds(const pl_machine_costs *costs, const pl_axis *axis)
{
    return costs->tile_product * pow(fmax(1, mean_size(axis) / PL_TILE), 3);
}

static bool fits_dense(const pl_engine *engine, const pl_axis *axis)
{
    return axis->size <= engine->machine->costs.most_dense_rows;
}

/* Fill only adds links, so the variables that must still go will cost at least this much. */
static bool dense_is_in_reach(const pl_engine *engine, const pl_block_matrix *matrix, budget left)
{
    const pl_machine_costs *costs = &engine->machine->costs;
    const pl_axis *axis = &matrix->axis;
    if (fits_dense(engine, axis))
        return true;
    double links = 2 * (double)matrix->blocks / (double)axis->variables;
    double surplus = (double)(axis->size - costs->most_dense_rows) / mean_size(axis);
    double terms = surplus * links * links / 2;
    return axis->variables <= MOST_VARIABLES_TO_FILL && terms <= left.terms &&
           terms * term_seconds(costs, axis) <= left.seconds;
}

/* Declines a level that is over the budget, or costs more than it saves in the dense factor. */
static bool add_level(pl_engine *engine, pl_multilevel *multilevel, budget *left)
{
    const pl_block_matrix *matrix = &multilevel->last;
    const pl_machine_costs *costs = &engine->machine->costs;
    if (multilevel->depth == PL_MAX_LEVELS ||
        dense_seconds(costs, matrix->axis.size) < costs->level)
        return false;
    pl_arena_cursor lasting = engine->lasting.cursor;
    pl_arena_cursor scratch = engine->scratch.cursor;
    pl_level level = {.elimination = pl_eliminate_sparsest(engine, matrix, multilevel->depth)};
    pl_reduced_terms counted = pl_count_reduced(engine, &level.elimination, false);
    double terms = (double)counted.terms.count;
    double seconds = costs->level + terms * term_seconds(costs, &matrix->axis);
    double saved =
        dense_seconds(costs, matrix->axis.size) - dense_seconds(costs, level.elimination.kept.size);
    bool wanted = terms >= 0 && terms <= left->terms && seconds <= left->seconds &&
                  (!fits_dense(engine, &matrix->axis) || seconds < saved);
    if (wanted) {
        *left = (budget){left->terms - terms, left->seconds - seconds};
        level.reduced = pl_assemble_reduced(engine, counted);
        level.b = PL_LASTING(engine, double, level.elimination.kept.size);
        level.x = PL_LASTING(engine, double, level.elimination.kept.size);
        multilevel->levels[multilevel->depth++] = level;
        multilevel->last = level.reduced.matrix;
    } else {
        pl_engine_rewind(engine, &engine->lasting, lasting);
    }
    pl_engine_rewind(engine, &engine->scratch, scratch);
    return wanted && engine->status == PL_OK;
}

bool pl_multilevel_may_suit(const pl_engine *engine, const pl_axis *axis, int64_t blocks)
{
    return axis->size > 0 &&
           (fits_dense(engine, axis) || blocks < CHAIN_BLOCKS * axis->variables ||
            (axis->variables <= MOST_VARIABLES_TO_FILL && blocks * TERMS_PER_BLOCK <= TERM_BUDGET));
}

bool pl_multilevel_create(pl_engine *engine, const pl_block_matrix *matrix, int iterations,
                          pl_multilevel *multilevel)
{
    const pl_machine_costs *costs = &engine->machine->costs;
    budget left = {TERM_BUDGET + TERMS_PER_BLOCK * (double)matrix->blocks,
                   iterations * (costs->iteration + costs->entry * 2 * (double)matrix->entries)};
    int shrinking = 0; /* how many levels made the matrix smaller before the first that did not */
    pl_block_matrix shrunk = multilevel->last = *matrix;
    pl_arena_cursor after_shrinking = engine->lasting.cursor;
    while (add_level(engine, multilevel, &left)) {
        if (shrinking == multilevel->depth - 1 &&
            multilevel->last.blocks < shrunk.blocks * 9 / 10) {
            shrinking++;
            shrunk = multilevel->last;
            after_shrinking = engine->lasting.cursor;
        } else if (!dense_is_in_reach(engine, &multilevel->last, left)) {
            break;
        }
    }
    int64_t size = multilevel->last.axis.size;
    if (size > 0 && fits_dense(engine, &multilevel->last.axis) &&
        dense_seconds(costs, size) <= left.seconds) {
        multilevel->dense.size = (int)size;
        multilevel->dense.matrix = PL_LASTING(engine, double, size *size);
        engine->machine->dense_create(engine, &multilevel->dense);
        return true;
    }
    if (size > 0) {
        pl_engine_rewind(engine, &engine->lasting, after_shrinking);
        multilevel->depth = shrinking;
        multilevel->last = shrunk;
    }
    multilevel->jacobi = pl_jacobi_create(engine, &multilevel->last.axis);
    return multilevel->depth > 0;
}

void pl_multilevel_destroy(pl_multilevel *multilevel)
{
    free(multilevel->dense.state);
}

void pl_multilevel_factor(pl_engine *engine, const pl_multilevel *multilevel)
{
    const pl_dense_root *dense = &multilevel->dense;
    pl_engine_clear_fault(engine, PL_FAULT_PRECONDITIONER);
    for (int i = 0; i < multilevel->depth; i++) {
        const pl_level *level = &multilevel->levels[i];
        pl_elimination_factor(engine, &level->elimination, PL_FAULT_PRECONDITIONER);
        pl_elimination_reduce(engine, &level->elimination, &level->reduced);
    }
    if (dense->size == 0) {
        pl_jacobi_invert(engine, &multilevel->jacobi, &multilevel->last, PL_FAULT_PRECONDITIONER);
        return;
    }
    pl_engine_fill(engine, dense->matrix, 0, sizeof(double) * dense->size * dense->size);
    PL_EACH(engine, spread_blocks, multilevel->last.blocks,
            &(pl_dense_copy){multilevel->last, dense->matrix});
    PL_ATTEMPT(engine, engine->machine->dense_factor(engine->context, dense));
}

static void solve_from(pl_engine *engine, const pl_multilevel *multilevel, int depth,
                       const double *b, double *x)
{
    if (depth < multilevel->depth) {
        const pl_level *level = &multilevel->levels[depth];
        pl_elimination_forward(engine, &level->elimination, b, x, level->b);
        solve_from(engine, multilevel, depth + 1, level->b, level->x);
        pl_elimination_backward(engine, &level->elimination, b, level->x, x);
    } else if (multilevel->dense.size > 0) {
        PL_ATTEMPT(engine, engine->machine->dense_solve(engine->context, &multilevel->dense, b, x));
    } else {
        pl_jacobi_apply(engine, &multilevel->jacobi, b, x);
    }
}

void pl_multilevel_apply(pl_engine *engine, const pl_multilevel *multilevel,
                         const pl_jacobi *fallback, const double *b, double *x)
{
    const uint32_t *fault = &engine->faults->word[PL_FAULT_PRECONDITIONER];
    const uint32_t *dense_fault = multilevel->dense.size > 0 ? multilevel->dense.fault : fault;
    solve_from(engine, multilevel, 0, b, x);
    PL_EACH(engine, apply_jacobi, fallback->size,
            &(pl_jacobi_product){*fallback, b, x, {fault, dense_fault}});
}
