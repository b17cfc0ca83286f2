/* Cuts rows into pieces, sorts them into slices, and writes the slices' codes and values. */
#include "solvers/tuned/sparse/slices.cuh"

#include "solvers/gpu/sort.h"

#include <algorithm>

constexpr int WINDOW = 4096; /* rows; more would scatter the accesses to x and y */
constexpr int MIN_PIECE = 32, MAX_PIECE = 128;
constexpr int PIECES_PER_PROCESSOR = 1024; /* the fewest that keep it busy */
constexpr int MANY_PARTIALS = 128;
constexpr uint32_t ENDED = 0x80000000;

enum row_class { LONGEST_ROW, LONG_ROW, SHORT_ROW, ROW_CLASSES };

/* What the analysis needs only while it runs. */
struct analysis {
    pl_operand a;
    pl_slices *slices;
    int64_t most_pieces, most_words;
    int32_t *keys, *items, *sorted_keys, *rows_by_class, *class_start;
    void *scratch;
};

struct piece {
    pl_operand_row row;
    int64_t offset; /* within the row */
    int length;
};

static __device__ piece piece_of(const pl_operand &a, const pl_slices &slices, int32_t target)
{
    if (target < 0)
        return {};
    int64_t length = slices.piece_length;
    if (target < slices.rows) {
        pl_operand_row row = pl_row_of(a, target);
        int64_t offset = (slices.first_full[target + 1] - slices.first_full[target]) * length;
        return {row, offset, (int)(row.length - offset)};
    }
    int32_t full = target - slices.rows;
    int64_t row = pl_lower_bound(slices.first_full, slices.rows, full + 1) - 1;
    return {pl_row_of(a, row), (full - slices.first_full[row]) * length, (int)length};
}

/* Negative past the last piece. */
static __device__ int32_t own_target(const pl_slices &slices)
{
    int64_t i = pl_thread_index();
    return i < slices.rows + slices.full_pieces ? slices.target[i] : -1;
}

static __global__ void classify_rows(pl_operand a, pl_slices slices, int32_t *classes)
{
    int64_t i = pl_thread_index();
    if (i >= slices.rows)
        return;
    int32_t full = (int32_t)((pl_row_of(a, i).length - 1) / slices.piece_length);
    slices.first_full[i] = full;
    if (i == 0)
        slices.first_full[slices.rows] = 0;
    if (full > MANY_PARTIALS)
        classes[i] = LONGEST_ROW;
    else
        classes[i] = full > 0 ? LONG_ROW : SHORT_ROW;
}

static __global__ void make_piece_keys(pl_operand a, pl_slices slices, int32_t *keys)
{
    int64_t target = pl_thread_index();
    if (target >= slices.rows + slices.full_pieces)
        return;
    piece own = piece_of(a, slices, (int32_t)target);
    if (target < slices.rows)
        keys[target] = (int32_t)(target / WINDOW + 1) * (MAX_PIECE + 1) - 1 - own.length;
    else
        keys[target] = (int32_t)pl_entry_of(a, own.row, own.offset).column;
}

static __device__ uint32_t differing_lanes(uint32_t jump)
{
    uint32_t before = __shfl_up_sync(PL_ALL_LANES, jump, 1);
    return __ballot_sync(PL_ALL_LANES, threadIdx.x % PL_WARP == 0 || jump != before);
}

/* Writes a slice's words, or only counts them. */
struct coder {
    uint32_t *codes; /* NULL to count */
    int words;

    __device__ void put(int mask_place, uint32_t mask, uint32_t listed, uint32_t jump)
    {
        unsigned lane = threadIdx.x % PL_WARP;
        if (codes && lane == 0)
            codes[mask_place] = mask;
        if (codes && (listed >> lane & 1))
            codes[words + __popc(listed & ((1U << lane) - 1))] = jump;
        words += __popc(listed);
    }
};

