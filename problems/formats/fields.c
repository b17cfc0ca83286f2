/* The records of a COLMAP file, read alike from its text and its binary form. */
#include "problems/formats/fields.h"

#include "common/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 16 };

int64_t pl_fields_place(const pl_fields *fields)
{
    return fields->document->binary ? fields->offset : fields->scanner.line;
}

void pl_fields_fail(pl_fields *fields, int64_t place, const char *format, ...)
{
    pl_scanner *scanner = &fields->scanner;
    if (scanner->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *cause = pl_vformat(format, arguments);
    va_end(arguments);
    if (fields->document->binary) {
        pl_raise(scanner->error, PL_EXIT_USAGE, "%s: byte %" PRId64 ": %s", fields->source.path,
                 place, cause);
        scanner->failed = true;
    } else {
        scanner->line = place;
        pl_scan_fail(scanner, "%s", cause);
    }
    free(cause);
}

static void read_bytes(pl_fields *fields)
{
    pl_document *document = fields->document;
    for (int64_t room = 0, added = CHUNK; added == CHUNK; document->size += added) {
        PL_RESERVE(document->bytes, room, document->size + CHUNK);
        pl_error damage;
        added = pl_source_read(&fields->source, document->bytes + document->size, CHUNK, &damage);
        if (added < 0) {
            pl_fields_fail(fields, document->size, "%s", damage.message);
            return;
        }
    }
}

void pl_fields_open(pl_fields *fields, const char *path, pl_document *document, pl_error *error)
{
    *fields = (pl_fields){.scanner = {.error = error, .drained = true}, .document = document};
    if (!pl_source_open(&fields->source, path, error))
        fields->scanner.failed = true;
    else if (fields->source.ended)
        fields->scanner.failed = !pl_raise(error, PL_EXIT_USAGE, "%s:1: the file is empty", path);
    else if (document->binary)
        read_bytes(fields);
    else
        pl_scan_start(&fields->scanner, &fields->source, error);
}

bool pl_fields_close(pl_fields *fields)
{
    if (!fields->document->binary)
        pl_take_transcript(&fields->scanner, fields->document);
    else if (fields->offset < fields->document->size)
        pl_fields_fail(fields, fields->offset, "there is more after the last record");
    pl_source_close(&fields->source);
    return pl_scan_finish(&fields->scanner);
}

/* Little-endian. */
static uint64_t read_bits(pl_fields *fields, int bytes, const char *what)
{
    if (fields->offset + bytes > fields->document->size)
        pl_fields_fail(fields, fields->offset, "the file ends before the %s; it may be cut off",
                       what);
    uint64_t bits = 0;
    for (int i = 0; i < bytes && !fields->scanner.failed; i++)
        bits |= (uint64_t)(unsigned char)fields->document->bytes[fields->offset++] << (8 * i);
    return bits;
}

pl_list pl_fields_list(pl_fields *fields, bool on_one_line)
{
    uint64_t length = fields->document->binary ? read_bits(fields, 8, "length of a list") : 0;
    return (pl_list){on_one_line, length > INT64_MAX ? INT64_MAX : (int64_t)length};
}

bool pl_fields_next(pl_fields *fields, pl_list *list)
{
    if (fields->scanner.failed)
        return false;
    if (fields->document->binary)
        return list->remaining-- > 0;
    return list->on_one_line ? pl_scan_more(&fields->scanner) : pl_scan_seek(&fields->scanner);
}

int64_t pl_fields_integer(pl_fields *fields, int bytes, const char *what)
{
    return fields->document->binary ? (int64_t)read_bits(fields, bytes, what)
                                    : pl_scan_integer(&fields->scanner, what);
}

double pl_fields_real(pl_fields *fields, const char *what)
{
    if (!fields->document->binary)
        return pl_scan_real(&fields->scanner, what);
    uint64_t bits = read_bits(fields, sizeof bits, what);
    double value;
    memcpy(&value, &bits, sizeof value);
    if (!isfinite(value))
        pl_fields_fail(fields, fields->offset - (int64_t)sizeof bits, "the %s is not finite", what);
    return fields->scanner.failed ? 0 : value;
}

double pl_fields_slot(pl_fields *fields, const char *what, pl_group_id group, int64_t entry)
{
    if (!fields->document->binary)
        return pl_scan_slot(&fields->scanner, what, fields->document, group, entry);
    int64_t offset = fields->offset;
    double value = pl_fields_real(fields, what);
    pl_add_slot(fields->document, (pl_slot){offset, sizeof value, group, entry, value});
    return value;
}

void pl_fields_skip_name(pl_fields *fields)
{
    if (fields->document->binary)
        while (read_bits(fields, 1, "end of a name") != 0)
            continue;
    else
        pl_scan_skip_line(&fields->scanner);
}

void pl_fields_end_line(pl_fields *fields, const char *what)
{
    if (!fields->document->binary)
        pl_scan_end_line(&fields->scanner, what);
}
