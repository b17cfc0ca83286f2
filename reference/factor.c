/* The reference's own COLMAP cameras and poses, differentiated by complex steps. */
#include "reference/factor.h"

#include "reference/camera.h"
#include "reference/cost.h"
#include "reference/numbers.h"

#include <complex.h>

typedef double complex number;

typedef struct vector {
    number at[3];
} vector;

typedef struct quaternion {
    vector v;
    number w;
} quaternion;

typedef struct rigid {
    vector t;
    quaternion q;
} rigid;

static vector combine(number a, vector x, number b, vector y)
{
    for (int i = 0; i < 3; i++)
        x.at[i] = a * x.at[i] + b * y.at[i];
    return x;
}

static quaternion multiply(quaternion a, quaternion b)
{
    quaternion product = {combine(a.w, b.v, b.w, a.v), a.w * b.w};
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        product.v.at[i] += a.v.at[j] * b.v.at[k] - a.v.at[k] * b.v.at[j];
        product.w -= a.v.at[i] * b.v.at[i];
    }
    return product;
}

static quaternion inverse(quaternion q)
{
    return (quaternion){{{-q.v.at[0], -q.v.at[1], -q.v.at[2]}}, q.w};
}

static vector rotate(quaternion q, vector x)
{
    return multiply(multiply(q, (quaternion){x, 0}), inverse(q)).v;
}

/* a^-1 b */
static rigid between(rigid a, rigid b)
{
    return (rigid){rotate(inverse(a.q), combine(1, b.t, -1, a.t)), multiply(inverse(a.q), b.q)};
}

static quaternion unit_quaternion(const double q[4])
{
    double scale = 1 / (double)pl_norm(q, 4);
    return (quaternion){{{scale * q[0], scale * q[1], scale * q[2]}}, scale * q[3]};
}

/* A stored pose after a step, whose rotation has unit length to first order. */
static rigid moved_pose(const double pose[7], const number step[6])
{
    quaternion turn = {{{step[3] / 2, step[4] / 2, step[5] / 2}}, 1};
    return (rigid){{{pose[0] + step[0], pose[1] + step[1], pose[2] + step[2]}},
                   multiply(unit_quaternion(pose + 3), turn)};
}

static void residual_3d(const pl_graph *graph, int64_t k, const number *step, number *r)
{
    const number none[6] = {0};
    rigid from = moved_pose(pl_variable(graph, PL_POSES, graph->first[k]), step);
    rigid to = moved_pose(pl_variable(graph, PL_POSES, graph->second[k]), step + 6);
    rigid error = between(moved_pose(graph->measurements + 7 * k, none), between(from, to));
    for (int i = 0; i < 3; i++) {
        r[i] = error.t.at[i];
        r[3 + i] = creal(error.q.w) < 0 ? -error.q.v.at[i] : error.q.v.at[i];
    }
}

/* b = a^-1 b */
static void between_2d(const number a[3], number b[3])
{
    number x = b[0] - a[0], y = b[1] - a[1], cosine = ccos(a[2]), sine = csin(a[2]);
    b[0] = cosine * x + sine * y;
    b[1] = cosine * y - sine * x;
    b[2] -= a[2];
}

static void residual_2d(const pl_graph *graph, int64_t k, const number *step, number *r)
{
    number from[3], measured[3];
    for (int i = 0; i < 3; i++) {
        from[i] = pl_variable(graph, PL_POSES, graph->first[k])[i] + step[i];
        r[i] = pl_variable(graph, PL_POSES, graph->second[k])[i] + step[3 + i];
        measured[i] = graph->measurements[3 * k + i];
    }
    between_2d(from, r);
    between_2d(measured, r);
    r[2] -= 2 * M_PI * round(creal(r[2]) / (2 * M_PI));
}

