/* Tells a file's format from its first words. */
#include "common/memory.h"
#include "problems/formats/formats.h"

#include <string.h>

static const struct {
    const char *opening;
    void (*read)(pl_scanner *scanner, pl_problem *problem);
} formats[] = {
    {"%%MatrixMarket", pl_read_matrix_market},
    {"%MatrixMarket", pl_read_matrix_market}, /* what is left of the banner after printf */
    {"NIST/ITL", pl_read_strd},
    {"VERTEX", pl_read_g2o},
    {"EDGE", pl_read_g2o},
    {"FIX", pl_read_g2o},
};

static bool is_one_of(char c, const char *choices)
{
    return c != '\0' && strchr(choices, c);
}

/* A title, a line of counts, and then a type such as "RSA". */
static bool is_rutherford_boeing(const char *text)
{
    for (int line = 0; line < 2; line++) {
        text += strcspn(text, "\r\n");
        text += strspn(text, "\r\n");
    }
    return is_one_of(text[0], "RCIPQrcipq") && is_one_of(text[1], "SUHZRsuhzr") &&
           is_one_of(text[2], "AEae") && is_one_of(text[3], " \t");
}

static void read_text(pl_scanner *scanner, pl_problem *problem)
{
    if (is_rutherford_boeing(scanner->cursor))
        pl_scan_fail(scanner, "this is a Rutherford-Boeing or Harwell-Boeing file; use the Matrix "
                              "Market edition of the matrix (https://sparse.tamu.edu has both)");
    if (!pl_scan_seek(scanner))
        pl_scan_fail(scanner, "the file holds no data");
    for (int64_t i = 0; i < PL_COUNT(formats); i++) {
        if (pl_scan_sees(scanner, formats[i].opening)) {
            scanner->transcribing = formats[i].read == pl_read_g2o;
            formats[i].read(scanner, problem);
            return;
        }
    }
    scanner->transcribing = false;
    if (is_one_of(*scanner->cursor, "0123456789+-"))
        pl_read_bal(scanner, problem);
    else
        pl_scan_fail(scanner,
                     "no known format starts with '%.40s' (a matrix starts with %%%%MatrixMarket, "
                     "a BAL scene with three counts, a pose graph with VERTEX or EDGE, "
                     "a regression with NIST/ITL StRD)",
                     pl_scan_word(scanner, "first word"));
}

pl_problem *pl_read_any_format(pl_source *source, pl_error *error)
{
    pl_problem *problem = PL_NEW(pl_problem, 1);
    pl_scanner scanner;
    pl_scan_start(&scanner, source, error);
    read_text(&scanner, problem);
    if (pl_scan_finish(&scanner))
        return problem;
    pl_problem_destroy(problem);
    return NULL;
}
