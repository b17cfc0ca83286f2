/* Cuts a matrix into strips, sorts those into batches, and gives each entry its sum. */
#include "solvers/tuned/sparse/strips.cuh"

#include "solvers/gpu/gather.h"
#include "solvers/gpu/sort.h"

#include <algorithm>

constexpr int BATCH = PL_STRIP_BATCH;
constexpr int64_t BATCH_COLUMNS = 1 << (32 - PL_SUM_BITS);
constexpr int WIDEST_SPACING = 384;   /* bytes of x for each entry of a strip, to share lines */
constexpr double SUMS_PER_ROW = 1.25; /* the first guess; random columns take about so many */
constexpr double MAX_PADDING = 1.25;  /* places for each entry */
constexpr int ATTEMPTS = 3;
constexpr int SAMPLES = 128; /* batches, to tell whether a matrix is scattered */
constexpr int SECTOR = 32;   /* bytes that L1 fetches together */

/* What the analysis needs only while it runs. */
struct analysis {
    pl_operand a;
    pl_strips *strips;
    int32_t *first_entry;        /* for each strip, and one past the last */
    int32_t *keys, *sorted_keys; /* for each entry */
    int32_t *by_column, *order;  /* the entries; order is by strip, then by column */
    int32_t *most_sums;
    void *scratch;
};

/* How many earlier threads of the block have the same key. The whole block calls it. */
static __device__ int count_earlier(int32_t key)
{
    __shared__ int32_t keys[BATCH];
    keys[threadIdx.x] = key;
    __syncthreads();
    unsigned lane = threadIdx.x % PL_WARP;
    int count = __popc(__match_any_sync(PL_ALL_LANES, key) & ((1U << lane) - 1));
    for (unsigned warp = 0; warp < threadIdx.x / PL_WARP; warp++)
#pragma unroll
        for (int k = 0; k < PL_WARP; k++)
            count += keys[warp * PL_WARP + k] == key;
    return count;
}

/* A thread block owns a run of entries in the rows' order. */
static __global__ void __launch_bounds__(BATCH)
    count_sectors(pl_sparse_pattern pattern, int per_sector, int32_t *sectors)
{
    int64_t entry = (pattern.blocks * blockIdx.x / SAMPLES + threadIdx.x) % pattern.blocks;
    int own = __syncthreads_count(count_earlier(pattern.column[entry] / per_sector) == 0);
    if (threadIdx.x == 0)
        atomicAdd(sectors, own);
}

/* A seventh of the shared memory is left to L1, where loads in flight need room. */
static int64_t room_for_sums(const pl_gpu *gpu, pl_precision precision)
{
    size_t bytes = (size_t)gpu->max_shared_bytes * 6 / 7;
    return std::min<int64_t>(bytes / pl_real_size(precision), 1 << PL_SUM_BITS);
}

/* Strips come in waves of one for each processor, and are as few as their sums allow. */
static int64_t likely_waves(const pl_gpu *gpu, const pl_operand &a)
{
    double sums = SUMS_PER_ROW * (double)a.rows() / gpu->processors;
    return (int64_t)sums / (room_for_sums(gpu, a.pattern.precision) - BATCH) + 1;
}

pl_status pl_strips_suit(pl_context *context, const pl_operand &a, bool *suit)
{
    const pl_gpu *gpu = pl_gpu_of(context);
    int64_t size = pl_real_size(a.pattern.precision), x_bytes = a.cols() * size;
    int64_t in_strip = a.pattern.blocks / (likely_waves(gpu, a) * gpu->processors);
    int32_t sectors = 0;
    if (in_strip * WIDEST_SPACING >= x_bytes || x_bytes > gpu->cache_bytes / 2)
        PL_GPU_TRY(pl_measure(context, &sectors, [&](int32_t *count) {
            return pl_launch(context, count_sectors, {SAMPLES, BATCH}, a.pattern, SECTOR / size,
                             count);
        }));
    *suit = sectors > SAMPLES * BATCH / 4;
    return PL_OK;
}

/* A thread owns a strip. */
static __global__ void cut_strips(analysis work, pl_strips strips)
{
    int64_t strip = pl_thread_index();
    if (strip > strips.count)
        return;
    int64_t place = (work.a.rows() + work.a.pattern.blocks) * strip / strips.count;
    int32_t row = pl_row_on_path(work.a.pattern, place);
    strips.first_row[strip] = row;
    work.first_entry[strip] = (int32_t)(place - row);
}

static __global__ void find_strips(analysis work, pl_strips strips)
{
    int64_t i = pl_thread_index();
    if (i < work.a.pattern.blocks)
        work.keys[i] =
            (int32_t)pl_lower_bound(work.first_entry, strips.count, work.by_column[i] + 1) - 1;
}

