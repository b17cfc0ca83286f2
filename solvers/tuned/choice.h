/* Whether a dense operation of `tuned` runs our kernels or cuSOLVER. */
#ifndef PL_SOLVERS_TUNED_CHOICE_H
#define PL_SOLVERS_TUNED_CHOICE_H

#include "solvers/gpu/runtime.h"

/* Our kernels do all their arithmetic in FP64, which most cards run 32 or 64 times slower. */
enum { PL_MAX_FP64_SLOWDOWN = 4 };

/* Reads the setting `key`: auto, `method` or cusolver. With auto, *ours is true if the card suits
 * our kernels and they win at this shape. */
static inline pl_status pl_choose_kernels(pl_context *context, const char *key, const char *method,
                                          bool wins, bool *ours)
{
    const char *wanted = pl_setting(context, key, "auto");
    *ours = strcmp(wanted, method) == 0;
    if (strcmp(wanted, "auto") == 0)
        *ours = wins && pl_gpu_of(context)->fp64_slowdown <= PL_MAX_FP64_SLOWDOWN;
    else if (!*ours && strcmp(wanted, "cusolver") != 0)
        return pl_fail(context, PL_MISUSE, "%s is auto, %s or cusolver, not '%s'", key, method,
                       wanted);
    return PL_OK;
}

#endif
