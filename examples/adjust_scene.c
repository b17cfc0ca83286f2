/* Bundle adjustment through the C API: four cameras see a cloud of points, whose positions start
 * out wrong. The argument names a solver; "cpu" needs no GPU. */
#include <plumbline/plumbline.h>

enum { CAMERAS = 4, POINTS = 50, OBSERVATIONS = CAMERAS * POINTS, FOCAL_LENGTH = 500 };

static double cameras[CAMERAS][PL_CAMERA_SIZE], points[POINTS][PL_POINT_SIZE];
static double pixels[OBSERVATIONS][PL_PIXEL_SIZE];
static int32_t camera_index[OBSERVATIONS], point_index[OBSERVATIONS];

static void make_scene(void)
{
    for (int i = 0; i < CAMERAS; i++) {
        cameras[i][3] = i; /* not turned, and side by side */
        cameras[i][6] = FOCAL_LENGTH;
    }
    for (int j = 0; j < POINTS; j++) {
        double x = j % 7 - 3, y = j % 5 - 2, z = -8 - j % 3;
        for (int i = 0; i < CAMERAS; i++) {
            int k = CAMERAS * j + i;
            camera_index[k] = i;
            point_index[k] = j;
            pixels[k][0] = -FOCAL_LENGTH * (x + i) / z;
            pixels[k][1] = -FOCAL_LENGTH * y / z;
        }
        points[j][0] = x + 0.3;
        points[j][1] = y - 0.2;
        points[j][2] = -10;
    }
}

static bool report(void *user, const pl_summary *summary)
{
    fprintf(user, "step %d: cost %.3g\n", (int)summary->steps, summary->cost);
    return true; /* false would stop here */
}

int main(int argc, char **argv)
{
    make_scene();
    const bool fixed[CAMERAS] = {true, true}; /* two cameras settle position and scale */
    const pl_nonlinear scene = {
        .model = PL_BAL_SCENE,
        .precision = PL_F64,
        .poses = {CAMERAS, cameras, fixed},
        .points = {POINTS, points, NULL},
        .factors = OBSERVATIONS,
        .first = camera_index,
        .second = point_index,
        .measurements = pixels,
    };
    pl_optimize_options options = pl_optimize_defaults();
    options.loss = (pl_loss){PL_LOSS_HUBER, 2};
    options.progress = report;
    options.user = stdout;

    pl_context *context = NULL;
    pl_status status =
        pl_context_create(pl_find_solver(argc > 1 ? argv[1] : "cpu"), NULL, &context);
    if (status == PL_OK)
        status = pl_optimize(context, &scene, &options, NULL);
    if (status == PL_OK)
        printf("point 0 is at %.3f %.3f %.3f\n", points[0][0], points[0][1], points[0][2]);
    else
        fprintf(stderr, "%s: %s\n", pl_status_name(status), pl_message(context));
    pl_context_destroy(context);
    return status != PL_OK;
}
