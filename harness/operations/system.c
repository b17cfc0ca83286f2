/* The reference's answer for a block system, and the verdict on a solver's. */
#include "harness/operations/system.h"

#include "common/memory.h"

#include <stdlib.h>

enum { REFINEMENTS = 2 };

void pl_system_consult(pl_task *task, pl_system_answer *answer)
{
    pl_block_system *system = answer->system;
    task->expected = pl_block_system_factorize_blocks(system);
    answer->has_blocks = task->expected == PL_OK;
    if (!answer->has_blocks)
        return;
    double *x = PL_NEW(double, system->size);
    pl_status direct =
        system->cholesky ? pl_block_system_solve(system, REFINEMENTS, x) : PL_UNSUPPORTED;
    if (direct == PL_OK)
        answer->exact = pl_duplicate(x, system->size, sizeof *x);
    else
        task->note = "CHOLMOD cannot factorise this system in a suite's time or in double "
                     "precision, so the verdict rests on the recomputed residual";
    bool indefinite = direct == PL_NOT_POSITIVE_DEFINITE;
    task->reference_too_slow |= !system->cholesky;
    if (indefinite || answer->options.preconditioner == PL_PRECONDITION_BLOCK_JACOBI)
        task->expected = pl_block_system_iterate(system, &answer->options, x, &answer->jacobi);
    /* Conjugate gradients may miss what a factorisation must find. */
    task->may_refuse = indefinite && task->expected == PL_OK;
    free(x);
}

void pl_system_answer_free(pl_system_answer *answer)
{
    pl_block_system_destroy(answer->system);
    free(answer->exact);
}

void pl_system_judge(const pl_run *run, const pl_system_answer *answer, const pl_damping *damping,
                     const double *x, pl_verdict *verdict)
{
    pl_block_system *system = answer->system;
    if (!answer->has_blocks || run->status == PL_BREAKDOWN)
        return;
    pl_block_residuals residuals = pl_block_residuals_of(system, x);
    pl_block_residuals floors = pl_block_floors(system, answer->exact ? answer->exact : x);
    double floor =
        pl_bounded_floor(run->task, &answer->options, answer->exact, floors.reduced.value);
    pl_iterate iterate = {&answer->options, answer->jacobi, residuals.reduced, floor, "block"};
    pl_judge_iterate(run, iterate, verdict);
    floor = pl_bounded_floor(run->task, &answer->options, answer->exact, floors.eliminated.value);
    if (system->kept < system->variables)
        pl_verdict_measure(verdict, "eliminated_residual", residuals.eliminated.value,
                           pl_direct_limit(run->task, floor), "variable %lld",
                           (long long)residuals.eliminated.row);
    double limit = pl_energy_limit(run->task, damping, &answer->options);
    if (limit > 0 && answer->exact && run->status == PL_OK)
        pl_verdict_measure(verdict, "energy_error", pl_block_energy_error(system, x, answer->exact),
                           limit, NULL);
}
