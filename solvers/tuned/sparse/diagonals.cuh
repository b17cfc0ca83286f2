/* Products with a matrix whose entries lie on a few diagonals, as in bands and stencils. They read
 * no indices at all, and A' A x reads the values only once.
 *
 * For that, a thread block walks down a stretch of rows, a tile at a time. It finds the tile's part
 * of A x, and at once adds the tile's part of A' (A x) to running sums in shared memory. Diagonals
 * that lie close together form a band, whose sums are complete soon after the walk has passed them;
 * a block starts that many rows early. One band goes straight to y. Several are stored, then added.
 */
#ifndef PL_SOLVERS_TUNED_SPARSE_DIAGONALS_CUH
#define PL_SOLVERS_TUNED_SPARSE_DIAGONALS_CUH

#include "solvers/tuned/sparse/operand.cuh"

constexpr int PL_MAX_DIAGONALS = 32;
constexpr int PL_FEW_DIAGONALS = 8; /* their x is loaded ahead into registers, not shared memory */
constexpr int PL_TILE_ROWS = 256;

struct pl_band {
    int32_t offset;           /* of its first diagonal */
    int first_sums, end_sums; /* its tiles of running sums */
};

struct pl_diagonals {
    int32_t rows, cols;
    int count, band_count;
    int32_t offset[PL_MAX_DIAGONALS]; /* column less row, rising */
    int shift[PL_MAX_DIAGONALS]; /* its band's first sum, plus its distance from the band's first */
    pl_band bands[PL_MAX_DIAGONALS];

    int32_t reach; /* the widest band, in columns past its first */
    int32_t tiles, tiles_per_block;
    size_t shared_bytes;

    void *values;    /* by tile, diagonal and row; all bits are set where there is no entry */
    void *band_sums; /* by band and row; NULL if the one band goes to y */
    void *memory;    /* free it by pl_release, also after a failure */
};

/* x at a row's place on diagonal k, or any entry of x if that is outside the matrix. */
template <typename real>
__device__ __forceinline__ real pl_diagonal_factor(const pl_diagonals &d, int32_t row, int k,
                                                   const real *x)
{
    return __ldg(x + min((uint32_t)(row + d.offset[k]), (uint32_t)d.cols - 1));
}

/* These leave count at 0 if the matrix does not suit, and wait for the stream. */
pl_status pl_diagonals_create(pl_context *context, const pl_operand &a, pl_diagonals *diagonals);
pl_status pl_diagonals_create_normal(pl_context *context, const pl_operand &a,
                                     pl_diagonals *diagonals);

pl_status pl_diagonals_set_values(pl_context *context, const pl_operand &a,
                                  const pl_diagonals &diagonals, const void *values);

/* How many thread blocks of the normal product fit on a processor. 0 if shared memory is too small.
 */
pl_status pl_diagonals_occupancy(pl_context *context, pl_precision precision,
                                 const pl_diagonals &diagonals, int *blocks);
pl_status pl_diagonals_multiply(pl_context *context, pl_precision precision,
                                const pl_diagonals &diagonals, const void *x, void *y,
                                pl_update update);
pl_status pl_diagonals_multiply_normal(pl_context *context, pl_precision precision,
                                       const pl_diagonals &diagonals, const void *x, void *y,
                                       pl_update update);

#endif
