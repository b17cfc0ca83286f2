/* Counter-based random numbers: the i-th draw depends only on the key and i, so that parallel
 * loops give the same result for any number of threads. */
#ifndef PL_PROBLEMS_RANDOM_H
#define PL_PROBLEMS_RANDOM_H

#include <math.h>
#include <stdint.h>

/* The SplitMix64 output function. */
static inline uint64_t pl_random_bits(uint64_t key, int64_t index)
{
    uint64_t z = key + ((uint64_t)index + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

/* A key for one use of a seed, independent of its other uses. */
static inline uint64_t pl_random_key(uint64_t seed, const char *use)
{
    for (; *use; use++)
        seed = pl_random_bits(seed, (unsigned char)*use);
    return seed;
}

/* In [0, 1). */
static inline double pl_random_uniform(uint64_t key, int64_t index)
{
    return (double)(pl_random_bits(key, index) >> 11) * 0x1p-53;
}

/* In [-1, 1). */
static inline double pl_random_signed(uint64_t key, int64_t index)
{
    return 2 * pl_random_uniform(key, index) - 1;
}

/* In [0, bound). */
static inline int64_t pl_random_below(uint64_t key, int64_t index, int64_t bound)
{
    return (int64_t)(pl_random_bits(key, index) % (uint64_t)bound);
}

static inline double pl_random_normal(uint64_t key, int64_t index)
{
    double radius = sqrt(-2 * log(1 - pl_random_uniform(key, 2 * index)));
    return radius * cos(2 * M_PI * pl_random_uniform(key, 2 * index + 1));
}

#endif
