/* The entry point of libFuzzer, for all the readers. */
#ifndef PL_TESTS_FUZZ_READERS_H
#define PL_TESTS_FUZZ_READERS_H

#include <stddef.h>
#include <stdint.h>

/* Reads the bytes as files, and aborts if a reader breaks a promise. A line "--" parts one file
 * from the next. One file is any problem, or a suite if it starts with "#suite"; two are a matrix
 * and its right-hand side; more are a COLMAP model, binary if the first holds a NUL. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