/* Every lens is the OpenCV one, with some parameters tied or zero. */
enum { FX, FY, CX, CY, K1, K2, P1, P2, ZERO = -1 };
static const int lens_slots[][PL_LENS_SIZE] = {
    [PL_SIMPLE_PINHOLE] = {0, 0, 1, 2, ZERO, ZERO, ZERO, ZERO},
    [PL_PINHOLE] = {0, 1, 2, 3, ZERO, ZERO, ZERO, ZERO},
    [PL_SIMPLE_RADIAL] = {0, 0, 1, 2, 3, ZERO, ZERO, ZERO},
    [PL_RADIAL] = {0, 0, 1, 2, 3, 4, ZERO, ZERO},
    [PL_OPENCV] = {0, 1, 2, 3, 4, 5, 6, 7},
};

static void residual_colmap(const pl_graph *graph, int64_t k, const number *step, number *r)
{
    int64_t lens = graph->lens_index[graph->first[k]];
    const number *point_step = step + 6, *lens_step = step + 9;
    number c[PL_LENS_SIZE] = {0};
    for (int i = 0; i < PL_LENS_SIZE; i++) {
        int slot = lens_slots[graph->lens_kind[lens]][i];
        bool is_free = i != CX && i != CY;
        if (slot != ZERO)
            c[i] = pl_variable(graph, PL_LENSES, lens)[slot] + (is_free ? lens_step[slot] : 0);
    }
    rigid pose = moved_pose(pl_variable(graph, PL_POSES, graph->first[k]), step);
    vector point;
    for (int i = 0; i < 3; i++)
        point.at[i] = pl_variable(graph, PL_POINTS, graph->second[k])[i] + point_step[i];
    point = combine(1, rotate(pose.q, point), 1, pose.t);

    number x = point.at[0] / point.at[2], y = point.at[1] / point.at[2];
    number square = x * x + y * y, radial = 1 + c[K1] * square + c[K2] * square * square;
    number u = x * radial + 2 * c[P1] * x * y + c[P2] * (square + 2 * x * x);
    number v = y * radial + 2 * c[P2] * x * y + c[P1] * (square + 2 * y * y);
    r[0] = c[FX] * u + c[CX] - graph->measurements[2 * k];
    r[1] = c[FY] * v + c[CY] - graph->measurements[2 * k + 1];
}

static void residual(const pl_graph *graph, int64_t k, const number *step, number *r)
{
    if (graph->model == PL_POSES_2D)
        residual_2d(graph, k, step, r);
    else if (graph->model == PL_POSES_3D)
        residual_3d(graph, k, step, r);
    else
        residual_colmap(graph, k, step, r);
}

/* out = W x */
static void weigh(const pl_graph *graph, int64_t k, const double *x, double *out)
{
    pl_model_sizes sizes = pl_sizes_of(graph->model);
    for (int i = 0; i < sizes.residual; i++)
        out[i] = sizes.information ? 0 : x[i];
    if (!sizes.information)
        return;
    const double *entry = graph->information + sizes.information * k;
    for (int i = 0; i < sizes.residual; i++) {
        out[i] += *entry++ * x[i];
        for (int j = i + 1; j < sizes.residual; j++, entry++) {
            out[i] += *entry * x[j];
            out[j] += *entry * x[i];
        }
    }
}

