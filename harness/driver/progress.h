/* Progress on standard error: a bar on a terminal, and otherwise a plain line now and then. */
#ifndef PL_HARNESS_PROGRESS_H
#define PL_HARNESS_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pl_progress {
    double start, last_shown;
    bool on_terminal, bar_visible;
} pl_progress;

pl_progress pl_progress_start(void);
void pl_progress_show(pl_progress *progress, int64_t done, int64_t total, const char *label);

/* Takes the bar off the screen, before anything else is printed. */
void pl_progress_clear(pl_progress *progress);

#endif
