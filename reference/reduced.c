/* Builds the reduced camera system: its structure, its Jacobian and its blocks. */
#include "reference/reduced.h"

#include "common/memory.h"
#include "reference/damping.h"
#include "reference/scene.h"
#include "reference/small_cholesky.h"

#include <stdlib.h>
#include <string.h>

/* A view costs about this many simple operations in each pass. */
enum { WORK_OF_A_VIEW = 32 };

/* A counting sort: lists the items by key in `order`, and returns where each key starts. */
static int64_t *group(const int32_t *key, int64_t items, int64_t keys, int32_t *order)
{
    int64_t *start = PL_NEW(int64_t, keys + 2);
    for (int64_t k = 0; k < items; k++)
        start[key[k] + 2]++;
    for (int64_t i = 2; i < keys + 2; i++)
        start[i] += start[i - 1];
    for (int64_t k = 0; k < items; k++)
        order[start[key[k] + 1]++] = (int32_t)k;
    return start;
}

pl_reduced *pl_reduced_create(const pl_scene *scene)
{
    int64_t cameras = scene->camera_count, points = scene->point_count;
    int64_t views = scene->observation_count;
    int64_t whole_size = PL_CAMERA_SIZE * cameras + PL_POINT_SIZE * points;
    pl_reduced *system = PL_NEW(pl_reduced, 1);
    *system = (pl_reduced){
        .cameras = cameras,
        .points = points,
        .views = views,
        .size = PL_CAMERA_SIZE * cameras,
        .whole_size = whole_size,
        .parallel = WORK_OF_A_VIEW * views > PL_PARALLEL_WORK,
        .camera_views = PL_NEW(int32_t, views),
        .observation_of = PL_NEW(int32_t, views),
        .camera_of = PL_NEW(int32_t, views),
        .point_of = PL_NEW(int32_t, views),
        .view = PL_NEW(pl_linear_view, views),
        .diagonal = PL_NEW(double, whole_size),
        .damping = PL_NEW(double, whole_size),
        .point_factor = pl_zeroed(points, PL_POINT_BLOCK * sizeof(pl_extended)),
        .camera_factor = pl_zeroed(cameras, PL_CAMERA_BLOCK * sizeof(pl_extended)),
        .point_step = pl_zeroed(points, PL_POINT_SIZE * sizeof(pl_extended)),
    };
    system->point_start = group(scene->point_index, views, points, system->observation_of);
    for (int64_t v = 0; v < views; v++) {
        system->camera_of[v] = scene->camera_index[system->observation_of[v]];
        system->point_of[v] = scene->point_index[system->observation_of[v]];
    }
    system->camera_start = group(system->camera_of, views, cameras, system->camera_views);
    return system;
}

void pl_reduced_destroy(pl_reduced *system)
{
    if (!system)
        return;
    free(system->point_start);
    free(system->camera_start);
    free(system->camera_views);
    free(system->observation_of);
    free(system->camera_of);
    free(system->point_of);
    free(system->view);
    free(system->diagonal);
    free(system->damping);
    free(system->point_factor);
    free(system->camera_factor);
    free(system->point_step);
    free(system);
}

static void add_squares(int size, const double *first, const double *second, double *sums)
{
    for (int i = 0; i < size; i++)
        sums[i] += first[i] * first[i] + second[i] * second[i];
}

void pl_reduced_sum_diagonal(pl_reduced *system)
{
#pragma omp parallel for schedule(dynamic) if (system->parallel)
    for (int64_t i = 0; i < system->cameras; i++) {
        double sums[PL_CAMERA_SIZE] = {0};
        for (int64_t k = system->camera_start[i]; k < system->camera_start[i + 1]; k++) {
            const pl_linear_view *view = &system->view[system->camera_views[k]];
            add_squares(PL_CAMERA_SIZE, view->by_camera[0], view->by_camera[1], sums);
        }
        memcpy(system->diagonal + PL_CAMERA_SIZE * i, sums, sizeof sums);
    }
#pragma omp parallel for if (system->parallel)
    for (int64_t j = 0; j < system->points; j++) {
        double sums[PL_POINT_SIZE] = {0};
        for (int64_t v = system->point_start[j]; v < system->point_start[j + 1]; v++) {
            const pl_linear_view *view = &system->view[v];
            add_squares(PL_POINT_SIZE, view->by_point[0], view->by_point[1], sums);
        }
        memcpy(system->diagonal + system->size + PL_POINT_SIZE * j, sums, sizeof sums);
    }
}

