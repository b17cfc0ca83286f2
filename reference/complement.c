/* The Schur complement as a sparse matrix, factorised by CHOLMOD. Eliminating the points on all
 * cores first is much quicker than giving CHOLMOD the whole system. */
#include "reference/complement.h"

#include "common/memory.h"
#include "reference/sparse_cholesky.h"

#include <stdlib.h>
#include <string.h>

/* Each is roughly ten seconds of a 16-core machine. */
static const double MAX_PAIRS = 2e9, MAX_BLOCKS = 2e6, MAX_FLOPS = 3e12;

/* The lower triangle, with the cameras already in CHOLMOD's order: it then neither sorts nor copies
 * the matrix, and its analysis looks at a small part of it. */
struct pl_complement {
    pl_reduced *system;
    int64_t *camera_at;               /* each place in that order */
    int64_t *block_start, *block_row; /* compressed columns of blocks, by place */
    int64_t *column_start, *row;
    double *values, *ordered;
    pl_sparse_cholesky *cholesky;
};

static double count_pairs(const pl_reduced *system)
{
    double pairs = 0;
    for (int64_t j = 0; j < system->points; j++) {
        double length = (double)(system->point_start[j + 1] - system->point_start[j]);
        pairs += length * (length + 1) / 2;
    }
    return pairs;
}

static int ascending(const void *a, const void *b)
{
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

/* Lists the camera, then the later ones that share a point with it, and returns how many that is.
 * `listed` is all false before and after. */
static int64_t list_neighbours(const pl_reduced *system, int64_t camera, bool *listed,
                               int64_t *list)
{
    int64_t count = 0;
    list[count++] = camera;
    for (int64_t k = system->camera_start[camera]; k < system->camera_start[camera + 1]; k++) {
        int64_t point = system->point_of[system->camera_views[k]];
        for (int64_t v = system->point_start[point]; v < system->point_start[point + 1]; v++) {
            int32_t other = system->camera_of[v];
            if (other > camera && !listed[other]) {
                listed[other] = true;
                list[count++] = other;
            }
        }
    }
    for (int64_t k = 0; k < count; k++)
        listed[list[k]] = false;
    qsort(list, count, sizeof *list, ascending);
    return count;
}

/* Sets the blocks in the cameras' own order. False if there are too many. */
static bool find_blocks(pl_complement *complement)
{
    const pl_reduced *system = complement->system;
    int64_t **lists = PL_NEW(int64_t *, system->cameras);
    int64_t *start = complement->block_start = PL_NEW(int64_t, system->cameras + 1);
    int64_t blocks = 0;
#pragma omp parallel reduction(+ : blocks) if (system->parallel)
    {
        bool *listed = PL_NEW(bool, system->cameras);
        int64_t *list = PL_NEW(int64_t, system->cameras);
#pragma omp for schedule(dynamic)
        for (int64_t i = 0; i < system->cameras; i++) {
            start[i + 1] =
                (double)blocks > MAX_BLOCKS ? 0 : list_neighbours(system, i, listed, list);
            lists[i] = pl_duplicate(list, start[i + 1], sizeof *list);
            blocks += start[i + 1];
        }
        free(listed);
        free(list);
    }
    complement->block_row = PL_NEW(int64_t, blocks);
    for (int64_t i = 0; i < system->cameras; i++) {
        memcpy(complement->block_row + start[i], lists[i], start[i + 1] * sizeof **lists);
        start[i + 1] += start[i];
        free(lists[i]);
    }
    free(lists);
    return (double)blocks <= MAX_BLOCKS;
}

/* Moves each block to the column of whichever of its two cameras has the earlier place. */
static void reorder_blocks(pl_complement *complement, const int64_t *place_of)
{
    int64_t cameras = complement->system->cameras;
    const int64_t *old_start = complement->block_start;
    int64_t *start = PL_NEW(int64_t, cameras + 2), *row = PL_NEW(int64_t, old_start[cameras]);
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < cameras; i++)
            for (int64_t k = old_start[i]; k < old_start[i + 1]; k++) {
                int64_t a = place_of[i], b = place_of[complement->block_row[k]];
                int64_t col = a < b ? a : b;
                if (pass == 0)
                    start[col + 2]++;
                else
                    row[start[col + 1]++] = a + b - col;
            }
        for (int64_t i = 2; pass == 0 && i < cameras + 2; i++)
            start[i] += start[i - 1];
    }
    for (int64_t i = 0; i < cameras; i++)
        qsort(row + start[i], start[i + 1] - start[i], sizeof *row, ascending);
    free(complement->block_start);
    free(complement->block_row);
    complement->block_start = start;
    complement->block_row = row;
}

static bool order_cameras(pl_complement *complement)
{
    int64_t cameras = complement->system->cameras;
    pl_triangle graph = {cameras, complement->block_start, complement->block_row, false};
    complement->camera_at = pl_sparse_cholesky_order(&graph);
    if (!complement->camera_at)
        return false;
    int64_t *place_of = PL_NEW(int64_t, cameras);
    for (int64_t place = 0; place < cameras; place++)
        place_of[complement->camera_at[place]] = place;
    reorder_blocks(complement, place_of);
    free(place_of);
    return true;
}

/* Sets the scalar pattern. A skeleton has only the first column of each block below the diagonal,
 * which fills in to the very same factor. */
