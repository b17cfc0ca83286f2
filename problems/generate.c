/* The table of families. */
#include "problems/generate.h"

#include "common/memory.h"

#include <string.h>

extern const pl_family pl_spd_family;
extern const pl_family pl_tall_family;
extern const pl_family pl_banded_family;
extern const pl_family pl_stencil_family;
extern const pl_family pl_powerlaw_family;
extern const pl_family pl_jacobian_family;
extern const pl_family pl_sparse_family;
extern const pl_family pl_exact_family;
extern const pl_family pl_exact_product_family;
extern const pl_family pl_street_family;
extern const pl_family pl_plaza_family;
extern const pl_family pl_laplacian_family;
extern const pl_family pl_factors_family;
extern const pl_family pl_survey_family;
extern const pl_family pl_laps_family;

const pl_family *const pl_families[] = {
    &pl_spd_family,           &pl_tall_family,     &pl_banded_family, &pl_stencil_family,
    &pl_powerlaw_family,      &pl_jacobian_family, &pl_sparse_family, &pl_exact_family,
    &pl_exact_product_family, &pl_street_family,   &pl_plaza_family,  &pl_laplacian_family,
    &pl_factors_family,       &pl_survey_family,   &pl_laps_family,   NULL,
};

const char *const pl_size_keys[] = {"n", "m", "points", "cameras", "poses", NULL};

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
