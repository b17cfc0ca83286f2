/* Products with the reduced camera system, straight from the Jacobian, and PCG over them. */
#include "reference/reduced.h"

#include "common/memory.h"
#include "reference/pcg.h"
#include "reference/small_cholesky.h"

#include <stdlib.h>

/* Past this, PCG multiplies in double, several times faster. It only tells how many iterations are
 * usual: answers are still measured in extended precision. */
enum { MOST_EXTENDED_VIEWS = 500000 };

/* One row of a view's Jc x, or Jc x + r. */
static pl_extended camera_term(const pl_linear_view *view, int row, const double *camera_step,
                               pl_terms terms)
{
    pl_extended sum = terms == PL_ALL_TERMS ? view->residual[row] : 0;
    for (int k = 0; k < PL_CAMERA_SIZE; k++)
        sum += (pl_extended)view->by_camera[row][k] * camera_step[k];
    return sum;
}

pl_row_product pl_reduced_row(const pl_reduced *system, int64_t v, int row, const double *step)
{
    const pl_linear_view *view = &system->view[v];
    const double *camera = step + PL_CAMERA_SIZE * (int64_t)system->camera_of[v];
    const double *point = step + system->size + PL_POINT_SIZE * (int64_t)system->point_of[v];
    pl_row_product product = {0};
    for (int k = 0; k < PL_CAMERA_SIZE + PL_POINT_SIZE; k++) {
        int beyond = k - PL_CAMERA_SIZE;
        pl_extended term = beyond < 0 ? (pl_extended)view->by_camera[row][k] * camera[k]
                                      : (pl_extended)view->by_point[row][beyond] * point[beyond];
        product.value += term;
        product.magnitude += fabsl(term);
    }
    return product;
}

void pl_reduced_eliminate(pl_reduced *system, const double *x, pl_terms terms)
{
#pragma omp parallel for schedule(dynamic, 256) if (system->parallel)
    for (int64_t j = 0; j < system->points; j++) {
        pl_extended step[PL_POINT_SIZE] = {0};
        for (int64_t v = system->point_start[j]; v < system->point_start[j + 1]; v++) {
            const double *camera_step = x + PL_CAMERA_SIZE * (int64_t)system->camera_of[v];
            for (int row = 0; row < PL_PIXEL_SIZE; row++) {
                pl_extended term = camera_term(&system->view[v], row, camera_step, terms);
                for (int k = 0; k < PL_POINT_SIZE; k++)
                    step[k] -= term * system->view[v].by_point[row][k];
            }
        }
        pl_small_solve(PL_POINT_SIZE, system->point_factor + PL_POINT_BLOCK * j, step);
        for (int k = 0; k < PL_POINT_SIZE; k++)
            system->point_step[PL_POINT_SIZE * j + k] = step[k];
    }
}

static void add_view(const pl_reduced *system, int64_t v, const double *camera_step, pl_terms terms,
                     pl_extended *sums)
{
    const pl_linear_view *view = &system->view[v];
    const pl_extended *step = system->point_step + PL_POINT_SIZE * (int64_t)system->point_of[v];
    pl_extended term[PL_PIXEL_SIZE];
    for (int row = 0; row < PL_PIXEL_SIZE; row++) {
        term[row] = camera_term(view, row, camera_step, terms);
        for (int k = 0; k < PL_POINT_SIZE; k++)
            term[row] += view->by_point[row][k] * step[k];
    }
    for (int k = 0; k < PL_CAMERA_SIZE; k++)
        sums[k] += view->by_camera[0][k] * term[0] + view->by_camera[1][k] * term[1];
}

void pl_reduced_product(pl_reduced *system, const double *x, pl_terms terms, double *out)
{
    pl_reduced_eliminate(system, x, terms);
#pragma omp parallel for schedule(dynamic) if (system->parallel)
    for (int64_t i = 0; i < system->cameras; i++) {
        int64_t first = PL_CAMERA_SIZE * i;
        pl_extended sums[PL_CAMERA_SIZE];
        for (int k = 0; k < PL_CAMERA_SIZE; k++)
            sums[k] = (pl_extended)system->damping[first + k] * x[first + k];
        for (int64_t k = system->camera_start[i]; k < system->camera_start[i + 1]; k++) {
            int64_t far = pl_view_ahead(system, k, PL_VIEWS_AHEAD);
            int64_t point = system->point_of[pl_view_ahead(system, k, PL_VIEWS_AHEAD / 2)];
            pl_prefetch(&system->view[far], sizeof *system->view);
            __builtin_prefetch(&system->point_of[far]);
            pl_prefetch(system->point_step + PL_POINT_SIZE * point,
                        PL_POINT_SIZE * sizeof(pl_extended));
            add_view(system, system->camera_views[k], x + first, terms, sums);
        }
        for (int k = 0; k < PL_CAMERA_SIZE; k++)
            out[first + k] = (double)sums[k];
    }
}

