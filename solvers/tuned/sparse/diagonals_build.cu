/* Finds a matrix's diagonals, groups them into bands, and stores their values. */
#include "solvers/tuned/sparse/diagonals.cuh"

#include <algorithm>

constexpr int MAX_REACH = 2048;
constexpr int ROWS_PER_REACH = 4; /* a block reads at most a quarter more rows than its own */
constexpr int32_t FREE_SLOT = 0x80808080; /* what a memset can write; no offset is this low */
constexpr double MAX_PADDING = 1.2;       /* slots for each entry */
constexpr int SLOTS = 64;

/* A hash table of offsets. */
struct census {
    int32_t offset[SLOTS];
    int32_t suits; /* not zero until a row has a duplicate or the table is full */
};

static __device__ int find_slot(census *table, int32_t offset)
{
    unsigned first = (uint32_t)offset * 0x9E3779B1U >> 26;
    for (unsigned i = first; i < first + SLOTS; i++) {
        int32_t *slot = &table->offset[i % SLOTS];
        int32_t held = *slot == FREE_SLOT ? atomicCAS(slot, FREE_SLOT, offset) : *slot;
        if (held == offset || held == FREE_SLOT)
            return i % SLOTS;
    }
    return -1;
}

static __global__ void take_census(pl_operand a, census *table)
{
    int64_t i = pl_thread_index();
    if (i >= a.rows() || !table->suits)
        return;
    pl_operand_row row = pl_row_of(a, i);
    uint64_t seen = 0;
    for (int64_t k = 0; k < row.length; k++) {
        int slot = find_slot(table, (int32_t)(pl_entry_of(a, row, k).column - i));
        if (slot < 0 || seen >> slot & 1) {
            table->suits = 0;
            return;
        }
        seen |= (uint64_t)1 << slot;
    }
}

static pl_status read_census(pl_context *context, const pl_operand &a, census *on_device,
                             census *found)
{
    PL_CUDA_TRY(context, cudaMemsetAsync(on_device, FREE_SLOT & 0xff, sizeof *on_device,
                                         pl_stream(context)));
    PL_GPU_TRY(pl_launch_each(context, take_census, a.rows(), a, on_device));
    return pl_read_back(context, found, on_device, 1);
}

static pl_status find_offsets(pl_context *context, const pl_operand &a, pl_diagonals &d)
{
    d = {};
    int64_t entries = pl_entry_count(a.pattern);
    if (entries == 0 || entries > a.rows() * PL_MAX_DIAGONALS ||
        a.rows() + a.cols() > INT32_MAX / 2)
        return PL_OK;
    d.rows = (int32_t)a.rows();
    d.cols = (int32_t)a.cols();

    census found;
    census *on_device = (census *)pl_allocate(context, sizeof found);
    if (!on_device)
        return pl_fail(context, PL_OUT_OF_MEMORY, "no room on the GPU for a table of diagonals");
    PL_GPU_TRY(pl_release_after(context, read_census(context, a, on_device, &found), on_device));
    int32_t *end = std::remove(found.offset, found.offset + SLOTS, FREE_SLOT);
    if (found.suits && end - found.offset <= PL_MAX_DIAGONALS) {
        std::sort(found.offset, end);
        d.count = (int)(std::copy(found.offset, end, d.offset) - d.offset);
    }
    return PL_OK;
}

/* Returns the tiles of running sums that all bands need. */
static int form_bands(pl_diagonals &d, int64_t max_reach)
{
    int sums = 0;
    for (int k = 0; k < d.count; k++) {
        if (k == 0 || (int64_t)d.offset[k] - d.bands[d.band_count - 1].offset > max_reach)
            d.bands[d.band_count++] = {d.offset[k], sums, 0};
        pl_band &band = d.bands[d.band_count - 1];
        int32_t past_first = d.offset[k] - band.offset;
        d.shift[k] = band.first_sums * PL_TILE_ROWS + past_first;
        d.reach = std::max(d.reach, past_first);
        band.end_sums = sums = band.first_sums + (int)pl_ceil_div(past_first, PL_TILE_ROWS) + 1;
    }
    return sums;
}

static bool goes_straight_to_y(const pl_diagonals &d)
{
    int64_t first = d.offset[0];
    return d.band_count == 1 && first <= 0 && first + (int64_t)d.tiles * PL_TILE_ROWS >= d.cols;
}

struct storage {
    pl_diagonals *d;
    size_t real_size;
};

