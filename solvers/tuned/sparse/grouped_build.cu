/* Splits rows into own and shared entries, sorts them into chunks, and builds the matrix R. */
#include "solvers/tuned/sparse/grouped.cuh"

#include "solvers/gpu/sort.h"
#include "solvers/tuned/sparse/plain.cuh"

#include <initializer_list>

constexpr int MAX_LENGTH = PL_MAX_OWN + PL_MAX_SHARED;
constexpr int CHUNK_ROWS = 256;       /* the most; more would leave processors idle at the end */
constexpr int LEAST_MEAN_ROWS = 96;   /* of a chunk, for its sums to cost little */
constexpr int MANY_ENTRIES = 1 << 15; /* for each processor; a warp walks its chunk alone */

struct extremes {
    int32_t own, shared;
};

/* What the analysis needs only while it runs. Arrays have an element for each row, and one more. */
struct analysis {
    pl_operand a;
    int32_t *uses; /* of each column */
    extremes *most;
    int32_t *run_start; /* by the caller's rows */
    int32_t *keys, *sorted_keys, *items;
    int32_t *chunks_before, *own_before, *sums_before; /* by sorted rows */
    void *scratch;
};

static __device__ int32_t column_at(const pl_operand &a, const pl_operand_row &row, int k)
{
    return (int32_t)pl_entry_of(a, row, k).column;
}

/* A row's shared columns, one after another; then -1. */
struct shared_columns {
    const pl_operand &a;
    pl_operand_row row;
    unsigned left;

    __device__ shared_columns(const pl_operand &matrix, const pl_grouped &g, int32_t i)
        : a(matrix), row(pl_row_of(matrix, i)), left(((1U << row.length) - 1) & ~g.own_mask[i])
    {
    }

    __device__ int32_t next()
    {
        int k = __ffs(left) - 1;
        left &= left - 1;
        return k < 0 ? -1 : column_at(a, row, k);
    }
};

static __device__ void raise_to(int32_t *most, int32_t value)
{
    if (value > *most)
        atomicMax(most, value);
}

static __global__ void count_uses(analysis work)
{
    int64_t i = pl_thread_index();
    pl_operand_row row = i < work.a.rows() ? pl_row_of(work.a, i) : pl_operand_row{};
    for (int k = 0; k < row.length; k++)
        atomicAdd(work.uses + column_at(work.a, row, k), 1);
}

/* The run starts at the row's least used column, and takes those that are used just as often. The
 * key is a hash of the other columns; a collision only makes more chunks. */
static __global__ void split_rows(analysis work, pl_grouped g)
{
    int64_t i = pl_thread_index();
    if (i >= g.rows)
        return;
    pl_operand_row row = pl_row_of(work.a, i);
    int32_t start = 0, least = INT32_MAX;
    for (int k = 0; k < row.length; k++) {
        int32_t column = column_at(work.a, row, k), uses = work.uses[column];
        if (uses < least || (uses == least && column < start)) {
            start = column;
            least = uses;
        }
    }
    unsigned mask = 0, taken = 0, hash = 0;
    for (int k = 0; k < row.length; k++) {
        int32_t column = column_at(work.a, row, k);
        unsigned place = column - start;
        if (place < PL_MAX_OWN && work.uses[column] == least && !(taken >> place & 1)) {
            taken |= 1U << place;
            mask |= 1U << k;
        } else {
            hash = (hash + column + 1) * 0x9E3779B1U;
        }
    }
    g.own_mask[i] = (uint16_t)mask;
    work.run_start[i] = start;
    work.keys[i] = (int32_t)(hash >> 1);
    raise_to(&work.most->own, PL_WARP - __clz(taken));
    raise_to(&work.most->shared, (int32_t)row.length - __popc(mask));
}

/* A thread owns a sorted row, and counts what it adds. The last thread adds nothing. */
static __global__ void mark_chunks(analysis work, pl_grouped g)
{
    int64_t i = pl_thread_index();
    if (i == g.rows)
        work.chunks_before[i] = work.own_before[i] = work.sums_before[i] = 0;
    if (i >= g.rows)
        return;
    shared_columns own(work.a, g, g.row[i]), before(work.a, g, g.row[i > 0 ? i - 1 : 0]);
    int shared = __popc(own.left);
    bool begins = i % CHUNK_ROWS == 0;
    while (!begins && (own.left || before.left))
        begins = own.next() != before.next();
    work.chunks_before[i] = begins;
    work.own_before[i] = __popc(g.own_mask[g.row[i]]);
    work.sums_before[i] = begins ? shared : 0;
    g.own_column[i] = work.run_start[g.row[i]];
}