pl_status pl_reduced_linearize(pl_reduced *system, const pl_scene *scene)
{
    pl_posed_camera *cameras = pl_reference_pose_cameras(scene);
    bool finite = true;
#pragma omp parallel for reduction(&& : finite) if (system->parallel)
    for (int64_t v = 0; v < system->views; v++) {
        const double *point = scene->points + PL_POINT_SIZE * (int64_t)system->point_of[v];
        const double *pixel = scene->pixels + PL_PIXEL_SIZE * (int64_t)system->observation_of[v];
        pl_linear_view *view = &system->view[v];
        pl_reference_linearize_view(&cameras[system->camera_of[v]], point, pixel, view);
        finite = finite && isfinite(view->residual[0]) && isfinite(view->residual[1]);
    }
    free(cameras);
    pl_reduced_sum_diagonal(system);
    /* An infinite depth projects to a finite pixel, so the input is looked at too. */
    finite = finite && pl_all_finite(system->diagonal, system->whole_size) &&
             pl_all_finite(scene->cameras, system->size) &&
             pl_all_finite(scene->points, system->whole_size - system->size);
    return finite ? PL_OK : PL_NOT_FINITE;
}

static bool factorize_point(pl_reduced *system, int64_t point)
{
    pl_extended *block = system->point_factor + PL_POINT_BLOCK * point;
    const double *damping = system->damping + system->size + PL_POINT_SIZE * point;
    for (int i = 0; i < PL_POINT_SIZE; i++)
        for (int j = 0; j <= i; j++) {
            pl_extended sum = i == j ? damping[i] : 0;
            for (int64_t v = system->point_start[point]; v < system->point_start[point + 1]; v++)
                for (int row = 0; row < PL_PIXEL_SIZE; row++) {
                    const double *slope = system->view[v].by_point[row];
                    sum += (pl_extended)slope[i] * slope[j];
                }
            block[PL_POINT_SIZE * i + j] = sum;
        }
    return pl_small_factorize(PL_POINT_SIZE, block);
}

pl_status pl_reduced_damp(pl_reduced *system, pl_damping damping)
{
#pragma omp parallel for if (system->parallel)
    for (int64_t i = 0; i < system->whole_size; i++)
        system->damping[i] = pl_reference_damping(damping, system->diagonal[i]);
    int64_t failures = 0;
#pragma omp parallel for reduction(+ : failures) if (system->parallel)
    for (int64_t j = 0; j < system->points; j++)
        failures += !factorize_point(system, j);
    return failures ? PL_NOT_POSITIVE_DEFINITE : PL_OK;
}

/* Two views of one point add Jc' (I - Jp V^-1 Jq') Jd to S, with I only if they are the same view.
 * `solved` is the first one's Jp V^-1. */
static void add_pair(const pl_linear_view *first, const pl_linear_view *second,
                     const double *solved, double *restrict block)
{
    double weighted[PL_PIXEL_SIZE][PL_CAMERA_SIZE];
    for (int row = 0; row < PL_PIXEL_SIZE; row++) {
        double weight[PL_PIXEL_SIZE];
        for (int col = 0; col < PL_PIXEL_SIZE; col++) {
            weight[col] = first == second && row == col;
            for (int k = 0; k < PL_POINT_SIZE; k++)
                weight[col] -= solved[PL_POINT_SIZE * row + k] * second->by_point[col][k];
        }
        for (int j = 0; j < PL_CAMERA_SIZE; j++)
            weighted[row][j] =
                weight[0] * second->by_camera[0][j] + weight[1] * second->by_camera[1][j];
    }
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        for (int j = 0; j < PL_CAMERA_SIZE; j++)
            block[PL_CAMERA_SIZE * i + j] +=
                first->by_camera[0][i] * weighted[0][j] + first->by_camera[1][i] * weighted[1][j];
}