/* A thread walks through a strip. A batch ends early where a column would not fit its code.
 * Before the batches have their room, this counts them. After, it leaves each one's place in the
 * order and its length in its first two codes. */
static __global__ void cut_batches(analysis work, pl_strips strips)
{
    int64_t strip = pl_thread_index();
    if (strip >= strips.count)
        return;
    auto column_at = [&](int64_t i) { return (int64_t)work.a.pattern.column[work.order[i]]; };
    int32_t batch = strips.codes ? strips.first_batch[strip] : 0;
    for (int64_t i = work.first_entry[strip], end = work.first_entry[strip + 1]; i < end; batch++) {
        int64_t first_column = column_at(i), length = min((int64_t)BATCH, end - i);
        while (column_at(i + length - 1) >= first_column + BATCH_COLUMNS)
            length = length * 3 / 4;
        if (strips.codes) {
            strips.first_column[batch] = (int32_t)first_column;
            strips.codes[(int64_t)batch * BATCH] = (uint32_t)i;
            strips.codes[(int64_t)batch * BATCH + 1] = (uint32_t)length;
        }
        i += length;
    }
    if (!strips.codes)
        strips.first_batch[strip] = batch;
}

static __device__ int32_t own_strip(const pl_strips &strips)
{
    return (int32_t)pl_lower_bound(strips.first_batch, strips.count, blockIdx.x + 1) - 1;
}

/* A thread block owns a batch, and a thread an entry. For now the code counts the sum from its
 * piece's first, first_sum holds how many each piece has, and values holds each entry's piece. */
static __global__ void __launch_bounds__(BATCH) rank_entries(analysis work, pl_strips strips)
{
    int64_t place = pl_thread_index();
    const uint32_t *header = strips.codes + (place - threadIdx.x);
    bool exists = threadIdx.x < header[1];
    int32_t entry = work.order[header[0] + (exists ? threadIdx.x : 0)];
    int32_t strip = own_strip(strips), first_row = strips.first_row[strip];
    int32_t row =
        first_row + (int32_t)pl_lower_bound(work.a.pattern.row_start + first_row + 1,
                                            strips.first_row[strip + 1] - first_row, entry + 1);
    uint32_t rank = count_earlier(row);
    uint32_t column = work.a.pattern.column[entry] - strips.first_column[blockIdx.x];
    strips.codes[place] = exists ? column << PL_SUM_BITS | rank : threadIdx.x;
    strips.source[place] = work.a.origin ? work.a.origin[entry] : entry;
    ((int32_t *)strips.values)[place] = exists ? row + strip : -1;
    if (exists)
        atomicMax(strips.first_sum + row + strip, rank + 1);
}

/* A strip with too many sums gets wrong codes, and is never used. */
static __global__ void place_sums(analysis work, pl_strips strips)
{
    int64_t place = pl_thread_index();
    int32_t strip = own_strip(strips);
    int32_t first = strips.first_sum[strips.first_row[strip] + strip] - BATCH;
    int32_t piece = ((int32_t *)strips.values)[place];
    if (piece >= 0)
        strips.codes[place] += strips.first_sum[piece] - first;
    if (threadIdx.x == 0)
        atomicMax(work.most_sums,
                  strips.first_sum[strips.first_row[strip + 1] + strip + 1] - first);
}

static int64_t piece_count(const pl_strips &strips)
{
    return (int64_t)strips.rows + strips.count;
}

static void lay_out_strips(void *self, pl_layout *layout)
{
    const analysis *work = (analysis *)self;
    pl_strips *strips = work->strips;
    strips->first_row = pl_take<int32_t>(layout, strips->count + 1);
    strips->first_batch = pl_take<int32_t>(layout, strips->count + 1);
    strips->first_sum = pl_take<int32_t>(layout, piece_count(*strips) + 1);
    strips->carries =
        pl_layout_take(layout, strips->count, pl_real_size(work->a.pattern.precision));
}

static void lay_out_analysis(void *self, pl_layout *layout)
{
    analysis *work = (analysis *)self;
    int64_t entries = work->a.pattern.blocks;
    work->first_entry = pl_take<int32_t>(layout, work->strips->count + 1);
    for (int32_t **array : {&work->keys, &work->sorted_keys, &work->by_column, &work->order})
        *array = pl_take<int32_t>(layout, entries);
    work->most_sums = pl_take<int32_t>(layout, 1);
    size_t bytes = pl_sort_scratch_bytes(std::max(entries, piece_count(*work->strips) + 1));
    work->scratch = pl_layout_take(layout, 1, bytes);
}

static void lay_out_batches(void *self, pl_layout *layout)
{
    const analysis *work = (analysis *)self;
    pl_strips *strips = work->strips;
    int64_t places = (int64_t)strips->batches * BATCH;
    strips->first_column = pl_take<int32_t>(layout, strips->batches);
    strips->codes = pl_take<uint32_t>(layout, places);
    strips->source = pl_take<int32_t>(layout, places);
    strips->values = pl_layout_take(layout, places, pl_real_size(work->a.pattern.precision));
}