void pl_reduced_rhs(pl_reduced *system, double *out)
{
    double *zero = PL_NEW(double, system->size);
    pl_reduced_product(system, zero, PL_ALL_TERMS, out);
    for (int64_t i = 0; i < system->size; i++)
        out[i] = -out[i];
    free(zero);
}

void pl_reduced_back_substitute(pl_reduced *system, double *step)
{
    pl_reduced_eliminate(system, step, PL_ALL_TERMS);
    for (int64_t i = system->size; i < system->whole_size; i++)
        step[i] = (double)system->point_step[i - system->size];
}

void pl_reduced_precondition(const pl_reduced *system, const double *in, double *out)
{
    for (int64_t i = 0; i < system->cameras; i++) {
        pl_extended x[PL_CAMERA_SIZE];
        for (int k = 0; k < PL_CAMERA_SIZE; k++)
            x[k] = in[PL_CAMERA_SIZE * i + k];
        pl_small_solve(PL_CAMERA_SIZE, system->camera_factor + PL_CAMERA_BLOCK * i, x);
        for (int k = 0; k < PL_CAMERA_SIZE; k++)
            out[PL_CAMERA_SIZE * i + k] = (double)x[k];
    }
}

static void multiply(void *self, const double *in, double *out)
{
    pl_reduced_product(self, in, PL_LINEAR_TERMS, out);
}

static double short_dot(int size, const double *x, const double *y)
{
    double sum = 0;
    for (int k = 0; k < size; k++)
        sum += x[k] * y[k];
    return sum;
}

/* Adds one point's share of S x to `sums`. */
static void add_point_in_double(const pl_reduced *system, int64_t point, const double *x,
                                double *sums)
{
    int64_t first = system->point_start[point], end = system->point_start[point + 1];
    double step[PL_POINT_SIZE] = {0};
    for (int64_t v = first; v < end; v++)
        for (int row = 0; row < PL_PIXEL_SIZE; row++) {
            double term = short_dot(PL_CAMERA_SIZE, system->view[v].by_camera[row],
                                    x + PL_CAMERA_SIZE * (int64_t)system->camera_of[v]);
            for (int k = 0; k < PL_POINT_SIZE; k++)
                step[k] -= term * system->view[v].by_point[row][k];
        }
    pl_extended solved[PL_POINT_SIZE] = {step[0], step[1], step[2]};
    pl_small_solve(PL_POINT_SIZE, system->point_factor + PL_POINT_BLOCK * point, solved);
    for (int k = 0; k < PL_POINT_SIZE; k++)
        step[k] = (double)solved[k];
    for (int64_t v = first; v < end; v++)
        for (int row = 0; row < PL_PIXEL_SIZE; row++) {
            const double *by_camera = system->view[v].by_camera[row];
            int64_t camera = PL_CAMERA_SIZE * (int64_t)system->camera_of[v];
            double term = short_dot(PL_CAMERA_SIZE, by_camera, x + camera) +
                          short_dot(PL_POINT_SIZE, system->view[v].by_point[row], step);
            for (int k = 0; k < PL_CAMERA_SIZE; k++)
                sums[camera + k] += term * by_camera[k];
        }
}

/* Each part of the points has sums of its own, so that the bits do not depend on the threads. */
static void multiply_in_double(void *self, const double *in, double *out)
{
    enum { PARTS = 32 };
    const pl_reduced *system = self;
    int64_t size = system->size, points = system->points;
    double *sums = PL_NEW(double, (PARTS * size));
#pragma omp parallel for schedule(dynamic)
    for (int64_t part = 0; part < PARTS; part++)
        for (int64_t j = points * part / PARTS; j < points * (part + 1) / PARTS; j++)
            add_point_in_double(system, j, in, sums + part * size);
    for (int64_t i = 0; i < size; i++) {
        out[i] = system->damping[i] * in[i];
        for (int64_t part = 0; part < PARTS; part++)
            out[i] += sums[part * size + i];
    }
    free(sums);
}

static void precondition(void *self, const double *in, double *out)
{
    pl_reduced_precondition(self, in, out);
}

pl_status pl_reduced_pcg(pl_reduced *system, const pl_pcg_options *options, double *x,
                         pl_outcome *outcome)
{
    double *rhs = PL_NEW(double, system->size);
    pl_reduced_rhs(system, rhs);
    pl_reference_operator reduced = {
        system->size, system, system->views > MOST_EXTENDED_VIEWS ? multiply_in_double : multiply,
        precondition};
    pl_status status = pl_reference_pcg(reduced, options, rhs, x, outcome);
    free(rhs);
    return status;
}

pl_status pl_reduced_iterate(pl_reduced *system, const pl_pcg_options *options, double *step,
                             pl_outcome *outcome)
{
    pl_status status = pl_reduced_factorize_cameras(system);
    if (status != PL_OK)
        return status;
    status = pl_reduced_pcg(system, options, step, outcome);
    pl_reduced_back_substitute(system, step);
    return status;
}