static double dot(int size, const double *x, const double *y)
{
    double sum = 0;
    for (int i = 0; i < size; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Returns r'Wr, and sets W r. */
static double squared_error(const pl_graph *graph, int64_t k, double weighted[PL_MAX_RESIDUAL])
{
    const number none[PL_MAX_FACTOR_COLUMNS] = {0};
    number result[PL_MAX_RESIDUAL] = {0};
    double r[PL_MAX_RESIDUAL];
    residual(graph, k, none, result);
    for (int i = 0; i < PL_MAX_RESIDUAL; i++)
        r[i] = creal(result[i]);
    weigh(graph, k, r, weighted);
    return dot(pl_sizes_of(graph->model).residual, r, weighted);
}

static bool has_quaternion(pl_model model, pl_group_id group)
{
    return group == PL_POSES && (model == PL_POSES_3D || model == PL_COLMAP_SCENE);
}

int pl_reference_step_size(pl_model model, pl_group_id group)
{
    return pl_variable_size(model, group) - has_quaternion(model, group);
}

int pl_reference_factor_variables(const pl_graph *graph, int64_t factor,
                                  pl_variable_name names[PL_MAX_FACTOR_VARIABLES])
{
    pl_group_id second = pl_is_pose_graph(graph->model) ? PL_POSES : PL_POINTS;
    names[0] = (pl_variable_name){PL_POSES, graph->first[factor]};
    names[1] = (pl_variable_name){second, graph->second[factor]};
    if (graph->model != PL_COLMAP_SCENE)
        return 2;
    names[2] = (pl_variable_name){PL_LENSES, graph->lens_index[graph->first[factor]]};
    return 3;
}

/* Fills the columns of J that belong to free variables, and returns how many there are in all. */
static int differentiate(const pl_graph *graph, int64_t k, double columns[][PL_MAX_RESIDUAL])
{
    pl_variable_name names[PL_MAX_FACTOR_VARIABLES];
    int count = pl_reference_factor_variables(graph, k, names), column = 0;
    for (int n = 0; n < count; n++)
        for (int j = pl_reference_step_size(graph->model, names[n].group); j > 0; j--, column++) {
            number step[PL_MAX_FACTOR_COLUMNS] = {0}, r[PL_MAX_RESIDUAL] = {0};
            step[column] = CMPLX(0, PL_COMPLEX_STEP);
            if (!pl_is_fixed(graph, names[n].group, names[n].index))
                residual(graph, k, step, r);
            for (int i = 0; i < PL_MAX_RESIDUAL; i++)
                columns[column][i] = cimag(r[i]) / PL_COMPLEX_STEP;
        }
    return column;
}

double pl_reference_squared_error(const pl_graph *graph, int64_t factor)
{
    double weighted[PL_MAX_RESIDUAL];
    return squared_error(graph, factor, weighted);
}

void pl_reference_factor_linear(const pl_graph *graph, int64_t factor, double *r,
                                double columns[][PL_MAX_RESIDUAL])
{
    const number none[PL_MAX_FACTOR_COLUMNS] = {0};
    number result[PL_MAX_RESIDUAL] = {0};
    residual(graph, factor, none, result);
    for (int i = 0; i < pl_sizes_of(graph->model).residual; i++)
        r[i] = creal(result[i]);
    differentiate(graph, factor, columns);
}

void pl_reference_factor_normal(const pl_graph *graph, int64_t factor, pl_loss loss,
                                pl_factor_normal *normal)
{
    double columns[PL_MAX_FACTOR_COLUMNS][PL_MAX_RESIDUAL], weighted[PL_MAX_RESIDUAL] = {0};
    int count = differentiate(graph, factor, columns), rows = pl_sizes_of(graph->model).residual;
    double weight = pl_reference_loss_weight(loss, squared_error(graph, factor, weighted));
    for (int i = 0; i < count; i++)
        normal->gradient[i] = weight * dot(rows, columns[i], weighted);
    for (int i = 0; i < count; i++) {
        weigh(graph, factor, columns[i], weighted);
        for (int j = 0; j <= i; j++)
            normal->hessian[i][j] = normal->hessian[j][i] =
                weight * dot(rows, columns[j], weighted);
    }
}

void pl_reference_move(pl_model model, pl_group_id group, const double *step, double *value)
{
    if (!has_quaternion(model, group)) {
        for (int i = 0; i < pl_variable_size(model, group); i++)
            value[i] += step[i];
        return;
    }
    rigid pose =
        moved_pose(value, (number[]){step[0], step[1], step[2], step[3], step[4], step[5]});
    for (int i = 0; i < 3; i++) {
        value[i] = creal(pose.t.at[i]);
        value[3 + i] = creal(pose.q.v.at[i]);
    }
    value[6] = creal(pose.q.w);
    double length = (double)pl_norm(value + 3, 4);
    for (int i = 3; i < 7; i++)
        value[i] /= length;
}
