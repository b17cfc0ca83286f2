/* Seeded generators. A spec and a seed give the same problem, up to rounding, on every machine. */
#ifndef PL_PROBLEMS_GENERATE_H
#define PL_PROBLEMS_GENERATE_H

#include "problems/problem.h"
#include "problems/spec.h"

typedef struct pl_family {
    const char *name, *help;
    pl_problem_kind kind;
    const pl_parameter *parameters;
    /* Fills a zeroed problem from a validated spec. Conditioning and scale may depend on the
     * precision; the caller rounds to it. */
    bool (*generate)(const pl_spec *spec, pl_precision precision, uint64_t seed,
                     pl_problem *problem, pl_error *error);
} pl_family;

/* Ended by NULL. */
extern const pl_family *const pl_families[];

/* The keys that set a family's size, in the order in which to shrink them. Ended by NULL. */
extern const char *const pl_size_keys[];

/* NULL if there is none of that name. */
const pl_family *pl_find_family(const char *name);

pl_problem *pl_problem_generate(const pl_spec *spec, pl_precision precision, uint64_t seed,
                                pl_error *error);

#endif
