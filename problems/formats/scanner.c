/* Splits a stream into lines and tokens. */
#include "problems/formats/scanner.h"

#include "common/memory.h"
#include "problems/formats/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { WINDOW_SIZE = 1 << 16, MAX_QUICK_DIGITS = 18, MAX_QUOTED = 40 };

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool ends_token(const pl_scanner *scanner, const char *place)
{
    return is_blank(*place) || is_line_end(*place) || place == scanner->end;
}

void pl_scan_fail(pl_scanner *scanner, const char *format, ...)
{
    if (scanner->failed)
        return;
    char cause[sizeof scanner->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    pl_raise(scanner->error, PL_EXIT_USAGE, "%s:%" PRId64 ": %s", scanner->source->name,
             scanner->line, cause);
    scanner->failed = scanner->drained = true;
    scanner->cursor = scanner->end;
}

static void refill(pl_scanner *scanner)
{
    int64_t kept = scanner->end - scanner->cursor, room = WINDOW_SIZE - kept;
    memmove(scanner->window, scanner->cursor, kept);
    pl_error damage;
    int64_t added = pl_source_read(scanner->source, scanner->window + kept, room, &damage);
    scanner->drained = added < room;
    scanner->cursor = scanner->window;
    scanner->end = scanner->window + kept + (added < 0 ? 0 : added);
    *scanner->end = '\0';
    if (added < 0) {
        pl_scan_fail(scanner, "%s", damage.message);
        return;
    }
    if (scanner->transcribing) {
        PL_RESERVE(scanner->transcript, scanner->transcript_room, scanner->bytes_read + added);
        memcpy(scanner->transcript + scanner->bytes_read, scanner->window + kept, added);
    }
    scanner->bytes_read += added;
}

/* Brings a whole token's worth of bytes into view. False at the end of the text. */
static inline bool look_ahead(pl_scanner *scanner)
{
    if (scanner->end - scanner->cursor <= PL_MAX_TOKEN && !scanner->drained)
        refill(scanner);
    return scanner->cursor < scanner->end;
}

void pl_scan_start(pl_scanner *scanner, pl_source *source, pl_error *error)
{
    *scanner = (pl_scanner){
        .comment = '#', .line = 1, .error = error, .transcribing = true, .source = source};
    scanner->window = scanner->cursor = scanner->end = PL_NEW(char, WINDOW_SIZE + 1);
    refill(scanner);
    if (strncmp(scanner->cursor, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        scanner->cursor += strlen(BYTE_ORDER_MARK);
    if (strncmp(scanner->cursor, "\xFF\xFE", 2) == 0 ||
        strncmp(scanner->cursor, "\xFE\xFF", 2) == 0)
        pl_scan_fail(scanner, "the file is in UTF-16; save it as UTF-8 or ASCII");
}

int64_t pl_scan_offset(const pl_scanner *scanner)
{
    return scanner->bytes_read - (scanner->end - scanner->cursor);
}

bool pl_scan_finish(pl_scanner *scanner)
{
    free(scanner->transcript);
    free(scanner->window);
    scanner->window = scanner->cursor = scanner->end = NULL;
    return !scanner->failed;
}

static inline bool find_token(pl_scanner *scanner)
{
    while (look_ahead(scanner)) {
        char *place = scanner->cursor;
        if (!is_blank(*place))
            return !is_line_end(*place) && *place != scanner->comment;
        while (is_blank(*place))
            place++;
        scanner->cursor = place;
    }
    return false;
}

bool pl_scan_more(pl_scanner *scanner)
{
    return find_token(scanner);
}

void pl_scan_skip_line(pl_scanner *scanner)
{
    while (look_ahead(scanner) && !is_line_end(*scanner->cursor))
        scanner->cursor++;
    if (scanner->cursor == scanner->end)
        return;
    scanner->cursor += scanner->cursor[0] == '\r' && scanner->cursor[1] == '\n' ? 2 : 1;
    /* The last line end starts no new line, so that a message names a line that exists. */
    scanner->line += scanner->cursor < scanner->end;
}

bool pl_scan_seek(pl_scanner *scanner)
{
    while (!find_token(scanner)) {
        if (scanner->cursor == scanner->end)
            return false;
        pl_scan_skip_line(scanner);
    }
    return true;
}

static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

bool pl_scan_sees(pl_scanner *scanner, const char *prefix)
{
    if (!find_token(scanner))
        return false;
    for (const char *place = scanner->cursor; *prefix; place++, prefix++)
        if (lower(*place) != lower(*prefix))
            return false;
    return true;
}

/* These come with text that is pasted or joined, and would not show in a quoted word. */
static const char *invisible_character(const char *place)
{
    if (strncmp(place, "\xC2\xA0", 2) == 0)
        return "a no-break space; use a plain one";
    if (strncmp(place, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        return "a byte-order mark, which belongs only at the start of a file";
    return NULL;
}

const char *pl_scan_word(pl_scanner *scanner, const char *what)
{
    if (!find_token(scanner))
        pl_scan_fail(scanner, "the %s ends before the %s",
                     scanner->cursor == scanner->end ? "file" : "line", what);
    int length = 0;
    for (; !ends_token(scanner, scanner->cursor); scanner->cursor++) {
        unsigned char c = (unsigned char)*scanner->cursor;
        if (c < ' ' || c == 0x7F)
            pl_scan_fail(scanner, "byte 0x%02X in the %s is not text", c, what);
        else if (c > 0x7F && invisible_character(scanner->cursor))
            pl_scan_fail(scanner, "the %s holds %s", what, invisible_character(scanner->cursor));
        else if (length == PL_MAX_TOKEN)
            pl_scan_fail(scanner, "the %s is longer than %d bytes", what, PL_MAX_TOKEN);
        if (scanner->failed)
            break;
        scanner->token[length++] = (char)c;
    }
    scanner->token[scanner->failed ? 0 : length] = '\0';
    return scanner->token;
}

/* Rewrites +1.5, 1.5D+03 and Fortran's 1.5+103 in the way that C spells them. */
static char *respell(const char *word, char *plain)
{
    if (word[0] == '+' && word[1] != '-')
        word++;
    bool has_point = false;
    for (const char *c = word; *c; c++) {
        if ((*c == '+' || *c == '-') && has_point && is_digit(c[-1]) && strlen(c) == 4)
            *plain++ = 'e';
        has_point |= *c == '.';
        *plain++ = lower(*c) == 'd' ? 'e' : *c;
    }
    return plain;
}

static double unusual_number(pl_scanner *scanner, const char *what)
{
    const char *word = pl_scan_word(scanner, what);
    char plain[PL_MAX_TOKEN + 2] = "";
    const char *end = respell(word, plain);
    double value = 0;
    if (end == plain || pl_parse_double(plain, end, &value) != end)
        pl_scan_fail(scanner, "%s '%.*s' is not a number%s", what, MAX_QUOTED, word,
                     strpbrk(word, ",;") ? " (use a decimal point, and spaces between fields)"
                                         : "");
    else if (!isfinite(value))
        pl_scan_fail(scanner, "%s '%.*s' is not finite", what, MAX_QUOTED, word);
    return scanner->failed ? 0 : value;
}

double pl_scan_real(pl_scanner *scanner, const char *what)
{
    if (find_token(scanner)) {
        char *start = scanner->cursor;
        int64_t in_view = scanner->end - start;
        double value = 0;
        const char *end = pl_parse_double(
            start, start + (in_view < PL_MAX_TOKEN ? in_view : PL_MAX_TOKEN), &value);
        if (ends_token(scanner, end) && isfinite(value)) {
            scanner->cursor += end - start;
            return value;
        }
    }
    return unusual_number(scanner, what);
}

/* Such as -3, or 1.000e+00 from a program that writes everything as floating point. */
static int64_t unusual_integer(pl_scanner *scanner, const char *what)
{
    double value = unusual_number(scanner, what);
    if (value != floor(value))
        pl_scan_fail(scanner, "%s '%.*s' is not a whole number", what, MAX_QUOTED, scanner->token);
    else if (fabs(value) >= 0x1p53)
        pl_scan_fail(scanner, "%s '%.*s' is too large", what, MAX_QUOTED, scanner->token);
    return scanner->failed ? 0 : (int64_t)value;
}

int64_t pl_scan_integer(pl_scanner *scanner, const char *what)
{
    if (find_token(scanner)) {
        char *end = scanner->cursor;
        int64_t value = 0;
        while (is_digit(*end) && end - scanner->cursor < MAX_QUICK_DIGITS)
            value = 10 * value + (*end++ - '0');
        if (ends_token(scanner, end)) {
            scanner->cursor = end;
            return value;
        }
    }
    return unusual_integer(scanner, what);
}

int64_t pl_scan_count(pl_scanner *scanner, const char *what, int64_t limit)
{
    int64_t count = pl_scan_integer(scanner, what);
    if (count < 0)
        pl_scan_fail(scanner, "the %s, %" PRId64 ", is negative", what, count);
    else if (count > limit)
        pl_scan_fail(scanner, "the %s, %" PRId64 ", is over the limit of %" PRId64, what, count,
                     limit);
    return scanner->failed ? 0 : count;
}

void pl_scan_end_line(pl_scanner *scanner, const char *what)
{
    if (find_token(scanner))
        pl_scan_fail(scanner, "unexpected '%.*s' after the %s", MAX_QUOTED,
                     pl_scan_word(scanner, "rest of the line"), what);
}

bool pl_scan_item(pl_scanner *scanner, int64_t index, int64_t count, const char *plural)
{
    if (!pl_scan_seek(scanner))
        pl_scan_fail(scanner,
                     "the file ends after %" PRId64 " of the %" PRId64 " %s that its header "
                     "declares; it may be cut off",
                     index, count, plural);
    return !scanner->failed;
}

void pl_scan_end_text(pl_scanner *scanner, int64_t count, const char *plural)
{
    if (pl_scan_seek(scanner))
        pl_scan_fail(scanner, "there is more after the %" PRId64 " %s that the header declares",
                     count, plural);
}

double *pl_scan_reals(pl_scanner *scanner, int64_t count, const char *what, const char *plural)
{
    int64_t capacity = 0;
    double *values = PL_NEW(double, capacity);
    for (int64_t k = 0; k < count && pl_scan_item(scanner, k, count, plural); k++) {
        if (k == capacity)
            PL_RESERVE(values, capacity, k + 1);
        values[k] = pl_scan_real(scanner, what);
    }
    return values;
}
