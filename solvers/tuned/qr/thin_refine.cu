/* The whole solve for a thin matrix, as one launch.
 *
 * A team of blocks owns 16 right-hand sides, which lie as the rows of squares. Between the passes
 * over A, half a warp owns each of them, and a thread one of its unknowns. */
#include "solvers/tuned/qr/thin.cuh"

struct refine_job {
    pl_preconditioner_state state;
    pl_operand a, b;
    pl_stopping_rule rule;
    pl_solution solution;
    team blocks;
};

template <typename real>
static __device__ __forceinline__ square transposed_rows(const pl_operand &matrix, int64_t first)
{
    return square_of([&](int i, int j) { return entry_of<real>(matrix, first + j, i); });
}

/* That of the largest entry in the thread's right-hand side. */
template <typename real>
static __device__ __forceinline__ int rhs_exponent(const team &blocks, const pl_operand &b)
{
    auto larger = [](double so_far, double entry) { return fmax(so_far, fabs(entry)); };
    square largest = {};
    blocks.for_each_square(b.rows, [&](int64_t first) {
        for_each_entry(largest, [&](double &so_far, int i, int j) {
            so_far = larger(so_far, entry_of<real>(b, first + j, i));
        });
    });
    double entry = blocks.combine(largest, larger);
    for (int distance = SQUARE_SIDE / 2; distance > 0; distance /= 2)
        entry = larger(entry, __shfl_xor_sync(PL_ALL_LANES, entry, distance));
    return usable_exponent(ilogb(fmax(entry, DBL_MIN)));
}

/* The thread's entry of A'(b - A x), given its entry of x and the scale of its b. */
template <typename real>
static __device__ __forceinline__ double gradient_entry(const refine_job &job, const pl_operand &b,
                                                        double own_x, double own_scale)
{
    __shared__ shared_square unknowns;
    __shared__ double b_scale[SQUARE_SIDE];
    unknowns[own_row()][own_col()] = own_x;
    if (own_col() == 0)
        b_scale[own_row()] = own_scale;
    __syncthreads();

    const pl_operand &a = job.a;
    const square x = square_of([&](int i, int j) { return unknowns[i][j]; });
    const square b_scales = square_of([&](int i, int) { return b_scale[i]; });
    const square scales_across = square_of([&](int, int j) { return column_scale(a, j); });
    const square scales_down = square_of([&](int i, int) { return column_scale(a, i); });
    square gradient = {};
    job.blocks.for_each_square(a.rows, [&](int64_t first) {
        square rows = square_of([&](int i, int j) { return entry_of<real>(a, first + i, j); });
        square residual = subtract_product(times(transposed_rows<real>(b, first), b_scales), x,
                                           times(rows, scales_across));
        gradient =
            add_product(gradient, residual, times(transposed_rows<real>(a, first), scales_down));
    });
    return job.blocks.sum(gradient);
}

/* The sum over k of weight(k) times the value in thread k of the half warp. */
template <typename Weight>
static __device__ __forceinline__ double mix(double value, Weight weight)
{
    double sum = 0;
#pragma unroll
    for (int k = 0; k < SQUARE_SIDE; k++)
        sum += weight(k) * __shfl_sync(PL_ALL_LANES, value, k, SQUARE_SIDE);
    return sum;
}

template <typename real>
static __global__ void __launch_bounds__(THIN_THREADS, 1)
    thin_refine(const __grid_constant__ refine_job job)
{
    __shared__ shared_square p;
    const pl_preconditioner_state &state = job.state;
    const int side = own_row(), j = own_col();
    p[side][j] = side < state.n && j < state.n ? state.p[side + j * state.stride] : 0;
    const double weight = j < state.n ? state.weight[j] : 0;
    const int64_t first_side = (int64_t)job.blocks.index() * SQUARE_SIDE;
    pl_operand b = job.b;
    b.data = (const real *)b.data + first_side * b.stride;
    b.cols -= first_side;
    const int exponent = rhs_exponent<real>(job.blocks, b);

    double x = 0;
    bool settled = side >= b.cols;
    for (int pass = 1; pass <= job.rule.passes + PL_SPARE_PASSES; pass++) {
        double gradient = gradient_entry<real>(job, b, x, inverse_power_of_two(exponent));
        double image = mix(gradient, [&](int k) { return p[k][j]; });
        double step = mix(image, [&](int k) { return p[j][k]; });
        if (!settled)
            x += step;
        auto length = [](double squared) { return sqrt(pl_warp_sum<SQUARE_SIDE>(squared)); };
        settled |= meets_rule(job.rule, pass, length(weight * x * x), length(weight * step * step),
                              length(image * image));
        if (!job.blocks.anywhere(!settled))
            break;
    }

    if (!job.blocks.is_leader())
        return;
    bool finite = true;
    if (side < b.cols && j < state.n) {
        real entry = (real)ldexp(x, exponent - column_exponent(job.a, j));
        ((real *)job.solution.x)[j + (first_side + side) * job.solution.stride] = entry;
        finite = isfinite(entry);
    }
    report_solution(job.solution.report, finite, settled);
}

pl_status pl_thin_refine(pl_context *context, const pl_preconditioner_state *state, pl_operand a,
                         pl_operand b, pl_stopping_rule rule, pl_solution solution,
                         pl_partial_sums partial)
{
    int64_t teams = pl_ceil_div(b.cols, SQUARE_SIDE);
    team blocks = team::among(teams, *pl_gpu_of(context), a.rows, partial);
    auto kernel = a.precision == PL_F64 ? thin_refine<double> : thin_refine<float>;
    refine_job job = {*state, a, b, rule, solution, blocks};
    pl_grid grid = {teams * blocks.size, THIN_THREADS};
    return blocks.size == 1 ? pl_launch(context, kernel, grid, job)
                            : pl_launch_cooperative(context, kernel, grid, job);
}
