/* Damped steps for any graph: CHOLMOD on the upper triangle of the whole of J'WJ. */
#include "reference/stepper.h"

#include "common/memory.h"
#include "reference/damping.h"
#include "reference/factor.h"
#include "reference/numbers.h"
#include "reference/sparse_cholesky.h"

#include <stdlib.h>
#include <string.h>

/* Factors are differentiated on all cores, this many at a time, and then added up in order. */
enum { BATCH = 2048 };

/* A block of the matrix, named by its first column and row. */
typedef struct block {
    int64_t col, row;
    int width, height;
    int64_t depth; /* how many entries lie above it in each of its columns */
} block;

typedef struct stepper {
    int64_t size, group_start[PL_GROUPS];
    block *blocks; /* by column, then row */
    int64_t block_count, block_room;
    int64_t *column_start, *row;
    double *values, *diagonal, *gradient;
    pl_factor_normal *batch;
    pl_sparse_cholesky *cholesky;
} stepper;

static block block_of(const stepper *self, pl_model model, pl_variable_name col,
                      pl_variable_name row)
{
    int width = pl_reference_step_size(model, col.group);
    int height = pl_reference_step_size(model, row.group);
    return (block){self->group_start[col.group] + width * col.index,
                   self->group_start[row.group] + height * row.index, width, height, 0};
}

