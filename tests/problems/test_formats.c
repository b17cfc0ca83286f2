/* The readers, on files as people have them and on files that must be refused. */
#include "common/memory.h"
#include "problems/problem.h"
#include "problems/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define GENERAL COORDINATE "real general\n"
#define ARRAY "%%MatrixMarket matrix array "
#define CAMERA "0.1\n0.2\n0.3\n4\n5\n6\n500\n0\n0\n"

static const char scene_text[] = "1 2 2\n0 1 -3.5e+02 2.25\n0 0 7 8\n" CAMERA "1 2 3\n4\n5\n6\n";

static const char regression_text[] = "NIST/ITL StRD\n"
                                      "Dataset Name:  Norris (Norris.dat)\n"
                                      "Procedure:     Linear Least Squares Regression\n"
                                      "Data:          1 Response Variable (y)\n"
                                      "               1 Predictor Variable (x)\n"
                                      "               3 Observations\n"
                                      "Model:         Polynomial Class\n"
                                      "               2 Parameters (B0,B2)\n"
                                      "        B0        1.5     0.1E-01\n"
                                      "        B2        2.0     0.1E-01\n"
                                      "Data:     y     x\n"
                                      "        3.5     1\n"
                                      "        9.5     2\n"
                                      "       19.5     3\n";

static pl_problem *read_bytes(const char *bytes, size_t size, pl_error *error)
{
    char path[] = P_tmpdir "/plumbline-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, bytes, size), size);
    close(file);
    pl_problem *problem = pl_problem_read(path, error);
    unlink(path);
    return problem;
}

static pl_problem *read_good(const char *text)
{
    pl_error error;
    pl_problem *problem = read_bytes(text, strlen(text), &error);
    if (!problem)
        fail_msg("%s\nfor:\n%.300s", error.message, text);
    return problem;
}

static void assert_values(const double *got, const double *want, int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        if (got[k] != want[k])
            fail_msg("entry %d is %.17g, not %.17g", (int)k, got[k], want[k]);
}

static const struct {
    const char *text;
    double by_columns[4];
} matrices[] = {
    {GENERAL "% note\n2 2 3\n2 1 -2\n1 2 3.5\n1 1 1\n", {1, -2, 3.5, 0}},
    {GENERAL "2 2 4\n1 2 1\n1 1 5\n1 2 2\n2 2 0", {5, 0, 3, 0}},
    {GENERAL "2 2 4\n1 1 1.0D+03\n2 1 +.5\n1 2 -2.d-1\n2 2 1.5-100\n", {1e3, .5, -.2, 1.5e-100}},
    {GENERAL "2 2 2\n1.0e+00 +1 1e-400 % underflows\n2 2 4.9e-324\n", {0, 0, 0, 4.9e-324}},
    {COORDINATE "integer symmetric\n2 2 2\n2 1 7\n2 2 3\n", {0, 7, 7, 3}},
    {COORDINATE "real symmetric\n2 2 2\n1 2 7\n2 2 3\n", {0, 7, 7, 3}},
    {COORDINATE "real skew-symmetric\n2 2 1\n2 1 7\n", {0, 7, -7, 0}},
    {COORDINATE "pattern symmetric\n2 2 2\n1 1\n2 1\n", {1, 1, 1, 0}},
    {GENERAL "2 2 0\n", {0, 0, 0, 0}},
    {ARRAY "real general\n2 2\n1\n2\n3\n4\n", {1, 2, 3, 4}},
    {ARRAY "unsigned-integer general\n2 2\n1\n2\n2\n4\n", {1, 2, 2, 4}},
    {ARRAY "integer symmetric\n2 2\n1\n2\n4\n", {1, 2, 2, 4}},
    {ARRAY "real skew-symmetric\n2 2\n2\n", {0, 2, -2, 0}},
};

/* Ways of saving a file that must change nothing. */
static const struct {
    const char *start, *space, *line_end;
    bool upper_case;
} spellings[] = {
    {"", " ", "\n", false},        {"", " ", "\r\n", false},
    {"", " ", "\r", false},        {"\xEF\xBB\xBF", " ", "\n", false},
    {"", "\t \t", "\t\n ", false}, {"\n\n", " ", "\n \n\n", false},
    {"", " ", "\n", true},
};

static pl_problem *read_respelled(const char *text, int64_t way)
{
    char *changed = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&changed, &size);
    fputs(spellings[way].start, out);
    for (const char *c = text; *c; c++) {
        if (*c == ' ' || *c == '\n')
            fputs(*c == ' ' ? spellings[way].space : spellings[way].line_end, out);
        else
            fputc(spellings[way].upper_case && *c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c, out);
    }
    fclose(out);
    pl_problem *problem = read_good(changed);
    free(changed);
    return problem;
}