static void solve_view(const pl_reduced *system, int64_t v, double *solved)
{
    const pl_extended *factor =
        system->point_factor + PL_POINT_BLOCK * (int64_t)system->point_of[v];
    for (int row = 0; row < PL_PIXEL_SIZE; row++) {
        const double *slope = system->view[v].by_point[row];
        pl_extended x[PL_POINT_SIZE] = {slope[0], slope[1], slope[2]};
        pl_small_solve(PL_POINT_SIZE, factor, x);
        for (int k = 0; k < PL_POINT_SIZE; k++)
            solved[PL_POINT_SIZE * row + k] = (double)x[k];
    }
}

/* Each stage reads what the one before it asked for, some turns earlier. */
static inline __attribute__((always_inline)) void prefetch_track(const pl_reduced *system,
                                                                 int64_t k, const int32_t *slot)
{
    int64_t far = pl_view_ahead(system, k, PL_VIEWS_AHEAD);
    pl_prefetch(&system->view[far], sizeof *system->view);
    __builtin_prefetch(&system->point_of[far]);
    __builtin_prefetch(&system->camera_of[far]);

    int64_t point = system->point_of[pl_view_ahead(system, k, PL_VIEWS_AHEAD / 2)];
    pl_prefetch(system->point_factor + PL_POINT_BLOCK * point,
                PL_POINT_BLOCK * sizeof(pl_extended));
    __builtin_prefetch(&system->point_start[point]);

    point = system->point_of[pl_view_ahead(system, k, 2)];
    for (int64_t w = system->point_start[point]; slot && w < system->point_start[point + 1]; w++)
        if (slot[system->camera_of[w]] >= 0)
            pl_prefetch(&system->view[w], sizeof *system->view);
}

void pl_reduced_add_blocks(const pl_reduced *system, int64_t camera, const int32_t *slot,
                           double (*blocks)[PL_CAMERA_BLOCK])
{
    for (int64_t k = system->camera_start[camera]; k < system->camera_start[camera + 1]; k++) {
        int64_t v = system->camera_views[k], point = system->point_of[v];
        double solved[PL_PIXEL_SIZE * PL_POINT_SIZE];
        prefetch_track(system, k, slot);
        solve_view(system, v, solved);
        for (int64_t w = system->point_start[point]; w < system->point_start[point + 1]; w++) {
            int32_t other = system->camera_of[w];
            if (slot ? slot[other] >= 0 : other == camera)
                add_pair(&system->view[v], &system->view[w], solved,
                         blocks[slot ? slot[other] : 0]);
        }
    }
    double *diagonal = blocks[slot ? slot[camera] : 0];
    for (int i = 0; i < PL_CAMERA_SIZE; i++)
        diagonal[PL_CAMERA_SIZE * i + i] += system->damping[PL_CAMERA_SIZE * camera + i];
}

pl_status pl_reduced_factorize_cameras(pl_reduced *system)
{
    int64_t failures = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : failures) if (system->parallel)
    for (int64_t i = 0; i < system->cameras; i++) {
        double block[PL_CAMERA_BLOCK] = {0};
        pl_reduced_add_blocks(system, i, NULL, &block);
        pl_extended *factor = system->camera_factor + PL_CAMERA_BLOCK * i;
        for (int k = 0; k < PL_CAMERA_BLOCK; k++)
            factor[k] = block[k];
        failures += !pl_small_factorize(PL_CAMERA_SIZE, factor);
    }
    return failures ? PL_NOT_POSITIVE_DEFINITE : PL_OK;
}
