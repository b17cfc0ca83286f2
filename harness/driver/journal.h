/* RUN.json.partial: each case as it is decided, a line at a time, so that a run that is killed
 * loses only the cases in flight and leaves any earlier RUN.json alone. */
#ifndef PL_HARNESS_JOURNAL_H
#define PL_HARNESS_JOURNAL_H

#include "harness/driver/selection.h"

typedef struct pl_journal {
    char *path;
    FILE *file; /* NULL if the record is not a regular file, and then nothing is kept */
    bool holds_cases;
    json_t *heading; /* this run's first line, while the file still holds an earlier run */
    int failure;     /* the errno of the first write that failed */
} pl_journal;

/* With `resume`, first gives the selection's cases what an earlier journal holds of them. That
 * journal must come from the same code, device, seed and settings. Without it, an earlier journal
 * stays until this run has decided a case, so that a command that is refused costs nothing. */
bool pl_journal_open(pl_journal *journal, const char *record_path, const json_t *context,
                     bool resume, pl_selection *selection, pl_error *error);

void pl_journal_add(pl_journal *journal, const pl_case *decided);

/* False once a write has failed. */
bool pl_journal_healthy(const pl_journal *journal, pl_error *error);

/* The file is removed if the record has been saved, or there is nothing to resume. */
void pl_journal_close(pl_journal *journal, bool saved);

#endif
