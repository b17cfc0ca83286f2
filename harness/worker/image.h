/* The bytes of a task's array as a solver sees them: in the case's precision, with padding. */
#ifndef PL_HARNESS_IMAGE_H
#define PL_HARNESS_IMAGE_H

#include "harness/operation.h"

size_t pl_array_element_size(const pl_array *array, pl_precision precision);
size_t pl_array_bytes(const pl_array *array, pl_precision precision);

/* Whether a solve writes it. */
bool pl_array_is_written(const pl_array *array);

/* Whether the array's own data already is its image. */
bool pl_array_is_image(const pl_array *array, pl_precision precision);

/* A new image of an array of reals, each multiplied by `factor`. The padding is poisoned. */
void *pl_image_create(const pl_array *array, pl_precision precision, double factor);

/* The image's numbers without the padding, as a new array. */
double *pl_image_widen(const pl_array *array, pl_precision precision, const void *image);

/* The first element of the padding that is no longer poisoned, or -1. */
int64_t pl_image_touched_padding(const pl_array *array, pl_precision precision, const void *image);

/* The first byte that is not poisoned, or -1. */
int64_t pl_first_unpoisoned(const void *memory, size_t bytes);

#endif