static pl_status sort_entries(pl_context *context, const analysis &work, const pl_strips &strips)
{
    int64_t entries = work.a.pattern.blocks;
    PL_GPU_TRY(pl_fill_sequence(context, entries, work.order));
    PL_GPU_TRY(pl_sort_pairs(context, work.scratch, entries, work.a.cols(), work.a.pattern.column,
                             work.order, work.sorted_keys, work.by_column));
    PL_GPU_TRY(pl_launch_each(context, cut_strips, strips.count + 1, work, strips));
    PL_GPU_TRY(pl_launch_each(context, find_strips, entries, work, strips));
    return pl_sort_pairs(context, work.scratch, entries, strips.count, work.keys, work.by_column,
                         work.sorted_keys, work.order);
}

static pl_status count_batches(pl_context *context, const analysis &work, pl_strips &strips)
{
    int32_t *first = strips.first_batch;
    PL_CUDA_TRY(context,
                cudaMemsetAsync(first + strips.count, 0, sizeof *first, pl_stream(context)));
    PL_GPU_TRY(pl_launch_each(context, cut_batches, strips.count, work, strips));
    PL_GPU_TRY(pl_exclusive_sum(context, work.scratch, strips.count + 1, first, first));
    return pl_read_back(context, &strips.batches, first + strips.count, 1);
}

static pl_status assign_sums(pl_context *context, const analysis &work, pl_strips &strips)
{
    cudaStream_t stream = pl_stream(context);
    int64_t pieces = piece_count(strips) + 1;
    PL_CUDA_TRY(context, cudaMemsetAsync(strips.first_sum, 0, pieces * sizeof(int32_t), stream));
    PL_CUDA_TRY(context, cudaMemsetAsync(work.most_sums, 0, sizeof(int32_t), stream));
    PL_GPU_TRY(pl_launch(context, rank_entries, {strips.batches, BATCH}, work, strips));
    PL_GPU_TRY(pl_exclusive_sum(context, work.scratch, pieces, strips.first_sum, strips.first_sum));
    PL_GPU_TRY(pl_launch(context, place_sums, {strips.batches, BATCH}, work, strips));
    return pl_read_back(context, &strips.most_sums, work.most_sums, 1);
}

static pl_status analyse(pl_context *context, analysis &work, pl_strips &strips)
{
    PL_GPU_TRY(sort_entries(context, work, strips));
    PL_GPU_TRY(count_batches(context, work, strips));
    if ((double)(strips.batches - strips.count) * BATCH >
        MAX_PADDING * (double)work.a.pattern.blocks)
        return PL_OK;
    PL_GPU_TRY(pl_workspace_create(context, lay_out_batches, &work, &strips.memory[1]));
    PL_GPU_TRY(pl_launch_each(context, cut_batches, strips.count, work, strips));
    return assign_sums(context, work, strips);
}

static pl_status build(pl_context *context, const pl_operand &a, int32_t count, pl_strips *strips)
{
    strips->rows = (int32_t)a.rows();
    strips->count = count;
    analysis work = {};
    work.a = a;
    work.strips = strips;
    void *memory = nullptr;
    PL_GPU_TRY(pl_workspace_create(context, lay_out_strips, &work, &strips->memory[0]));
    PL_GPU_TRY(pl_workspace_create(context, lay_out_analysis, &work, &memory));
    return pl_release_after(context, analyse(context, work, *strips), memory);
}

pl_status pl_strips_create(pl_context *context, const pl_operand &a, pl_strips *strips)
{
    *strips = {};
    const pl_gpu *gpu = pl_gpu_of(context);
    pl_precision precision = a.pattern.precision;
    int64_t room = room_for_sums(gpu, precision), waves = likely_waves(gpu, a);
    for (int attempt = 0; attempt < ATTEMPTS && a.rows() < INT32_MAX / 2; attempt++) {
        PL_GPU_TRY(build(context, a, (int32_t)(waves * gpu->processors), strips));
        if (!strips->codes)
            break;
        if (strips->most_sums <= room)
            return pl_strips_allow_shared(context, precision, room * pl_real_size(precision));
        waves = pl_ceil_div(waves * strips->most_sums, room);
        pl_strips_destroy(context, strips);
    }
    pl_strips_destroy(context, strips);
    return PL_OK;
}

void pl_strips_destroy(pl_context *context, pl_strips *strips)
{
    for (void *memory : strips->memory)
        pl_release(context, memory);
    *strips = {};
}

pl_status pl_strips_set_values(pl_context *context, pl_precision precision, const pl_strips &strips,
                               const void *values)
{
    return pl_gather(context, precision, (int64_t)strips.batches * BATCH, strips.source, values,
                     strips.values);
}
