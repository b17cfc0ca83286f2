/* Writes a file under a temporary name, then puts it in place. */
#include "common/output.h"

#include "common/memory.h"

#include <errno.h>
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

bool pl_output_open(pl_output *output, const char *path, pl_error *error)
{
    *output = (pl_output){0};
    if (strcmp(path, "-") == 0)
        return pl_raise(error, PL_EXIT_USAGE, "'-' names no file; standard output is /dev/stdout");
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    char *target = realpath(path, NULL); /* replace a link's target, not the link */
    *output = (pl_output){.path = target ? target : pl_format("%s", path)};
    if (!exists || S_ISREG(earlier.st_mode))
        output->temporary = pl_format("%s.%ld.tmp", output->path, (long)getpid());
    output->file = fopen(output->temporary ? output->temporary : path, "we");
    if (!output->file) {
        cannot_write(path, errno, error);
        pl_output_abandon(output);
        return false;
    }
    if (exists && output->temporary)
        fchmod(fileno(output->file), earlier.st_mode & 0777);
    return true;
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

bool pl_output_spares(const char *path, const char *input, pl_error *error)
{
    struct stat to, from;
    bool same = input && stat(path, &to) == 0 && stat(input, &from) == 0 && S_ISREG(to.st_mode) &&
                to.st_dev == from.st_dev && to.st_ino == from.st_ino;
    return !same ||
           pl_raise(error, PL_EXIT_USAGE, "%s: this is also an input; write to another file", path);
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
