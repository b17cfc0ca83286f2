/* Dense matrices U S V' with chosen singular values S and random orthogonal U and V. */
#include "common/memory.h"
#include "problems/generate.h"
#include "problems/generators/flaws.h"
#include "problems/generators/mixer.h"
#include "problems/random.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PARALLEL_ENTRIES = 1 << 16, MIRROR_TILE = 32 };

/* QR must refuse from 1 / (200 u) on, by an estimate. Twice as wide leaves room for its error. */
static const double refusal_roundoffs = 400;

static double condition_of(const pl_spec *spec, pl_precision precision)
{
    double high = 0.1 / pl_roundoff(precision);
    if (pl_spec_is(spec, "cond", "high"))
        return high;
    if (pl_spec_is(spec, "cond", "medium"))
        return sqrt(high);
    return pl_spec_is(spec, "cond", "low") ? 2 : pl_spec_number(spec, "cond", 100);
}

/* Falls from 1 to 1 / condition. */
static double *singular_values(const pl_spec *spec, int64_t count, double condition)
{
    double *values = PL_NEW(double, count);
    for (int64_t i = 0; i < count; i++) {
        double place = i == 0 ? 0 : (double)i / (double)(count - 1);
        if (pl_spec_is(spec, "spectrum", "one-small"))
            place = floor(place);
        if (pl_spec_is(spec, "spectrum", "one-large"))
            place = ceil(place);
        values[i] = pl_spec_is(spec, "spectrum", "linear") ? (1 - place) + place / condition
                                                           : pow(condition, -place);
    }
    if (count > 0 && pl_spec_is(spec, "flaw", "negative-eigenvalue"))
        values[count - 1] *= -1;
    return values;
}

/* Column j is U S V' e_j, so each is made alone, in O(m log m). */
static void multiply_out(const pl_mixer *u, const double *singular, const pl_mixer *v, pl_dense *a)
{
#pragma omp parallel if (a->rows * a->cols > PARALLEL_ENTRIES)
    {
        double *work = PL_NEW(double, a->rows);
#pragma omp for schedule(dynamic)
        for (int64_t j = 0; j < a->cols; j++) {
            double *column = a->values + j * a->rows;
            column[j] = 1;
            pl_unmix(v, column, work);
            for (int64_t i = 0; i < a->cols; i++)
                work[i] *= singular[i];
            memset(work + a->cols, 0, (size_t)(a->rows - a->cols) * sizeof *work);
            pl_mix(u, work, column);
        }
        free(work);
    }
}

/* Rounding leaves the two triangles a little different, so the lower one is copied over. */
static void mirror(pl_dense *a)
{
    int64_t n = a->cols;
#pragma omp parallel for schedule(dynamic) if (n * n > PARALLEL_ENTRIES)
    for (int64_t first = 0; first < n; first += MIRROR_TILE)
        for (int64_t j = first + 1; j < n; j++)
            for (int64_t i = first; i < first + MIRROR_TILE && i < j; i++)
                a->values[i + j * n] = a->values[j + i * n];
}

/* Factors in random order, evenly spread in their logarithm between top / span and top. */
static double *grades(int64_t count, double top, double span, uint64_t key)
{
    double *factors = PL_NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        factors[i] = top * pow(span, -pl_random_uniform(key, i));
    return factors;
}

/* As in LAPACK's tests: the scale at which a rounding error is about to underflow, or its inverse.
 */
static double scale_of(const pl_spec *spec, pl_precision precision)
{
    double tiny = (precision == PL_F64 ? DBL_MIN : FLT_MIN) / pl_roundoff(precision);
    if (pl_spec_is(spec, "scale", "tiny"))
        return tiny;
    return pl_spec_is(spec, "scale", "huge") ? 1 / tiny : 1;
}

/* Returns how much this can worsen the condition of the matrix with its columns equilibrated (and,
 * if it is symmetric, its rows). Those may be graded without harm, and so are graded steeply. */
static double grade_and_scale(const pl_spec *spec, pl_precision precision, bool symmetric,
                              uint64_t key, pl_dense *a)
{
    if (!pl_spec_text(spec, "grade", NULL) && !pl_spec_text(spec, "scale", NULL))
        return 1;
    bool both = pl_spec_is(spec, "grade", "both");
    double steep = 1 / pl_roundoff(precision);
    double col_span = both || pl_spec_is(spec, "grade", "columns") ? steep : 1;
    double row_span = both || pl_spec_is(spec, "grade", "rows") ? cbrt(steep) : 1;
    uint64_t col_key = pl_random_key(key, "column grades");
    double *col_factor = grades(a->cols, scale_of(spec, precision), col_span, col_key);
    double *row_factor = symmetric ? grades(a->rows, 1, col_span, col_key)
                                   : grades(a->rows, 1, row_span, pl_random_key(key, "row grades"));
#pragma omp parallel for if (a->rows * a->cols > PARALLEL_ENTRIES)
    for (int64_t j = 0; j < a->cols; j++)
        for (int64_t i = 0; i < a->rows; i++)
            a->values[i + j * a->rows] *= row_factor[i] * col_factor[j];
    free(row_factor);
    free(col_factor);
    return symmetric ? 1 : row_span;
}

