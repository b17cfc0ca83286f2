/* The file of accepted changes: one line of JSON for each, in the folder of the records. */
#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"
#include "results/history.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Later records can move the estimate of where a change began, by about this many nights. */
enum { SLACK_NIGHTS = 3 };

static char *path_in(const char *folder)
{
    return pl_format("%s/accepted.jsonl", folder);
}

static bool read_lines(FILE *file, const char *path, json_t *entries, pl_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    bool valid = true;
    for (int number = 1; valid && getline(&line, &capacity, file) >= 0; number++) {
        if (!line[strspn(line, " \t\r\n")])
            continue;
        json_error_t fault;
        json_t *entry = json_loads(line, 0, &fault);
        const char *text;
        double change;
        valid =
            entry && json_unpack_ex(entry, &fault, 0, "{ss ss ss ss sF}", "name", &text, "device",
                                    &text, "date", &text, "reason", &text, "change", &change) == 0;
        json_array_append_new(entries, entry);
        if (!valid)
            pl_raise(error, PL_EXIT_USAGE, "%s:%d: %s", path, number, fault.text);
    }
    free(line);
    return valid &&
           (!ferror(file) || pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno)));
}

static bool read_entries(const char *folder, json_t *entries, pl_error *error)
{
    char *path = path_in(folder);
    FILE *file = fopen(path, "re");
    bool read = file ? read_lines(file, path, entries, error)
                     : errno == ENOENT || errno == ENOTDIR ||
                           pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    free(path);
    return read;
}

static const char *date_near(const pl_track *series, int64_t night)
{
    night = night < 0 ? 0 : night;
    return series->nights[night < series->count ? night : series->count - 1]->date;
}

/* A change that has grown well past what was accepted is a new matter. */
static bool covers(const json_t *entry, const pl_shift *shift, double threshold)
{
    const pl_track *series = shift->series;
    const char *date = pl_json_get_text(entry, "date");
    return strcmp(pl_json_get_text(entry, "name"), series->name) == 0 &&
           strcmp(pl_json_get_text(entry, "device"), series->device) == 0 &&
           strcmp(date, date_near(series, shift->good + 1 - SLACK_NIGHTS)) >= 0 &&
           strcmp(date, date_near(series, shift->bad + SLACK_NIGHTS)) <= 0 &&
           shift->change <= 1.25 * pl_json_get_number(entry, "change") + 2 * threshold;
}

/* An entry accepts one slowdown: the earliest that it covers. */
static void mark(pl_history *history, const json_t *entry)
{
    for (int64_t i = history->shift_count - 1; i >= 0; i--) {
        pl_shift *shift = &history->shifts[i];
        if (shift->change > 0 && !shift->accepted && covers(entry, shift, history->threshold)) {
            shift->accepted = pl_format("%s", pl_json_get_text(entry, "reason"));
            return;
        }
    }
}

bool pl_history_read_accepted(pl_history *history, const char *folder, pl_error *error)
{
    json_t *entries = json_array();
    bool read = read_entries(folder, entries, error);
    for (size_t i = 0; read && i < json_array_size(entries); i++)
        mark(history, json_array_get(entries, i));
    json_decref(entries);
    return read;
}

static bool is_named(const pl_shift *shift, const char *which)
{
    const char *commit = shift->series->nights[shift->first]->commit;
    return strcmp(which, "all") == 0 || strcmp(which, shift->series->name) == 0 ||
           strcmp(which, commit) == 0 ||
           (strlen(which) >= 7 && !strncmp(which, commit, strlen(which)));
}

static json_t *entry_for(const pl_shift *shift)
{
    const pl_record_view *night = shift->series->nights[shift->first];
    return json_pack("{ss ss ss ss sf so}", "name", shift->series->name, "device", night->device,
                     "date", night->date, "commit", night->commit, "change", shift->change,
                     "reason", pl_json_text(shift->accepted));
}

static bool write_entries(const char *folder, const json_t *entries, pl_error *error)
{
    char *path = path_in(folder);
    pl_output output;
    bool opened = pl_output_open(&output, path, error);
    free(path);
    for (size_t i = 0; opened && i < json_array_size(entries); i++) {
        json_dumpf(json_array_get(entries, i), output.file, JSON_REAL_PRECISION(4));
        fputc('\n', output.file);
    }
    return opened && pl_output_commit(&output, error);
}

bool pl_history_accept(pl_history *history, const char *folder, const char *which,
                       const char *reason, pl_error *error)
{
    json_t *entries = json_array();
    bool done = read_entries(folder, entries, error);
    size_t earlier = json_array_size(entries);
    for (int64_t i = history->shift_count - 1; done && i >= 0; i--) {
        pl_shift *shift = &history->shifts[i];
        if (pl_shift_red(shift) && is_named(shift, which)) {
            shift->accepted = pl_format("%s", reason);
            json_array_append_new(entries, entry_for(shift));
        }
    }
    if (done && json_array_size(entries) == earlier)
        done = pl_raise(error, PL_EXIT_USAGE,
                        "--accept: no red change has the case or the commit '%s'", which);
    done = done && write_entries(folder, entries, error);
    json_decref(entries);
    return done;
}
