/* Starts a worker, exchanges messages with it, and notices its end. */
#include "harness/driver/link.h"

#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "harness/driver/environment.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 16, PARTING_SECONDS = 10 };

struct pl_link {
    pid_t process; /* 0 once it has been reaped */
    int socket;
    bool closed, lost;
    int outstanding;
    double limit, deadline;
    char *received;
    int64_t length, capacity;

    pl_worker *local; /* with --in-process, and then the replies wait in this array */
    json_t *replies;
};

static void add_arguments(const char **argv, int *argc, const char *name, const pl_texts *values)
{
    for (int64_t i = 0; i < values->count; i++) {
        argv[(*argc)++] = name;
        argv[(*argc)++] = values->items[i];
    }
}

/* Returns an errno. */
static int spawn(const pl_worker_options *options, int socket, pid_t *process)
{
    char *seed = pl_format("--seed=%lld", (long long)options->seed);
    const char **argv =
        PL_NEW(const char *, 6 + 2 * (options->plugins.count + options->settings.count));
    int argc = 0;
    argv[argc++] = "plumbline";
    argv[argc++] = "worker";
    argv[argc++] = seed;
    argv[argc++] = "--device";
    argv[argc++] = options->device;
    add_arguments(argv, &argc, "--plugin", &options->plugins);
    add_arguments(argv, &argc, "--set", &options->settings);

    pl_tune_environment();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, PL_WORKER_SOCKET);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO); /* plug-ins print */
    int cause = posix_spawn(process, "/proc/self/exe", &actions, NULL, (char **)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    free((void *)argv);
    free(seed);
    return cause;
}

static bool serving_locally;

/* A solver that calls exit(0) in our own process must not make the run a pass. */
static void fail_if_serving(void)
{
    if (!serving_locally)
        return;
    fputs("plumbline: a solver ended the process; run without --in-process for a verdict\n",
          stderr);
    fflush(NULL);
    _exit(PL_EXIT_FAILED);
}

static json_t *serve_locally(pl_worker *worker, const pl_request *request)
{
    serving_locally = true;
    json_t *reply = pl_worker_serve(worker, request);
    serving_locally = false;
    return reply;
}

pl_link *pl_link_start(const pl_worker_options *options, pl_error *error)
{
    pl_link *link = PL_NEW(pl_link, 1);
    if (options->in_process) {
        atexit(fail_if_serving);
        link->local = pl_worker_create(options);
        link->replies = json_array();
        return link;
    }
    int ends[2] = {-1, -1};
    int cause = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0
                    ? spawn(options, ends[1], &link->process)
                    : errno;
    close(ends[1]);
    link->socket = ends[0];
    if (cause == 0)
        return link;
    close(ends[0]);
    free(link);
    pl_raise(error, PL_EXIT_MACHINE, "cannot start a worker: %s", strerror(cause));
    return NULL;
}

void pl_link_send(pl_link *link, const pl_request *request, double seconds)
{
    link->outstanding++;
    link->limit = seconds;
    link->deadline = pl_now() + seconds;
    if (link->local)
        json_array_append_new(link->replies, serve_locally(link->local, request));
    else /* if the worker is gone, the wait for the reply finds out */
        while (send(link->socket, request, sizeof *request, MSG_NOSIGNAL) < 0 && errno == EINTR)
            continue;
}

static char *end_of_line(const pl_link *link)
{
    return link->length ? memchr(link->received, '\n', link->length) : NULL;
}

static void read_more(pl_link *link)
{
    PL_RESERVE(link->received, link->capacity, link->length + READ_SIZE);
    ssize_t bytes = recv(link->socket, link->received + link->length, READ_SIZE, MSG_DONTWAIT);
    if (bytes > 0)
        link->length += bytes;
    else if (bytes == 0 || (errno != EINTR && errno != EAGAIN))
        link->closed = true;
}

