/* The whole factorisation of a thin matrix, as one launch that never waits for the host.
 *
 * It takes the steps of factorize.c. A thread owns an entry of P and of the Gram matrix, which
 * continues as the identity, and A P is never stored. */
#include "solvers/tuned/cholesky/pivot.cuh"
#include "solvers/tuned/qr/thin.cuh"

struct factorize_job {
    pl_thin_factors *factors;
    pl_operand a;
    pl_report *report;
    team blocks;
};

struct shared_memory {
    shared_square p, gram;
    shared_square first_gram; /* that of A with unit columns */
    double weight[SQUARE_SIDE];
    int32_t exponent[SQUARE_SIDE];
};

/* The thread's entry of (A P)'(A P). */
template <typename real>
static __device__ __forceinline__ double gram_entry(team &blocks, const pl_operand &a,
                                                    const shared_memory &shared)
{
    const square p_transposed = square_of([&](int i, int j) { return shared.p[j][i]; });
    const square scales =
        square_of([&](int, int j) { return inverse_power_of_two(shared.exponent[j]); });
    square gram = {};
    blocks.for_each_square(a.rows, [&](int64_t first) {
        square rows = times(load_rows<real, UPRIGHT>(a, first), scales);
        square q_transposed = add_product(square{}, p_transposed, rows);
        gram = add_product(gram, q_transposed, q_transposed);
    });
    return blocks.sum(gram);
}

/* One warp divides P by the Cholesky factor. Returns whether that met a bad pivot. */
static __device__ bool divide_by_factor(shared_square &p, const shared_square &gram)
{
    factored_square factor = factor_square(square_of([&](int i, int j) { return gram[i][j]; }));
    square before = square_of([&](int i, int j) { return p[i][j]; });
    square after = divide_lower(before, factor.lower, factor.inverses);
    for_each_entry(after, [&](double value, int i, int j) { p[i][j] = value; });
    return factor.bad_pivot != 0;
}

/* Power iteration by each half warp. Returns the growth of the iterate in the last step. */
template <typename Step>
static __device__ double iterate(int n, Step step)
{
    double entry = own_col() < n ? pl_rank_start(own_col()) : 0, before = 0, after = 0;
#pragma unroll 1
    for (int iteration = 0; iteration < PL_RANK_ITERATIONS; iteration++) {
        entry = step(entry);
        before = after;
        after = pl_warp_sum<SQUARE_SIDE>(entry * entry);
    }
    return sqrt(after / before);
}

static __device__ bool is_rank_deficient(int n, const shared_memory &shared, double roundoff)
{
    const int j = own_col();
    const double norm = sqrt(shared.weight[j]);
    double smallest = rsqrt(iterate(n, [&](double entry) {
        double image = mix(norm * entry, [&](int k) { return shared.p[k][j]; });
        return norm * mix(image, [&](int k) { return shared.p[j][k]; });
    }));
    double largest = sqrt(iterate(n, [&](double entry) {
        return mix(entry, [&](int k) { return shared.first_gram[j][k]; });
    }));
    return pl_rank_deficient(smallest, largest, roundoff);
}

/* PL_NOT_FINITE means only that the squares of some column left the safe range. */
template <typename real>
static __device__ __forceinline__ pl_status run_rounds(team &blocks, const pl_operand &a,
                                                       shared_memory &shared, pl_rounds &done)
{
    const int n = (int)a.cols, i = own_row(), j = own_col();
    const bool inside = i < n && j < n;
    shared.p[i][j] = inside && i == j;
    __syncthreads();
    done.total_shift = 1;
    for (bool first = true; first || !pl_rounds_suffice(done); first = false) {
        double entry = gram_entry<real>(blocks, a, shared);
        if (first) {
            if (i == j)
                shared.weight[i] = inside ? entry : 1;
            if (__syncthreads_or(inside && i == j && pl_is_extreme_weight(entry)))
                return PL_NOT_FINITE;
            shared.first_gram[i][j] = entry *= rsqrt(shared.weight[i]) * rsqrt(shared.weight[j]);
            shared.p[i][j] *= rsqrt(shared.weight[i]);
        }
        shared.gram[i][j] = (inside ? entry : i == j) + (i == j ? done.shift : 0);
        __syncthreads();
        bool broken =
            __syncthreads_or(warp_index() == 0 && divide_by_factor(shared.p, shared.gram));
        done.norm = sqrt(pl_block_sum(shared.weight[i] * shared.p[i][j] * shared.p[i][j]));
        done.total_shift *= done.shift;
        if (broken || !isfinite(done.norm))
            return PL_BREAKDOWN;
        if (pl_rank_in_doubt(done, n, PL_ROUNDOFF<real>) &&
            is_rank_deficient(n, shared, PL_ROUNDOFF<real>))
            return PL_RANK_DEFICIENT;
    }
    return PL_OK;
}

template <typename real>
static __global__ void __launch_bounds__(THIN_THREADS, 1)
    thin_factorize(const __grid_constant__ factorize_job job)
{
    __shared__ shared_memory shared;
    const int n = (int)job.a.cols, i = own_row(), j = own_col();
    team blocks = job.blocks;
    pl_rounds done = {pl_first_shift(n), 1, 0};
    pl_status status = PL_OK;
    int exponent = 0;
    bool scaled = false;
    for (int attempt = 0; attempt < PL_MOST_ATTEMPTS; attempt++) {
        __syncthreads(); /* the previous attempt's results may still be being read */
        if (i == j)
            shared.exponent[i] = exponent;
        status = run_rounds<real>(blocks, job.a, shared, done);
        if (status == PL_BREAKDOWN) {
            done.shift *= PL_SHIFT_GROWTH;
        } else if (status == PL_NOT_FINITE && !scaled) {
            exponent = blocks.exponent_of<real>(job.a);
            scaled = true;
        } else {
            break;
        }
    }
    /* Once a finite matrix is scaled, only a zero column can still be out of range. */
    if (status == PL_NOT_FINITE && __syncthreads_and(isfinite(shared.weight[j])))
        status = PL_RANK_DEFICIENT;

    if (!blocks.is_leader())
        return;
    job.factors->p[i][j] = shared.p[i][j];
    if (i == j) {
        job.factors->weight[i] = shared.weight[i];
        job.factors->exponent[i] = exponent;
    }
    if (threadIdx.x != 0)
        return;
    job.factors->rule =
        status == PL_OK ? pl_stopping_rule_after(done, n, PL_ROUNDOFF<real>) : pl_stopping_rule{};
    if (status != PL_OK)
        pl_report_failure(job.report, status);
}

void pl_thin_lay_out(pl_context *context, pl_thin_plan *plan, pl_layout *layout)
{
    plan->factors = pl_take<pl_thin_factors>(layout, 1);
    plan->room = pl_take<double>(layout, 2L * pl_gpu_of(context)->processors * THIN_THREADS);
}

pl_status pl_thin_factorize(pl_context *context, pl_thin_plan plan, pl_operand a, pl_report *report)
{
    team blocks = team::among(1, *pl_gpu_of(context), a.rows, plan.room);
    auto kernel = a.precision == PL_F64 ? thin_factorize<double> : thin_factorize<float>;
    return pl_launch_cooperative(context, kernel, {blocks.size, THIN_THREADS},
                                 factorize_job{plan.factors, a, report, blocks});
}