static void every_matrix_form_in_every_spelling(void **state)
{
    (void)state;
    for (int64_t i = 0; i < PL_COUNT(matrices); i++) {
        for (int64_t way = 0; way < PL_COUNT(spellings); way++) {
            pl_problem *problem = read_respelled(matrices[i].text, way);
            const double *want = matrices[i].by_columns;
            assert_int_equal(pl_problem_is_symmetric(problem), want[1] == want[2]);
            pl_problem_densify(problem);
            assert_int_equal(pl_problem_rows(problem), 2);
            assert_int_equal(pl_problem_cols(problem), 2);
            assert_values(problem->dense.values, want, 4);
            pl_problem_destroy(problem);
        }
    }
}

static void a_scene_in_every_spelling(void **state)
{
    (void)state;
    for (int64_t way = 0; way < PL_COUNT(spellings); way++) {
        pl_problem *problem = read_respelled(scene_text, way);
        const pl_scene *scene = &problem->scene;
        assert_int_equal(problem->kind, PL_SCENE);
        assert_int_equal(scene->observation_count, 2);
        assert_memory_equal(scene->point_index, ((int32_t[]){1, 0}), 2 * sizeof(int32_t));
        assert_values(scene->pixels, (double[]){-350, 2.25, 7, 8}, 4);
        assert_values(scene->cameras, (double[]){.1, .2, .3, 4, 5, 6, 500, 0, 0}, 9);
        assert_values(scene->points, (double[]){1, 2, 3, 4, 5, 6}, 6);
        pl_problem_destroy(problem);
    }
}

static void a_regression_in_every_spelling(void **state)
{
    (void)state;
    for (int64_t way = 0; way < PL_COUNT(spellings); way++) {
        pl_problem *problem = read_respelled(regression_text, way);
        assert_int_equal(problem->dense.rows, 3);
        assert_int_equal(problem->dense.cols, 2);
        assert_values(problem->dense.values, (double[]){1, 1, 1, 1, 4, 9}, 6);
        assert_values(problem->rhs.values, (double[]){3.5, 9.5, 19.5}, 3);
        assert_values(problem->truth.solution.values, (double[]){1.5, 2}, 2);
        assert_true(problem->truth.digits == 11);
        pl_problem_destroy(problem);
    }
}

static const struct {
    const char *text, *message;
} refusals[] = {
    {"", ":1: the file is empty"},
    {"\n# nothing\n", ":2: the file holds no data"},
    {"x,y\n1,2\n", ":1: no known format starts with 'x,y'"},
    {"\xFF\xFE%", ":1: the file is in UTF-16"},
    {"1TITLE\n 5 1 2 2\nRSA  2 2 3 0\n", ":1: this is a Rutherford-Boeing"},
    {"1.5\n2.5\n", "a matrix or vector needs the line '%%MatrixMarket"},
    {"2 2 1\n1 1 5.0\n", ":2: the line has three fields"},
    {COORDINATE "complex general\n1 1 1\n1 1 1 0\n", ":1: the matrix is complex"},
    {COORDINATE "real\n1 1 0\n", ":1: the line ends before the Matrix Market symmetry"},
    {COORDINATE "real generalised\n1 1 0\n", ":1: 'generalised' is no word"},
    {GENERAL "2 2 1\r\n\r\n0 1 1\r\n", ":4: row index 0 is out of range (Matrix Market counts"},
    {GENERAL "2 2 1\n1 3 1\n", ":3: column index 3 is out of range"},
    {GENERAL "2 2 1\n1.5 1 1\n", ":3: row index '1.5' is not a whole number"},
    {GENERAL "2 2 2\n1 1 1\n", ":3: the file ends after 1 of the 2 entries"},
    {GENERAL "2 2 1\n1 1 1\n2 2 1\n", ":4: there is more after the 1 entries"},
    {GENERAL "2 2 2\n1 1\n2 2 1\n", ":3: the line ends before the value"},
    {GENERAL "2 2 1\n1 1 1 0\n", ":3: unexpected '0' after the value"},
    {GENERAL "2 2 1\n1 1 2,5\n", ":3: value '2,5' is not a number (use a decimal point"},
    {GENERAL "2 2 1\n1 1 1.5e+\n", ":3: value '1.5e+' is not a number"},
    {GENERAL "2 2 1\n1 1 0x10\n", ":3: value '0x10' is not a number"},
    {GENERAL "2 2 1\n1 1 +\n", ":3: value '+' is not a number"},
    {GENERAL "2 2 1\n1 1 NaN\n", ":3: value 'NaN' is not finite"},
    {GENERAL "2 2 1\n1 1 1e999\n", ":3: value '1e999' is not finite"},
    {GENERAL "2 2 1\n1 1 \x1B[0m\n", ":3: byte 0x1B in the value is not text"},
    {GENERAL "-2 2 1\n", ":2: the row count, -2, is negative"},
    {GENERAL "3000000000 2 1\n", ":2: the row count, 3000000000, is over the limit"},
    {GENERAL "2 2 99999999999999999999\n", ":2: entry count '99999999999999999999' is too large"},
    {GENERAL "200000000 200000000 2000000000\n1 1 1\n", ":3: the file ends after 1 of"},
    {ARRAY "real symmetric\n200000000 200000000\n1\n", ":3: the file ends after 1 of"},
    {ARRAY "real general\n2 2\n1 2\n3 4\n", ":3: unexpected '2' after the value"},
    {COORDINATE "real symmetric\n2 3 0\n", ":2: a symmetric or skew matrix is square"},
    {COORDINATE "real symmetric\n2 2 2\n2 1 1\n1 2 1\n", ":4: there are entries on both sides"},
    {COORDINATE "real skew-symmetric\n2 2 1\n1 1 1\n", ":3: the diagonal of a skew"},
    {COORDINATE "pattern general\n2 2 1\n1 1 5\n", ":3: unexpected '5'"},
    {"1 1 1\n1 0 0 0\n", ":2: camera index 1 is out of range (the header declares 1 cameras"},
    {"1 1 1\n0 -1 0 0\n", ":2: point index -1 is out of range"},
    {"9 200000000 2000000000\n0 0 1 1\n", ":2: the file ends after 1 of the 2000000000 obs"},
    {"1 1 1\n0 0 1 1\n" CAMERA "1\n2\n", ":13: the file ends after 2 of the 3 point coordinates"},
    {"1 1 1\n0 0 1 1\n" CAMERA "1\n2\n3\n4\n", ":15: there is more after the 1 points"},
    {"NIST/ITL StRD\nB1\x01\n", ":2: byte 0x01 in the parameter is not text"},
    {"NIST/ITL StRD\nProcedure: Nonlinear Least Squares\n", ":2: of NIST's datasets, only"},
    {"NIST/ITL StRD\nB2\x01 0.1\n", ":2: byte 0x01 in the parameter"},
    {"NIST/ITL\n1 Predictor\n1 Observation\n1 Parameter\nB2 1\nData: y x\n1 1e200\n",
     ":7: the predictor's power 2 overflows"},
    {GENERAL "2 2 2\n2 1 1e308\n2 1 1e308\n", ":4: the entries for row 2, column 1 overflow"},
    {GENERAL "2 2 1\n1\u00A01 1\n", ":3: the row index holds a no-break space"},
    {"FIX 0\n\uFEFFFIX 1\n", ":2: the record type holds a byte-order mark"},
    {"EDGE_SE2 0 1 1e308 0 0 1 0 0 1 0 1\nEDGE_SE2 1 2 1e308 0 0 1 0 0 1 0 1\n",
     ":2: the edges that lead to vertex 2 overflow"},
};

