/* Fills in an error with its message and exit code. */
#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool pl_raise(pl_error *error, pl_exit code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
    return false;
}

bool pl_locate(pl_error *error, const char *format, ...)
{
    pl_error cause = *error;
    char place[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    return pl_raise(error, cause.code, "%s: %s", place, cause.message);
}

pl_exit pl_complain(const pl_error *error)
{
    fprintf(stderr, "plumbline: %s\n", error->message);
    return error->code;
}
