/* Appends decided cases to the journal, and reads them back to resume. */
#include "harness/driver/journal.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"

#include <errno.h>
#include <fts.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Results that differ in one of these do not belong in one record. */
static const char *const identity_keys[] = {"plumbline_format", "command",  "commit",
                                            "solvers_hash",     "plugins",  "seed",
                                            "settings",         "libraries"};

/* The size and time of each file of the problem, which may be a folder. */
static void stamp_problem(json_t *stamps, char *path)
{
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && entry->fts_level > 0)
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info != FTS_F)
            continue;
        const struct stat *file = entry->fts_statp;
        json_array_append_new(stamps,
                              json_sprintf("%lld bytes at %lld.%09ld", (long long)file->st_size,
                                           (long long)file->st_mtim.tv_sec, file->st_mtim.tv_nsec));
    }
    if (walk)
        fts_close(walk);
}

static json_t *stamp_problems(const pl_selection *selection)
{
    json_t *stamps = json_array();
    for (int64_t g = 0; g < selection->count; g++)
        if (selection->groups[g].spec.is_file)
            stamp_problem(stamps, selection->groups[g].spec.source);
    return stamps;
}

static json_t *identity_of(const json_t *context, const pl_selection *selection)
{
    json_t *identity =
        json_pack("{ssso}", "device", pl_json_get_text(json_object_get(context, "device"), "name"),
                  "problem files", stamp_problems(selection));
    for (int i = 0; i < PL_COUNT(identity_keys); i++)
        json_object_set(identity, identity_keys[i], json_object_get(context, identity_keys[i]));
    return identity;
}

static bool is_same_run(const json_t *earlier, json_t *identity, pl_error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach (identity, key, value) {
        if (!json_equal(value, json_object_get(earlier, key)))
            return pl_raise(error, PL_EXIT_USAGE,
                            "cannot resume, since '%s' differs; leave out --resume to start afresh",
                            key);
    }
    return true;
}

/* Reads the entries by name; a later one replaces an earlier. *whole is the length of the file's
 * complete lines: the last may have been cut off. */
static bool read_entries(FILE *file, json_t *identity, json_t *entries, off_t *whole,
                         pl_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    bool good = true;
    ssize_t length;
    for (long number = 1;
         good && (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';
         number++) {
        json_t *entry = json_loads(line, 0, NULL);
        if (number == 1 && json_is_object(entry))
            good = is_same_run(entry, identity, error);
        else if (*pl_json_get_text(json_object_get(entry, "verdict"), "status"))
            json_object_set(entries, pl_json_get_text(entry, "name"), entry);
        else
            good = pl_raise(error, PL_EXIT_USAGE, "line %ld is damaged", number);
        json_decref(entry);
        *whole += length;
    }
    free(line);
    return good;
}

static void restore(const json_t *entries, pl_selection *selection)
{
    long long restored = 0;
    for (int64_t g = 0; g < selection->count; g++)
        for (int i = 0; i < selection->groups[g].count; i++) {
            pl_case *open = &selection->groups[g].cases[i];
            const json_t *entry = json_object_get(entries, open->name);
            if (entry && !open->verdict) {
                open->verdict = json_incref(json_object_get(entry, "verdict"));
                open->row = json_incref(json_object_get(entry, "row"));
                restored++;
            }
        }
    fprintf(stderr, "resuming: %lld of %lld cases are done\n", restored,
            (long long)selection->case_count);
}

static void write_line(pl_journal *journal, json_t *entry)
{
    if (!journal->failure && (json_dumpf(entry, journal->file, JSON_COMPACT) != 0 ||
                              fputc('\n', journal->file) == EOF || fflush(journal->file) != 0))
        journal->failure = errno ? errno : EIO;
}

/* Drops all but the first `kept` bytes. */
static void start_writing(pl_journal *journal, off_t kept, json_t *identity)
{
    if (ftruncate(fileno(journal->file), kept) != 0 || fseek(journal->file, 0, SEEK_END) != 0)
        journal->failure = errno;
    if (kept == 0)
        write_line(journal, identity);
}

static void say_how_to_resume(int signal_number)
{
    static const char hint[] = "\nplumbline: interrupted; add --resume to go on from here\n";
    ssize_t written = write(STDERR_FILENO, hint, sizeof hint - 1);
    (void)written;
    raise(signal_number); /* the default action is back in place */
}

static void catch_interruption(int signal_number)
{
    struct sigaction action;
    if (sigaction(signal_number, NULL, &action) != 0 || action.sa_handler == SIG_IGN)
        return;
    action = (struct sigaction){.sa_handler = say_how_to_resume, .sa_flags = SA_RESETHAND};
    sigaction(signal_number, &action, NULL);
}

bool pl_journal_open(pl_journal *journal, const char *record_path, const json_t *context,
                     bool resume, pl_selection *selection, pl_error *error)
{
    if (!record_path || pl_output_is_direct(record_path))
        return !resume || pl_raise(error, PL_EXIT_USAGE, "--resume needs the run's --out file");
    journal->path = pl_format("%s.partial", record_path);
    journal->file = fopen(journal->path, "a+e");
    if (!journal->file)
        return pl_raise(error, PL_EXIT_MACHINE, "%s: cannot write: %s", journal->path,
                        strerror(errno));
    if (flock(fileno(journal->file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        journal->holds_cases = true;
        return pl_raise(error, PL_EXIT_USAGE, "%s: another run is writing this record",
                        record_path);
    }
    json_t *identity = identity_of(context, selection);
    json_t *entries = json_object();
    off_t kept = 0;
    journal->holds_cases = resume || fgetc(journal->file) != EOF;
    bool good = !resume || read_entries(journal->file, identity, entries, &kept, error) ||
                pl_locate(error, "%s", journal->path);
    if (good && resume)
        restore(entries, selection);
    if (!resume && journal->holds_cases)
        journal->heading = json_incref(identity);
    else if (good)
        start_writing(journal, kept, identity);
    json_decref(entries);
    json_decref(identity);
    catch_interruption(SIGINT);
    catch_interruption(SIGTERM);
    return good && pl_journal_healthy(journal, error);
}

void pl_journal_add(pl_journal *journal, const pl_case *decided)
{
    if (!journal->file)
        return;
    if (journal->heading)
        start_writing(journal, 0, journal->heading);
    json_decref(journal->heading);
    journal->heading = NULL;
    json_t *entry = json_pack("{sosOsO*}", "name", pl_json_text(decided->name), "verdict",
                              decided->verdict, "row", decided->row);
    write_line(journal, entry);
    journal->holds_cases = true;
    json_decref(entry);
}

bool pl_journal_healthy(const pl_journal *journal, pl_error *error)
{
    return !journal->failure ||
           pl_raise(error, PL_EXIT_MACHINE, "%s: cannot write: %s; --resume goes on from here",
                    journal->path, strerror(journal->failure));
}

void pl_journal_close(pl_journal *journal, bool saved)
{
    if (journal->file) {
        fclose(journal->file);
        if (saved || !journal->holds_cases)
            unlink(journal->path);
    }
    free(journal->path);
    json_decref(journal->heading);
    *journal = (pl_journal){0};
}
