/* The reference's answer for one damped step of a scene, and the errors of anyone else's. */
#include "reference/schur.h"

#include "common/memory.h"
#include "reference/complement.h"
#include "reference/small_cholesky.h"

#include <stdlib.h>

enum { REFINEMENTS = 2 };

/* The largest trace of a block's inverse, scaled by the diagonal of the damped J'J from `first`. */
static double worst_condition(const pl_reduced *system, int size, int64_t count,
                              const pl_extended *factors, int64_t first)
{
    double worst = 1;
#pragma omp parallel for reduction(max : worst) if (system->parallel)
    for (int64_t i = 0; i < count; i++) {
        pl_extended trace = 0;
        for (int k = 0; k < size; k++) {
            int64_t entry = first + size * i + k;
            pl_extended unit[PL_CAMERA_SIZE] = {0};
            unit[k] = sqrt(system->diagonal[entry] + system->damping[entry]);
            trace += pl_small_forward(size, factors + i * size * size, unit);
        }
        worst = fmax(worst, (double)trace);
    }
    return worst;
}

void pl_schur_answer_solve(pl_schur_answer *answer)
{
    pl_complement *complement = pl_complement_create(answer->system);
    double *step = PL_NEW(double, answer->system->whole_size);
    if (complement && pl_complement_factorize(complement) == PL_OK &&
        pl_complement_solve(complement, REFINEMENTS, step) == PL_OK) {
        answer->step = step;
        answer->magnitudes = PL_NEW(double, answer->system->size);
        pl_complement_add_magnitudes(complement, step, answer->magnitudes);
    } else {
        free(step);
    }
    pl_complement_destroy(complement);
}

pl_schur_answer pl_schur_answer_create(const pl_scene *scene, pl_damping damping)
{
    pl_reduced *system = pl_reduced_create(scene);
    pl_schur_answer answer = {.system = system, .status = pl_reduced_linearize(system, scene)};
    if (answer.status == PL_OK)
        answer.status = pl_reduced_damp(system, damping);
    if (answer.status == PL_OK)
        answer.status = pl_reduced_factorize_cameras(system);
    if (answer.status != PL_OK)
        return answer;

    answer.rhs = PL_NEW(double, system->size);
    pl_reduced_rhs(system, answer.rhs);
    answer.point_condition =
        worst_condition(system, PL_POINT_SIZE, system->points, system->point_factor, system->size);
    answer.camera_condition =
        worst_condition(system, PL_CAMERA_SIZE, system->cameras, system->camera_factor, 0);
    return answer;
}

void pl_schur_answer_free(pl_schur_answer *answer)
{
    pl_reduced_destroy(answer->system);
    free(answer->rhs);
    free(answer->step);
    free(answer->magnitudes);
    *answer = (pl_schur_answer){0};
}

int64_t pl_schur_certain_pivot(const pl_schur_answer *answer)
{
    const pl_reduced *system = answer->system;
    for (int64_t turn = 0; turn < system->points + system->cameras; turn++) {
        bool is_point = turn < system->points;
        int64_t index = is_point ? turn : turn - system->points;
        int size = is_point ? PL_POINT_SIZE : PL_CAMERA_SIZE;
        int64_t first = (is_point ? system->size : 0) + size * index;
        const pl_extended *factors = is_point ? system->point_factor : system->camera_factor;
        double diagonal[PL_CAMERA_SIZE];
        for (int i = 0; i < size; i++)
            diagonal[i] = system->diagonal[first + i] + system->damping[first + i];
        pl_block_state state = pl_small_state(size, factors + index * size * size, diagonal);
        if (state != PL_SOUND_BLOCK)
            return state == PL_ZERO_BLOCK ? first + 1 : 0;
    }
    return 0;
}

/* The squared norm of a vector of blocks, and the block that weighs most. */
typedef struct block_sum {
    pl_extended square;
    pl_measure worst;
} block_sum;

static void add_block(block_sum *sum, int64_t block, pl_extended square)
{
    sum->square += square;
    sum->worst = pl_worse(sum->worst, (pl_measure){(double)square, block, 0});
}

