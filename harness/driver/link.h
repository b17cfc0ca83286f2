/* The driver's end of a worker process. With --in-process, the worker is a plain object instead. */
#ifndef PL_HARNESS_LINK_H
#define PL_HARNESS_LINK_H

#include "harness/protocol.h"

typedef struct pl_link pl_link;

/* Starts a worker without waiting for it. NULL if no process can be started. */
pl_link *pl_link_start(const pl_worker_options *options, pl_error *error);

/* Sends a request, whose reply is due within `seconds`. Several may be outstanding. */
void pl_link_send(pl_link *link, const pl_request *request, double seconds);

/* Blocks until pl_link_receive would not, and returns that link's index. NULLs are passed over. */
int pl_link_wait_any(pl_link *const *links, int count);

/* The next reply. NULL if it is an error, or the worker crashed or ran out of time; the last two
 * have the code PL_EXIT_FAILED. */
json_t *pl_link_receive(pl_link *link, pl_error *error);

json_t *pl_link_call(pl_link *link, const pl_request *request, double seconds, pl_error *error);

/* False once the worker has ended, or has lost its device. */
bool pl_link_alive(const pl_link *link);

/* Tells an idle worker to end, without waiting for it. Accepts NULL. */
void pl_link_dismiss(pl_link *link);

/* Accepts NULL. False if the worker was idle and sound, but crashed as it ended. */
bool pl_link_stop(pl_link *link);

#endif