/* Picks a solution, and makes the right-hand side from it. */
static void add_solution(double tolerance, uint64_t key, pl_problem *problem)
{
    const pl_dense *a = &problem->dense;
    double *x = PL_NEW(double, a->cols);
    for (int64_t j = 0; j < a->cols; j++)
        x[j] = pl_random_signed(key, j);
    problem->truth.solution = (pl_dense){a->cols, 1, x};
    problem->truth.tolerance = tolerance;
    problem->rhs = (pl_dense){a->rows, 1, PL_NEW(double, a->rows)};
    for (int64_t i = 0; i < a->rows; i++) {
        long double sum = 0;
        for (int64_t j = 0; j < a->cols; j++)
            sum += (long double)a->values[i + j * a->rows] * x[j];
        problem->rhs.values[i] = (double)sum;
    }
}

static pl_dense with_spectrum(int64_t rows, int64_t cols, const double *singular, bool symmetric,
                              uint64_t key)
{
    pl_dense a = {rows, cols, PL_NEW(double, rows *cols)};
    pl_mixer u = pl_mixer_create(rows, pl_random_key(key, "left"));
    pl_mixer v = pl_mixer_create(cols, pl_random_key(key, symmetric ? "left" : "right"));
    multiply_out(&u, singular, &v, &a);
    pl_mixer_destroy(&u);
    pl_mixer_destroy(&v);
    return a;
}

static bool generate_dense(const pl_spec *spec, pl_precision precision, uint64_t seed,
                           bool symmetric, pl_problem *problem, pl_error *error)
{
    int64_t cols = pl_spec_integer(spec, "n", 100);
    int64_t rows = pl_spec_integer(spec, "m", cols);
    if (rows < cols)
        return pl_raise(error, PL_EXIT_USAGE, "m=%" PRId64 " must be at least n=%" PRId64, rows,
                        cols);
    if (pl_spec_text(spec, "grade", NULL) && pl_spec_is(spec, "scale", "tiny"))
        return pl_raise(error, PL_EXIT_USAGE, "a graded matrix at scale=tiny would underflow");

    uint64_t key = pl_random_bits(pl_random_key(seed, "dense"), pl_spec_integer(spec, "draw", 1));
    double condition = cols > 1 ? condition_of(spec, precision) : 1;
    double *singular = singular_values(spec, cols, condition);
    problem->dense = with_spectrum(rows, cols, singular, symmetric, key);
    free(singular);
    double worsening = grade_and_scale(spec, precision, symmetric, key, &problem->dense);
    if (symmetric)
        mirror(&problem->dense);

    problem->truth.condition = pl_spec_text(spec, "grade", NULL) ? 0 : condition;
    problem->truth.may_refuse =
        condition * worsening * refusal_roundoffs * pl_roundoff(precision) >= 1;
    if (!pl_add_flaw(spec, symmetric, problem, error))
        return false;
    double within = pl_spec_number(spec, "within", 0);
    if (within > 0 && problem->truth.status == PL_OK)
        add_solution(within * DBL_EPSILON, pl_random_key(key, "solution"), problem);
    return true;
}

static bool generate_spd(const pl_spec *spec, pl_precision precision, uint64_t seed,
                         pl_problem *problem, pl_error *error)
{
    return generate_dense(spec, precision, seed, true, problem, error);
}

static bool generate_tall(const pl_spec *spec, pl_precision precision, uint64_t seed,
                          pl_problem *problem, pl_error *error)
{
    return generate_dense(spec, precision, seed, false, problem, error);
}

/* clang-format off */
#define SHARED_PARAMETERS \
    {"n", NULL, 0, 1e6, true, "columns (100)"}, \
    {"cond", "low|medium|high", 1, 1e30, false, "condition number (100), or 2, sqrt(0.1/u), 0.1/u"}, \
    {"spectrum", "geometric|linear|one-small|one-large", .help = "how the singular values fall"}, \
    {"scale", "tiny|huge", .help = "a norm near underflow or overflow"}, \
    {"at", "first|middle|last", 1, 1e6, true, "the flaw's column, from 1 (middle)"}, \
    {"draw", NULL, 1, 1e9, true, "which of many independent matrices (1)"}, \
    {"within", NULL, 1, 1e16, false, "bring a solution, which f64 must match to this times 2^-52"}
/* clang-format on */

const pl_family pl_spd_family = {
    .name = "spd",
    .help = "dense, symmetric and positive definite, with a chosen spectrum",
    .kind = PL_DENSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            SHARED_PARAMETERS,
            {"grade", "both", .help = "scale rows and columns alike, by factors from u to 1"},
            {"flaw", PL_SPD_FLAWS, .help = "what the solver must report"},
            {0},
        },
    .generate = generate_spd,
};

const pl_family pl_tall_family = {
    .name = "tall",
    .help = "dense, with chosen singular values and at least as many rows as columns",
    .kind = PL_DENSE_MATRIX,
    .parameters =
        (const pl_parameter[]){
            {"m", NULL, 0, INT32_MAX, true, "rows (n)"},
            SHARED_PARAMETERS,
            {"grade", "rows|columns|both", .help = "scale rows down to cbrt(u), columns to u"},
            {"flaw", PL_TALL_FLAWS, .help = "what the solver must report"},
            {0},
        },
    .generate = generate_tall,
};