/* A warp owns a slice. Before the codes have their room, this measures the slices. */
static __global__ void code_slices(pl_operand a, pl_slices slices)
{
    int64_t slice = pl_thread_index() / PL_WARP;
    if (slice >= slices.count)
        return;
    uint32_t lane = threadIdx.x % PL_WARP, target = own_target(slices);
    piece own = piece_of(a, slices, (int32_t)target);
    auto column_at = [&](int k) {
        return k < own.length ? (uint32_t)pl_entry_of(a, own.row, own.offset + k).column
                              : ENDED + k;
    };
    int steps = own.length;
    for (int distance = PL_WARP / 2; distance > 0; distance /= 2)
        steps = max(steps, __shfl_xor_sync(PL_ALL_LANES, steps, distance));

    coder out = {slices.codes ? slices.codes + slices.first_word[slice] : nullptr, 1 + steps};
    uint32_t first = column_at(0);
    bool from_target = __popc(differing_lanes(first - target)) < __popc(differing_lanes(first));
    uint32_t listed = differing_lanes(target - lane);
    out.put(0, from_target ? listed : listed - 1, listed, target - lane);

    uint32_t column = from_target ? target : 0;
    for (int k = 0; k < steps; k++) {
        uint32_t jump = column_at(k) - column;
        listed = __all_sync(PL_ALL_LANES, jump == 1) ? 0 : differing_lanes(jump);
        out.put(1 + k, listed, listed, jump);
        column += jump;
    }
    if (!slices.codes && lane == 0) {
        slices.first_step[slice] = steps;
        slices.first_word[slice] = out.words;
        if (slice == 0)
            slices.first_step[slices.count] = slices.first_word[slices.count] = 0;
    }
}

static __global__ void list_long_rows(pl_slices slices, const int32_t *rows)
{
    int64_t i = pl_thread_index();
    if (i < slices.long_count)
        slices.long_rows[i] = {rows[i], slices.first_full[rows[i]], slices.first_full[rows[i] + 1]};
}

static void lay_out_order(void *self, pl_layout *layout)
{
    const analysis *work = (analysis *)self;
    pl_slices *slices = work->slices;
    int64_t most_slices = pl_ceil_div(work->most_pieces, PL_WARP);
    slices->first_full = pl_take<int32_t>(layout, slices->rows + 1);
    slices->target = pl_take<int32_t>(layout, work->most_pieces);
    slices->first_step = pl_take<int32_t>(layout, most_slices + 1);
    slices->first_word = pl_take<int32_t>(layout, most_slices + 1);
}

static void lay_out_analysis(void *self, pl_layout *layout)
{
    analysis *work = (analysis *)self;
    work->keys = pl_take<int32_t>(layout, work->most_pieces);
    work->items = pl_take<int32_t>(layout, work->most_pieces);
    work->sorted_keys = pl_take<int32_t>(layout, work->most_pieces);
    work->rows_by_class = pl_take<int32_t>(layout, work->slices->rows);
    work->class_start = pl_take<int32_t>(layout, ROW_CLASSES + 1);
    work->scratch = pl_layout_take(layout, 1, pl_sort_scratch_bytes(work->most_pieces + 1));
}

static void lay_out_contents(void *self, pl_layout *layout)
{
    const analysis *work = (analysis *)self;
    pl_slices *slices = work->slices;
    size_t size = pl_real_size(work->a.pattern.precision);
    slices->values = pl_layout_take(layout, (int64_t)slices->steps * PL_WARP, size);
    slices->codes = pl_take<uint32_t>(layout, slices->words);
    slices->long_rows = pl_take<pl_long_row>(layout, slices->long_count);
    slices->partials = pl_layout_take(layout, slices->full_pieces, size);
}

static pl_status cut_rows(pl_context *context, const analysis &work, pl_slices &slices)
{
    int64_t rows = slices.rows;
    PL_GPU_TRY(pl_launch_each(context, classify_rows, rows, work.a, slices, work.keys));
    PL_GPU_TRY(
        pl_exclusive_sum(context, work.scratch, rows + 1, slices.first_full, slices.first_full));
    PL_GPU_TRY(pl_fill_sequence(context, work.most_pieces, work.items));
    PL_GPU_TRY(pl_read_back(context, &slices.full_pieces, slices.first_full + rows, 1));
    slices.count = (int32_t)pl_ceil_div(rows + slices.full_pieces, PL_WARP);
    if (slices.full_pieces == 0)
        return PL_OK;

    int32_t class_start[ROW_CLASSES + 1];
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, rows, ROW_CLASSES, work.keys, work.items,
                             work.sorted_keys, work.rows_by_class));
    PL_GPU_TRY(pl_find_starts(context, rows, ROW_CLASSES, work.sorted_keys, work.class_start));
    PL_GPU_TRY(pl_read_back(context, class_start, work.class_start, ROW_CLASSES + 1));
    slices.longest_count = class_start[LONG_ROW];
    slices.long_count = class_start[SHORT_ROW];
    return PL_OK;
}