static void refusals_name_line_and_cause(void **state)
{
    (void)state;
    for (int64_t i = 0; i < PL_COUNT(refusals); i++) {
        pl_error error = {0};
        pl_problem *problem = read_bytes(refusals[i].text, strlen(refusals[i].text), &error);
        if (problem || !strstr(error.message, refusals[i].message))
            fail_msg("expected \"%s\", got \"%s\"", refusals[i].message, error.message);
        assert_int_equal(error.code, PL_EXIT_USAGE);
    }
}

/* Only a cut inside the last number can go unnoticed, and these end with one digit. */
static void every_cut_is_refused(void **state)
{
    (void)state;
    const char *texts[] = {scene_text, regression_text, matrices[0].text, matrices[9].text};
    for (int64_t i = 0; i < PL_COUNT(texts); i++) {
        pl_error error;
        for (size_t size = 0; size + 1 < strlen(texts[i]); size++)
            assert_null(read_bytes(texts[i], size, &error));
    }
}

/* The text is many windows long, so that tokens and CRLF pairs fall on the windows' edges. */
static void random_doubles_come_back_exactly(void **state)
{
    (void)state;
    enum { COUNT = 50000 };
    double *want = PL_NEW(double, COUNT);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "%sreal general\n%% %0200000d\n%d 1\n", ARRAY, 0, COUNT);
    for (int k = 0; k < COUNT; k++) {
        want[k] = ldexp(pl_random_signed(1, k), (int)pl_random_below(2, k, 2090) - 1070);
        fprintf(out, "%*s%.17g\r\n", (int)pl_random_below(3, k, 5), "", want[k]);
    }
    fflush(out);
    pl_problem *problem = read_good(text);
    assert_values(problem->dense.values, want, COUNT);
    pl_problem_destroy(problem);

    fputs("surplus", out);
    fclose(out);
    pl_error error;
    assert_null(read_bytes(text, size, &error));
    assert_non_null(strstr(error.message, ":50004: there is more"));
    free(text);
    free(want);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_matrix_form_in_every_spelling),
        cmocka_unit_test(a_scene_in_every_spelling),
        cmocka_unit_test(a_regression_in_every_spelling),
        cmocka_unit_test(refusals_name_line_and_cause),
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(random_doubles_come_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
