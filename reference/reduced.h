/* The damped normal equations of a scene, and the camera system S x = b that is left when the
 * points are eliminated. V holds the points' diagonal blocks, and M those of S. */
#ifndef PL_REFERENCE_REDUCED_H
#define PL_REFERENCE_REDUCED_H

#include "common/data.h"
#include "reference/camera.h"
#include "reference/numbers.h"

#include <plumbline/status.h>

enum {
    PL_CAMERA_BLOCK = PL_CAMERA_SIZE * PL_CAMERA_SIZE,
    PL_POINT_BLOCK = PL_POINT_SIZE * PL_POINT_SIZE,
};

/* A view is an observation in the order of the points. */
typedef struct pl_reduced {
    int64_t cameras, points, views;
    int64_t size, whole_size; /* of x, and of a step, which has the points too */
    bool parallel;            /* whether a pass over the views is worth threads */

    int64_t *point_start;  /* into the views */
    int64_t *camera_start; /* into camera_views */
    int32_t *camera_views;
    int32_t *observation_of, *camera_of, *point_of;

    pl_linear_view *view;
    double *diagonal;           /* of J'J */
    double *damping;            /* lambda D */
    pl_extended *point_factor;  /* of V */
    pl_extended *camera_factor; /* of M */
    pl_extended *point_step;    /* left by pl_reduced_eliminate */
} pl_reduced;

/* A camera's views lie scattered, so a loop over them asks for each this many turns ahead. */
enum { PL_VIEWS_AHEAD = 8 };

static inline __attribute__((always_inline)) void pl_prefetch(const void *memory, size_t bytes)
{
    for (size_t offset = 0; offset < bytes + 64; offset += 64)
        __builtin_prefetch((const char *)memory + (offset < bytes ? offset : bytes - 1));
}

/* The view that is `ahead` after the k-th in camera_views, or the last. */
static inline int64_t pl_view_ahead(const pl_reduced *system, int64_t k, int ahead)
{
    return system->camera_views[k + ahead < system->views ? k + ahead : system->views - 1];
}

/* Reads only the scene's pattern. */
pl_reduced *pl_reduced_create(const pl_scene *scene);
void pl_reduced_destroy(pl_reduced *system);

/* PL_OK or PL_NOT_FINITE. */
pl_status pl_reduced_linearize(pl_reduced *system, const pl_scene *scene);

/* For a caller that has changed the views. */
void pl_reduced_sum_diagonal(pl_reduced *system);

/* Factorise V, and M. PL_OK or PL_NOT_POSITIVE_DEFINITE. */
pl_status pl_reduced_damp(pl_reduced *system, pl_damping damping);
pl_status pl_reduced_factorize_cameras(pl_reduced *system);

/* One row of a view's J step, and the sum of the magnitudes of its terms. */
typedef struct pl_row_product {
    pl_extended value, magnitude;
} pl_row_product;

pl_row_product pl_reduced_row(const pl_reduced *system, int64_t v, int row, const double *step);

/* Whether a product leaves the scene's residuals out, or takes them in. */
typedef enum pl_terms { PL_LINEAR_TERMS, PL_ALL_TERMS } pl_terms;

/* Solves the points' rows for this step of the cameras, into point_step. */
void pl_reduced_eliminate(pl_reduced *system, const double *x, pl_terms terms);

/* out = S x, or with all terms S x - b, summed in extended precision. Eliminates on the way. */
void pl_reduced_product(pl_reduced *system, const double *x, pl_terms terms, double *out);

/* out = b. */
void pl_reduced_rhs(pl_reduced *system, double *out);

/* Fills in the points of a step whose cameras are given. */
void pl_reduced_back_substitute(pl_reduced *system, double *step);

/* out = M^-1 in. */
void pl_reduced_precondition(const pl_reduced *system, const double *in, double *out);

/* Adds up the blocks of S in one camera's columns, each column by column. The block in the rows of
 * camera j goes to blocks[slot[j]], unless that is -1; without slots, only the diagonal one is
 * made. */
void pl_reduced_add_blocks(const pl_reduced *system, int64_t camera, const int32_t *slot,
                           double (*blocks)[PL_CAMERA_BLOCK]);

/* Block-Jacobi conjugate gradients from x = 0. */
pl_status pl_reduced_pcg(pl_reduced *system, const pl_pcg_options *options, double *x,
                         pl_outcome *outcome);

/* The whole step by that method, from a system that has only been damped. */
pl_status pl_reduced_iterate(pl_reduced *system, const pl_pcg_options *options, double *step,
                             pl_outcome *outcome);

#endif
