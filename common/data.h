/* Problem data in host memory, always as doubles. problems/ makes it, and reference/ reads it. */
#ifndef PL_COMMON_DATA_H
#define PL_COMMON_DATA_H

#include <plumbline/views.h>

/* Column-major, without padding. */
typedef struct pl_dense {
    int64_t rows, cols;
    double *values;
} pl_dense;

/* Laid out as pl_sparse_pattern says. A symmetric matrix holds both triangles. */
typedef struct pl_sparse {
    int64_t block_rows, block_cols;
    int32_t block_height, block_width;
    int64_t blocks;
    int32_t *row_start, *column;
    double *values;
} pl_sparse;

/* Laid out as pl_scene_pattern and pl_scene_values say. */
typedef struct pl_scene {
    int64_t camera_count, point_count, observation_count;
    int32_t *camera_index, *point_index;
    double *cameras, *points, *pixels;
} pl_scene;

/* Rounds doubles to what the precision holds. Accepts NULL. */
static inline void pl_round_reals(pl_precision precision, double *values, int64_t count)
{
    for (int64_t k = 0; precision == PL_F32 && values && k < count; k++)
        values[k] = (float)values[k];
}

static inline int64_t pl_sparse_rows(const pl_sparse *a)
{
    return a->block_rows * a->block_height;
}

static inline int64_t pl_sparse_cols(const pl_sparse *a)
{
    return a->block_cols * a->block_width;
}

static inline int64_t pl_sparse_entries(const pl_sparse *a)
{
    return a->blocks * a->block_height * a->block_width;
}

#endif
