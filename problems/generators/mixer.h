/* A random orthogonal matrix Q of any order n, applied to a vector in O(n log n). */
#ifndef PL_PROBLEMS_GENERATORS_MIXER_H
#define PL_PROBLEMS_GENERATORS_MIXER_H

#include <stdint.h>

/* Q = R H P H: a reflection R after two Walsh-Hadamard rounds H with a permutation P between. */
typedef struct pl_mixer {
    int64_t order;
    int64_t span;       /* the largest power of two that is at most the order */
    int8_t *signs;      /* `span` for each Walsh-Hadamard transform */
    int32_t *shuffle;   /* P */
    double *reflection; /* v in R = I - v v' */
} pl_mixer;

pl_mixer pl_mixer_create(int64_t order, uint64_t key);
void pl_mixer_destroy(pl_mixer *mixer);

/* out = Q in, and out = Q' in. Both overwrite `in`. */
void pl_mix(const pl_mixer *mixer, double *in, double *out);
void pl_unmix(const pl_mixer *mixer, double *in, double *out);

#endif
