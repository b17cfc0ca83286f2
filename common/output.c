/* Writes a file under a temporary name, then puts it in place. */
#include "common/output.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A wrong path is the user's to mend; anything else is the machine's fault. */
static bool cannot_write(const char *path, int cause, pl_error *error)
{
    bool wrong_path = cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == EACCES ||
                      cause == ENAMETOOLONG || cause == EEXIST;
    return pl_raise(error, wrong_path ? PL_EXIT_USAGE : PL_EXIT_MACHINE, "%s: cannot write: %s",
                    path, strerror(cause));
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The standard stream that already writes to this file, or NULL. */
static FILE *stream_into(const struct stat *file)
{
    FILE *streams[] = {stdout, stderr};
    struct stat target;
    for (int64_t i = 0; i < PL_COUNT(streams); i++)
        if (fstat(fileno(streams[i]), &target) == 0 && same_inode(file, &target))
            return streams[i];
    return NULL;
}

/* Replacing the file behind /dev/stdout would lose all that the stream holds or gets later. */
static FILE *join_stream(FILE *stream)
{
    fflush(stream);
    return fdopen(fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0), "w");
}

/* `earlier` is the file that will be replaced, or NULL. */
static FILE *open_temporary(pl_output *output, const struct stat *earlier)
{
    if (earlier && access(output->path, W_OK) != 0)
        return NULL; /* a rename would not respect its protection */
    output->temporary = pl_format("%s.%ld.tmp", output->path, (long)getpid());
    FILE *file = fopen(output->temporary, "we");
    if (file && earlier)
        fchmod(fileno(file), earlier->st_mode & 0777);
    return file;
}

bool pl_output_is_direct(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && (!S_ISREG(file.st_mode) || stream_into(&file));
}

bool pl_output_is_stdout(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && stream_into(&file) == stdout;
}

bool pl_output_open(pl_output *output, const char *path, pl_error *error)
{
    *output = (pl_output){0};
    if (strcmp(path, "-") == 0)
        return pl_raise(error, PL_EXIT_USAGE, "'-' names no file; standard output is /dev/stdout");
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    char *target = realpath(path, NULL); /* replace a link's target, not the link */
    output->path = target ? target : pl_format("%s", path);
    FILE *stream = exists ? stream_into(&earlier) : NULL;
    if (stream)
        output->file = join_stream(stream);
    else if (exists && !S_ISREG(earlier.st_mode))
        output->file = fopen(path, "we");
    else
        output->file = open_temporary(output, exists ? &earlier : NULL);
    if (output->file)
        return true;
    cannot_write(path, errno, error);
    pl_output_abandon(output);
    return false;
}

bool pl_output_commit(pl_output *output, pl_error *error)
{
    bool done = fflush(output->file) == 0 && !ferror(output->file);
    if (done && output->temporary)
        done = fsync(fileno(output->file)) == 0 && rename(output->temporary, output->path) == 0;
    if (!done)
        cannot_write(output->path, errno ? errno : EIO, error);
    pl_output_abandon(output);
    return done;
}

void pl_output_abandon(pl_output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (pl_output){0};
}

bool pl_output_possible(const char *path, pl_error *error)
{
    struct stat earlier;
    if (stat(path, &earlier) == 0 && S_ISFIFO(earlier.st_mode))
        return true; /* opening and closing it would end its reader */
    pl_output output;
    bool possible = pl_output_open(&output, path, error);
    pl_output_abandon(&output);
    return possible;
}

bool pl_is_regular_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

bool pl_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && same_inode(&first, &second);
}

bool pl_output_spares(const char *path, const char *input, pl_error *error)
{
    bool same = input && pl_same_file(path, input) && pl_is_regular_file(path);
    return !same ||
           pl_raise(error, PL_EXIT_USAGE, "%s: this is also an input; write to another file", path);
}

bool pl_folder_possible(const char *path, pl_error *error)
{
    char *nearest = pl_format("%s%s", *path == '/' ? "" : "./", path);
    int cause = access(nearest, W_OK | X_OK) == 0 ? 0 : errno;
    for (char *slash = strrchr(nearest, '/'); cause == ENOENT && slash;
         slash = strrchr(nearest, '/')) {
        slash[1] = '\0';
        cause = access(nearest, W_OK | X_OK) == 0 ? 0 : errno;
        slash[0] = '\0';
    }
    free(nearest);
    return cause == 0 || cannot_write(path, cause, error);
}

bool pl_make_folder(const char *path, pl_error *error)
{
    char *prefix = pl_format("%s/", path);
    bool made = *path != '\0' || cannot_write(path, ENOENT, error);
    for (char *slash = strchr(prefix + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        struct stat found;
        *slash = '\0';
        int cause = mkdir(prefix, 0777) == 0 ? 0 : errno;
        if (cause && (stat(prefix, &found) != 0 || !S_ISDIR(found.st_mode)))
            made = cannot_write(prefix, cause, error);
        *slash = '/';
    }
    free(prefix);
    return made;
}
