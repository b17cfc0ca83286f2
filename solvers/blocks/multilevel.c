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

    /* Further from a dense factor than this many times its rows, there are no levels to spare. */
    CHOOSY_RANGE = 4,

    /* One level may remove few variables by chance, but this many in a row do not. */
    RECENT_LEVELS = 4,
};

/* Finding a term's three blocks, in products of tiles. */
static const double TERM_OVERHEAD = 1.5;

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
    return costs->tile_product * (TERM_OVERHEAD + pow(fmax(1, mean_size(axis) / PL_TILE), 3));
}

static double level_seconds(const pl_machine_costs *costs, const pl_elimination *elimination,
                            double terms)
{
    const pl_block_matrix *matrix = &elimination->matrix;
    int64_t eliminated = matrix->axis.variables - elimination->kept.variables;
    int64_t carried = matrix->blocks - eliminated - elimination->lists.terms / 2;
    double products = terms - (double)carried;
    return costs->level + (double)carried * TERM_OVERHEAD * costs->tile_product +
           products * term_seconds(costs, &matrix->axis);
}

static bool fits_dense(const pl_engine *engine, const pl_axis *axis)
{
    return axis->size <= engine->machine->costs.most_dense_rows;
}

/* Fill only adds links, so later levels will remove fewer variables than the last few, at more
 * cost. */
static bool dense_is_in_reach(const pl_engine *engine, const pl_multilevel *multilevel, budget left)
{
    const pl_machine_costs *costs = &engine->machine->costs;
    const pl_level *level = &multilevel->levels[multilevel->depth - 1];
    const pl_axis *axis = &multilevel->last.axis;
    if (fits_dense(engine, axis))
        return true;
    int64_t removed = 0;
    for (int i = 0; i < RECENT_LEVELS && i < multilevel->depth; i++) {
        const pl_elimination *recent = &(level - i)->elimination;
        int64_t rows = recent->matrix.axis.size - recent->kept.size;
        removed = rows > removed ? rows : removed;
    }
    double levels = (double)(axis->size - costs->most_dense_rows) / (double)removed;
    double terms = (double)level->reduced.lists.terms;
    double charge = level_seconds(costs, &level->elimination, terms) + terms * costs->analysis;
    return axis->variables <= MOST_VARIABLES_TO_FILL &&
           levels <= PL_MAX_LEVELS - multilevel->depth && levels * terms <= left.terms &&
           levels * charge <= left.seconds;
}

/* Declines a level that is over the budget, or costs more than it saves in the dense factor. */
static bool add_level(pl_engine *engine, pl_multilevel *multilevel, bool choosy, budget *left)
{
    const pl_block_matrix *matrix = &multilevel->last;
    const pl_machine_costs *costs = &engine->machine->costs;
    if (multilevel->depth == PL_MAX_LEVELS ||
        dense_seconds(costs, matrix->axis.size) < costs->level)
        return false;
    pl_arena_cursor lasting = engine->lasting.cursor;
    pl_arena_cursor scratch = engine->scratch.cursor;
    bool is_near = matrix->axis.size <= (int64_t)CHOOSY_RANGE * costs->most_dense_rows;
    double reach = choosy && is_near ? costs->link_reach : 1;
    pl_level level = {.elimination =
                          pl_eliminate_sparsest(engine, matrix, reach, multilevel->depth)};
    pl_reduced_terms counted = pl_count_reduced(engine, &level.elimination, false);
    double terms = (double)counted.terms.count;
    double seconds = level_seconds(costs, &level.elimination, terms);
    double saved =
        dense_seconds(costs, matrix->axis.size) - dense_seconds(costs, level.elimination.kept.size);
    double charge = seconds + terms * costs->analysis;
    double most_entries = (double)matrix->entries + terms * pow(matrix->axis.widest, 2);
    bool wanted = terms >= 0 && most_entries <= INT32_MAX && terms <= left->terms &&
                  charge <= left->seconds &&
                  (!fits_dense(engine, &matrix->axis) || seconds < saved);
    if (wanted) {
        *left = (budget){left->terms - terms, left->seconds - charge};
        level.reduced = pl_assemble_reduced(engine, counted, true);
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

static void take_values(pl_engine *engine, pl_multilevel *multilevel)
{
    pl_block_matrix *last = &multilevel->last;
    last->values = PL_LASTING(engine, double, last->entries);
    double *whitened = PL_LASTING(engine, double, multilevel->depth > 0 ? last->entries : 0);
    for (int i = 0; i < multilevel->depth; i++) {
        pl_level *level = &multilevel->levels[i];
        level->elimination.matrix.values = level->reduced.matrix.values = last->values;
        level->elimination.whitened = whitened;
    }
    pl_dense_root *dense = &multilevel->dense;
    if (dense->size > 0) {
        dense->matrix = PL_LASTING(engine, double, (int64_t)dense->size * dense->size);
        engine->machine->dense_create(engine, dense);
    } else {
        multilevel->jacobi = pl_jacobi_create(engine, &last->axis);
    }
}

bool pl_multilevel_may_suit(const pl_engine *engine, const pl_axis *axis, int64_t blocks)
{
    return axis->size > 0 &&
           (fits_dense(engine, axis) || blocks < CHAIN_BLOCKS * axis->variables ||
            (axis->variables <= MOST_VARIABLES_TO_FILL && blocks * TERMS_PER_BLOCK <= TERM_BUDGET));
}

bool pl_multilevel_create(pl_engine *engine, pl_block_matrix *matrix, pl_outlook outlook,
                          pl_multilevel *multilevel)
{
    const pl_machine_costs *costs = &engine->machine->costs;
    budget left = {TERM_BUDGET + TERMS_PER_BLOCK * (double)matrix->blocks,
                   outlook.iterations *
                       (costs->iteration + costs->entry * 2 * (double)matrix->entries)};
    int shrinking = 0; /* how many levels made the matrix smaller before the first that did not */
    pl_block_matrix shrunk = multilevel->last = *matrix;
    pl_arena_cursor after_shrinking = engine->lasting.cursor;
    while (add_level(engine, multilevel, outlook.many_factors, &left)) {
        if (shrinking == multilevel->depth - 1 &&
            multilevel->last.blocks < shrunk.blocks * 9 / 10) {
            shrinking++;
            shrunk = multilevel->last;
            after_shrinking = engine->lasting.cursor;
        } else if (!dense_is_in_reach(engine, multilevel, left)) {
            break;
        }
    }
    int64_t size = multilevel->last.axis.size;
    if (size > 0 && fits_dense(engine, &multilevel->last.axis) &&
        dense_seconds(costs, size) <= left.seconds) {
        multilevel->dense.size = (int)size;
    } else if (size > 0) {
        pl_engine_rewind(engine, &engine->lasting, after_shrinking);
        multilevel->depth = shrinking;
        multilevel->last = shrunk;
    }
    if (multilevel->depth == 0 && multilevel->dense.size == 0)
        return false;
    take_values(engine, multilevel);
    matrix->values = multilevel->last.values;
    return true;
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
    if (fallback)
        PL_EACH(engine, apply_jacobi, fallback->size,
                &(pl_jacobi_product){*fallback, b, x, {fault, dense_fault}});
}
