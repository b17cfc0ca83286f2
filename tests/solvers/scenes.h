/* Small random scenes for the tests of libplumbline. */
#ifndef PL_TESTS_SOLVERS_SCENES_H
#define PL_TESTS_SOLVERS_SCENES_H

#include "tests/solvers/support.h"

typedef struct test_scene {
    pl_scene_pattern pattern;
    pl_scene_values values;
    int reduced, unknowns;
    double *numbers; /* the cameras, the points, then the pixels */
} test_scene;

/* Observations come in no order, and may repeat. The last camera and point have none. */
static inline test_scene random_scene(uint64_t *seed, int cameras, int points, int observations)
{
    static const double typical[PL_CAMERA_SIZE] = {0, 0, 0, 0, 0, -6, 40, 0, 0};
    static const double spread[PL_CAMERA_SIZE] = {1, 1, 1, 1, 1, 1, 5, 0.1, 0.01};
    test_scene scene = {.reduced = PL_CAMERA_SIZE * cameras};
    scene.unknowns = scene.reduced + PL_POINT_SIZE * points;
    scene.numbers = random_reals(seed, scene.unknowns + PL_PIXEL_SIZE * observations);
    for (int i = 0; i < scene.reduced; i++)
        scene.numbers[i] =
            typical[i % PL_CAMERA_SIZE] + spread[i % PL_CAMERA_SIZE] * scene.numbers[i];
    int32_t *indices = new_array(2 * observations, sizeof *indices);
    for (int i = 0; i < observations; i++) {
        indices[i] = random_below(seed, cameras - 1);
        indices[observations + i] = random_below(seed, points - 1);
    }
    scene.pattern =
        (pl_scene_pattern){PL_F64, cameras, points, observations, indices, indices + observations};
    scene.values = (pl_scene_values){scene.numbers, scene.numbers + scene.reduced,
                                     scene.numbers + scene.unknowns};
    return scene;
}

/* Shares the scene's arrays. */
static inline pl_nonlinear as_nonlinear(test_scene scene)
{
    return (pl_nonlinear){
        .model = PL_BAL_SCENE,
        .precision = PL_F64,
        .poses = {scene.pattern.cameras, scene.numbers, NULL},
        .points = {scene.pattern.points, scene.numbers + scene.reduced, NULL},
        .factors = scene.pattern.observations,
        .first = scene.pattern.camera_index,
        .second = scene.pattern.point_index,
        .measurements = scene.values.pixels,
    };
}

static inline void free_scene(test_scene scene)
{
    test_free(scene.numbers);
    test_free((void *)scene.pattern.camera_index);
}

#endif
