/* Fits a line to four points by least squares. The argument names a solver; "cpu" needs no GPU. */
#include <plumbline/plumbline.h>

int main(int argc, char **argv)
{
    double a[] = {1, 1, 1, 1, 0, 1, 2, 3}; /* by columns: ones, then the abscissas */
    const double b[] = {1, 3, 4, 8};
    double x[2];
    const pl_dense_shape shape = {.precision = PL_F64, .rows = 4, .cols = 2, .max_rhs = 1};

    pl_context *context = NULL;
    pl_plan *plan = NULL;
    pl_status status =
        pl_context_create(pl_find_solver(argc > 1 ? argv[1] : "cpu"), NULL, &context);
    if (status == PL_OK)
        status = pl_qr_create(context, &shape, &plan);
    if (status == PL_OK)
        status = pl_factorize(plan, a, shape.rows);
    if (status == PL_OK)
        status = pl_solve(plan, 1, b, shape.rows, x, shape.cols);
    if (status == PL_OK)
        status = pl_wait(plan, NULL);

    if (status == PL_OK)
        printf("y = %.3f + %.3f t\n", x[0], x[1]);
    else
        fprintf(stderr, "%s: %s\n", pl_status_name(status), pl_message(context));
    pl_plan_destroy(plan);
    pl_context_destroy(context);
    return status != PL_OK;
}
