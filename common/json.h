/* Jansson values that always exist, so that no field drops out of a record unnoticed. */
#ifndef PL_COMMON_JSON_H
#define PL_COMMON_JSON_H

#include <jansson.h>

/* null if the number is not finite. */
json_t *pl_json_number(double value);

/* If the text is not UTF-8, its bytes outside ASCII become '?'. */
json_t *pl_json_text(const char *text);

/* A member of an object: NaN or "" if it is missing or of another type. */
double pl_json_get_number(const json_t *object, const char *key);
const char *pl_json_get_text(const json_t *object, const char *key);

/* Takes over the value, and prints it to standard output. */
void pl_json_print(json_t *value);

#endif
