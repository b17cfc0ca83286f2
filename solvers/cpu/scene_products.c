/* Products with a scene's reduced system, in one pass over the stored Jacobian. */
#include "solvers/cpu/camera_row.h"
#include "solvers/cpu/scene_system.h"

enum {
    /* A point's first observations keep F v between its two loops; any others compute it again. */
    KEPT_OBSERVATIONS = 64,
    PARALLEL_BLOCKS = 4096, /* fewer are done before other threads have woken */
};

/* The vector w in pixel space that is being reduced: F v, or r, or their sum. */
typedef struct pixel_vector {
    const double *cameras; /* v, or NULL */
    bool with_residuals;
} pixel_vector;

PL_CPU_INLINE void pixel_at(const pl_scene_system *system, pixel_vector w, int64_t i,
                            double out[PL_PIXEL_SIZE])
{
    PL_UNROLL
    for (int k = 0; k < PL_PIXEL_SIZE; k++) {
        out[k] = w.with_residuals ? system->residuals[i * PL_PIXEL_SIZE + k] : 0;
        if (!w.cameras)
            continue;
        const double *row = system->rows[i].by_camera + k * PL_CAMERA_SIZE;
        const double *v = w.cameras + (int64_t)system->camera[i] * PL_CAMERA_SIZE;
        out[k] += pl_row_dot(row, v);
    }
}

/* out = C^-1 E' w for one point. */
PL_CPU_INLINE void eliminate(const pl_scene_system *system, pixel_vector w, int64_t point,
                             double kept[][PL_PIXEL_SIZE], double out[PL_POINT_SIZE])
{
    int64_t first = system->point_start[point];
    out[0] = out[1] = out[2] = 0;
    for (int64_t i = first; i < system->point_start[point + 1]; i++) {
        const double *by_point = system->rows[i].by_point;
        double pixel[PL_PIXEL_SIZE];
        pixel_at(system, w, i, pixel);
        for (int j = 0; j < PL_POINT_SIZE; j++)
            out[j] += by_point[j] * pixel[0] + by_point[PL_POINT_SIZE + j] * pixel[1];
        if (kept && i - first < KEPT_OBSERVATIONS)
            memcpy(kept[i - first], pixel, sizeof pixel);
    }
    pl_block_solve(PL_POINT_SIZE, system->point_factors + point * PL_POINT_BLOCK, out);
}

/* sums += F' (I - E C^-1 E') w */
PL_CPU_INLINE void reduce(const pl_scene_system *system, pixel_vector w, int64_t first_point,
                          int64_t last_point, double *restrict sums)
{
    double kept[KEPT_OBSERVATIONS][PL_PIXEL_SIZE];
    for (int64_t point = first_point; point < last_point; point++) {
        double moved[PL_POINT_SIZE];
        eliminate(system, w, point, kept, moved);
        int64_t first = system->point_start[point];
        for (int64_t i = first; i < system->point_start[point + 1]; i++) {
            const pl_observation_rows *rows = &system->rows[i];
            double pixel[PL_PIXEL_SIZE];
            if (i - first < KEPT_OBSERVATIONS)
                memcpy(pixel, kept[i - first], sizeof pixel);
            else
                pixel_at(system, w, i, pixel);
            for (int k = 0; k < PL_PIXEL_SIZE; k++)
                for (int j = 0; j < PL_POINT_SIZE; j++)
                    pixel[k] -= rows->by_point[k * PL_POINT_SIZE + j] * moved[j];
            double *sum = sums + (int64_t)system->camera[i] * PL_CAMERA_SIZE;
            pl_row_add_pair(rows->by_camera, pixel[0], pixel[1], sum);
        }
    }
}

PL_CPU_KERNEL static void reduce_product(const pl_scene_system *system, const void *cameras,
                                         int64_t first, int64_t last, double *sums)
{
    reduce(system, (pixel_vector){cameras, false}, first, last, sums);
}

static void reduce_residuals(const pl_scene_system *system, const void *input, int64_t first,
                             int64_t last, double *sums)
{
    (void)input;
    reduce(system, (pixel_vector){NULL, true}, first, last, sums);
}

void pl_scene_system_multiply(void *self, const double *in, double *out)
{
    const pl_scene_system *system = self;
    pl_scene_system_sum(system, reduce_product, in, PL_CAMERA_SIZE, out);
    for (int64_t i = 0; i < system->cameras * PL_CAMERA_SIZE; i++)
        out[i] += system->camera_damping[i] * in[i];
}

void pl_scene_system_precondition(void *self, const double *in, double *out)
{
    const pl_scene_system *system = self;
#pragma omp parallel for if (system->cameras >= PARALLEL_BLOCKS)
    for (int64_t camera = 0; camera < system->cameras; camera++) {
        double v[PL_CAMERA_SIZE];
        memcpy(v, in + camera * PL_CAMERA_SIZE, sizeof v);
        pl_block_solve(PL_CAMERA_SIZE, system->camera_factors + camera * PL_CAMERA_BLOCK, v);
        memcpy(out + camera * PL_CAMERA_SIZE, v, sizeof v);
    }
}

void pl_scene_system_right_side(const pl_scene_system *system, double *out)
{
    pl_scene_system_sum(system, reduce_residuals, NULL, PL_CAMERA_SIZE, out);
    for (int64_t i = 0; i < system->cameras * PL_CAMERA_SIZE; i++)
        out[i] = -out[i];
}

void pl_scene_system_back_substitute(const pl_scene_system *system, const double *camera_step,
                                     double *point_step)
{
#pragma omp parallel for if (system->points >= PARALLEL_BLOCKS)
    for (int64_t point = 0; point < system->points; point++) {
        double moved[PL_POINT_SIZE];
        eliminate(system, (pixel_vector){camera_step, true}, point, NULL, moved);
        for (int j = 0; j < PL_POINT_SIZE; j++)
            point_step[point * PL_POINT_SIZE + j] = -moved[j];
    }
}
