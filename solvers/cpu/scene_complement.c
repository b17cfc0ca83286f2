/* A scene's reduced matrix S, formed in full and factorised. */
#include "solvers/cpu/scene_complement.h"

#include "solvers/cpu/camera_row.h"
#include "solvers/cpu/dense_factor.h"
#include "solvers/cpu/groups.h"

/* Costs are in units of one observation's share of a product with S. */
enum {
    PAIR_COST = 4,        /* of adding one block to S */
    FLOPS_PER_UNIT = 250, /* in the factorisation */
    TYPICAL_ITERATIONS = 100,
};

enum { PREFETCH_DISTANCE = 3 };

static bool is_worth_forming(const pl_scene_system *system)
{
    double pairs = 0;
    for (int64_t point = 0; point < system->points; point++) {
        double views = system->point_start[point + 1] - system->point_start[point];
        pairs += views * (views + 1) / 2;
    }
    double size = (double)system->cameras * PL_CAMERA_SIZE;
    return PAIR_COST * pairs + size * size * size / 3 / FLOPS_PER_UNIT <
           TYPICAL_ITERATIONS * (double)system->observations;
}

pl_status pl_scene_complement_create(pl_cpu_object *object, const pl_scene_system *system,
                                     pl_scene_complement *complement)
{
    if (!is_worth_forming(system))
        return PL_OK;
    int64_t size = system->cameras * PL_CAMERA_SIZE;
    complement->size = (int)size;
    complement->matrix = pl_cpu_doubles(object, size * size);
    complement->camera_start = pl_cpu_indices(object, system->cameras + 1);
    complement->by_camera = pl_cpu_indices(object, system->observations);
    complement->point = pl_cpu_indices(object, system->observations);
    if (object->workspace.status != PL_OK)
        return object->workspace.status;
    pl_group_by_key(NULL, system->observations, system->camera, system->cameras,
                    complement->camera_start, complement->by_camera);
    pl_list_keys(system->point_start, system->points, complement->point);
    return PL_OK;
}

/* Adds F_a' (I - E_a C^-1 E_b') F_b to the camera's nine columns, for observation a and each b of
 * the same point that lands on or below the diagonal. I is there only for b = a. */
PL_CPU_INLINE void add_observation(const pl_scene_system *system, int64_t a, int64_t point,
                                   int64_t size, double *restrict columns)
{
    const pl_observation_rows own = system->rows[a];
    double solved[PL_PIXEL_SIZE][PL_POINT_SIZE];
    memcpy(solved, own.by_point, sizeof solved);
    for (int k = 0; k < PL_PIXEL_SIZE; k++)
        pl_block_solve(PL_POINT_SIZE, system->point_factors + point * PL_POINT_BLOCK, solved[k]);

    for (int64_t b = system->point_start[point + 1] - 1;
         b >= system->point_start[point] && system->camera[b] >= system->camera[a]; b--) {
        const pl_observation_rows *other = &system->rows[b];
        double mixed[PL_PIXEL_SIZE * PL_CAMERA_SIZE] = {0};
        PL_UNROLL
        for (int k = 0; k < PL_PIXEL_SIZE; k++) {
            double middle[PL_PIXEL_SIZE] = {a == b && k == 0, a == b && k == 1};
            for (int l = 0; l < PL_PIXEL_SIZE; l++)
                for (int j = 0; j < PL_POINT_SIZE; j++)
                    middle[l] -= solved[k][j] * other->by_point[l * PL_POINT_SIZE + j];
            pl_row_add_pair(other->by_camera, middle[0], middle[1], mixed + k * PL_CAMERA_SIZE);
        }
        double *block = columns + (int64_t)system->camera[b] * PL_CAMERA_SIZE;
        PL_UNROLL
        for (int j = 0; j < PL_CAMERA_SIZE; j++)
            pl_row_add_pair(mixed, own.by_camera[j], own.by_camera[PL_CAMERA_SIZE + j],
                            block + j * size);
    }
}

/* A camera's observations lie far apart, so their rows and the next few are asked for early. */
PL_CPU_INLINE void prefetch_rows(const pl_scene_complement *complement,
                                 const pl_scene_system *system, int64_t place)
{
    enum { LINE = 64, ROWS = 4 };
    if (place >= system->observations)
        return;
    int64_t observation = complement->by_camera[place];
    int64_t count = system->observations - observation < ROWS ? 1 : ROWS;
    for (size_t offset = 0; offset < count * sizeof *system->rows; offset += LINE)
        __builtin_prefetch((const char *)&system->rows[observation] + offset);
    __builtin_prefetch(&complement->point[observation]);
    __builtin_prefetch(&system->camera[observation]);
}

PL_CPU_KERNEL static void form_columns(const pl_scene_complement *complement,
                                       const pl_scene_system *system, int64_t camera)
{
    int64_t size = complement->size;
    int64_t first = camera * PL_CAMERA_SIZE;
    double *columns = complement->matrix + first * size;
    for (int j = 0; j < PL_CAMERA_SIZE; j++) {
        memset(columns + j * size + first, 0, (size - first) * sizeof *columns);
        columns[j * size + first + j] = system->camera_damping[first + j];
    }
    for (int i = complement->camera_start[camera]; i < complement->camera_start[camera + 1]; i++) {
        int32_t observation = complement->by_camera[i];
        prefetch_rows(complement, system, (int64_t)i + PREFETCH_DISTANCE);
        add_observation(system, observation, complement->point[observation], size, columns);
    }
}

bool pl_scene_complement_factor(pl_scene_complement *complement, const pl_scene_system *system)
{
#pragma omp parallel for schedule(dynamic) if (system->parts > 1)
    for (int64_t camera = 0; camera < system->cameras; camera++)
        form_columns(complement, system, camera);
    return pl_dense_factor(complement->size, complement->matrix) == 0;
}

void pl_scene_complement_solve(void *self, const double *in, double *out)
{
    const pl_scene_complement *complement = self;
    memcpy(out, in, complement->size * sizeof *out);
    pl_dense_substitute(complement->size, complement->matrix, 1, out);
}
