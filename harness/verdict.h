/* The verdict on one case, kept as its entry in the record's "checks". */
#ifndef PL_HARNESS_VERDICT_H
#define PL_HARNESS_VERDICT_H

#include <jansson.h>
#include <stdbool.h>

typedef json_t pl_verdict;

/* Starts as a pass. Released with json_decref. */
pl_verdict *pl_verdict_create(void);

/* Records a measure, and fails unless value <= limit. A measure given twice keeps its worst.
 * `where` is NULL, or a printf format that places the worst entry. */
__attribute__((format(printf, 5, 6))) void pl_verdict_measure(pl_verdict *verdict, const char *name,
                                                              double value, double limit,
                                                              const char *where, ...);

/* The first of these to be called gives the case its status and reason. */
__attribute__((format(printf, 2, 3))) void pl_verdict_fail(pl_verdict *verdict, const char *format,
                                                           ...);
__attribute__((format(printf, 2, 3))) void pl_verdict_skip(pl_verdict *verdict, const char *format,
                                                           ...);
__attribute__((format(printf, 2, 3))) void pl_verdict_error(pl_verdict *verdict, const char *format,
                                                            ...);

/* Notes that the case ended for lack of the device's memory. */
void pl_verdict_note_too_large(pl_verdict *verdict);

/* Skips the case for that reason. */
void pl_verdict_skip_too_large(pl_verdict *verdict);

/* `status` is "pass", "fail", "skip" or "error". */
bool pl_verdict_is(const pl_verdict *verdict, const char *status);

#endif
