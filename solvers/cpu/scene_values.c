/* New values and new damping for a scene's system. */
#include "solvers/cpu/camera_row.h"
#include "solvers/cpu/scene_system.h"
#include "solvers/shared/camera.h"
#include "solvers/shared/cancellation.h"
#include "solvers/shared/loss.h"
#include "solvers/shared/reals.h"

/* Fewer blocks are factorised before other threads have woken. */
enum { PARALLEL_BLOCKS = 4096 };

typedef struct scene_input {
    pl_precision precision;
    const pl_scene_values *values;
} scene_input;

/* block += R'R, for a row-major R of `count` rows and n columns. */
PL_CPU_INLINE void add_gram(int count, int n, const double *restrict rows, double *restrict block)
{
    PL_UNROLL
    for (int i = 0; i < n; i++) {
        PL_UNROLL
        for (int j = 0; j <= i; j++) {
            double sum = block[pl_packed(i, j)];
            for (int k = 0; k < count; k++)
                sum += rows[k * n + i] * rows[k * n + j];
            block[pl_packed(i, j)] = sum;
        }
    }
}

PL_CPU_INLINE void scale(int count, double factor, double *values)
{
    for (int i = 0; i < count; i++)
        values[i] *= factor;
}

/* Applies the loss to one observation, and clears the columns of what is fixed. */
PL_CPU_INLINE void reweight(const pl_scene_system *system, int64_t i, int64_t point)
{
    double *r = system->residuals + i * PL_PIXEL_SIZE;
    double root = sqrt(pl_loss_weight(system->loss, r[0] * r[0] + r[1] * r[1]));
    bool camera_fixed = system->fixed_cameras && system->fixed_cameras[system->camera[i]];
    bool point_fixed = system->fixed_points && system->fixed_points[point];
    scale(PL_PIXEL_SIZE, root, r);
    scale(PL_PIXEL_SIZE * PL_CAMERA_SIZE, camera_fixed ? 0 : root, system->rows[i].by_camera);
    scale(PL_PIXEL_SIZE * PL_POINT_SIZE, point_fixed ? 0 : root, system->rows[i].by_point);
}

PL_CPU_KERNEL static void linearize_points(const pl_scene_system *system, const void *input,
                                           int64_t first, int64_t last, double *sums)
{
    const scene_input *scene = input;
    for (int64_t point = first; point < last; point++) {
        double position[PL_POINT_SIZE];
        double block[PL_POINT_BLOCK] = {0};
        for (int j = 0; j < PL_POINT_SIZE; j++)
            position[j] =
                pl_load_real(scene->precision, scene->values->points, point * PL_POINT_SIZE + j);
        for (int64_t i = system->point_start[point]; i < system->point_start[point + 1]; i++) {
            int64_t camera = system->camera[i];
            pl_observation_rows *rows = &system->rows[i];
            double pixel[PL_PIXEL_SIZE];
            for (int j = 0; j < PL_PIXEL_SIZE; j++)
                pixel[j] = pl_load_real(scene->precision, scene->values->pixels,
                                        (int64_t)system->source[i] * PL_PIXEL_SIZE + j);
            pl_camera_linearize(system->frames + camera * PL_FRAME_SIZE, position, pixel,
                                system->residuals + i * PL_PIXEL_SIZE, rows->by_camera,
                                rows->by_point);
            if (system->loss.kind != PL_LOSS_SQUARED || system->fixed_cameras ||
                system->fixed_points)
                reweight(system, i, point);
            add_gram(PL_PIXEL_SIZE, PL_POINT_SIZE, rows->by_point, block);
            add_gram(PL_PIXEL_SIZE, PL_CAMERA_SIZE, rows->by_camera,
                     sums + camera * PL_CAMERA_BLOCK);
        }
        memcpy(system->point_blocks + point * PL_POINT_BLOCK, block, sizeof block);
    }
}

bool pl_scene_system_linearize(pl_scene_system *system, pl_precision precision,
                               const pl_scene_values *values)
{
    bool finite = pl_reals_are_finite(precision, values->points, 0, system->points * PL_POINT_SIZE);
    for (int64_t camera = 0; camera < system->cameras; camera++) {
        double parameters[PL_CAMERA_SIZE];
        finite &= pl_widen_reals(precision, values->cameras, camera * PL_CAMERA_SIZE,
                                 PL_CAMERA_SIZE, parameters);
        pl_camera_frame(parameters, system->frames + camera * PL_FRAME_SIZE);
    }
    scene_input input = {precision, values};
    pl_scene_system_sum(system, linearize_points, &input, PL_CAMERA_BLOCK, system->camera_blocks);
    return finite &&
           pl_reals_are_finite(PL_F64, system->residuals, 0,
                               system->observations * PL_PIXEL_SIZE) &&
           pl_reals_are_finite(PL_F64, system->camera_blocks, 0, system->cameras * PL_CAMERA_BLOCK);
}

