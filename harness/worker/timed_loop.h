/* Google Benchmark, for C. */
#ifndef PL_HARNESS_TIMED_LOOP_H
#define PL_HARNESS_TIMED_LOOP_H

#ifdef __cplusplus
extern "C" {
#endif

/* Does one timed run and returns its seconds; a negative number ends the batch. */
typedef double pl_timed_body(void *user);

/* Repeats the body up to `count` times, and returns how many times it stored in `seconds`. */
int pl_timed_loop(pl_timed_body *body, void *user, int count, double *seconds);

#ifdef __cplusplus
}
#endif
#endif
