/* Specs, and suite files as people write them. */
#include "problems/suite.h"
#include "tests/problems/generated.h"

#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/plumbline-suites-XXXXXX";

static int enter_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    return unlink("suite.txt") || rmdir(folder);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static pl_suite suite_of(const char *text)
{
    pl_suite suite = {0};
    pl_error error;
    write_file("suite.txt", text);
    if (!pl_suite_load("suite.txt", &suite, &error))
        fail_msg("%s", error.message);
    return suite;
}

static void assert_named(const pl_spec *spec, const char *expected)
{
    char *name = pl_spec_name(spec);
    assert_string_equal(name, expected);
    free(name);
}

static void specs_are_named_and_read_back(void **state)
{
    (void)state;
    const char *const rows[][2] = {
        {"spd,n=4,cond=1e4", "spd,n=4,cond=1e4"},
        {"bal/problem-49-7776-pre.txt.bz2,lambda=1", "problem-49-7776-pre,lambda=1"},
        {"a,b=c/run.2.mtx", "run.2"},
        {"left,right.tar.gz,rhs=2", "left,right,rhs=2"},
        {"./spd", "spd"},
    };
    for (int i = 0; i < PL_COUNT(rows); i++) {
        pl_spec spec;
        pl_error error;
        assert_true(pl_spec_parse(rows[i][0], &spec, &error));
        assert_int_equal(spec.is_file, i > 0);
        assert_named(&spec, rows[i][1]);
        char *text = pl_spec_format(&spec);
        assert_string_equal(text, rows[i][0]);
        free(text);
        pl_spec_free(&spec);
    }
}

static void bad_parameters_are_refused(void **state)
{
    (void)state;
    const char *const specs[] = {"spd,n=-1",    "spd,n=1.5",  "spd,n=4x",    "spd,n=nan",
                                 "spd,cond=lo", "spd,size=4", "spd,scale=2", "spd,n",
                                 "spd,n=1,n=2", "spd,n=0x10", "spd,n=1e999", ",n=1"};
    const pl_parameter *tables[] = {pl_find_family("spd")->parameters, NULL};
    for (int i = 0; i < PL_COUNT(specs); i++) {
        pl_spec spec;
        pl_error error;
        assert_false(pl_spec_parse(specs[i], &spec, &error) &&
                     pl_spec_validate(&spec, tables, &error));
        assert_int_equal(error.code, PL_EXIT_USAGE);
        pl_spec_free(&spec);
    }
}

static void every_spelling_gives_the_same_cases(void **state)
{
    (void)state;
    const char *const texts[] = {
        "\ncholesky,qr f64,f32 spd cond=2 n=1,31..33\n",
        "\xEF\xBB\xBF# A title\r\n\tcholesky,qr\tf64,f32\tspd\tcond=2\tn=1,31..33 # why\r\n\r\n",
        "\r  cholesky, qr  F64 , F32  spd  cond = 2  n=1, 31, 32, 33",
        "#\ncholesky,qr f64,f32 \"spd,cond=2\" n=1,31..33 ",
    };
    for (int i = 0; i < PL_COUNT(texts); i++) {
        pl_suite suite = suite_of(texts[i]);
        assert_int_equal(suite.count, 16);
        assert_named(&suite.entries[0].spec, "spd,cond=2,n=1");
        assert_named(&suite.entries[15].spec, "spd,cond=2,n=33");
        assert_string_equal(suite.entries[15].operation, "qr");
        assert_int_equal(suite.entries[15].precision, PL_F32);
        assert_string_equal(suite.entries[15].origin, "suite.txt:2");
        pl_suite_free(&suite);
    }
}

static void mistakes_are_located(void **state)
{
    (void)state;
    const char *const rows[][2] = {
        {"qr f64", "needs operations"},
        {"qr f16 tall", "unknown precision"},
        {"qr f64 tall n=1,000", "not 1,000"},
        {"qr f64 tall n=1,", "empty item"},
        {"qr f64 tall n=9..3", "rising range"},
        {"qr f64 tall n=1 n=2", "twice"},
        {"qr f64 my file.mtx", "double quotes"},
        {"qr f64 \"my file.mtx", "not closed"},
        {"qr f64 tall n=1..999999999999", "limit"},
        {"qr f64 tall n=1..999 m=1..999 draw=1..999", "limit"},
        {"jobs many", "whole number"},
        {"include ./suite.txt", "includes itself"},
        {"include smok", "built-in suites"},
    };
    for (int i = 0; i < PL_COUNT(rows); i++) {
        char *text = pl_format("# first\r\n%s\r\n", rows[i][0]);
        write_file("suite.txt", text);
        pl_suite suite = {0};
        pl_error error;
        assert_false(pl_suite_load("suite.txt", &suite, &error));
        if (strncmp(error.message, "suite.txt:2: ", 13) != 0 || !strstr(error.message, rows[i][1]))
            fail_msg("%s gave: %s", rows[i][0], error.message);
        pl_suite_free(&suite);
        free(text);
    }
}

static void neighbours_and_includes_are_found(void **state)
{
    (void)state;
    write_file("my file.mtx", "");
    write_file("more.txt", "jobs 2\nspmv f64 \"my file.mtx\"\n");
    pl_suite suite = suite_of("jobs 4\ninclude more.txt\nspmv f64 mtx/other.mtx\ninclude smoke\n");
    char *path = realpath("my file.mtx", NULL);
    assert_string_equal(suite.entries[0].spec.source, path);
    assert_string_equal(suite.entries[1].spec.source, "mtx/other.mtx");
    assert_true(suite.count > 2);
    assert_int_equal(suite.max_jobs, 2);
    free(path);
    pl_suite_free(&suite);
    unlink("my file.mtx");
    unlink("more.txt");
}

static void built_in_suites_load(void **state)
{
    (void)state;
    const char *const names[] = {"smoke", "conformance", "nightly", "large"};
    for (int i = 0; i < PL_COUNT(names); i++) {
        pl_suite suite = {0};
        pl_error error;
        if (!pl_suite_load(names[i], &suite, &error))
            fail_msg("%s", error.message);
        assert_true(suite.count > 0);
        for (int64_t k = 0; i == 0 && k < suite.count; k++)
            assert_false(suite.entries[k].spec.is_file);
        pl_suite_free(&suite);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(specs_are_named_and_read_back),
        cmocka_unit_test(bad_parameters_are_refused),
        cmocka_unit_test(every_spelling_gives_the_same_cases),
        cmocka_unit_test(mistakes_are_located),
        cmocka_unit_test(neighbours_and_includes_are_found),
        cmocka_unit_test(built_in_suites_load),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
