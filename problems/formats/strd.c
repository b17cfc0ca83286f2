/* Reads a linear regression from NIST's Statistical Reference Datasets: the design matrix, the
 * response and the certified coefficients. Lines are known by their words, not their numbers. */
#include "common/memory.h"
#include "problems/formats/formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_TERMS = 64 };

/* The correct digits that the worst coefficient must have in f64. */
static const struct {
    const char *name;
    double digits;
} demands[] = {
    {"Filip", 6},    {"Longley", 9.5}, {"NoInt1", 14},    {"Norris", 11},
    {"Wampler1", 8}, {"Wampler3", 8},  {"Wampler5", 4.5},
};

/* Coefficient Bk multiplies x^k if there is one predictor; else B0 is 1's and Bk is xk's. */
typedef struct regression {
    int64_t observations, predictors, parameters;
    int64_t terms;
    int order[MAX_TERMS];
    double certified[MAX_TERMS];
    double digits;
} regression;

static bool sees_digit_after(pl_scanner *scanner, const char *prefix, size_t length)
{
    return pl_scan_sees(scanner, prefix) && scanner->cursor[length] >= '0' &&
           scanner->cursor[length] <= '9';
}

static void read_name(pl_scanner *scanner, regression *model)
{
    pl_scan_word(scanner, "label");
    pl_scan_word(scanner, "label");
    const char *name = pl_scan_word(scanner, "dataset's name");
    for (int64_t i = 0; i < PL_COUNT(demands); i++)
        if (strcasecmp(name, demands[i].name) == 0)
            model->digits = demands[i].digits;
}

/* A line such as "16 Observations". The references have lines that start with digits too. */
static void read_count(pl_scanner *scanner, regression *model)
{
    char *end = NULL;
    int64_t count = strtoll(pl_scan_word(scanner, "count"), &end, 10);
    if (*end)
        return;
    if (pl_scan_sees(scanner, "Observation"))
        model->observations = count;
    else if (pl_scan_sees(scanner, "Predictor"))
        model->predictors = count;
    else if (pl_scan_sees(scanner, "Parameter"))
        model->parameters = count;
}

/* A line such as "B1 15.06 84.91". */
static void read_term(pl_scanner *scanner, regression *model)
{
    const char *name = pl_scan_word(scanner, "parameter");
    if (scanner->failed)
        return;
    char *end = NULL;
    long order = strtol(name + 1, &end, 10);
    if (*end)
        return;
    if (order >= MAX_TERMS || (model->terms > 0 && order <= model->order[model->terms - 1])) {
        pl_scan_fail(scanner, "parameters must come in rising order, up to B%d", MAX_TERMS - 1);
        return;
    }
    model->order[model->terms] = (int)order;
    model->certified[model->terms++] = pl_scan_real(scanner, "certified value");
}

/* True at the heading "Data: y x", after which the observations come. */
static bool read_header_line(pl_scanner *scanner, regression *model)
{
    if (pl_scan_sees(scanner, "Data:") || pl_scan_sees(scanner, "Procedure:")) {
        pl_scan_word(scanner, "label");
        if (pl_scan_sees(scanner, "y"))
            return true;
        if (pl_scan_sees(scanner, "Nonlinear") || pl_scan_sees(scanner, "Analysis"))
            pl_scan_fail(scanner, "of NIST's datasets, only the linear regressions are supported");
    } else if (pl_scan_sees(scanner, "Dataset")) {
        read_name(scanner, model);
    } else if (sees_digit_after(scanner, "", 0)) {
        read_count(scanner, model);
    } else if (sees_digit_after(scanner, "B", 1)) {
        read_term(scanner, model);
    }
    return false;
}

static void read_header(pl_scanner *scanner, regression *model)
{
    while (pl_scan_seek(scanner) && !read_header_line(scanner, model))
        pl_scan_skip_line(scanner);
    if (!pl_scan_more(scanner))
        pl_scan_fail(scanner, "the file ends before the heading 'Data: y x'; it may be cut off");
    if (model->observations < 1 || model->observations > PL_MAX_DIMENSION)
        pl_scan_fail(scanner, "the header must declare 1 to %" PRId64 " observations",
                     PL_MAX_DIMENSION);
    if (model->predictors < 1 || model->predictors >= MAX_TERMS)
        pl_scan_fail(scanner, "the header must declare 1 to %d predictors", MAX_TERMS - 1);
    if (model->terms == 0 || model->terms != model->parameters)
        pl_scan_fail(scanner, "the header declares %" PRId64 " parameters and certifies %" PRId64,
                     model->parameters, model->terms);
    else if (model->predictors > 1 && model->order[model->terms - 1] > model->predictors)
        pl_scan_fail(scanner, "parameter B%d has no predictor", model->order[model->terms - 1]);
    pl_scan_skip_line(scanner);
}

static double design_entry(const regression *model, const double *row, int order)
{
    if (model->predictors == 1)
        return (double)powl(row[1], order);
    return order == 0 ? 1 : row[order];
}

/* Row by row: the response, then the predictors. */
static double *read_table(pl_scanner *scanner, const regression *model)
{
    int64_t count = model->observations, width = 1 + model->predictors, capacity = 0;
    double *table = PL_NEW(double, capacity);
    for (int64_t i = 0; i < count && pl_scan_item(scanner, i, count, "observations"); i++) {
        PL_RESERVE(table, capacity, (i + 1) * width);
        for (int64_t j = 0; j < width; j++)
            table[i * width + j] = pl_scan_real(scanner, j == 0 ? "response" : "predictor");
        int highest = model->order[model->terms - 1];
        if (!isfinite(design_entry(model, table + i * width, highest)))
            pl_scan_fail(scanner, "the predictor's power %d overflows", highest);
        pl_scan_end_line(scanner, "last predictor");
    }
    pl_scan_end_text(scanner, count, "observations");
    return table;
}

static void build_problem(const regression *model, const double *table, pl_problem *problem)
{
    int64_t rows = model->observations, cols = model->terms;
    problem->kind = PL_DENSE_MATRIX;
    problem->dense = (pl_dense){rows, cols, pl_zeroed(rows * cols, sizeof(double))};
    problem->rhs = (pl_dense){rows, 1, PL_NEW(double, rows)};
    for (int64_t i = 0; i < rows; i++) {
        const double *row = table + i * (1 + model->predictors);
        problem->rhs.values[i] = row[0];
        for (int64_t j = 0; j < cols; j++)
            problem->dense.values[i + rows * j] = design_entry(model, row, model->order[j]);
    }
    if (model->digits > 0) {
        double *certified = pl_duplicate(model->certified, cols, sizeof *certified);
        problem->truth.solution = (pl_dense){cols, 1, certified};
        problem->truth.digits = model->digits;
    }
}

void pl_read_strd(pl_scanner *scanner, pl_problem *problem)
{
    regression model = {0};
    read_header(scanner, &model);
    if (scanner->failed)
        return;
    double *table = read_table(scanner, &model);
    if (!scanner->failed)
        build_problem(&model, table, problem);
    free(table);
}
