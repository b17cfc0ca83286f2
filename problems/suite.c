/* Loads suites, built in or from files, and follows their includes. */
#include "problems/suite.h"

#include "common/embedded.h"
#include "common/lines.h"
#include "common/memory.h"
#include "problems/suite_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_INCLUDES = 1000, MAX_JOBS = 4096 };

extern const pl_embedded pl_builtin_suites[];

/* One suite that is being read. */
typedef struct suite_reader {
    pl_suite *suite;
    const char *name;                    /* for messages */
    char *path;                          /* canonical; NULL if built in or a pipe */
    const struct suite_reader *includer; /* NULL for the outermost */
    int *includes;                       /* how many were followed in all */
} suite_reader;

static bool load(suite_reader *reader, pl_error *error);

const char *pl_precision_name(pl_precision precision)
{
    return precision == PL_F64 ? "f64" : "f32";
}

bool pl_precision_parse(const char *text, pl_precision *precision, pl_error *error)
{
    *precision = strcasecmp(text, "f32") == 0 ? PL_F32 : PL_F64;
    return strcasecmp(text, pl_precision_name(*precision)) == 0 ||
           pl_raise(error, PL_EXIT_USAGE, "unknown precision '%s' (there are f64 and f32)", text);
}

void pl_suite_add(pl_suite *suite, const char *operation, pl_precision precision,
                  const pl_spec *spec, const char *origin)
{
    pl_suite_entry entry = {
        .precision = precision, .spec = pl_spec_copy(spec), .origin = pl_format("%s", origin)};
    snprintf(entry.operation, sizeof entry.operation, "%s", operation);
    PL_RESERVE(suite->entries, suite->capacity, suite->count + 1);
    suite->entries[suite->count++] = entry;
}

void pl_suite_free(pl_suite *suite)
{
    for (int64_t i = 0; i < suite->count; i++) {
        pl_spec_free(&suite->entries[i].spec);
        free(suite->entries[i].origin);
    }
    free(suite->entries);
    *suite = (pl_suite){0};
}

static const char *builtin_text(const char *name)
{
    char *file = pl_format("%s.txt", name);
    const char *text = pl_embedded_text(pl_builtin_suites, file);
    free(file);
    return text;
}

/* The full path of a file beside the suite or in the working folder, else `path`; a new string. */
static char *resolve(const suite_reader *reader, const char *path)
{
    if (reader->path && path[0] != '/') {
        int folder_length = (int)(strrchr(reader->path, '/') - reader->path);
        char *beside = pl_format("%.*s/%s", folder_length, reader->path, path);
        if (access(beside, F_OK) == 0)
            return beside;
        free(beside);
    }
    char *here = builtin_text(reader->name) ? NULL : get_current_dir_name();
    bool is_here = here && path[0] != '/' && access(path, F_OK) == 0;
    char *found = is_here ? pl_format("%s/%s", here, path) : pl_format("%s", path);
    free(here);
    return found;
}

static bool read_include(const suite_reader *reader, const pl_suite_line *line, pl_error *error)
{
    if (line->count != 2)
        return pl_raise(error, PL_EXIT_USAGE, "include takes one suite's name or path");
    if (++*reader->includes > MAX_INCLUDES)
        return pl_raise(error, PL_EXIT_USAGE, "there are more than %d includes", MAX_INCLUDES);
    const char *word = line->words[1];
    char *name = builtin_text(word) ? pl_format("%s", word) : resolve(reader, word);
    suite_reader included = {reader->suite, name, NULL, reader, reader->includes};
    bool ok = load(&included, error);
    free(name);
    return ok;
}

static bool read_jobs(pl_suite *suite, const pl_suite_line *line, pl_error *error)
{
    char *end = NULL;
    long jobs = line->count == 2 ? strtol(line->words[1], &end, 10) : 0;
    if (jobs < 1 || jobs > MAX_JOBS || *end != '\0')
        return pl_raise(error, PL_EXIT_USAGE, "jobs takes one whole number from 1 to %d", MAX_JOBS);
    if (suite->max_jobs == 0 || jobs < suite->max_jobs)
        suite->max_jobs = (int)jobs;
    return true;
}

static bool read_cases(const suite_reader *reader, const pl_suite_line *line, const char *origin,
                       pl_error *error)
{
    if (line->count < 3)
        return pl_raise(error, PL_EXIT_USAGE,
                        "a line needs operations, precisions and a problem, as in "
                        "'cholesky f64,f32 spd n=100'");
    pl_spec source;
    if (!pl_spec_parse(line->words[2], &source, error))
        return false;
    if (source.is_file) {
        char *path = resolve(reader, source.source);
        free(source.source);
        source.source = path;
    }
    int64_t first = reader->suite->count;
    bool ok = pl_suite_line_expand(line, &source, origin, reader->suite, error);
    bool built_in = builtin_text(reader->name) != NULL;
    for (int64_t i = first; i < reader->suite->count; i++)
        reader->suite->entries[i].built_in = built_in;
    pl_spec_free(&source);
    return ok;
}

static bool read_line(void *user, char *text, const char *origin, pl_error *error)
{
    const suite_reader *reader = user;
    pl_suite_line line;
    if (!pl_suite_line_split(text, &line, error))
        return false;
    if (line.count == 0)
        return true;
    if (strcmp(line.words[0], "include") == 0)
        return read_include(reader, &line, error);
    if (strcmp(line.words[0], "jobs") == 0)
        return read_jobs(reader->suite, &line, error);
    return read_cases(reader, &line, origin, error);
}

static bool check_not_circular(const suite_reader *reader, pl_error *error)
{
    for (const suite_reader *outer = reader->includer; outer; outer = outer->includer)
        if (reader->path && outer->path && strcmp(reader->path, outer->path) == 0)
            return pl_raise(error, PL_EXIT_USAGE, "%s includes itself", reader->name);
    return true;
}

static bool load(suite_reader *reader, pl_error *error)
{
    const char *builtin = builtin_text(reader->name);
    if (!builtin && access(reader->name, F_OK) != 0)
        return pl_raise(error, PL_EXIT_USAGE,
                        "%s: there is no such file (the built-in suites are smoke, conformance, "
                        "nightly and large)",
                        reader->name);
    char *text = builtin ? pl_format("%s", builtin) : pl_read_text(reader->name, error);
    reader->path = builtin ? NULL : realpath(reader->name, NULL);
    bool ok = text && check_not_circular(reader, error) &&
              pl_read_lines(reader->name, text, read_line, reader, error);
    free(reader->path);
    free(text);
    return ok;
}

bool pl_suite_load(const char *name_or_path, pl_suite *suite, pl_error *error)
{
    int includes = 0;
    suite_reader reader = {suite, name_or_path, NULL, NULL, &includes};
    return load(&reader, error);
}
