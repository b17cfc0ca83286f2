/* Reads a problem together with its right-hand side, from a folder or from an archive. */
#include "common/memory.h"
#include "common/output.h"
#include "problems/formats/colmap_files.h"
#include "problems/formats/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A right-hand side in coordinates is made dense, so its size is no longer that of its file. */
#define MAX_SPARSE_RHS_ENTRIES PL_MAX_DIMENSION

static const char *const rhs_suffixes[] = {"_rhs1", "_b"};

static bool takes_rhs(const pl_problem *problem)
{
    return pl_problem_is_matrix(problem) && !problem->rhs.values;
}

static bool attach_rhs(pl_problem *problem, pl_problem *rhs, const char *name, pl_error *error)
{
    int64_t rows = pl_problem_rows(problem);
    if (!takes_rhs(rhs) || pl_problem_rows(rhs) != rows)
        return pl_raise(error, PL_EXIT_USAGE,
                        "%s: its name makes this the right-hand side of a matrix with %" PRId64
                        " rows, but it has %" PRId64 "; rename it if it is something else",
                        name, rows, pl_problem_rows(rhs));
    if (rhs->kind == PL_SPARSE_MATRIX && rows * pl_problem_cols(rhs) > MAX_SPARSE_RHS_ENTRIES)
        return pl_raise(error, PL_EXIT_USAGE,
                        "%s: a right-hand side in coordinates is limited to %" PRId64
                        " entries, zeros included",
                        name, MAX_SPARSE_RHS_ENTRIES);
    pl_problem_densify(rhs);
    if (rhs->dense.cols > 0) {
        problem->rhs = rhs->dense;
        rhs->dense = (pl_dense){0};
    }
    return true;
}

static bool open_first_file(pl_source *source, const char *path, pl_error *error)
{
    return pl_source_open(source, path, error) &&
           (!source->ended || pl_raise(error, PL_EXIT_USAGE, "%s:1: the file is empty", path));
}

/* The path of NAME_rhs1.mtx or NAME_b.mtx beside NAME.mtx, as a new string, or NULL. */
static char *find_sibling(const char *path)
{
    static const char *const names[] = {"_rhs1.mtx", "_b.mtx", "_RHS1.MTX", "_B.MTX", "_b.MTX"};
    return pl_find_beside(path, names, PL_COUNT(names));
}

static bool read_sibling(const char *path, pl_problem *problem, pl_error *error)
{
    char *sibling = takes_rhs(problem) ? find_sibling(path) : NULL;
    if (!sibling)
        return true;
    pl_source source;
    bool opened = open_first_file(&source, sibling, error);
    pl_problem *rhs = opened ? pl_read_any_format(&source, error) : NULL;
    bool ok = rhs && attach_rhs(problem, rhs, sibling, error);
    pl_problem_destroy(rhs);
    pl_source_close(&source);
    free(sibling);
    return ok;
}

bool pl_spares_problem(const char *output, const char *path, pl_error *error)
{
    char *sibling = find_sibling(path);
    bool spared = pl_output_spares(output, path, error) &&
                  pl_output_spares(output, sibling, error) && pl_spares_model(output, path, error);
    free(sibling);
    return spared;
}

/* One pass through an archive. */
typedef struct search {
    const char *stem; /* of the file that is wanted, unless one is named after its folder */
    pl_problem *problem, *rhs;
    char *rhs_name;
    int64_t other_count;
    char *other; /* the stem of a file that was passed over and is no right-hand side */
} search;

/* The length of a stem without its right-hand-side suffix. */
static size_t owner_length(const char *stem)
{
    const char *suffix = strrchr(stem, '_');
    for (int64_t i = 0; suffix && i < PL_COUNT(rhs_suffixes); i++)
        if (strcmp(suffix, rhs_suffixes[i]) == 0)
            return (size_t)(suffix - stem);
    return strlen(stem);
}

/* The collection packs a matrix as NAME/NAME.mtx, whatever the archive has been renamed to. */
static bool is_wanted(const search *pass, const char *member, const char *stem, size_t length)
{
    if (strlen(pass->stem) == length && strncmp(pass->stem, stem, length) == 0)
        return true;
    return strncmp(member, stem, length) == 0 && member[length] == '/';
}

static bool read_once(pl_source *source, pl_problem **problem, pl_error *error)
{
    if (*problem)
        return pl_raise(error, PL_EXIT_USAGE,
                        "%s: the archive has two such files; unpack it and name one", source->name);
    *problem = pl_read_any_format(source, error);
    return *problem != NULL;
}

static bool visit_member(pl_source *source, search *pass, pl_error *error)
{
    if (*basename(source->member) == '.') /* such as the ._NAME files that macOS adds */
        return true;
    const char *member = source->member + (strncmp(source->member, "./", 2) == 0 ? 2 : 0);
    char *stem = pl_file_stem(member);
    size_t length = strlen(stem), owner = owner_length(stem);
    bool ok = true;
    if (is_wanted(pass, member, stem, length)) {
        ok = read_once(source, &pass->problem, error);
    } else if (is_wanted(pass, member, stem, owner)) {
        ok = read_once(source, &pass->rhs, error);
        if (ok)
            pass->rhs_name = pl_format("%s", source->name);
    } else if (owner == length && pass->other_count++ == 0) {
        pass->other = pl_format("%s", stem);
    }
    free(stem);
    return ok;
}

/* Reads the file called `stem`, or else the only one there is. That takes a second pass, which a
 * pipe cannot give. */
static bool read_archive(pl_source *source, const char *stem, pl_problem **problem, pl_error *error)
{
    search pass = {.stem = stem};
    bool ok = true;
    while (ok && !source->ended)
        ok = visit_member(source, &pass, error) && pl_source_next(source, error);

    if (ok && pass.problem) {
        if (pass.rhs && takes_rhs(pass.problem))
            ok = attach_rhs(pass.problem, pass.rhs, pass.rhs_name, error);
    } else if (ok && pass.other_count == 1 && pl_is_regular_file(source->path)) {
        pl_source_close(source);
        ok = pl_source_open(source, source->path, error) &&
             read_archive(source, pass.other, &pass.problem, error);
    } else if (ok) {
        ok = pl_raise(error, PL_EXIT_USAGE,
                      "%s: no file in the archive is named after it or after its own folder; "
                      "unpack it and name one",
                      source->path);
    }
    *problem = pass.problem;
    pl_problem_destroy(pass.rhs);
    free(pass.rhs_name);
    free(pass.other);
    return ok;
}

pl_problem *pl_problem_read(const char *path, pl_error *error)
{
    pl_source source;
    pl_problem *problem = NULL;
    if (pl_read_colmap(path, &problem, error))
        return problem;
    bool ok = open_first_file(&source, path, error);
    if (ok && source.member) {
        char *stem = pl_file_stem(path);
        ok = read_archive(&source, stem, &problem, error);
        if (problem)
            problem->from_archive = true;
        free(stem);
    } else if (ok) {
        problem = pl_read_any_format(&source, error);
    }
    pl_source_close(&source);
    if (ok && problem && read_sibling(path, problem, error))
        return problem;
    pl_problem_destroy(problem);
    return NULL;
}
