/* Saves a task's inputs as Matrix Market files. */
#include "harness/worker/dump.h"

#include "common/memory.h"
#include "common/output.h"
#include "problems/formats/write_market.h"
#include "reference/scene.h"

#include <stdlib.h>

/* A scene's Jacobian is written in blocks of a point's width. */
enum { CAMERA_BLOCKS = PL_CAMERA_SIZE / PL_POINT_SIZE, VIEW_BLOCKS = CAMERA_BLOCKS + 1 };

/* Saves the one of the two matrices that is not NULL. */
static bool save(const char *folder, const char *name, const pl_dense *dense,
                 const pl_sparse *sparse, pl_error *error)
{
    char *path = pl_format("%s/%s.mtx", folder, name);
    pl_output output;
    bool opened = pl_output_open(&output, path, error);
    free(path);
    if (!opened)
        return false;
    if (dense)
        pl_write_dense_market(output.file, dense);
    else
        pl_write_sparse_market(output.file, sparse);
    return pl_output_commit(&output, error);
}

static bool save_array(const char *folder, const pl_array *array, pl_error *error)
{
    int64_t count = array->rows * array->cols;
    pl_dense numbers = {array->rows, array->cols, PL_NEW(double, count)};
    for (int64_t i = 0; i < count; i++)
        numbers.values[i] = array->role == PL_PATTERN ? ((const int32_t *)array->data)[i]
                                                      : ((const double *)array->data)[i];
    bool saved = save(folder, array->name, &numbers, NULL, error);
    free(numbers.values);
    return saved;
}

static void add_view(const pl_scene *scene, int64_t view, const pl_linear_view *linear,
                     pl_sparse *jacobian)
{
    int32_t *column = jacobian->column + view * VIEW_BLOCKS;
    double *value = jacobian->values + view * VIEW_BLOCKS * PL_PIXEL_SIZE * PL_POINT_SIZE;
    jacobian->row_start[view + 1] = (int32_t)((view + 1) * VIEW_BLOCKS);
    for (int block = 0; block < VIEW_BLOCKS; block++) {
        bool of_camera = block < CAMERA_BLOCKS;
        column[block] =
            of_camera ? scene->camera_index[view] * CAMERA_BLOCKS + block
                      : (int32_t)scene->camera_count * CAMERA_BLOCKS + scene->point_index[view];
        for (int i = 0; i < PL_PIXEL_SIZE; i++)
            for (int j = 0; j < PL_POINT_SIZE; j++)
                *value++ = of_camera ? linear->by_camera[i][block * PL_POINT_SIZE + j]
                                     : linear->by_point[i][j];
    }
}

static bool save_linearized(const char *folder, const pl_scene *scene, pl_error *error)
{
    int64_t views = scene->observation_count;
    pl_sparse jacobian = {.block_rows = views,
                          .block_cols = scene->camera_count * CAMERA_BLOCKS + scene->point_count,
                          .block_height = PL_PIXEL_SIZE,
                          .block_width = PL_POINT_SIZE,
                          .blocks = views * VIEW_BLOCKS};
    jacobian.row_start = PL_NEW(int32_t, views + 1);
    jacobian.column = PL_NEW(int32_t, jacobian.blocks);
    jacobian.values = PL_NEW(double, pl_sparse_entries(&jacobian));
    pl_dense residuals = {views * PL_PIXEL_SIZE, 1, PL_NEW(double, (views * PL_PIXEL_SIZE))};
    pl_posed_camera *cameras = pl_reference_pose_cameras(scene);
    for (int64_t view = 0; view < views; view++) {
        pl_linear_view linear;
        pl_reference_linearize_view(&cameras[scene->camera_index[view]],
                                    scene->points +
                                        (int64_t)scene->point_index[view] * PL_POINT_SIZE,
                                    scene->pixels + view * PL_PIXEL_SIZE, &linear);
        add_view(scene, view, &linear, &jacobian);
        memcpy(residuals.values + view * PL_PIXEL_SIZE, linear.residual, sizeof linear.residual);
    }
    bool saved =
        save(folder, "J", NULL, &jacobian, error) && save(folder, "r", &residuals, NULL, error);
    free(cameras);
    free(residuals.values);
    free(jacobian.row_start);
    free(jacobian.column);
    free(jacobian.values);
    return saved;
}

bool pl_dump_task(const pl_task *task, const char *folder, pl_error *error)
{
    const pl_problem *problem = task->problem;
    bool saved = pl_make_folder(folder, error);
    for (int i = 0; saved && i < PL_MAX_ARRAYS; i++)
        if (task->arrays[i].data)
            saved = save_array(folder, &task->arrays[i], error);
    if (!saved || task->expected == PL_MISUSE) /* its indices may be out of range */
        return saved;
    if (problem->kind == PL_SPARSE_MATRIX)
        return save(folder, "A", NULL, &problem->sparse, error);
    return problem->kind != PL_SCENE || save_linearized(folder, &problem->scene, error);
}
