/* The whole solve for a thin matrix, as one launch.
 *
 * A team of blocks owns 16 right-hand sides, which lie as the rows of squares. Between the passes
 * over A, half a warp owns each of them, and a thread one of its unknowns. */
#include "solvers/tuned/qr/thin.cuh"

struct solve_job {
    const pl_thin_factors *factors;
    pl_operand a, b;
    pl_solution solution;
    team blocks;
};

struct shared_memory {
    shared_square p, x;
    double a_scale[SQUARE_SIDE], b_scale[SQUARE_SIDE];
};

/* The thread's entry of A'(b - A x). */
template <typename real>
static __device__ __forceinline__ double
gradient_entry(team &blocks, const pl_operand &a, const pl_operand &b, const shared_memory &shared)
{
    const square x = square_of([&](int i, int j) { return shared.x[i][j]; });
    const square b_scales = square_of([&](int i, int) { return shared.b_scale[i]; });
    const square scales_across = square_of([&](int, int j) { return shared.a_scale[j]; });
    const square scales_down = square_of([&](int i, int) { return shared.a_scale[i]; });
    square gradient = {};
    blocks.for_each_square(a.rows, [&](int64_t first) {
        square sides = times(load_rows<real, TRANSPOSED>(b, first), b_scales);
        square rows = times(load_rows<real, UPRIGHT>(a, first), scales_across);
        square columns = times(load_rows<real, TRANSPOSED>(a, first), scales_down);
        gradient = add_product(gradient, subtract_product(sides, x, rows), columns);
    });
    return blocks.sum(gradient);
}

static __device__ double length_of(double own_square)
{
    return sqrt(pl_warp_sum<SQUARE_SIDE>(own_square));
}

template <typename real>
static __global__ void __launch_bounds__(THIN_THREADS, 1)
    thin_solve(const __grid_constant__ solve_job job)
{
    __shared__ shared_memory shared;
    const int side = own_row(), j = own_col();
    const pl_stopping_rule rule = job.factors->rule;
    const double weight = job.factors->weight[j];
    const int a_exponent = job.factors->exponent[j];
    shared.p[side][j] = job.factors->p[side][j];

    team blocks = job.blocks;
    const int64_t first_side = (int64_t)blocks.index() * SQUARE_SIDE;
    pl_operand b = job.b;
    b.data = (const real *)b.data + first_side * b.stride;
    b.cols -= first_side;
    const int b_exponent = blocks.exponent_of<real>(b);
    if (rule.passes == 0)
        return;
    if (side == j) {
        shared.a_scale[j] = inverse_power_of_two(a_exponent);
        shared.b_scale[side] = inverse_power_of_two(b_exponent);
    }

    double x = 0;
    bool settled = side >= b.cols, busy = true;
    for (int pass = 1; busy && pass <= rule.passes + PL_SPARE_PASSES; pass++) {
        shared.x[side][j] = x;
        __syncthreads();
        double gradient = gradient_entry<real>(blocks, job.a, b, shared);
        double image = mix(gradient, [&](int k) { return shared.p[k][j]; });
        double step = mix(image, [&](int k) { return shared.p[j][k]; });
        if (!settled)
            x += step;
        if (pl_is_foreseen(rule, pass)) {
            busy = pass < rule.passes;
            settled |= !busy;
        } else {
            settled |= pl_meets_rule(rule, pass, length_of(weight * x * x),
                                     length_of(weight * step * step), length_of(image * image));
            busy = blocks.anywhere(!settled);
        }
    }

    if (!blocks.is_leader())
        return;
    bool finite = true;
    if (side < b.cols && j < job.a.cols) {
        real entry = (real)ldexp(x, b_exponent - a_exponent);
        ((real *)job.solution.x)[j + (first_side + side) * job.solution.stride] = entry;
        finite = isfinite(entry);
    }
    report_solution(job.solution.report, finite, settled);
}

pl_status pl_thin_solve(pl_context *context, pl_thin_plan plan, pl_operand a, pl_operand b,
                        pl_solution solution)
{
    int64_t teams = pl_ceil_div(b.cols, SQUARE_SIDE);
    team blocks = team::among(teams, *pl_gpu_of(context), a.rows, plan.room);
    auto kernel = a.precision == PL_F64 ? thin_solve<double> : thin_solve<float>;
    solve_job job = {plan.factors, a, b, solution, blocks};
    pl_grid grid = {teams * blocks.size, THIN_THREADS};
    return blocks.size == 1 ? pl_launch(context, kernel, grid, job)
                            : pl_launch_cooperative(context, kernel, grid, job);
}
