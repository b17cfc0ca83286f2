/* Reads every real form of Matrix Market. An array becomes a dense matrix, coordinates CSR. */
#include "common/memory.h"
#include "problems/formats/formats.h"
#include "problems/triplets.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct header {
    bool is_array, is_pattern;
    int mirror; /* the factor from one triangle to the other: 1, -1, or 0 for a general matrix */
    int64_t rows, cols, entries;
} header;

/* Consumes the next word if it is this one, in either case. */
static bool accept(pl_scanner *scanner, const char *word)
{
    if (!pl_scan_sees(scanner, word))
        return false;
    const char *found = pl_scan_word(scanner, "banner");
    if (strlen(found) != strlen(word))
        pl_scan_fail(scanner, "'%.40s' is no word of Matrix Market; is '%s' meant?", found, word);
    return true;
}

static void refuse_word(pl_scanner *scanner, const char *what, const char *choices)
{
    const char *word = pl_scan_word(scanner, what);
    pl_scan_fail(scanner, "the %s is '%.40s', where it must be %s", what, word, choices);
}

static void read_banner(pl_scanner *scanner, header *head)
{
    pl_scan_word(scanner, "banner");
    if (!accept(scanner, "matrix"))
        refuse_word(scanner, "Matrix Market object", "matrix");

    head->is_array = accept(scanner, "array");
    if (!head->is_array && !accept(scanner, "coordinate"))
        refuse_word(scanner, "Matrix Market format", "coordinate or array");

    if (accept(scanner, "complex"))
        pl_scan_fail(scanner, "the matrix is complex; only real matrices are supported");
    head->is_pattern = !head->is_array && accept(scanner, "pattern");
    if (!head->is_pattern && !accept(scanner, "real") && !accept(scanner, "double") &&
        !accept(scanner, "integer") && !accept(scanner, "unsigned-integer"))
        refuse_word(scanner, "Matrix Market field", "real, integer or, for coordinates, pattern");

    if (accept(scanner, "symmetric") || accept(scanner, "hermitian"))
        head->mirror = 1;
    else if (accept(scanner, "skew-symmetric"))
        head->mirror = -1;
    else if (!accept(scanner, "general"))
        refuse_word(scanner, "Matrix Market symmetry", "general, symmetric or skew-symmetric");
    if (head->is_pattern && head->mirror < 0)
        pl_scan_fail(scanner, "a pattern has no signs, so it cannot be skew-symmetric");
    scanner->comment = '%';
    pl_scan_end_line(scanner, "banner");
}

static void read_sizes(pl_scanner *scanner, header *head)
{
    pl_scan_seek(scanner);
    head->rows = pl_scan_count(scanner, "row count", PL_MAX_DIMENSION);
    head->cols = pl_scan_count(scanner, "column count", PL_MAX_DIMENSION);
    if (!head->is_array)
        head->entries = pl_scan_count(scanner, "entry count", PL_MAX_ENTRIES);
    else if (head->mirror)
        head->entries = head->rows * (head->rows + head->mirror) / 2;
    else
        head->entries = head->rows * head->cols;
    pl_scan_end_line(scanner, head->is_array ? "two sizes of an array" : "three sizes");
    if (head->mirror && head->rows != head->cols)
        pl_scan_fail(scanner, "a symmetric or skew matrix is square, not %" PRId64 " x %" PRId64,
                     head->rows, head->cols);
}

static double *unpack_triangle(const header *head, const double *packed)
{
    int64_t n = head->rows;
    double *full = pl_zeroed(n * n, sizeof *full);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = head->mirror > 0 ? j : j + 1; i < n; i++, packed++) {
            full[j + n * i] = head->mirror * *packed;
            full[i + n * j] = *packed;
        }
    }
    return full;
}

/* Several values on a line are refused: they may be a row, where the format goes by columns. */
static void read_array(pl_scanner *scanner, const header *head, pl_dense *a)
{
    int64_t count = head->entries, capacity = 0;
    double *values = PL_NEW(double, capacity);
    for (int64_t k = 0; k < count && pl_scan_item(scanner, k, count, "entries"); k++) {
        if (k == capacity)
            PL_RESERVE(values, capacity, k + 1);
        values[k] = pl_scan_real(scanner, "value");
        pl_scan_end_line(scanner, "value (an array has one to a line, column by column)");
    }
    pl_scan_end_text(scanner, count, "entries");
    *a = (pl_dense){head->rows, head->cols, values};
    if (head->mirror && !scanner->failed) {
        a->values = unpack_triangle(head, values);
        free(values);
    }
}

static int64_t read_index(pl_scanner *scanner, const char *what, int64_t count)
{
    int64_t index = pl_scan_integer(scanner, what);
    if (index == 0)
        pl_scan_fail(scanner, "%s 0 is out of range (Matrix Market counts from 1)", what);
    else if (index < 0 || index > count)
        pl_scan_fail(scanner, "%s %" PRId64 " is out of range (the header allows 1 to %" PRId64 ")",
                     what, index, count);
    return index - 1;
}

/* Either triangle will do. With both, there is no telling whether a pair is meant once or twice. */
static void keep_to_one_triangle(pl_scanner *scanner, int side, int *side_so_far)
{
    if (*side_so_far == -side)
        pl_scan_fail(scanner, "there are entries on both sides of the diagonal; store one "
                              "triangle, or declare the matrix general");
    *side_so_far = side;
}

static void check_sums(pl_scanner *scanner, const pl_sparse *a)
{
    for (int64_t i = 0; i < a->block_rows; i++)
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++)
            if (!isfinite(a->values[k]))
                pl_scan_fail(scanner,
                             "the entries for row %" PRId64 ", column %d overflow when summed",
                             i + 1, a->column[k] + 1);
}

static void read_coordinates(pl_scanner *scanner, const header *head, pl_sparse *a)
{
    pl_triplets entries = {0};
    int side = 0;
    int64_t count = head->entries;
    for (int64_t k = 0; k < count && pl_scan_item(scanner, k, count, "entries"); k++) {
        int64_t i = read_index(scanner, "row index", head->rows);
        int64_t j = read_index(scanner, "column index", head->cols);
        double value = head->is_pattern ? 1 : pl_scan_real(scanner, "value");
        pl_scan_end_line(scanner, head->is_pattern ? "two indices of a pattern entry" : "value");
        pl_triplets_add(&entries, i, j, value);
        if (head->mirror && i != j) {
            keep_to_one_triangle(scanner, i > j ? 1 : -1, &side);
            pl_triplets_add(&entries, j, i, head->mirror * value);
        } else if (head->mirror < 0 && value != 0) {
            pl_scan_fail(scanner, "the diagonal of a skew-symmetric matrix must be zero");
        }
        if (entries.count > PL_MAX_ENTRIES)
            pl_scan_fail(scanner, "the mirrored matrix is over the limit of %d entries",
                         PL_MAX_ENTRIES);
    }
    pl_scan_end_text(scanner, count, "entries");
    if (!scanner->failed)
        *a = pl_triplets_compress(&entries, head->rows, head->cols);
    free(entries.items);
    check_sums(scanner, a);
}

void pl_read_matrix_market(pl_scanner *scanner, pl_problem *problem)
{
    header head = {0};
    read_banner(scanner, &head);
    read_sizes(scanner, &head);
    problem->kind = head.is_array ? PL_DENSE_MATRIX : PL_SPARSE_MATRIX;
    if (head.is_array)
        read_array(scanner, &head, &problem->dense);
    else
        read_coordinates(scanner, &head, &problem->sparse);
}
