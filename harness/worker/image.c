/* Converts a task's arrays to and from a solver's form of them. */
#include "harness/worker/image.h"

#include "common/memory.h"
#include "harness/worker/guard.h"

enum { PARALLEL_ELEMENTS = 1 << 18 };

size_t pl_array_element_size(const pl_array *array, pl_precision precision)
{
    if (array->index_size)
        return array->index_size;
    return array->role == PL_PATTERN ? sizeof(int32_t) : pl_real_size(precision);
}

size_t pl_array_bytes(const pl_array *array, pl_precision precision)
{
    return (size_t)((array->rows + array->padding) * array->cols) *
           pl_array_element_size(array, precision);
}

bool pl_array_is_written(const pl_array *array)
{
    return array->role == PL_OUTPUT || array->role == PL_UPDATED;
}

bool pl_array_is_image(const pl_array *array, pl_precision precision)
{
    return array->role == PL_PATTERN ||
           (precision == PL_F64 && array->padding == 0 && !array->index_size);
}

void *pl_image_create(const pl_array *array, pl_precision precision, double factor)
{
    int64_t rows = array->rows;
    int64_t stride = rows + array->padding;
    size_t size = pl_real_size(precision);
    void *image = pl_zeroed(stride * array->cols, size);
    const double *data = array->data;
#pragma omp parallel for collapse(2) if (rows * array->cols > PARALLEL_ELEMENTS)
    for (int64_t j = 0; j < array->cols; j++)
        for (int64_t i = 0; i < rows; i++) {
            double value = factor * data[i + j * rows];
            if (precision == PL_F64)
                ((double *)image)[i + j * stride] = value;
            else
                ((float *)image)[i + j * stride] = (float)value;
        }
    for (int64_t j = 0; j < array->cols; j++)
        memset((char *)image + (rows + j * stride) * size, PL_POISON, array->padding * size);
    return image;
}

static double element_of(const pl_array *array, pl_precision precision, const void *image,
                         int64_t index)
{
    if (array->index_size == sizeof(int32_t))
        return ((const int32_t *)image)[index];
    if (array->index_size == sizeof(int64_t))
        return (double)((const int64_t *)image)[index];
    return precision == PL_F64 ? ((const double *)image)[index] : ((const float *)image)[index];
}

double *pl_image_widen(const pl_array *array, pl_precision precision, const void *image)
{
    int64_t rows = array->rows;
    int64_t stride = rows + array->padding;
    double *data = PL_NEW(double, rows * array->cols);
#pragma omp parallel for collapse(2) if (rows * array->cols > PARALLEL_ELEMENTS)
    for (int64_t j = 0; j < array->cols; j++)
        for (int64_t i = 0; i < rows; i++)
            data[i + j * rows] = element_of(array, precision, image, i + j * stride);
    return data;
}

int64_t pl_first_unpoisoned(const void *memory, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)memory)[i] != PL_POISON)
            return (int64_t)i;
    return -1;
}

int64_t pl_image_touched_padding(const pl_array *array, pl_precision precision, const void *image)
{
    int64_t size = (int64_t)pl_array_element_size(array, precision);
    for (int64_t j = 0; j < array->cols; j++) {
        int64_t start = array->rows + j * (array->rows + array->padding);
        int64_t byte =
            pl_first_unpoisoned((const char *)image + start * size, array->padding * size);
        if (byte >= 0)
            return start + byte / size;
    }
    return -1;
}
