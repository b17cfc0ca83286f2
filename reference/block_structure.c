/* Making a block system, from compressed columns or from a block-sparse matrix. */
#include "common/memory.h"
#include "reference/block_system.h"

#include <stdlib.h>
#include <string.h>

/* Past these, ordering or factorising takes more than a suite's time. */
static const int64_t MOST_UNKNOWNS = 600000, MOST_ENTRIES = 60000000;
static const double MOST_FLOPS = 1e11;

static pl_sparse_cholesky *analyze(const pl_block_system *system)
{
    if (system->size > MOST_UNKNOWNS || system->a.start[system->size] > MOST_ENTRIES)
        return NULL;
    /* CHOLMOD ignores the triangle that it was not told of. */
    pl_triangle upper = {system->size, system->a.start, system->a.row, true};
    pl_sparse_cholesky *cholesky = pl_sparse_cholesky_analyze(&upper, PL_ORDER_FOR_SPARSITY);
    if (cholesky && pl_sparse_cholesky_flops(cholesky) <= MOST_FLOPS)
        return cholesky;
    pl_sparse_cholesky_destroy(cholesky);
    return NULL;
}

pl_block_system *pl_block_system_create(int64_t variables, int64_t kept, int64_t *offset,
                                        pl_columns a)
{
    pl_block_system *system = PL_NEW(pl_block_system, 1);
    *system = (pl_block_system){variables, kept, offset[variables], offset[kept], offset, .a = a};
    system->b = PL_NEW(double, system->size);
    system->work = PL_NEW(pl_extended, system->size);
    system->variable_of = PL_NEW(int32_t, system->size);
    system->factor_place = PL_NEW(int64_t, variables + 1);
    for (int32_t v = 0; v < variables; v++) {
        int64_t size = pl_block_size(system, v);
        system->factor_place[v + 1] = system->factor_place[v] + size * size;
        for (int64_t i = offset[v]; i < offset[v + 1]; i++)
            system->variable_of[i] = v;
    }
    system->factors = PL_NEW(pl_extended, system->factor_place[variables]);
    system->cholesky = analyze(system);
    return system;
}

void pl_block_system_destroy(pl_block_system *system)
{
    if (!system)
        return;
    pl_sparse_cholesky_destroy(system->cholesky);
    pl_columns_free(&system->a);
    free(system->offset);
    free(system->b);
    free(system->work);
    free(system->variable_of);
    free(system->factor_place);
    free(system->factors);
    free(system);
}

static int compare_rows(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Writes the sorted scalar indices of one block row, and returns how many there are. `blocks` has
 * room for that row and its diagonal. */
static int64_t list_row(const pl_sparse_pattern *pattern, int64_t row, int64_t *blocks,
                        int64_t *indices)
{
    int64_t count = 0, written = 0;
    blocks[count++] = row;
    for (int64_t k = pattern->row_start[row]; k < pattern->row_start[row + 1]; k++)
        blocks[count++] = pattern->column[k];
    qsort(blocks, count, sizeof *blocks, compare_rows);
    for (int64_t k = 0; k < count; k++)
        for (int j = 0; (k == 0 || blocks[k] != blocks[k - 1]) && j < pattern->block_width; j++)
            indices[written++] = blocks[k] * pattern->block_width + j;
    return written;
}

/* The matrix is symmetric, so its rows serve as columns. */
pl_block_system *pl_block_system_of_sparse(const pl_sparse_pattern *pattern)
{
    int64_t side = pattern->block_width, variables = pattern->block_rows;
    int64_t most = (pattern->blocks + variables) * side * side;
    int64_t *offset = PL_NEW(int64_t, variables + 1);
    int64_t *blocks = PL_NEW(int64_t, pattern->blocks + 1);
    pl_columns a = {PL_NEW(int64_t, variables * side + 1), PL_NEW(int64_t, most),
                    PL_NEW(double, most)};
    for (int64_t v = 0; v < variables; v++) {
        offset[v + 1] = offset[v] + side;
        int64_t *first = a.row + a.start[offset[v]];
        int64_t length = list_row(pattern, v, blocks, first);
        for (int64_t i = offset[v]; i < offset[v + 1]; i++) {
            memmove(a.row + a.start[i], first, length * sizeof *first);
            a.start[i + 1] = a.start[i] + length;
        }
    }
    free(blocks);
    return pl_block_system_create(variables, variables, offset, a);
}

int64_t *pl_block_system_places(const pl_block_system *system, const pl_sparse_pattern *pattern)
{
    const pl_columns *a = &system->a;
    int64_t side = pattern->block_width;
    int64_t *places = PL_NEW(int64_t, pattern->blocks * side * side);
    for (int64_t row = 0; row < pattern->block_rows; row++) {
        const int64_t *rows = a->row + a->start[row * side];
        int64_t length = a->start[row * side + 1] - a->start[row * side];
        for (int64_t k = pattern->row_start[row]; k < pattern->row_start[row + 1]; k++) {
            int64_t wanted = pattern->column[k] * side;
            const int64_t *found = bsearch(&wanted, rows, length, sizeof wanted, compare_rows);
            for (int64_t entry = 0; entry < side * side; entry++)
                places[k * side * side + entry] =
                    a->start[row * side + entry / side] + (found - rows) + entry % side;
        }
    }
    return places;
}

void pl_block_system_scatter(pl_block_system *system, const int64_t *places, const double *values,
                             int64_t count)
{
    memset(system->a.values, 0, system->a.start[system->size] * sizeof(double));
    for (int64_t k = 0; k < count; k++)
        system->a.values[places[k]] += values[k];
}
