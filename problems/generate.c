/* The table of families. */
#include "problems/generate.h"

#include "common/memory.h"

#include <string.h>

extern const pl_family pl_exact_family;
extern const pl_family pl_exact_product_family;

const pl_family *const pl_families[] = {
    &pl_exact_family,
    &pl_exact_product_family,
    NULL,
};

const pl_family *pl_find_family(const char *name)
{
    const pl_family *const *family = pl_families;
    while (*family && strcmp((*family)->name, name) != 0)
        family++;
    return *family;
}

pl_problem *pl_problem_generate(const pl_spec *spec, pl_precision precision, uint64_t seed,
                                pl_error *error)
{
    const pl_family *family = pl_find_family(spec->source);
    if (!family) {
        pl_raise(error, PL_EXIT_USAGE, "there is no family of problems named '%s'", spec->source);
        return NULL;
    }
    pl_problem *problem = PL_NEW(pl_problem, 1);
    problem->kind = family->kind;
    if (family->generate(spec, precision, seed, problem, error))
        return problem;
    pl_problem_destroy(problem);
    return NULL;
}