static void lay_out(void *self, pl_layout *layout)
{
    auto [d, size] = *(storage *)self;
    int64_t rows = (int64_t)d->tiles * PL_TILE_ROWS;
    d->values = pl_layout_take(layout, rows * d->count, size);
    if (d->band_count > 0 && !goes_straight_to_y(*d))
        d->band_sums = pl_layout_take(layout, rows * d->band_count, size);
}

/* Counts the numbers that move for each row. Two passes read A twice, and write and read A x. */
static bool beats_two_passes(const pl_diagonals &d, int64_t entries)
{
    if (!goes_straight_to_y(d) && d.tiles_per_block < ROWS_PER_REACH)
        return false; /* it takes two kernels too, and most of its rows twice */
    double one_pass = d.count + (goes_straight_to_y(d) ? 0 : 2 * d.band_count);
    return one_pass * 1.2 < 2.0 * (double)entries / d.rows + 2;
}

static pl_status make_room(pl_context *context, pl_precision precision, pl_diagonals &d)
{
    storage arrays = {&d, pl_real_size(precision)};
    PL_GPU_TRY(pl_workspace_create(context, lay_out, &arrays, &d.memory));
    size_t bytes = (size_t)d.tiles * PL_TILE_ROWS * d.count * arrays.real_size;
    PL_CUDA_TRY(context, cudaMemsetAsync(d.values, 0xff, bytes, pl_stream(context)));
    return PL_OK;
}

pl_status pl_diagonals_create(pl_context *context, const pl_operand &a, pl_diagonals *diagonals)
{
    pl_diagonals &d = *diagonals;
    PL_GPU_TRY(find_offsets(context, a, d));
    if ((double)d.count * d.rows > MAX_PADDING * (double)pl_entry_count(a.pattern))
        d.count = 0;
    d.tiles = (int32_t)pl_ceil_div(d.rows, PL_TILE_ROWS);
    return d.count > 0 ? make_room(context, a.pattern.precision, d) : PL_OK;
}

pl_status pl_diagonals_create_normal(pl_context *context, const pl_operand &a,
                                     pl_diagonals *diagonals)
{
    pl_diagonals &d = *diagonals;
    PL_GPU_TRY(find_offsets(context, a, d));
    if (d.count == 0)
        return PL_OK;

    int processors = pl_gpu_of(context)->processors, resident = 0;
    int64_t usual_stretch = a.rows() / processors / 4;
    int sums =
        form_bands(d, std::clamp<int64_t>(usual_stretch / ROWS_PER_REACH, PL_TILE_ROWS, MAX_REACH));
    size_t size = pl_real_size(a.pattern.precision);
    d.tiles = (int32_t)pl_ceil_div(d.rows + d.reach, PL_TILE_ROWS);
    int window = d.count > PL_FEW_DIAGONALS ? sums : 0;
    d.shared_bytes = (size_t)(sums + window) * PL_TILE_ROWS * size;
    PL_GPU_TRY(pl_diagonals_occupancy(context, a.pattern.precision, d, &resident));
    if (resident > 0)
        d.tiles_per_block = (int32_t)pl_ceil_div(d.tiles, processors * resident);
    if (resident == 0 || !beats_two_passes(d, pl_entry_count(a.pattern))) {
        d.count = 0;
        return PL_OK;
    }
    return make_room(context, a.pattern.precision, d);
}

/* A thread owns a row. */
template <typename real>
static __global__ void spread_values(pl_operand a, const __grid_constant__ pl_diagonals d,
                                     const real *__restrict__ values)
{
    int64_t i = pl_thread_index();
    if (i >= d.rows)
        return;
    pl_operand_row row = pl_row_of(a, i);
    real *to = (real *)d.values + i / PL_TILE_ROWS * d.count * PL_TILE_ROWS + i % PL_TILE_ROWS;
    for (int64_t k = 0; k < row.length; k++) {
        pl_operand_entry entry = pl_entry_of(a, row, k);
        real value = values[entry.source];
        to[pl_lower_bound(d.offset, d.count, entry.column - i) * PL_TILE_ROWS] = pl_storable(value);
    }
}

pl_status pl_diagonals_set_values(pl_context *context, const pl_operand &a,
                                  const pl_diagonals &diagonals, const void *values)
{
    return pl_with_real(a.pattern.precision, [&](auto zero) {
        return pl_launch_each(context, spread_values<decltype(zero)>, diagonals.rows, a, diagonals,
                              values);
    });
}
