/* The caller's matrix or its transpose, seen as rows of single entries. */
#ifndef PL_SOLVERS_TUNED_SPARSE_OPERAND_CUH
#define PL_SOLVERS_TUNED_SPARSE_OPERAND_CUH

#include "solvers/gpu/transpose.cuh"

struct pl_operand {
    pl_sparse_pattern pattern;
    const int32_t
        *origin; /* the caller's block behind each, transposed; NULL for the caller's own */

    __host__ __device__ int64_t rows() const
    {
        return pattern.block_rows * pattern.block_height;
    }

    bool is_csr() const
    {
        return pattern.block_height == 1 && pattern.block_width == 1;
    }

    __host__ __device__ int64_t cols() const
    {
        return pattern.block_cols * pattern.block_width;
    }
};

struct pl_operand_row {
    int64_t length;
    int32_t first_block;
    int line; /* within its blocks */
};

struct pl_operand_entry {
    int64_t column;
    int64_t source; /* its place among the caller's values */
};

/* CSR has branches of its own here, which spare it the divisions. */
__device__ __forceinline__ pl_operand_row pl_row_of(const pl_operand &a, int64_t row)
{
    int height = a.pattern.block_height;
    int64_t block_row = height == 1 ? row : row / height;
    int32_t first = __ldg(a.pattern.row_start + block_row);
    int64_t blocks = __ldg(a.pattern.row_start + block_row + 1) - first;
    return {blocks * a.pattern.block_width, first, (int)(row - block_row * height)};
}

__device__ __forceinline__ pl_operand_entry pl_entry_of(const pl_operand &a,
                                                        const pl_operand_row &row, int64_t k)
{
    int64_t height = a.pattern.block_height, width = a.pattern.block_width;
    int64_t passed = width == 1 ? k : k / width;
    int64_t block = row.first_block + passed, j = k - passed * width;
    return {__ldg(a.pattern.column + block) * width + j,
            a.origin ? (__ldg(a.origin + block) * width + j) * height + row.line
                     : (block * height + row.line) * width + j};
}

/* The merge path takes a CSR matrix's entries and row ends in their order, so that row r starts at
 * r + row_start[r]. This is the row at a place on it, or one past the last at its end. */
__device__ inline int32_t pl_row_on_path(const pl_sparse_pattern &pattern, int64_t place)
{
    int64_t row = 0;
    for (int64_t last = pattern.block_rows; row < last;) {
        int64_t middle = (row + last + 1) / 2;
        if (middle + pattern.row_start[middle] <= place)
            row = middle;
        else
            last = middle - 1;
    }
    return (int32_t)row;
}

/* A form with places for missing entries sets all their bits, so that an infinity in x spreads only
 * through the stored ones. */
template <typename real>
__device__ __forceinline__ real pl_missing()
{
    if constexpr (sizeof(real) == sizeof(double))
        return __longlong_as_double(-1);
    else
        return __int_as_float(-1);
}

template <typename real>
__device__ __forceinline__ real pl_storable(real value)
{
    return isnan(value) ? (real)NAN : value;
}

__device__ __forceinline__ bool pl_is_stored(double value)
{
    return __double2hiint(value) != -1;
}

__device__ __forceinline__ bool pl_is_stored(float value)
{
    return __float_as_int(value) != -1;
}

/* sum + value * factor, unless the value is missing. */
template <typename real>
__device__ __forceinline__ real pl_add_product(real sum, real value, real factor)
{
    real added = fma(value, factor, sum);
    return pl_is_stored(value) ? added : sum;
}

#endif
