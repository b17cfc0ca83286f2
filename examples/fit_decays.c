/* A problem of one's own, given as Jacobian blocks: curves a exp(-k t) that share their rate k.
 * Each step eliminates the amplitudes. The argument names a solver; "cpu" needs no GPU. */
#include <plumbline/plumbline.h>

#include <math.h>

enum {
    CURVES = 20,
    TIMES = 5,
    FACTORS = CURVES * TIMES,
    BLOCKS = 2 * FACTORS,
    VARIABLES = 1 + CURVES,
    STEPS = 20
};

static double x[VARIABLES]; /* k, then the amplitudes */
static double blocks[FACTORS][2], residuals[FACTORS];
static int32_t ones[FACTORS], factor_start[FACTORS + 1], variable[FACTORS][2];

static pl_jacobian_pattern describe(void)
{
    for (int i = 0; i < FACTORS; i++) {
        ones[i] = 1;
        factor_start[i + 1] = 2 * (i + 1);
        variable[i][0] = 0;
        variable[i][1] = 1 + i / TIMES;
    }
    return (pl_jacobian_pattern){
        .precision = PL_F64,
        .variables = VARIABLES,
        .factors = FACTORS,
        .blocks = BLOCKS,
        .variable_size = ones,
        .factor_size = ones,
        .factor_start = factor_start,
        .variable = &variable[0][0],
        .rows = FACTORS,
        .cols = VARIABLES,
        .entries = BLOCKS,
    };
}

static void linearize(void)
{
    for (int i = 0; i < FACTORS; i++) {
        int curve = variable[i][1];
        double t = i % TIMES, measured = curve * exp(-0.7 * t), decay = exp(-x[0] * t);
        residuals[i] = x[curve] * decay - measured;
        blocks[i][0] = -t * x[curve] * decay;
        blocks[i][1] = decay;
    }
}

static pl_status take_step(pl_plan *plan)
{
    double step[VARIABLES];
    linearize();
    pl_status status =
        pl_set_jacobian(plan, &(pl_jacobian_values){.blocks = blocks, .residuals = residuals});
    if (status == PL_OK)
        status = pl_set_damping(plan, (pl_damping){PL_DAMP_DIAGONAL, 1e-3});
    if (status == PL_OK)
        status = pl_schur_solve(plan, NULL, step);
    if (status == PL_OK)
        status = pl_wait(plan, NULL);
    for (int i = 0; i < VARIABLES && status == PL_OK; i++)
        x[i] += step[i];
    return status;
}

int main(int argc, char **argv)
{
    const pl_jacobian_pattern pattern = describe();
    pl_context *context = NULL;
    pl_plan *plan = NULL;
    pl_status status =
        pl_context_create(pl_find_solver(argc > 1 ? argv[1] : "cpu"), NULL, &context);
    if (status == PL_OK)
        status = pl_block_schur_create(context, &pattern, 1, &plan);
    for (int i = 0; i < STEPS && status == PL_OK; i++)
        status = take_step(plan);

    if (status == PL_OK)
        printf("k = %.4f, last amplitude = %.4f\n", x[0], x[CURVES]);
    else
        fprintf(stderr, "%s: %s\n", pl_status_name(status), pl_message(context));
    pl_plan_destroy(plan);
    pl_context_destroy(context);
    return status != PL_OK;
}