static pl_measure relative(block_sum error, block_sum scale)
{
    return (pl_measure){sqrt(pl_ratio(error.square, scale.square)), error.worst.row, 0};
}

typedef enum norm_kind { BY_INVERSE, BY_BLOCKS } norm_kind;

static block_sum camera_norm(const pl_reduced *system, const double *x, norm_kind kind)
{
    block_sum sum = {0};
    for (int64_t i = 0; i < system->cameras; i++) {
        const pl_extended *factor = system->camera_factor + PL_CAMERA_BLOCK * i;
        pl_extended block[PL_CAMERA_SIZE];
        for (int k = 0; k < PL_CAMERA_SIZE; k++)
            block[k] = x[PL_CAMERA_SIZE * i + k];
        add_block(&sum, i,
                  kind == BY_INVERSE ? pl_small_forward(PL_CAMERA_SIZE, factor, block)
                                     : pl_small_energy(PL_CAMERA_SIZE, factor, block));
    }
    return sum;
}

static pl_measure relative_to_rhs(const pl_schur_answer *answer, const double *vector)
{
    return relative(camera_norm(answer->system, vector, BY_INVERSE),
                    camera_norm(answer->system, answer->rhs, BY_INVERSE));
}

double pl_schur_survival(const pl_schur_answer *answer)
{
    const pl_reduced *system = answer->system;
    double most = NAN;
    for (int64_t i = 0; i < system->size; i++) {
        pl_extended unit[PL_CAMERA_SIZE] = {0};
        unit[i % PL_CAMERA_SIZE] = 1;
        const pl_extended *factor = system->camera_factor + PL_CAMERA_BLOCK * (i / PL_CAMERA_SIZE);
        double entry = (double)pl_small_energy(PL_CAMERA_SIZE, factor, unit);
        most = fmax(most, pl_surviving_share(entry, system->damping[i], system->diagonal[i]));
    }
    return isnan(most) ? 1 : most;
}

pl_measure pl_schur_residual(const pl_schur_answer *answer, const double *step)
{
    double *residual = PL_NEW(double, answer->system->size);
    pl_reduced_product(answer->system, step, PL_ALL_TERMS, residual);
    pl_measure measure = relative_to_rhs(answer, residual);
    free(residual);
    return measure;
}

double pl_schur_floor(const pl_schur_answer *answer, const double *step)
{
    const pl_reduced *system = answer->system;
    double *magnitudes = PL_NEW(double, system->size);
    for (int64_t i = 0; i < system->size; i++) {
        /* The squared pivots of M are no larger than the diagonal of S. */
        pl_extended reciprocal = system->camera_factor[PL_CAMERA_SIZE * i + i % PL_CAMERA_SIZE];
        double product = answer->step ? answer->magnitudes[i]
                                      : (double)(fabs(step[i]) / (reciprocal * reciprocal));
        magnitudes[i] = product + fabs(answer->rhs[i]);
    }
    double size = relative_to_rhs(answer, magnitudes).value;
    free(magnitudes);
    return size;
}

/* How far the points of `step` are from solving their rows, in the norm of V. */
static block_sum point_distance(pl_reduced *system, const double *step)
{
    pl_reduced_eliminate(system, step, PL_ALL_TERMS);
    block_sum sum = {0};
    for (int64_t j = 0; j < system->points; j++) {
        pl_extended error[PL_POINT_SIZE];
        for (int k = 0; k < PL_POINT_SIZE; k++) {
            int64_t entry = PL_POINT_SIZE * j + k;
            error[k] = step[system->size + entry] - system->point_step[entry];
        }
        const pl_extended *factor = system->point_factor + PL_POINT_BLOCK * j;
        add_block(&sum, j, pl_small_energy(PL_POINT_SIZE, factor, error));
    }
    return sum;
}

static pl_measure relative_to_point_rhs(pl_reduced *system, block_sum sum)
{
    double *zero = PL_NEW(double, system->whole_size);
    block_sum scale = point_distance(system, zero);
    free(zero);
    return relative(sum, scale);
}

pl_measure pl_schur_point_residual(const pl_schur_answer *answer, const double *step)
{
    return relative_to_point_rhs(answer->system, point_distance(answer->system, step));
}

