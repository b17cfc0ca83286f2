/* Makes the environment that workers start with. */
#include "harness/driver/environment.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

/* OpenBLAS's name for the best kernels that this processor can run, or NULL. */
static const char *fitting_kernels(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        return "SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return "Haswell";
#endif
    return NULL;
}

void pl_tune_environment(void)
{
    /* Spinning OpenMP threads starve OpenBLAS's, which slows CHOLMOD several times over. */
    setenv("OMP_WAIT_POLICY", "passive", 0);

    /* OpenBLAS takes a processor that is newer than itself for a Pentium 4. */
    const char *kernels = fitting_kernels();
    if (kernels && strcmp(openblas_get_corename(), "Prescott") == 0)
        setenv("OPENBLAS_CORETYPE", kernels, 0);
}
