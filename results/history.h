/* When the time of each case changed, on each device, over the records of an archive. */
#ifndef PL_RESULTS_HISTORY_H
#define PL_RESULTS_HISTORY_H

#include "results/archive.h"
#include "results/segments.h"
#include "results/table.h"

/* The least change that is reported, as a fraction. Many nights resolve less than two runs do. */
#define PL_HISTORY_THRESHOLD 0.01

/* The times of one case on one device. Each record that has one is a night. */
typedef struct pl_track {
    const char *name, *device;
    const pl_record_view **nights;
    double *log_times;
    int64_t count;
    bool current; /* the latest record of its selection still has it */
    pl_segment *segments;
    int64_t segment_count;
} pl_track;

/* A step or a drift. Its nights are places in its series. */
typedef struct pl_shift {
    const pl_track *series;
    bool drift;
    double change;     /* 0.03 is 3% slower */
    double before;     /* the time before it, in ms */
    int64_t first;     /* the first night affected, most likely */
    int64_t good, bad; /* it came after the night `good`, and by the night `bad` */
    bool in_force;     /* a slowdown that has not been made up since */
    char *accepted;    /* the reason, or NULL */
} pl_shift;

typedef struct pl_history {
    double threshold;
    int64_t record_count;
    pl_track *series;
    int64_t series_count;
    pl_shift *shifts; /* the latest first */
    int64_t shift_count, shift_capacity;
} pl_history;

/* Borrows from the archive. */
pl_history *pl_history_create(const pl_archive *archive, double threshold);
void pl_history_destroy(pl_history *history);

static inline bool pl_shift_red(const pl_shift *shift)
{
    return shift->in_force && !shift->accepted;
}

int64_t pl_history_red_count(const pl_history *history);

/* Marks the shifts that the file of accepted changes in `folder` names. It need not exist. */
bool pl_history_read_accepted(pl_history *history, const char *folder, pl_error *error);

/* Adds to that file, and marks, each red shift whose case is `which`, or whose first commit is (7
 * characters will do); "all" takes every one. It is an error if there is none. */
bool pl_history_accept(pl_history *history, const char *folder, const char *which,
                       const char *reason, pl_error *error);

/* A table of the red shifts, or of the others. */
void pl_history_print(const pl_history *history, bool red, pl_text_form form, FILE *out);
json_t *pl_history_json(const pl_history *history);

#endif
