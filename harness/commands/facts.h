/* Prints what a command has found. */
#ifndef PL_HARNESS_FACTS_H
#define PL_HARNESS_FACTS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* An object as JSON, or as lines of keys and values. */
void pl_print_facts(FILE *out, json_t *facts, bool as_json);

#endif
