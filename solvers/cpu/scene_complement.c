/* The values of a scene's reduced matrix S, and solves with its factor. */
#include "solvers/cpu/scene_complement.h"

#include "solvers/cpu/camera_row.h"

enum { PREFETCH_DISTANCE = 3, BLOCK_ENTRIES = PL_CAMERA_SIZE * PL_CAMERA_SIZE };

/* One camera's blocks of the upper triangle, which follow each other. */
typedef struct block_column {
    const int32_t *row;
    int count;
    double *values;
} block_column;

/* The block of a row that the column has. Rows are distinct, so a run of neighbours is found at
 * once. */
PL_CPU_INLINE double *find_block(block_column column, int32_t row)
{
    int low = column.count - 1 - (column.row[column.count - 1] - row);
    low = low > 0 ? low : 0;
    for (int span = column.count - low; column.row[low] != row; span -= span / 2)
        low += column.row[low + span / 2] <= row ? span / 2 : 0;
    return column.values + (int64_t)low * BLOCK_ENTRIES;
}

/* Adds F_b' (I - E_b C^-1 E_a') F_a to the column, for observation a and each b of the same point
 * that lands on or above the diagonal. I is there only for b = a. */
PL_CPU_INLINE void add_observation(const pl_scene_system *system, int64_t a, int64_t point,
                                   block_column column)
{
    const pl_observation_rows own = system->rows[a];
    double solved[PL_PIXEL_SIZE][PL_POINT_SIZE];
    memcpy(solved, own.by_point, sizeof solved);
    for (int k = 0; k < PL_PIXEL_SIZE; k++)
        pl_block_solve(PL_POINT_SIZE, system->point_factors + point * PL_POINT_BLOCK, solved[k]);

    for (int64_t b = system->point_start[point];
         b < system->point_start[point + 1] && system->camera[b] <= system->camera[a]; b++) {
        const pl_observation_rows *other = &system->rows[b];
        double mixed[PL_PIXEL_SIZE * PL_CAMERA_SIZE] = {0};
        PL_UNROLL
        for (int l = 0; l < PL_PIXEL_SIZE; l++) {
            double middle[PL_PIXEL_SIZE] = {a == b && l == 0, a == b && l == 1};
            for (int k = 0; k < PL_PIXEL_SIZE; k++)
                for (int j = 0; j < PL_POINT_SIZE; j++)
                    middle[k] -= solved[k][j] * other->by_point[l * PL_POINT_SIZE + j];
            pl_row_add_pair(own.by_camera, middle[0], middle[1], mixed + l * PL_CAMERA_SIZE);
        }
        double *block = find_block(column, system->camera[b]);
        PL_UNROLL
        for (int i = 0; i < PL_CAMERA_SIZE; i++)
            pl_row_add_pair(mixed, other->by_camera[i], other->by_camera[PL_CAMERA_SIZE + i],
                            block + i * PL_CAMERA_SIZE);
    }
}

/* A camera's observations lie far apart, so their rows and the few before are asked for early. */
PL_CPU_INLINE void prefetch_rows(const pl_scene_complement *complement,
                                 const pl_scene_system *system, int64_t place)
{
    enum { LINE = 64, ROWS = 4 };
    if (place >= system->observations)
        return;
    int64_t observation = complement->by_camera[place];
    int64_t first = observation >= ROWS ? observation + 1 - ROWS : observation;
    for (size_t offset = 0; offset < (observation + 1 - first) * sizeof *system->rows;
         offset += LINE)
        __builtin_prefetch((const char *)&system->rows[first] + offset);
    __builtin_prefetch(&complement->point[observation]);
    __builtin_prefetch(&system->camera[observation]);
}

PL_CPU_KERNEL static void form_column(const pl_scene_complement *complement,
                                      const pl_scene_system *system, int64_t camera)
{
    const pl_block_matrix *matrix = &complement->matrix;
    int32_t first = matrix->column_start[camera];
    block_column column = {matrix->row + first, matrix->column_start[camera + 1] - first,
                           (double *)matrix->values + matrix->place[first]};
    memset(column.values, 0, sizeof(double) * BLOCK_ENTRIES * column.count);
    double *diagonal = find_block(column, (int32_t)camera);
    for (int j = 0; j < PL_CAMERA_SIZE; j++)
        diagonal[j * (PL_CAMERA_SIZE + 1)] = system->camera_damping[camera * PL_CAMERA_SIZE + j];
    for (int i = complement->camera_start[camera]; i < complement->camera_start[camera + 1]; i++) {
        int32_t observation = complement->by_camera[i];
        prefetch_rows(complement, system, (int64_t)i + PREFETCH_DISTANCE);
        add_observation(system, observation, complement->point[observation], column);
    }
}

bool pl_scene_complement_factor(pl_scene_complement *complement, const pl_scene_system *system)
{
#pragma omp parallel for schedule(dynamic) if (system->parts > 1)
    for (int64_t camera = 0; camera < system->cameras; camera++)
        form_column(complement, system, camera);
    const pl_dense_root *root = &complement->factor.dense;
    pl_multilevel_factor(&complement->engine, &complement->factor);
    return complement->engine.faults->word[PL_FAULT_PRECONDITIONER] == PL_NO_FAULT &&
           (root->size == 0 || *root->fault == PL_NO_FAULT);
}

void pl_scene_complement_solve(void *self, const double *in, double *out)
{
    pl_scene_complement *complement = self;
    pl_multilevel_apply(&complement->engine, &complement->factor, NULL, in, out);
}
