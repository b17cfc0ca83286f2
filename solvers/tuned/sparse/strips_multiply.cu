/* The product with a matrix in strips. */
#include "solvers/tuned/sparse/strips.cuh"

constexpr int BATCH = PL_STRIP_BATCH;
constexpr int TEAM = 256, TEAMS = 4, THREADS = TEAM * TEAMS;
constexpr int EACH = BATCH / TEAM;
constexpr int ROWS_AT_ONCE = 4; /* for each thread, when y is written */

/* A thread's entries of its team's batch, which are a team apart, and the codes of the next. */
template <typename real>
struct own_entries {
    real value[EACH], factor[EACH];
    uint32_t sum[EACH], next_code[EACH];
    int32_t next_column;

    __device__ __forceinline__ void load_codes(const pl_strips &strips, int32_t batch, int32_t end)
    {
        if (batch >= end)
            return;
        const uint32_t *codes = strips.codes + (int64_t)batch * BATCH + threadIdx.x % TEAM;
        next_column = __ldg(strips.first_column + batch);
#pragma unroll
        for (int k = 0; k < EACH; k++)
            next_code[k] = __ldcs(codes + k * TEAM);
    }

    __device__ __forceinline__ void load(const pl_strips &strips, int32_t batch, int32_t end,
                                         const real *x)
    {
        if (batch >= end)
            return;
        const real *values =
            (const real *)strips.values + (int64_t)batch * BATCH + threadIdx.x % TEAM;
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            sum[k] = next_code[k] % (1 << PL_SUM_BITS);
            factor[k] = __ldcg(x + next_column + (next_code[k] >> PL_SUM_BITS));
            value[k] = __ldcs(values + k * TEAM);
        }
        load_codes(strips, batch + TEAMS, end);
    }

    /* The sums differ, which the compiler cannot know: so all are read before any is written. */
    __device__ __forceinline__ void add_to(real *sums) const
    {
        real added[EACH];
#pragma unroll
        for (int k = 0; k < EACH; k++)
            added[k] = fma(value[k], factor[k], sums[sum[k]]);
#pragma unroll
        for (int k = 0; k < EACH; k++)
            sums[sum[k]] = added[k];
    }
};

/* The teams take the batches in turn: while one adds, the others' loads are in flight. */
template <typename real>
static __device__ __forceinline__ void add_batches(const pl_strips &strips, const real *x,
                                                   real *sums)
{
    int32_t first = strips.first_batch[blockIdx.x], end = strips.first_batch[blockIdx.x + 1];
    int32_t batch = first + threadIdx.x / TEAM;
    own_entries<real> own = {};
    own.load_codes(strips, batch, end);
    for (int i = threadIdx.x; i < strips.most_sums; i += THREADS)
        sums[i] = 0;
    own.load(strips, batch, end, x);

#pragma unroll 1
    for (int32_t turn = first; turn < end; turn++) {
        __syncthreads();
        if (batch == turn) {
            own.add_to(sums);
            batch += TEAMS;
            own.load(strips, batch, end, x);
        }
    }
}

/* A thread owns a piece at a time. The last is of the row that ends in a later strip. */
template <typename real>
static __device__ __forceinline__ void write_rows(const pl_strips &strips, const real *sums,
                                                  real *y, bool accumulate)
{
    int32_t first_row = strips.first_row[blockIdx.x];
    int32_t rows = strips.first_row[blockIdx.x + 1] - first_row;
    const int32_t *first_sum = strips.first_sum + first_row + blockIdx.x;
    int32_t first = __ldg(first_sum) - BATCH;
    y += first_row;
    for (int32_t done = threadIdx.x; done <= rows; done += ROWS_AT_ONCE * THREADS) {
        int32_t begin[ROWS_AT_ONCE], end[ROWS_AT_ONCE];
        real before[ROWS_AT_ONCE];
#pragma unroll
        for (int k = 0; k < ROWS_AT_ONCE; k++) {
            int32_t row = done + k * THREADS;
            begin[k] = row <= rows ? __ldg(first_sum + row) : 0;
            end[k] = row <= rows ? __ldg(first_sum + row + 1) : 0;
            before[k] = row < rows && accumulate ? y[row] : 0;
        }
#pragma unroll
        for (int k = 0; k < ROWS_AT_ONCE; k++) {
            int32_t row = done + k * THREADS;
            real sum = 0;
#pragma unroll 2
            for (int32_t i = begin[k] - first; i < end[k] - first; i++)
                sum += sums[i];
            if (row < rows)
                y[row] = before[k] + sum;
            else if (row == rows)
                ((real *)strips.carries)[blockIdx.x] = sum;
        }
    }
}

/* A thread block owns a strip. */
template <typename real>
static __global__ void __launch_bounds__(THREADS, 1)
    multiply_strips(pl_strips strips, const real *x, real *y, bool accumulate)
{
    extern __shared__ double shared[];
    add_batches(strips, x, (real *)shared);
    __syncthreads();
    write_rows(strips, (real *)shared, y, accumulate);
}

/* A warp owns a strip. The first strip to carry a row adds up all that row's carries. */
template <typename real>
static __global__ void add_carries(pl_strips strips, real *y)
{
    int64_t strip = pl_thread_index() / PL_WARP;
    if (strip >= strips.count)
        return;
    int32_t row = strips.first_row[strip + 1];
    if (row == strips.rows || (strip > 0 && strips.first_row[strip] == row))
        return;
    int lane = threadIdx.x % PL_WARP;
    real before = lane == 0 ? y[row] : 0, sum = 0;
    for (strip += lane; strip < strips.count && strips.first_row[strip + 1] == row;
         strip += PL_WARP)
        sum += ((const real *)strips.carries)[strip];
    sum = pl_warp_sum(sum);
    if (lane == 0)
        y[row] = before + sum;
}

pl_status pl_strips_allow_shared(pl_context *context, pl_precision precision, size_t bytes)
{
    return pl_with_real(precision, [&](auto zero) {
        return pl_allow_shared(context, multiply_strips<decltype(zero)>, bytes);
    });
}

pl_status pl_strips_multiply(pl_context *context, pl_precision precision, const pl_strips &strips,
                             const void *x, void *y, pl_update update)
{
    return pl_with_real(precision, [&](auto zero) {
        using real = decltype(zero);
        pl_grid grid = {strips.count, THREADS, strips.most_sums * sizeof(real)};
        PL_GPU_TRY(
            pl_launch(context, multiply_strips<real>, grid, strips, x, y, update == PL_ACCUMULATE));
        return pl_launch_each(context, add_carries<real>, (int64_t)strips.count * PL_WARP, strips,
                              y);
    });
}
