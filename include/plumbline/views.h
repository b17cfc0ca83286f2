/* Descriptions of problems. A view owns nothing.
 *
 * An untyped array holds floats or doubles, as the view's precision says, and need only be aligned
 * to one element. Sizes are 64-bit; indices are 32-bit and start at 0. */
#ifndef PLUMBLINE_VIEWS_H
#define PLUMBLINE_VIEWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The type of the arrays and the accuracy promised, whatever arithmetic is used inside. */
typedef enum pl_precision { PL_F64, PL_F32 } pl_precision;

typedef enum pl_memory { PL_HOST_MEMORY, PL_DEVICE_MEMORY } pl_memory;

static inline size_t pl_real_size(pl_precision precision)
{
    return precision == PL_F64 ? sizeof(double) : sizeof(float);
}

/* The unit roundoff u: 2^-53 or 2^-24. */
static inline double pl_roundoff(pl_precision precision)
{
    return precision == PL_F64 ? 0x1p-53 : 0x1p-24;
}

/* A column-major matrix with rows >= cols >= 0. Cholesky reads the lower triangle of a square. */
typedef struct pl_dense_shape {
    pl_precision precision;
    int64_t rows, cols;
    int64_t max_rhs;    /* the most right-hand sides in one solve; at least 1 */
    bool may_overwrite; /* the solver may keep its factors in the caller's matrix */
} pl_dense_shape;

/* Compressed rows of equal dense blocks, each stored row by row. CSR has 1 x 1 blocks.
 * Within a row, indices may come in any order, and duplicates are summed. */
typedef struct pl_sparse_pattern {
    pl_precision precision;
    int64_t block_rows, block_cols; /* the matrix's size, counted in blocks */
    int32_t block_height, block_width;
    int64_t blocks;
    const int32_t *row_start; /* block_rows + 1 offsets, from 0 to blocks */
    const int32_t *column;    /* the block column of each block */
} pl_sparse_pattern;

typedef enum pl_update { PL_ACCUMULATE, PL_OVERWRITE } pl_update;

enum { PL_CAMERA_SIZE = 9, PL_POINT_SIZE = 3, PL_PIXEL_SIZE = 2 };

/* Which camera saw which point. Observations come in any order, and a pair may repeat. */
typedef struct pl_scene_pattern {
    pl_precision precision;
    int64_t cameras, points, observations;
    const int32_t *camera_index, *point_index;
} pl_scene_pattern;

/* The BAL camera: an angle-axis rotation R, a translation t, then f, k1 and k2.
 * With P = R X + t and p = -P.xy / P.z, it predicts the pixel f (1 + k1 |p|^2 + k2 |p|^4) p. */
typedef struct pl_scene_values {
    const void *cameras, *points, *pixels;
} pl_scene_values;

typedef enum pl_damping_kind {
    PL_DAMP_DIAGONAL, /* D is the diagonal of J'J, clamped to the two limits below */
    PL_DAMP_IDENTITY,
} pl_damping_kind;

#define PL_MIN_DAMPING_DIAGONAL 1e-6
#define PL_MAX_DAMPING_DIAGONAL 1e32

/* The system is J'J + lambda D. */
typedef struct pl_damping {
    pl_damping_kind kind;
    double lambda;
} pl_damping;

typedef enum pl_preconditioner {
    PL_PRECONDITION_AUTO, /* the solver's choice, which may be a direct method */
    PL_PRECONDITION_BLOCK_JACOBI,
} pl_preconditioner;

/* When conjugate gradients stop. Residuals are relative and in the block-Jacobi norm,
 * sqrt(r' M^-1 r / b' M^-1 b), whichever preconditioner runs. */
typedef struct pl_pcg_options {
    double tolerance;
    int64_t max_iterations;
    double rejection_ratio; /* roll back and stop if the residual passes this times its best */
    pl_preconditioner preconditioner;
} pl_pcg_options;

/* Parts of the reduced camera system S x = b that a solver may expose, so that they are tested. */
typedef enum pl_schur_part {
    PL_SCHUR_PRODUCT,        /* out = S in */
    PL_SCHUR_RHS,            /* out = b; in is not read */
    PL_SCHUR_PRECONDITIONER, /* out = M^-1 in, where M holds the diagonal blocks of S */
} pl_schur_part;

#endif
