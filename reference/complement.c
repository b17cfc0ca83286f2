/* The Schur complement as a sparse matrix, factorised by CHOLMOD. Eliminating the points on all
 * cores first is much quicker than giving CHOLMOD the whole system. */
#include "reference/complement.h"

#include "common/memory.h"
#include "reference/sparse_cholesky.h"

#include <stdlib.h>
#include <string.h>

/* Each is roughly ten seconds of a 16-core machine. */
static const double MAX_PAIRS = 2e9, MAX_BLOCKS = 2e6, MAX_FLOPS = 3e12;

/* The upper triangle. A camera's neighbours are those up to itself that share a point with it. */
struct pl_complement {
    pl_reduced *system;
    int32_t **neighbours, *neighbour_count;
    int64_t *column_start, *row;
    double *values;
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
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* `listed` is all false before and after. Returns the length of the list. */
static int32_t list_neighbours(const pl_reduced *system, int64_t camera, bool *listed,
                               int32_t *list)
{
    int32_t count = 0;
    for (int64_t k = system->camera_start[camera]; k < system->camera_start[camera + 1]; k++) {
        int64_t point = system->point_of[system->camera_views[k]];
        for (int64_t v = system->point_start[point]; v < system->point_start[point + 1]; v++) {
            int32_t other = system->camera_of[v];
            if (other < camera && !listed[other]) {
                listed[other] = true;
                list[count++] = other;
            }
        }
    }
    for (int32_t k = 0; k < count; k++)
        listed[list[k]] = false;
    qsort(list, count, sizeof *list, ascending);
    list[count] = (int32_t)camera;
    return count + 1;
}

/* Returns the number of blocks. */
static int64_t find_neighbours(pl_complement *complement)
{
    const pl_reduced *system = complement->system;
    int64_t blocks = 0;
    complement->neighbours = PL_NEW(int32_t *, system->cameras);
    complement->neighbour_count = PL_NEW(int32_t, system->cameras);
#pragma omp parallel reduction(+ : blocks) if (system->parallel)
    {
        bool *listed = PL_NEW(bool, system->cameras);
        int32_t *list = PL_NEW(int32_t, system->cameras);
#pragma omp for schedule(dynamic)
        for (int64_t i = 0; i < system->cameras; i++) {
            if ((double)blocks > MAX_BLOCKS)
                continue;
            int32_t count = list_neighbours(system, i, listed, list);
            complement->neighbours[i] = pl_duplicate(list, count, sizeof *list);
            complement->neighbour_count[i] = count;
            blocks += count;
        }
        free(listed);
        free(list);
    }
    return blocks;
}

static void lay_out_columns(pl_complement *complement)
{
    int64_t size = complement->system->size;
    int64_t *start = complement->column_start = PL_NEW(int64_t, size + 1);
    for (int64_t col = 0; col < size; col++) {
        int64_t above = complement->neighbour_count[col / PL_CAMERA_SIZE] - 1;
        start[col + 1] = start[col] + PL_CAMERA_SIZE * above + col % PL_CAMERA_SIZE + 1;
    }
    complement->row = PL_NEW(int64_t, start[size]);
    complement->values = PL_NEW(double, start[size]);
#pragma omp parallel for schedule(dynamic, 64) if (complement->system->parallel)
    for (int64_t col = 0; col < size; col++) {
        const int32_t *neighbours = complement->neighbours[col / PL_CAMERA_SIZE];
        for (int64_t k = 0; k < start[col + 1] - start[col]; k++)
            complement->row[start[col] + k] =
                PL_CAMERA_SIZE * (int64_t)neighbours[k / PL_CAMERA_SIZE] + k % PL_CAMERA_SIZE;
    }
}

static bool analyze(pl_complement *complement)
{
    if (count_pairs(complement->system) > MAX_PAIRS ||
        (double)find_neighbours(complement) > MAX_BLOCKS)
        return false;
    lay_out_columns(complement);
    pl_triangle pattern = {complement->system->size, complement->column_start, complement->row,
                           true};
    complement->cholesky = pl_sparse_cholesky_analyze(&pattern, PL_ORDER_FOR_SPARSITY);
    return complement->cholesky && pl_sparse_cholesky_flops(complement->cholesky) <= MAX_FLOPS;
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
    for (int64_t i = 0; complement->neighbours && i < complement->system->cameras; i++)
        free(complement->neighbours[i]);
    pl_sparse_cholesky_destroy(complement->cholesky);
    free(complement->neighbours);
    free(complement->neighbour_count);
    free(complement->column_start);
    free(complement->row);
    free(complement->values);
    free(complement);
}

static void form_columns(pl_complement *complement, int64_t camera, int32_t *slot)
{
    int32_t count = complement->neighbour_count[camera];
    double(*blocks)[PL_CAMERA_BLOCK] = pl_zeroed(count, sizeof *blocks);
    for (int32_t k = 0; k < count; k++)
        slot[complement->neighbours[camera][k]] = k;
    pl_reduced_add_blocks(complement->system, camera, slot, blocks);
    for (int64_t col = 0; col < PL_CAMERA_SIZE; col++) {
        double *to = complement->values + complement->column_start[PL_CAMERA_SIZE * camera + col];
        for (int64_t k = 0; k < count; k++) {
            int64_t rows = k + 1 < count ? PL_CAMERA_SIZE : col + 1;
            memcpy(to + PL_CAMERA_SIZE * k, blocks[k] + PL_CAMERA_SIZE * col, rows * sizeof *to);
        }
    }
    free(blocks);
}

pl_status pl_complement_factorize(pl_complement *complement)
{
    const pl_reduced *system = complement->system;
#pragma omp parallel if (system->parallel)
    {
        int32_t *slot = PL_NEW(int32_t, system->cameras);
        /* The last cameras have the most blocks, so they start first. */
#pragma omp for schedule(dynamic)
        for (int64_t i = system->cameras - 1; i >= 0; i--)
            form_columns(complement, i, slot);
        free(slot);
    }
    return pl_sparse_cholesky_factorize(complement->cholesky, complement->values, NULL);
}

pl_status pl_complement_solve(pl_complement *complement, int refinements, double *step)
{
    pl_reduced *system = complement->system;
    double *excess = PL_NEW(double, system->size);
    pl_status status = PL_OK;
    for (int64_t i = 0; i < system->size; i++)
        step[i] = 0;
    for (int pass = 0; pass <= refinements && status == PL_OK; pass++) {
        pl_reduced_product(system, step, PL_ALL_TERMS, excess);
        status = pl_sparse_cholesky_solve(complement->cholesky, 1, excess, excess);
        for (int64_t i = 0; i < system->size; i++)
            step[i] -= excess[i];
    }
    free(excess);
    pl_reduced_back_substitute(system, step);
    return status;
}

void pl_complement_add_magnitudes(const pl_complement *complement, const double *x, double *out)
{
    for (int64_t col = 0; col < complement->system->size; col++)
        for (int64_t k = complement->column_start[col]; k < complement->column_start[col + 1];
             k++) {
            int64_t row = complement->row[k];
            out[row] += fabs(complement->values[k] * x[col]);
            if (row != col)
                out[col] += fabs(complement->values[k] * x[row]);
        }
}
