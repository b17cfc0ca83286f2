/* The engine's own steps, and the types that all steps share. */
#ifndef PL_BLOCKS_ENGINE_STEPS_H
#define PL_BLOCKS_ENGINE_STEPS_H

#include "solvers/shared/pcg_rules.h"
#include "solvers/shared/reals.h"

/* A list longer than this is shared among many threads. */
enum { PL_LONG_LIST = 256 };

typedef struct pl_lists {
    int64_t count, terms;
    const int32_t *start;
    int64_t long_count;
    const int32_t *long_lists;
} pl_lists;

/* The terms first, first + stride, ... before end. */
typedef struct pl_term_run {
    int64_t first, end;
    int stride;
} pl_term_run;

#define PL_NO_FAULT 0xffffffffU

typedef enum pl_fault {
    PL_FAULT_VALUES,         /* the latest values are not finite */
    PL_FAULT_PIVOT,          /* the first unknown, from 1, of a block that has no factor */
    PL_FAULT_RESULT,         /* the current call made a number that is not finite */
    PL_FAULT_PRECONDITIONER, /* it has no factor, so block-Jacobi stands in */
    PL_FAULT_KINDS,
} pl_fault;

/* Each is PL_NO_FAULT, or the least value that a step has raised. */
typedef struct pl_faults {
    uint32_t word[PL_FAULT_KINDS];
} pl_faults;

/* What the next wait will report. All zero means nothing. */
typedef struct pl_notice {
    pl_status status;
    bool has_residual;
    pl_outcome outcome;
} pl_notice;

/* *word = min(*word, value), safely among threads. */
PL_SHARED void pl_keep_least(uint32_t *word, uint32_t value)
{
#ifdef __CUDA_ARCH__
    if (value < *(volatile uint32_t *)word)
        atomicMin(word, value);
#else
    uint32_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
#endif
}

PL_SHARED void pl_require_finite(pl_faults *faults, pl_fault fault, double value)
{
    if (!isfinite(value))
        pl_keep_least(&faults->word[fault], 0);
}

typedef struct pl_offsets_check {
    int32_t *offsets;
    int64_t count;
} pl_offsets_check;

/* Each size fits, so a sum that wraps round is first seen as negative. */
PL_SHARED void pl_step_check_offsets(const pl_offsets_check *check, int64_t index)
{
    if (check->offsets[index] < 0)
        check->offsets[check->count] = -1;
}

typedef struct pl_long_list_search {
    const int32_t *start;
    int32_t *place, *long_lists;
} pl_long_list_search;

PL_SHARED void pl_step_mark_long_lists(const pl_long_list_search *search, int64_t list)
{
    search->place[list] = search->start[list + 1] - search->start[list] > PL_LONG_LIST;
}

PL_SHARED void pl_step_gather_long_lists(const pl_long_list_search *search, int64_t list)
{
    if (search->place[list + 1] > search->place[list])
        search->long_lists[search->place[list]] = (int32_t)list;
}

enum {
    PL_PARTIAL_SUMS = 512, /* the most that a total is split into */
    PL_LINE_TERMS = 8,     /* each takes a cache line at a time, which suits both machines */
};

typedef struct pl_totals {
    const double *terms[2];
    int64_t counts[2];
    int64_t parts;
    double *sums; /* `parts` for each list of terms */
} pl_totals;

PL_SHARED void pl_step_sum_partly(const pl_totals *job, int64_t index)
{
    int64_t list = index / job->parts;
    int64_t count = job->counts[list];
    double sum = 0;
    for (int64_t line = index % job->parts; line * PL_LINE_TERMS < count; line += job->parts)
        for (int64_t i = line * PL_LINE_TERMS; i < (line + 1) * PL_LINE_TERMS; i++)
            sum += i < count ? job->terms[list][i] : 0;
    job->sums[index] = sum;
}

typedef struct pl_conclusion {
    pl_faults *faults;
    const pl_pcg_progress *progress;
    pl_status bad_pivot;
    pl_notice *notice;
} pl_conclusion;

/* Faults are taken in the order of cause and effect. One thread runs this. */
PL_SHARED void pl_step_conclude(const pl_conclusion *conclusion, int64_t index)
{
    (void)index;
    uint32_t *word = conclusion->faults->word;
    pl_notice *notice = conclusion->notice;
    bool result_is_finite = word[PL_FAULT_RESULT] == PL_NO_FAULT;
    word[PL_FAULT_RESULT] = PL_NO_FAULT;
    if (notice->status != PL_OK)
        return;
    if (conclusion->progress) {
        notice->status = conclusion->progress->status;
        notice->has_residual = true;
        notice->outcome.iterations = conclusion->progress->iterations;
        notice->outcome.residual = conclusion->progress->residual;
    }
    bool bad_values = word[PL_FAULT_VALUES] != PL_NO_FAULT;
    if (!bad_values && word[PL_FAULT_PIVOT] != PL_NO_FAULT)
        notice->status = conclusion->bad_pivot;
    else if (bad_values || !result_is_finite)
        notice->status = PL_NOT_FINITE;
    if (notice->status == PL_NOT_POSITIVE_DEFINITE)
        notice->outcome.pivot = word[PL_FAULT_PIVOT];
}

typedef struct pl_conversion {
    pl_precision from_precision, to_precision;
    const void *from;
    void *to; /* NULL only to check */
    double factor;
    pl_faults *faults;
    pl_fault fault;
} pl_conversion;

PL_SHARED void pl_step_convert(const pl_conversion *job, int64_t index)
{
    double value = job->factor * pl_load_real(job->from_precision, job->from, index);
    if (job->to)
        pl_store_real(job->to_precision, job->to, index, value);
    pl_require_finite(job->faults, job->fault, pl_rounded(job->to_precision, value));
}

#endif