/* A reply that has arrived counts, even if the driver was too busy to see it in time. */
static bool is_ready(pl_link *link)
{
    if (link->local || link->closed || end_of_line(link))
        return true;
    if (pl_now() < link->deadline)
        return false;
    read_more(link);
    return true;
}

int pl_link_wait_any(pl_link *const *links, int count)
{
    struct pollfd *sockets = PL_NEW(struct pollfd, count);
    for (;;) {
        double patience = 60;
        for (int i = 0; i < count; i++) {
            if (links[i] && is_ready(links[i])) {
                free(sockets);
                return i;
            }
            sockets[i] = (struct pollfd){links[i] ? links[i]->socket : -1, POLLIN, 0};
            if (links[i])
                patience = fmin(patience, fmax(0, links[i]->deadline - pl_now()));
        }
        poll(sockets, count, (int)ceil(1e3 * patience));
        for (int i = 0; i < count; i++)
            if (links[i] && sockets[i].revents)
                read_more(links[i]);
    }
}

/* Ends the process, unless it has ended, and returns its wait status. */
static int reap(pl_link *link)
{
    int status = 0;
    if (link->process) {
        kill(link->process, SIGKILL);
        while (waitpid(link->process, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    link->process = 0;
    link->lost = true;
    return status;
}

static void explain_silence(pl_link *link, pl_error *error)
{
    bool ended = link->closed;
    int status = reap(link);
    if (!ended)
        pl_raise(error, PL_EXIT_FAILED, "hung: no answer within %g s (see --timeout)", link->limit);
    else if (WIFSIGNALED(status))
        pl_raise(error, PL_EXIT_FAILED, "crashed: %s", strsignal(WTERMSIG(status)));
    else
        pl_raise(error, PL_EXIT_FAILED, "crashed: the worker exited with code %d",
                 WEXITSTATUS(status));
}

static json_t *take_reply(pl_link *link)
{
    if (link->local) {
        json_t *reply = json_incref(json_array_get(link->replies, 0));
        json_array_remove(link->replies, 0);
        return reply;
    }
    char *end = end_of_line(link);
    if (!end)
        return NULL;
    json_t *reply = json_loadb(link->received, end - link->received, 0, NULL);
    link->length -= end + 1 - link->received;
    memmove(link->received, end + 1, link->length);
    return reply;
}

json_t *pl_link_receive(pl_link *link, pl_error *error)
{
    pl_link_wait_any(&link, 1);
    link->outstanding--;
    json_t *reply = take_reply(link);
    if (!reply) {
        explain_silence(link, error);
        return NULL;
    }
    link->lost |= json_is_true(json_object_get(reply, "fatal"));
    const json_t *code = json_object_get(reply, "exit");
    if (!code)
        return reply;
    pl_raise(error, (pl_exit)json_integer_value(code), "%s", pl_json_get_text(reply, "message"));
    json_decref(reply);
    return NULL;
}

json_t *pl_link_call(pl_link *link, const pl_request *request, double seconds, pl_error *error)
{
    pl_link_send(link, request, seconds);
    return pl_link_receive(link, error);
}

bool pl_link_alive(const pl_link *link)
{
    return link && (link->local || !link->lost);
}

void pl_link_dismiss(pl_link *link)
{
    if (link && !link->local)
        shutdown(link->socket, SHUT_WR);
}

bool pl_link_stop(pl_link *link)
{
    if (!link)
        return true;
    bool crashed = false;
    if (link->local) {
        pl_worker_destroy(link->local);
        json_decref(link->replies);
    } else {
        /* An idle worker gets to end by itself, so that sanitizers and profilers can report. */
        bool idle = !link->lost && link->outstanding == 0;
        pl_link_dismiss(link);
        link->deadline = pl_now() + PARTING_SECONDS;
        if (idle)
            pl_link_wait_any(&link, 1);
        crashed = reap(link) != 0 && idle && link->closed;
        close(link->socket);
    }
    free(link->received);
    free(link);
    return !crashed;
}