static pl_triangle lay_out_columns(pl_complement *complement, bool skeleton)
{
    int64_t size = complement->system->size;
    free(complement->column_start);
    free(complement->row);
    int64_t *start = complement->column_start = PL_NEW(int64_t, size + 1);
    for (int64_t col = 0; col < size; col++) {
        const int64_t *block_start = complement->block_start + col / PL_CAMERA_SIZE;
        int64_t above = col % PL_CAMERA_SIZE;
        int64_t blocks = skeleton && above > 0 ? 1 : block_start[1] - block_start[0];
        start[col + 1] = start[col] + PL_CAMERA_SIZE * blocks - above;
    }
    int64_t *row = complement->row = PL_NEW(int64_t, start[size]);
#pragma omp parallel for schedule(dynamic, 64) if (complement->system->parallel)
    for (int64_t col = 0; col < size; col++) {
        const int64_t *blocks =
            complement->block_row + complement->block_start[col / PL_CAMERA_SIZE];
        for (int64_t to = start[col], k = col % PL_CAMERA_SIZE; to < start[col + 1]; to++, k++)
            row[to] = PL_CAMERA_SIZE * blocks[k / PL_CAMERA_SIZE] + k % PL_CAMERA_SIZE;
    }
    return (pl_triangle){size, start, row, false};
}

static bool analyze(pl_complement *complement)
{
    if (count_pairs(complement->system) > MAX_PAIRS || !find_blocks(complement) ||
        !order_cameras(complement))
        return false;
    pl_triangle pattern = lay_out_columns(complement, true);
    complement->cholesky = pl_sparse_cholesky_analyze(&pattern, PL_ORDER_AS_GIVEN);
    if (!complement->cholesky || pl_sparse_cholesky_flops(complement->cholesky) > MAX_FLOPS)
        return false;
    pattern = lay_out_columns(complement, false);
    pl_sparse_cholesky_fill_in(complement->cholesky, &pattern);
    complement->values = PL_NEW(double, pattern.column_start[pattern.size]);
    complement->ordered = PL_NEW(double, pattern.size);
    return true;
}

pl_complement *pl_complement_create(pl_reduced *system)
{
    pl_complement *complement = PL_NEW(pl_complement, 1);
    complement->system = system;
    if (analyze(complement))
        return complement;
    pl_complement_destroy(complement);
    return NULL;
}

void pl_complement_destroy(pl_complement *complement)
{
    if (!complement)
        return;
    pl_sparse_cholesky_destroy(complement->cholesky);
    free(complement->camera_at);
    free(complement->block_start);
    free(complement->block_row);
    free(complement->ordered);
    free(complement->column_start);
    free(complement->row);
    free(complement->values);
    free(complement);
}

/* `slot` is all -1 before and after. */
static void form_columns(pl_complement *complement, int64_t place, int32_t *slot)
{
    const int64_t *rows = complement->block_row + complement->block_start[place];
    int64_t count = complement->block_start[place + 1] - complement->block_start[place];
    double(*blocks)[PL_CAMERA_BLOCK] = pl_zeroed(count, sizeof *blocks);
    for (int32_t k = 0; k < count; k++)
        slot[complement->camera_at[rows[k]]] = k;
    pl_reduced_add_blocks(complement->system, complement->camera_at[place], slot, blocks);
    for (int64_t k = 0; k < count; k++)
        slot[complement->camera_at[rows[k]]] = -1;
    double *to = complement->values + complement->column_start[PL_CAMERA_SIZE * place];
    for (int64_t col = 0; col < PL_CAMERA_SIZE; col++)
        for (int64_t k = 0; k < count; k++)
            for (int64_t row = k == 0 ? col : 0; row < PL_CAMERA_SIZE; row++)
                *to++ = blocks[k][PL_CAMERA_SIZE * col + row];
    free(blocks);
}

pl_status pl_complement_factorize(pl_complement *complement)
{
    const pl_reduced *system = complement->system;
#pragma omp parallel if (system->parallel)
    {
        int32_t *slot = PL_NEW(int32_t, system->cameras);
        memset(slot, -1, system->cameras * sizeof *slot);
#pragma omp for schedule(dynamic)
        for (int64_t place = 0; place < system->cameras; place++)
            form_columns(complement, place, slot);
        free(slot);
    }
    return pl_sparse_cholesky_factorize(complement->cholesky, complement->values);
}

/* The unknown that a row of the matrix stands for. */
static int64_t unknown_at(const pl_complement *complement, int64_t row)
{
    return PL_CAMERA_SIZE * complement->camera_at[row / PL_CAMERA_SIZE] + row % PL_CAMERA_SIZE;
}

pl_status pl_complement_solve(pl_complement *complement, int refinements, double *step)
{
    pl_reduced *system = complement->system;
    double *excess = PL_NEW(double, system->size), *ordered = complement->ordered;
    pl_status status = PL_OK;
    for (int64_t i = 0; i < system->size; i++)
        step[i] = 0;
    for (int pass = 0; pass <= refinements && status == PL_OK; pass++) {
        pl_reduced_product(system, step, PL_ALL_TERMS, excess);
        for (int64_t i = 0; i < system->size; i++)
            ordered[i] = excess[unknown_at(complement, i)];
        status = pl_sparse_cholesky_solve(complement->cholesky, 1, ordered, ordered);
        for (int64_t i = 0; i < system->size; i++)
            step[unknown_at(complement, i)] -= ordered[i];
    }
    free(excess);
    pl_reduced_back_substitute(system, step);
    return status;
}

void pl_complement_add_magnitudes(const pl_complement *complement, const double *x, double *out)
{
    const int64_t *start = complement->column_start;
    for (int64_t col = 0; col < complement->system->size; col++)
        for (int64_t k = start[col]; k < start[col + 1]; k++) {
            int64_t i = unknown_at(complement, complement->row[k]), j = unknown_at(complement, col);
            out[i] += fabs(complement->values[k] * x[j]);
            if (i != j)
                out[j] += fabs(complement->values[k] * x[i]);
        }
}
