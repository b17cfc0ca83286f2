/* The structure of a scene's system: sorted observations, and sums that threads can share. */
#include "solvers/cpu/groups.h"
#include "solvers/cpu/scene_system.h"
#include "solvers/shared/camera.h"

enum {
    MAX_PARTS = 64,
    /* A part has enough observations to repay waking a thread, and clearing and adding its sums. */
    PART_OBSERVATIONS = 2048,
    PART_OBSERVATIONS_PER_CAMERA = 16,
    PARALLEL_SUMS = 1 << 16,
};

static int count_parts(const pl_scene_pattern *pattern)
{
    int64_t size = PART_OBSERVATIONS + PART_OBSERVATIONS_PER_CAMERA * pattern->cameras;
    int parts = 1;
    while (parts < MAX_PARTS && pattern->observations >= size * 2 * parts)
        parts *= 2;
    return parts;
}

static pl_status sort_observations(pl_cpu_object *object, const pl_scene_pattern *pattern,
                                   pl_scene_system *system)
{
    int64_t count = pattern->observations;
    system->point_start = pl_cpu_indices(object, pattern->points + 1);
    system->camera = pl_cpu_indices(object, count);
    system->source = pl_cpu_indices(object, count);
    int32_t *camera_start = pl_cpu_indices(object, pattern->cameras + 1);
    if (object->workspace.status != PL_OK)
        return object->workspace.status;

    int32_t *by_camera = system->camera;
    pl_group_by_key(NULL, count, pattern->camera_index, pattern->cameras, camera_start, by_camera);
    pl_group_by_key(by_camera, count, pattern->point_index, pattern->points, system->point_start,
                    system->source);
    for (int64_t i = 0; i < count; i++)
        system->camera[i] = pattern->camera_index[system->source[i]];
    pl_workspace_drop(&object->workspace, camera_start);
    return PL_OK;
}

pl_status pl_scene_system_create(pl_cpu_object *object, const pl_scene_pattern *pattern,
                                 pl_scene_system *system)
{
    int64_t cameras = pattern->cameras;
    int64_t points = pattern->points;
    int64_t count = pattern->observations;
    *system = (pl_scene_system){.cameras = cameras, .points = points, .observations = count};
    system->parts = count_parts(pattern);
    system->partial_sums = pl_cpu_doubles(object, cameras * PL_CAMERA_BLOCK * system->parts);
    system->frames = pl_cpu_doubles(object, cameras * PL_FRAME_SIZE);
    system->rows = pl_workspace_take(&object->workspace, count, sizeof *system->rows);
    system->residuals = pl_cpu_doubles(object, count * PL_PIXEL_SIZE);
    system->camera_blocks = pl_cpu_doubles(object, cameras * PL_CAMERA_BLOCK);
    system->point_blocks = pl_cpu_doubles(object, points * PL_POINT_BLOCK);
    system->camera_damping = pl_cpu_doubles(object, cameras * PL_CAMERA_SIZE);
    system->point_factors = pl_cpu_doubles(object, points * PL_POINT_BLOCK);
    system->camera_factors = pl_cpu_doubles(object, cameras * PL_CAMERA_BLOCK);
    return sort_observations(object, pattern, system);
}

void pl_scene_system_sum(const pl_scene_system *system, pl_scene_kernel *kernel, const void *input,
                         int width, double *out)
{
    int parts = system->parts;
    int64_t length = system->cameras * width;
#pragma omp parallel for schedule(static) if (parts > 1)
    for (int part = 0; part < parts; part++) {
        double *sums = system->partial_sums + part * length;
        memset(sums, 0, length * sizeof *sums);
        kernel(system, input, pl_first_group(system->point_start, system->points, part, parts),
               pl_first_group(system->point_start, system->points, part + 1, parts), sums);
    }
#pragma omp parallel for if (length * parts >= PARALLEL_SUMS)
    for (int64_t first = 0; first < length; first += width) {
        double total[PL_CAMERA_BLOCK] = {0};
        for (int part = 0; part < parts; part++)
            for (int i = 0; i < width; i++)
                total[i] += system->partial_sums[part * length + first + i];
        memcpy(out + first, total, width * sizeof *out);
    }
}