static pl_extended point_magnitude(const pl_reduced *system, int64_t point, const double *step)
{
    int64_t first = system->size + PL_POINT_SIZE * point;
    pl_extended sums[PL_POINT_SIZE];
    for (int k = 0; k < PL_POINT_SIZE; k++)
        sums[k] = system->damping[first + k] * fabs(step[first + k]);
    for (int64_t v = system->point_start[point]; v < system->point_start[point + 1]; v++)
        for (int row = 0; row < PL_PIXEL_SIZE; row++) {
            const pl_linear_view *view = &system->view[v];
            pl_extended size =
                pl_reduced_row(system, v, row, step).magnitude + fabs(view->residual[row]);
            for (int k = 0; k < PL_POINT_SIZE; k++)
                sums[k] += fabs(view->by_point[row][k]) * size;
        }
    return pl_small_forward(PL_POINT_SIZE, system->point_factor + PL_POINT_BLOCK * point, sums);
}

double pl_schur_point_floor(const pl_schur_answer *answer, const double *step)
{
    pl_reduced *system = answer->system;
    pl_extended square = 0;
#pragma omp parallel for reduction(+ : square) if (system->parallel)
    for (int64_t j = 0; j < system->points; j++)
        square += point_magnitude(system, j, answer->step ? answer->step : step);
    return relative_to_point_rhs(system, (block_sum){.square = square}).value;
}

static pl_extended energy(const pl_reduced *system, const double *step)
{
    pl_extended sum = 0;
#pragma omp parallel for reduction(+ : sum) if (system->parallel)
    for (int64_t v = 0; v < system->views; v++)
        for (int row = 0; row < PL_PIXEL_SIZE; row++) {
            pl_extended value = pl_reduced_row(system, v, row, step).value;
            sum += value * value;
        }
    for (int64_t i = 0; i < system->whole_size; i++)
        sum += (pl_extended)system->damping[i] * step[i] * step[i];
    return sum;
}

double pl_schur_energy_error(const pl_schur_answer *answer, const double *step)
{
    const pl_reduced *system = answer->system;
    double *error = PL_NEW(double, system->whole_size);
    for (int64_t i = 0; i < system->whole_size; i++)
        error[i] = step[i] - answer->step[i];
    double ratio = pl_ratio(energy(system, error), energy(system, answer->step));
    free(error);
    return sqrt(ratio);
}

pl_measure pl_schur_idle_motion(const pl_schur_answer *answer, const double *step)
{
    const pl_reduced *system = answer->system;
    pl_measure worst = {0};
    for (int64_t i = 0; i < system->whole_size; i++) {
        const int64_t *start = i < system->size
                                   ? system->camera_start + i / PL_CAMERA_SIZE
                                   : system->point_start + (i - system->size) / PL_POINT_SIZE;
        if (start[0] == start[1])
            worst = pl_worse(worst, (pl_measure){fabs(step[i]), i, 0});
    }
    return worst;
}

void pl_schur_scale_input(const pl_schur_answer *answer, pl_schur_part part, double *in)
{
    const pl_reduced *system = answer->system;
    for (int64_t i = 0; i < system->size; i++) {
        double scale = sqrt(system->diagonal[i] + system->damping[i]);
        in[i] *= part == PL_SCHUR_PRECONDITIONER ? scale : 1 / scale;
    }
}

pl_measure pl_schur_part_error(const pl_schur_answer *answer, pl_schur_part part, const double *in,
                               const double *out)
{
    pl_reduced *system = answer->system;
    double *right = pl_duplicate(answer->rhs, system->size, sizeof(double));
    if (part == PL_SCHUR_PRODUCT)
        pl_reduced_product(system, in, PL_LINEAR_TERMS, right);
    if (part == PL_SCHUR_PRECONDITIONER)
        pl_reduced_precondition(system, in, right);
    norm_kind kind = part == PL_SCHUR_PRECONDITIONER ? BY_BLOCKS : BY_INVERSE;
    block_sum scale = camera_norm(system, right, kind);
    for (int64_t i = 0; i < system->size; i++)
        right[i] -= out[i];
    block_sum error = camera_norm(system, right, kind);
    free(right);
    return relative(error, scale);
}
