/* plumbline worker: the process in which cases run. Only the driver starts it. */
#include "harness/protocol.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>

int pl_worker_command(int argc, char **argv)
{
    pl_worker_options options = {0};
    const pl_option table[] = {
        {"device", PL_TEXT, &options.device, "DEVICE", ""},
        {"plugin", PL_TEXTS, &options.plugins, "LIB.so", ""},
        {"set", PL_TEXTS, &options.settings, "KEY=VALUE", ""},
        {"seed", PL_INTEGER, &options.seed, "N", ""},
        {0},
    };
    pl_parse_options(argc, argv, "Used by plumbline itself.", (const pl_option *[]){table, NULL});
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a hung case must not outlive a killed driver */

    pl_worker *worker = pl_worker_create(&options);
    pl_request request;
    while (recv(PL_WORKER_SOCKET, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        json_t *reply = pl_worker_serve(worker, &request);
        char *line = json_dumps(reply, JSON_COMPACT);
        fflush(stdout);
        dprintf(PL_WORKER_SOCKET, "%s\n", line);
        free(line);
        json_decref(reply);
    }
    pl_worker_destroy(worker);
    free((void *)options.plugins.items);
    free((void *)options.settings.items);
    return PL_EXIT_OK;
}
