/* The tokenizer of every text format. It streams through a fixed window, and hides line ends (LF,
 * CRLF, CR), a UTF-8 byte-order mark, tabs, Fortran exponents and the locale.
 *
 * The first failure is kept, with file and line. After it the text seems to have ended and every
 * value is 0 or "", so that a reader need only test `failed` in its loops. In the calls below,
 * `what` names a token for messages, as in "camera index". */
#ifndef PL_PROBLEMS_FORMATS_SCANNER_H
#define PL_PROBLEMS_FORMATS_SCANNER_H

#include "problems/formats/source.h"

enum { PL_MAX_TOKEN = 1024 };

typedef struct pl_scanner {
    char comment; /* a token that starts with this ends its line; a reader may set it */
    bool failed;
    int64_t line; /* of the cursor, from 1 */
    pl_error *error;

    /* Every byte so far, for a reader whose file will be rewritten. Others clear the flag. */
    bool transcribing;
    char *transcript;
    int64_t bytes_read, transcript_room;

    pl_source *source;
    char *window, *cursor, *end; /* a NUL lies at the end */
    bool drained;                /* the source has no more bytes */
    char token[PL_MAX_TOKEN + 1];
} pl_scanner;

/* Starts on the source's current file. */
void pl_scan_start(pl_scanner *scanner, pl_source *source, pl_error *error);

/* How many bytes lie before the cursor. */
int64_t pl_scan_offset(const pl_scanner *scanner);

/* Frees the scanner, and tells whether all went well. */
bool pl_scan_finish(pl_scanner *scanner);

/* Fails at the current line, unless there was a failure before. */
__attribute__((format(printf, 2, 3))) void pl_scan_fail(pl_scanner *scanner, const char *format,
                                                        ...);

/* Moves over line ends and comments to the next token. False at the end of the text. */
bool pl_scan_seek(pl_scanner *scanner);

/* Whether the current line holds another token. */
bool pl_scan_more(pl_scanner *scanner);

/* Whether the line's next token starts with `prefix`, in either case. It is not consumed. */
bool pl_scan_sees(pl_scanner *scanner, const char *prefix);

/* The next token of the current line. A word lasts until the next call. */
const char *pl_scan_word(pl_scanner *scanner, const char *what);
int64_t pl_scan_integer(pl_scanner *scanner, const char *what);
int64_t pl_scan_count(pl_scanner *scanner, const char *what, int64_t limit); /* 0 to limit */
double pl_scan_real(pl_scanner *scanner, const char *what);                  /* finite */

/* Fails if the line holds more after `what`. */
void pl_scan_end_line(pl_scanner *scanner, const char *what);

/* Moves to the start of the next line, whatever is left on this one. */
void pl_scan_skip_line(pl_scanner *scanner);

/* For a list whose length a header declared. The first moves to item `index` (from 0), and fails
 * if the text ends before it. The second fails if anything follows the list. */
bool pl_scan_item(pl_scanner *scanner, int64_t index, int64_t count, const char *plural);
void pl_scan_end_text(pl_scanner *scanner, int64_t count, const char *plural);

/* `count` numbers, any number to a line, as a new array that grows only as they arrive. */
double *pl_scan_reals(pl_scanner *scanner, int64_t count, const char *what, const char *plural);

#endif