PL_CPU_INLINE pl_status factor_point(pl_scene_system *system, pl_damping damping, int64_t point)
{
    double *factor = system->point_factors + point * PL_POINT_BLOCK;
    memcpy(factor, system->point_blocks + point * PL_POINT_BLOCK, PL_POINT_BLOCK * sizeof *factor);
    for (int j = 0; j < PL_POINT_SIZE; j++)
        factor[pl_packed(j, j)] += pl_damping_term(damping, factor[pl_packed(j, j)]);
    return pl_block_invert_factor(PL_POINT_SIZE, factor);
}

/* coupling += W E'F for one observation: a row-major 3 x 9 block, where C^-1 = W'W. */
PL_CPU_INLINE void add_coupling(const pl_observation_rows *rows, const double *factor,
                                double *restrict coupling)
{
    double whitened[PL_PIXEL_SIZE][PL_POINT_SIZE];
    memcpy(whitened, rows->by_point, sizeof whitened);
    for (int k = 0; k < PL_PIXEL_SIZE; k++)
        pl_block_lower_times(PL_POINT_SIZE, factor, whitened[k]);
    for (int i = 0; i < PL_POINT_SIZE; i++)
        pl_row_add_pair(rows->by_camera, whitened[0][i], whitened[1][i],
                        coupling + i * PL_CAMERA_SIZE);
}

/* Sums the diagonal blocks of F'E C^-1 E'F. A camera's repeated sightings of a point are adjacent,
 * and their couplings are added before they are squared. */
PL_CPU_KERNEL static void sum_eliminated(const pl_scene_system *system, const void *input,
                                         int64_t first, int64_t last, double *sums)
{
    (void)input;
    for (int64_t point = first; point < last; point++) {
        int64_t i = system->point_start[point];
        int64_t end = system->point_start[point + 1];
        while (i < end) {
            int64_t camera = system->camera[i];
            double coupling[PL_POINT_SIZE * PL_CAMERA_SIZE] = {0};
            for (; i < end && system->camera[i] == camera; i++)
                add_coupling(&system->rows[i], system->point_factors + point * PL_POINT_BLOCK,
                             coupling);
            add_gram(PL_POINT_SIZE, PL_CAMERA_SIZE, coupling, sums + camera * PL_CAMERA_BLOCK);
        }
    }
}

static uint32_t least_lost_bits(const pl_scene_system *system)
{
    uint32_t least = PL_NO_LOSS_KNOWN;
    for (int64_t camera = 0; camera < system->cameras; camera++)
        for (int j = 0; j < PL_CAMERA_SIZE; j++) {
            int64_t entry = camera * PL_CAMERA_BLOCK + pl_packed(j, j);
            double whole = system->camera_blocks[entry];
            uint32_t lost = pl_lost_bits(whole, whole - system->camera_factors[entry]);
            least = lost < least ? lost : least;
        }
    return least;
}

/* The camera's factor arrives holding what elimination takes from its block. */
static pl_status factor_camera(pl_scene_system *system, pl_damping damping, int64_t camera)
{
    const double *block = system->camera_blocks + camera * PL_CAMERA_BLOCK;
    double *factor = system->camera_factors + camera * PL_CAMERA_BLOCK;
    double *terms = system->camera_damping + camera * PL_CAMERA_SIZE;
    for (int i = 0; i < PL_CAMERA_BLOCK; i++)
        factor[i] = block[i] - factor[i];
    for (int j = 0; j < PL_CAMERA_SIZE; j++) {
        terms[j] = pl_damping_term(damping, block[pl_packed(j, j)]);
        factor[pl_packed(j, j)] += terms[j];
    }
    return pl_block_invert_factor(PL_CAMERA_SIZE, factor);
}

pl_status pl_scene_system_damp(pl_scene_system *system, pl_damping damping, int64_t *pivot)
{
    int64_t failed = system->points;
#pragma omp parallel for reduction(min : failed) if (system->points >= PARALLEL_BLOCKS)
    for (int64_t point = 0; point < system->points; point++)
        if (factor_point(system, damping, point) != PL_OK && point < failed)
            failed = point;
    if (failed < system->points) {
        *pivot = system->cameras * PL_CAMERA_SIZE + failed * PL_POINT_SIZE + 1;
        return factor_point(system, damping, failed);
    }

    pl_scene_system_sum(system, sum_eliminated, NULL, PL_CAMERA_BLOCK, system->camera_factors);
    system->lost_bits = least_lost_bits(system);
    for (int64_t camera = 0; camera < system->cameras; camera++) {
        pl_status status = factor_camera(system, damping, camera);
        if (status != PL_OK) {
            *pivot = camera * PL_CAMERA_SIZE + 1;
            return status;
        }
    }
    return PL_OK;
}
