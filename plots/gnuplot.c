/* Runs gnuplot without a shell, on files in memory. */
#include "plots/gnuplot.h"

#include "common/memory.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Standard input, output and error. Unlike pipes, files cannot fill up and block both sides. */
enum { STREAMS = 3 };

static char *contents_of(int file)
{
    off_t size = lseek(file, 0, SEEK_END);
    char *text = PL_NEW(char, size + 1);
    if (pread(file, text, (size_t)size, 0) != size)
        *text = '\0';
    return text;
}

static bool open_streams(int *streams, const char *script, pl_error *error)
{
    bool opened = true;
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = memfd_create("gnuplot", MFD_CLOEXEC);
        opened = opened && streams[i] >= 0;
    }
    ssize_t length = (ssize_t)strlen(script);
    if (opened && pwrite(streams[STDIN_FILENO], script, (size_t)length, 0) == length)
        return true;
    return pl_raise(error, PL_EXIT_MACHINE, "cannot hand gnuplot its script: %s", strerror(errno));
}

static bool start(const int *streams, pid_t *child, pl_error *error)
{
    /* Naming the script makes any error fatal; a user's ~/.gnuplot must not change the figures. */
    char *const arguments[] = {"gnuplot", "--default-settings", "/dev/stdin", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    int cause = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause == 0 ||
           pl_raise(error, PL_EXIT_MACHINE,
                    "cannot run gnuplot, which draws the figures: %s; install it (on Debian and "
                    "Ubuntu: apt-get install gnuplot-nox)",
                    strerror(cause));
}

static bool finish(const int *streams, pid_t child, pl_error *error)
{
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return true;
    char *complaint = contents_of(streams[STDERR_FILENO]);
    pl_raise(error, PL_EXIT_MACHINE, "gnuplot failed (5.2 or later is needed): %s", complaint);
    free(complaint);
    return false;
}

char *pl_gnuplot(const char *script, pl_error *error)
{
    int streams[STREAMS];
    pid_t child = 0;
    bool ran = open_streams(streams, script, error) && start(streams, &child, error) &&
               finish(streams, child, error);
    char *printed = ran ? contents_of(streams[STDOUT_FILENO]) : NULL;
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return printed;
}
