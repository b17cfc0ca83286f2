/* All the rounds for a thin matrix, as one launch. A P is never stored. */
#include "solvers/tuned/cholesky/pivot.cuh"
#include "solvers/tuned/qr/thin.cuh"

struct rounds_job {
    pl_preconditioner_state state;
    pl_operand a;
    double shift;
    team blocks;
};

/* The thread's entry of (A P)'(A P). */
template <typename real>
static __device__ __forceinline__ double gram_entry(const rounds_job &job, const shared_square &p)
{
    const square p_transposed = square_of([&](int i, int j) { return p[j][i]; });
    const square scales = square_of([&](int, int j) { return column_scale(job.a, j); });
    square gram = {};
    job.blocks.for_each_square(job.a.rows, [&](int64_t first) {
        square rows = square_of([&](int i, int j) { return entry_of<real>(job.a, first + i, j); });
        square q_transposed = add_product(square{}, p_transposed, times(rows, scales));
        gram = add_product(gram, q_transposed, q_transposed);
    });
    return job.blocks.sum(gram);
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

/* A thread owns an entry of P and of the Gram matrix, which continues as the identity. */
template <typename real>
static __global__ void __launch_bounds__(THIN_THREADS, 1)
    thin_rounds(const __grid_constant__ rounds_job job)
{
    __shared__ shared_square p, gram;
    __shared__ double weight[SQUARE_SIDE];
    const pl_preconditioner_state &state = job.state;
    const int i = own_row(), j = own_col();
    const bool inside = i < state.n && j < state.n;
    p[i][j] = inside && i == j;
    __syncthreads();

    pl_status status = PL_OK;
    double norm = 0, total_shift = 1;
    int rounds = 0;
    do {
        double entry = gram_entry<real>(job, p);
        if (rounds == 0) {
            if (i == j)
                weight[i] = inside ? entry : 1;
            if (__syncthreads_or(inside && i == j && is_extreme_weight(entry))) {
                status = PL_NOT_FINITE;
                break;
            }
            entry *= rsqrt(weight[i]) * rsqrt(weight[j]);
            p[i][j] *= rsqrt(weight[i]);
        }
        gram[i][j] = (inside ? entry : i == j) + (i == j ? job.shift : 0);
        __syncthreads();
        bool broken = __syncthreads_or(warp_index() == 0 && divide_by_factor(p, gram));
        norm = sqrt(pl_block_sum(weight[i] * p[i][j] * p[i][j]));
        status = broken || !isfinite(norm) ? PL_BREAKDOWN : PL_OK;
        total_shift *= job.shift;
        rounds++;
    } while (status == PL_OK && !pl_rounds_suffice(total_shift, norm) &&
             !pl_rank_deficient(sqrt((double)state.n) / norm, 1, PL_ROUNDOFF<real>));

    if (!job.blocks.is_leader())
        return;
    if (inside)
        state.p[i + j * state.stride] = p[i][j];
    if (inside && i == j)
        state.weight[i] = weight[i];
    if (threadIdx.x == 0)
        *state.findings = {status, {0, rounds, norm}};
}

pl_status pl_thin_rounds(pl_context *context, const pl_preconditioner_state *state, pl_operand a,
                         double shift, pl_partial_sums partial)
{
    team blocks = team::among(1, *pl_gpu_of(context), a.rows, partial);
    return pl_launch_cooperative(context,
                                 a.precision == PL_F64 ? thin_rounds<double> : thin_rounds<float>,
                                 {blocks.size, THIN_THREADS}, rounds_job{*state, a, shift, blocks});
}
