/* Random orthogonal transforms from sign flips, Walsh-Hadamard transforms and a permutation.
 *
 * An order that is not a power of two is covered by two overlapping transforms, of the first and
 * the last `span` entries. The reflection frees small orders from the few angles that these give.
 */
#include "problems/generators/mixer.h"

#include "common/memory.h"
#include "problems/random.h"

#include <stdbool.h>
#include <stdlib.h>

enum { TRANSFORMS = 4 }; /* two rounds, each of a head and a tail */

static int32_t *random_permutation(int64_t size, uint64_t key)
{
    int32_t *permutation = PL_NEW(int32_t, size);
    for (int64_t i = 0; i < size; i++) {
        int64_t other = pl_random_below(key, i, i + 1);
        permutation[i] = permutation[other];
        permutation[other] = (int32_t)i;
    }
    return permutation;
}

/* A random vector of length sqrt(2). */
static double *random_reflection(int64_t size, uint64_t key)
{
    double *v = PL_NEW(double, size);
    long double squares = 0;
    for (int64_t i = 0; i < size; i++) {
        v[i] = pl_random_signed(key, i);
        squares += (long double)v[i] * v[i];
    }
    for (int64_t i = 0; i < size; i++)
        v[i] *= sqrt(2 / (double)squares);
    return v;
}

pl_mixer pl_mixer_create(int64_t order, uint64_t key)
{
    pl_mixer mixer = {.order = order, .span = 1};
    while (2 * mixer.span <= order)
        mixer.span *= 2;
    mixer.signs = PL_NEW(int8_t, TRANSFORMS * mixer.span);
    uint64_t sign_key = pl_random_key(key, "signs");
    for (int64_t i = 0; i < TRANSFORMS * mixer.span; i++)
        mixer.signs[i] = (int8_t)(2 * pl_random_below(sign_key, i, 2) - 1);
    mixer.shuffle = random_permutation(order, pl_random_key(key, "shuffle"));
    mixer.reflection = random_reflection(order, pl_random_key(key, "reflection"));
    return mixer;
}

void pl_mixer_destroy(pl_mixer *mixer)
{
    free(mixer->signs);
    free(mixer->shuffle);
    free(mixer->reflection);
}

/* Two levels of butterflies at once, between the four quarters of x. */
static inline void combine_quarters(double *x, int64_t quarter)
{
#pragma omp simd
    for (int64_t i = 0; i < quarter; i++) {
        double low_sum = x[i] + x[i + quarter];
        double low_difference = x[i] - x[i + quarter];
        double high_sum = x[i + 2 * quarter] + x[i + 3 * quarter];
        double high_difference = x[i + 2 * quarter] - x[i + 3 * quarter];
        x[i] = low_sum + high_sum;
        x[i + quarter] = low_difference + high_difference;
        x[i + 2 * quarter] = low_sum - high_sum;
        x[i + 3 * quarter] = low_difference - high_difference;
    }
}

/* The unscaled transform of a power of two entries. Depth first, so that it works in cache. */
static void hadamard(double *x, int64_t size)
{
    enum { UNROLLED = 16 };
    if (size == UNROLLED) {
        for (int64_t i = 0; i < UNROLLED; i += 4)
            combine_quarters(x + i, 1);
        combine_quarters(x, UNROLLED / 4);
    } else if (size == 2 || size == 2 * (int64_t)UNROLLED) {
        int64_t half = size / 2;
        hadamard(x, half);
        hadamard(x + half, half);
        for (int64_t i = 0; i < half; i++) {
            double difference = x[i] - x[i + half];
            x[i] += x[i + half];
            x[i + half] = difference;
        }
    } else if (size > 1) {
        for (int64_t i = 0; i < size; i += size / 4)
            hadamard(x + i, size / 4);
        combine_quarters(x, size / 4);
    }
}

/* Applies one signed transform, or its transpose. Even ones act on the head, odd on the tail. */
static void transform(const pl_mixer *mixer, int which, bool transposed, double *x)
{
    int64_t start = which % 2 == 0 ? 0 : mixer->order - mixer->span;
    if (mixer->order == 0 || (which % 2 == 1 && start == 0))
        return;
    const int8_t *signs = mixer->signs + which * mixer->span;
    double scale = 1 / sqrt((double)mixer->span);
    if (transposed)
        hadamard(x + start, mixer->span);
#pragma omp simd
    for (int64_t i = 0; i < mixer->span; i++)
        x[start + i] *= scale * signs[i];
    if (!transposed)
        hadamard(x + start, mixer->span);
}

static void reflect(const pl_mixer *mixer, double *x)
{
    const double *v = mixer->reflection;
    double projection = 0;
#pragma omp simd reduction(+ : projection)
    for (int64_t i = 0; i < mixer->order; i++)
        projection += v[i] * x[i];
    for (int64_t i = 0; i < mixer->order; i++)
        x[i] -= projection * v[i];
}

void pl_mix(const pl_mixer *mixer, double *in, double *out)
{
    transform(mixer, 0, false, in);
    transform(mixer, 1, false, in);
    for (int64_t i = 0; i < mixer->order; i++)
        out[i] = in[mixer->shuffle[i]];
    transform(mixer, 2, false, out);
    transform(mixer, 3, false, out);
    reflect(mixer, out);
}

void pl_unmix(const pl_mixer *mixer, double *in, double *out)
{
    reflect(mixer, in);
    transform(mixer, 3, true, in);
    transform(mixer, 2, true, in);
    for (int64_t i = 0; i < mixer->order; i++)
        out[mixer->shuffle[i]] = in[i];
    transform(mixer, 1, true, out);
    transform(mixer, 0, true, out);
}