/* The full pieces come first, so that the product does not end with a few long slices. */
static pl_status sort_pieces(pl_context *context, const analysis &work, const pl_slices &slices)
{
    int64_t rows = slices.rows, full = slices.full_pieces;
    PL_GPU_TRY(pl_launch_each(context, make_piece_keys, rows + full, work.a, slices, work.keys));
    if (full > 0)
        PL_GPU_TRY(pl_sort_pairs(context, work.scratch, full, work.a.cols(), work.keys + rows,
                                 work.items + rows, work.sorted_keys, slices.target));
    return pl_sort_pairs(context, work.scratch, rows, pl_ceil_div(rows, WINDOW) * (MAX_PIECE + 1),
                         work.keys, work.items, work.sorted_keys, slices.target + full);
}

static pl_status analyse(pl_context *context, analysis &work, pl_slices &slices)
{
    PL_GPU_TRY(cut_rows(context, work, slices));
    PL_GPU_TRY(sort_pieces(context, work, slices));

    int64_t threads = (int64_t)slices.count * PL_WARP;
    PL_GPU_TRY(pl_launch_each(context, code_slices, threads, work.a, slices));
    for (int32_t *first : {slices.first_step, slices.first_word})
        PL_GPU_TRY(pl_exclusive_sum(context, work.scratch, slices.count + 1, first, first));
    PL_GPU_TRY(pl_read_back(context, &slices.steps, slices.first_step + slices.count, 1));
    PL_GPU_TRY(pl_read_back(context, &slices.words, slices.first_word + slices.count, 1));
    if (slices.words > work.most_words)
        return PL_OK;

    PL_GPU_TRY(pl_workspace_create(context, lay_out_contents, &work, &slices.memory[1]));
    PL_GPU_TRY(pl_launch_each(context, code_slices, threads, work.a, slices));
    return pl_launch_each(context, list_long_rows, slices.long_count, slices, work.rows_by_class);
}

/* A slot has at most a jump and a share of a mask; padding adds at most a slice to each window. */
bool pl_slices_can_hold(const pl_operand &a)
{
    return 5 * pl_entry_count(a.pattern) / 4 + 4 * a.rows() < INT32_MAX - WINDOW * MAX_PIECE &&
           a.cols() < INT32_MAX;
}

/* Rows are cut only to keep the GPU busy, and not for the sake of a small remainder. */
static int piece_length(pl_context *context, const pl_operand &a, int64_t longest_row)
{
    int64_t share =
        pl_entry_count(a.pattern) / pl_gpu_of(context)->processors / PIECES_PER_PROCESSOR;
    int64_t length = (share / MIN_PIECE + 1) * MIN_PIECE;
    return (int)std::min<int64_t>(longest_row <= 2 * length ? 2 * length : length, MAX_PIECE);
}

pl_status pl_slices_create(pl_context *context, const pl_operand &a, int64_t longest_row,
                           int64_t most_words, pl_slices *slices)
{
    int64_t entries = pl_entry_count(a.pattern);
    *slices = {};
    slices->rows = (int32_t)a.rows();
    slices->piece_length = piece_length(context, a, longest_row);

    analysis work = {};
    work.a = a;
    work.slices = slices;
    work.most_words = most_words;
    work.most_pieces = a.rows() + entries / slices->piece_length;
    void *memory = nullptr;
    PL_GPU_TRY(pl_workspace_create(context, lay_out_order, &work, &slices->memory[0]));
    PL_GPU_TRY(pl_workspace_create(context, lay_out_analysis, &work, &memory));
    pl_status status = pl_release_after(context, analyse(context, work, *slices), memory);
    if (!slices->codes)
        pl_slices_destroy(context, slices);
    return status;
}

void pl_slices_destroy(pl_context *context, pl_slices *slices)
{
    for (void *memory : slices->memory)
        pl_release(context, memory);
    *slices = {};
}

/* A lane copies its piece, and pads it with zeros. */
template <typename real>
static __global__ void copy_values(pl_operand a, pl_slices slices, const real *__restrict__ values)
{
    int64_t slice = pl_thread_index() / PL_WARP;
    if (slice >= slices.count)
        return;
    piece own = piece_of(a, slices, own_target(slices));
    int64_t first = slices.first_step[slice];
    int steps = (int)(slices.first_step[slice + 1] - first);
    real *to = (real *)slices.values + first * PL_WARP + threadIdx.x % PL_WARP;
#pragma unroll 4
    for (int k = 0; k < steps; k++)
        to[k * PL_WARP] =
            k < own.length ? __ldg(values + pl_entry_of(a, own.row, own.offset + k).source) : 0;
}

pl_status pl_slices_set_values(pl_context *context, const pl_operand &a, const pl_slices &slices,
                               const void *values)
{
    return pl_with_real(a.pattern.precision, [&](auto zero) {
        return pl_launch_each(context, copy_values<decltype(zero)>, (int64_t)slices.count * PL_WARP,
                              a, slices, values);
    });
}