/* A thread owns a sorted row. It writes that row of R and, if it begins a chunk, the sums' rows. */
static __global__ void write_rest(analysis work, pl_grouped g)
{
    int64_t i = pl_thread_index();
    if (i >= g.rows)
        return;
    int32_t *start = const_cast<int32_t *>(g.rest.row_start);
    int32_t *column = const_cast<int32_t *>(g.rest.column);
    pl_operand_row row = pl_row_of(work.a, g.row[i]);
    int32_t place = start[i] = work.own_before[i];
    for (unsigned left = g.own_mask[g.row[i]]; left; left &= left - 1)
        column[place++] = column_at(work.a, row, __ffs(left) - 1);
    if (i == 0)
        start[g.rest.block_rows] = (int32_t)g.rest.blocks;

    int32_t chunk = work.chunks_before[i];
    if (work.chunks_before[i + 1] == chunk)
        return;
    work.keys[chunk] = g.own_column[i];
    work.items[chunk] = (int32_t)i;
    shared_columns shared(work.a, g, g.row[i]);
    for (int32_t sum = work.sums_before[i]; shared.left; sum++) {
        place = start[g.rows + sum] = work.own_before[g.rows] + sum;
        column[place] = shared.next();
    }
}

static __global__ void write_chunks(analysis work, pl_grouped g, const int32_t *begins)
{
    int64_t i = pl_thread_index();
    if (i >= g.chunk_count)
        return;
    int32_t begin = begins[i], next = work.chunks_before[begin] + 1, sum = work.sums_before[begin];
    g.chunks[i] = {begin, next < g.chunk_count ? work.items[next] : g.rows,
                   work.sums_before[begin + 1] - sum, g.rows + sum};
}

static void lay_out_rows(void *self, pl_layout *layout)
{
    pl_grouped *g = (pl_grouped *)self;
    g->row = pl_take<int32_t>(layout, g->rows);
    g->own_mask = pl_take<uint16_t>(layout, g->rows);
    g->own_column = pl_take<int32_t>(layout, g->rows);
}

static void lay_out_analysis(void *self, pl_layout *layout)
{
    analysis *work = (analysis *)self;
    int64_t rows = work->a.rows() + 1;
    work->uses = pl_take<int32_t>(layout, work->a.cols());
    work->most = pl_take<extremes>(layout, 1);
    for (int32_t **array : {&work->run_start, &work->keys, &work->sorted_keys, &work->items,
                            &work->chunks_before, &work->own_before, &work->sums_before})
        *array = pl_take<int32_t>(layout, rows);
    work->scratch = pl_layout_take(layout, 1, pl_sort_scratch_bytes(rows));
}

static void lay_out_contents(void *self, pl_layout *layout)
{
    pl_grouped *g = (pl_grouped *)self;
    size_t size = pl_real_size(g->rest.precision);
    int64_t slots = pl_ceil_div(g->rows, PL_WARP) * PL_WARP * (g->shared + g->own);
    g->chunks = pl_take<pl_row_chunk>(layout, g->chunk_count);
    g->values = pl_layout_take(layout, slots, size);
    g->rest.row_start = pl_take<int32_t>(layout, g->rest.block_rows + 1);
    g->rest.column = pl_take<int32_t>(layout, g->rest.blocks);
    g->rest_values = pl_layout_take(layout, g->rest.blocks, size);
    g->between = pl_layout_take(layout, g->rest.block_rows, size);
}

static pl_status split(pl_context *context, const analysis &work, pl_grouped &g)
{
    extremes most;
    cudaStream_t stream = pl_stream(context);
    PL_CUDA_TRY(context, cudaMemsetAsync(work.uses, 0, g.cols * sizeof *work.uses, stream));
    PL_CUDA_TRY(context, cudaMemsetAsync(work.most, 0, sizeof most, stream));
    PL_GPU_TRY(pl_launch_each(context, count_uses, g.rows, work));
    PL_GPU_TRY(pl_launch_each(context, split_rows, g.rows, work, g));
    PL_GPU_TRY(pl_read_back(context, &most, work.most, 1));
    g.own = most.own;
    g.shared = most.shared;
    return PL_OK;
}

static pl_status sort_rows(pl_context *context, const analysis &work, pl_grouped &g)
{
    PL_GPU_TRY(pl_fill_sequence(context, g.rows, work.items));
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, g.rows, INT64_C(1) << 31, work.keys, work.items,
                             work.sorted_keys, g.row));
    PL_GPU_TRY(pl_launch_each(context, mark_chunks, g.rows + 1, work, g));
    int32_t totals[3], *total = totals;
    for (int32_t *before : {work.chunks_before, work.own_before, work.sums_before}) {
        PL_GPU_TRY(pl_exclusive_sum(context, work.scratch, g.rows + 1, before, before));
        PL_GPU_TRY(pl_read_back(context, total++, before + g.rows, 1));
    }
    auto [chunks, own_entries, sums] = totals;
    g.chunk_count = chunks;
    g.rest.block_rows = (int64_t)g.rows + sums;
    g.rest.blocks = (int64_t)own_entries + sums;
    return PL_OK;
}

