/* Matrix entries gathered in any order, and their conversion to compressed rows. */
#ifndef PL_PROBLEMS_TRIPLETS_H
#define PL_PROBLEMS_TRIPLETS_H

#include "common/data.h"
#include "common/memory.h"

typedef struct pl_triplet {
    int32_t row, column;
    double value;
} pl_triplet;

/* Start from zero, and free `items` at the end. */
typedef struct pl_triplets {
    pl_triplet *items;
    int64_t count, capacity;
} pl_triplets;

static inline void pl_triplets_add(pl_triplets *triplets, int64_t row, int64_t column, double value)
{
    if (triplets->count == triplets->capacity)
        PL_RESERVE(triplets->items, triplets->capacity, triplets->count + 1);
    triplets->items[triplets->count++] = (pl_triplet){(int32_t)row, (int32_t)column, value};
}

/* New CSR with sorted rows, from at most INT32_MAX triplets. Duplicates are summed in the order
 * given, and explicit zeros stay. */
pl_sparse pl_triplets_compress(const pl_triplets *triplets, int64_t rows, int64_t cols);

#endif