static int compare_blocks(const void *first, const void *second)
{
    const block *a = first, *b = second;
    if (a->col != b->col)
        return a->col < b->col ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static void add_block(stepper *self, block added)
{
    PL_RESERVE(self->blocks, self->block_room, self->block_count + 1);
    self->blocks[self->block_count++] = added;
}

/* Lists each diagonal block, and the others as often as factors name them. */
static void list_blocks(stepper *self, const pl_graph *graph)
{
    for (pl_group_id g = 0; g < PL_GROUPS; g++) {
        self->group_start[g] = self->size;
        self->size += graph->group[g].count * pl_reference_step_size(graph->model, g);
        for (pl_variable_name name = {g, 0}; name.index < graph->group[g].count; name.index++)
            add_block(self, block_of(self, graph->model, name, name));
    }
    for (int64_t k = 0; k < graph->factors; k++) {
        pl_variable_name names[PL_MAX_FACTOR_VARIABLES];
        int count = pl_reference_factor_variables(graph, k, names);
        for (int pair = 0; pair < count * count; pair++) {
            block added = block_of(self, graph->model, names[pair / count], names[pair % count]);
            if (added.row < added.col)
                add_block(self, added);
        }
    }
}

static void merge_blocks(stepper *self)
{
    if (self->block_count > 0)
        qsort(self->blocks, self->block_count, sizeof(block), compare_blocks);
    int64_t kept = 0;
    for (int64_t i = 0; i < self->block_count; i++) {
        block next = self->blocks[i];
        const block *above = kept > 0 ? &self->blocks[kept - 1] : NULL;
        if (above && compare_blocks(above, &next) == 0)
            continue;
        next.depth = above && above->col == next.col ? above->depth + above->height : 0;
        self->blocks[kept++] = next;
    }
    self->block_count = kept;
}

static int rows_in_column(const block *part, int column)
{
    return part->row == part->col ? column + 1 : part->height;
}

static void lay_out_columns(stepper *self)
{
    const block *end = self->blocks + self->block_count;
    int64_t *start = self->column_start = PL_NEW(int64_t, self->size + 1);
    for (const block *part = self->blocks; part < end; part++)
        for (int j = 0; j < part->width && part->row == part->col; j++)
            start[part->col + j + 1] = start[part->col + j] + part->depth + j + 1;
    self->row = PL_NEW(int64_t, start[self->size]);
    for (const block *part = self->blocks; part < end; part++)
        for (int j = 0; j < part->width; j++)
            for (int i = 0; i < rows_in_column(part, j); i++)
                self->row[start[part->col + j] + part->depth + i] = part->row + i;
}

static void *create(const pl_graph *graph)
{
    stepper *self = PL_NEW(stepper, 1);
    self->blocks = PL_NEW(block, 0);
    list_blocks(self, graph);
    merge_blocks(self);
    lay_out_columns(self);
    self->values = PL_NEW(double, self->column_start[self->size]);
    self->diagonal = PL_NEW(double, self->size);
    self->gradient = PL_NEW(double, self->size);
    self->batch = PL_NEW(pl_factor_normal, BATCH);
    pl_triangle pattern = {self->size, self->column_start, self->row, true};
    self->cholesky = pl_sparse_cholesky_analyze(&pattern, PL_ORDER_FOR_SPARSITY);
    return self;
}

/* Adds the block of a factor's own matrix that starts at (row, col). */
static void add_values(stepper *self, block wanted, const pl_factor_normal *normal, int row,
                       int col)
{
    const block *part =
        bsearch(&wanted, self->blocks, self->block_count, sizeof wanted, compare_blocks);
    for (int j = 0; j < part->width; j++) {
        double *column = self->values + self->column_start[part->col + j] + part->depth;
        for (int i = 0; i < rows_in_column(part, j); i++)
            column[i] += normal->hessian[col + j][row + i];
        if (row == col)
            self->gradient[part->col + j] += normal->gradient[col + j];
    }
}

static void add_factor(stepper *self, const pl_graph *graph, int64_t factor,
                       const pl_factor_normal *normal)
{
    pl_variable_name names[PL_MAX_FACTOR_VARIABLES];
    int count = pl_reference_factor_variables(graph, factor, names);
    for (int a = 0, col = 0; a < count; a++) {
        for (int b = 0, row = 0; b < count; b++) {
            block part = block_of(self, graph->model, names[a], names[b]);
            if (part.row <= part.col)
                add_values(self, part, normal, row, col);
            row += part.height;
        }
        col += pl_reference_step_size(graph->model, names[a].group);
    }
}

static void linearize(void *object, const pl_graph *graph, pl_loss loss)
{
    stepper *self = object;
    memset(self->values, 0, self->column_start[self->size] * sizeof *self->values);
    memset(self->gradient, 0, self->size * sizeof *self->gradient);
    for (int64_t first = 0; first < graph->factors; first += BATCH) {
        int64_t count = graph->factors - first < BATCH ? graph->factors - first : BATCH;
#pragma omp parallel for if (count > PL_PARALLEL_FACTORS)
        for (int64_t i = 0; i < count; i++)
            pl_reference_factor_normal(graph, first + i, loss, &self->batch[i]);
        for (int64_t i = 0; i < count; i++)
            add_factor(self, graph, first + i, &self->batch[i]);
    }
    for (int64_t j = 0; j < self->size; j++)
        self->diagonal[j] = self->values[self->column_start[j + 1] - 1];
}

static double damping(const stepper *self, double lambda, int64_t j)
{
    return pl_reference_damping((pl_damping){PL_DAMP_DIAGONAL, lambda}, self->diagonal[j]);
}

static bool solve(void *object, double lambda, double *step, double *predicted)
{
    stepper *self = object;
    for (int64_t j = 0; j < self->size; j++) {
        self->values[self->column_start[j + 1] - 1] = self->diagonal[j] + damping(self, lambda, j);
        step[j] = -self->gradient[j];
    }
    if (!self->cholesky || pl_sparse_cholesky_factorize(self->cholesky, self->values) != PL_OK ||
        pl_sparse_cholesky_solve(self->cholesky, 1, step, step) != PL_OK)
        return false;
    *predicted = 0;
    for (int64_t j = 0; j < self->size; j++)
        *predicted += step[j] * (damping(self, lambda, j) * step[j] - self->gradient[j]) / 2;
    return true;
}

static void destroy(void *object)
{
    stepper *self = object;
    pl_sparse_cholesky_destroy(self->cholesky);
    free(self->blocks);
    free(self->column_start);
    free(self->row);
    free(self->values);
    free(self->diagonal);
    free(self->gradient);
    free(self->batch);
    free(self);
}

const pl_stepper pl_normal_stepper = {create, linearize, solve, destroy};