/* Counts the numbers that move. Two passes read each entry twice; the margin is for R's indices. */
static bool beats_two_passes(const pl_grouped &g, int64_t entries)
{
    int64_t one_pass = (int64_t)g.rows * (g.shared + g.own) + g.rest.blocks;
    return g.chunk_count <= g.rows / LEAST_MEAN_ROWS && one_pass < 3 * entries / 2;
}

static pl_status analyse(pl_context *context, const analysis &work, pl_grouped &g)
{
    PL_GPU_TRY(split(context, work, g));
    if (g.shared > PL_MAX_SHARED)
        return PL_OK;
    PL_GPU_TRY(sort_rows(context, work, g));
    if (!beats_two_passes(g, pl_entry_count(work.a.pattern)))
        return PL_OK;

    int32_t *begins = work.run_start; /* which has served */
    PL_GPU_TRY(pl_workspace_create(context, lay_out_contents, &g, &g.memory[1]));
    PL_GPU_TRY(pl_launch_each(context, write_rest, g.rows, work, g));
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, g.chunk_count, g.cols, work.keys, work.items,
                             work.sorted_keys, begins));
    return pl_launch_each(context, write_chunks, g.chunk_count, work, g, begins);
}

pl_status pl_grouped_create(pl_context *context, const pl_operand &a, pl_grouped *grouped)
{
    *grouped = {};
    int64_t entries = pl_entry_count(a.pattern), longest = 0;
    if (entries < (int64_t)pl_gpu_of(context)->processors * MANY_ENTRIES ||
        entries + a.rows() + a.cols() > INT32_MAX - CHUNK_ROWS)
        return PL_OK;
    PL_GPU_TRY(pl_find_longest_row(context, a, &longest));
    if (longest > MAX_LENGTH)
        return PL_OK;

    grouped->rows = (int32_t)a.rows();
    grouped->cols = (int32_t)a.cols();
    grouped->rest = {a.pattern.precision, 0, a.cols(), 1, 1, 0, nullptr, nullptr};
    analysis work = {};
    work.a = a;
    void *memory = nullptr;
    PL_GPU_TRY(pl_workspace_create(context, lay_out_rows, grouped, &grouped->memory[0]));
    PL_GPU_TRY(pl_workspace_create(context, lay_out_analysis, &work, &memory));
    pl_status status = pl_release_after(context, analyse(context, work, *grouped), memory);
    if (!grouped->memory[1])
        pl_grouped_destroy(context, grouped);
    return status;
}

void pl_grouped_destroy(pl_context *context, pl_grouped *grouped)
{
    for (void *memory : grouped->memory)
        pl_release(context, memory);
    *grouped = {};
}

/* A thread owns a row of R. Missing shared entries are zeros, which meet zeros in place of x. */
template <typename real>
static __global__ void spread_values(pl_operand a, pl_grouped g, const real *__restrict__ values)
{
    int64_t i = pl_thread_index();
    if (i >= g.rest.block_rows)
        return;
    real *rest = (real *)g.rest_values + g.rest.row_start[i];
    if (i >= g.rows) {
        *rest = 1;
        return;
    }
    real *shared = (real *)g.values + pl_grouped_place(g, (int32_t)i);
    real *own = shared + g.shared * PL_WARP;
    for (int k = 0; k < g.own; k++)
        own[k * PL_WARP] = pl_missing<real>();
    pl_operand_row row = pl_row_of(a, g.row[i]);
    unsigned mask = g.own_mask[g.row[i]];
    for (int k = 0; k < row.length; k++) {
        pl_operand_entry entry = pl_entry_of(a, row, k);
        real value = pl_storable(values[entry.source]);
        if (mask >> k & 1) {
            own[(entry.column - g.own_column[i]) * PL_WARP] = *rest++ = value;
        } else {
            *shared = value;
            shared += PL_WARP;
        }
    }
    for (; shared < own; shared += PL_WARP)
        *shared = 0;
}

pl_status pl_grouped_set_values(pl_context *context, const pl_operand &a, const pl_grouped &grouped,
                                const void *values)
{
    return pl_with_real(a.pattern.precision, [&](auto zero) {
        return pl_launch_each(context, spread_values<decltype(zero)>, grouped.rest.block_rows, a,
                              grouped, values);
    });
}
