/* Writes JUnit XML. */
#include "harness/driver/junit.h"

#include "common/json.h"
#include "common/output.h"
#include "harness/driver/outcome.h"

#include <stdlib.h>

typedef enum element { NONE, FAILURE, ERROR, SKIPPED, ELEMENTS } element;

static const char *const element_names[ELEMENTS] = {NULL, "failure", "error", "skipped"};

/* XML has no way to write most control characters, and must be valid UTF-8. */
static void write_text(FILE *file, const char *raw)
{
    json_t *valid = pl_json_text(raw);
    for (const char *text = json_string_value(valid); *text; text++)
        if (strchr("<>&\"", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' && *text != '\n' ? '?' : *text, file);
    json_decref(valid);
}

static element element_of(const pl_case *written)
{
    pl_standing standing = pl_standing_of(written);
    if (standing == PL_FAILED)
        return pl_verdict_is(written->verdict, "fail") ? FAILURE : ERROR;
    return standing == PL_PASSED ? NONE : SKIPPED;
}

static void write_message(FILE *file, const pl_case *written)
{
    bool known = pl_standing_of(written) == PL_FAILED_AS_EXPECTED;
    fputs(known ? "known failure: " : "", file);
    write_text(file, written->verdict
                         ? pl_json_get_text(written->verdict, known ? "expected" : "reason")
                         : "the run ended before this case");
}

static void write_explanation(FILE *file, const pl_selection *selection, const pl_group *group,
                              const pl_case *failed)
{
    char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);
    if (!memory)
        return; /* the message has the reason */
    pl_explain_failure(memory, "", selection, group, failed);
    if (fclose(memory) == 0)
        write_text(file, text);
    free(text);
}

static void write_case(FILE *file, const pl_selection *selection, const pl_group *group,
                       const pl_case *written)
{
    fprintf(file, "    <testcase classname=\"%s.%s\" time=\"%.3f\" name=\"",
            pl_solver_name(selection, written->solver), group->operation->name, written->seconds);
    write_text(file, written->name);
    element kind = element_of(written);
    if (kind == NONE) {
        fputs("\"/>\n", file);
        return;
    }
    fprintf(file, "\">\n      <%s message=\"", element_names[kind]);
    write_message(file, written);
    fputs("\">", file);
    if (kind != SKIPPED)
        write_explanation(file, selection, group, written);
    fprintf(file, "</%s>\n    </testcase>\n", element_names[kind]);
}

/* NULL if the group has none for that solver. */
static const pl_case *case_for(const pl_group *group, int solver)
{
    for (int i = 0; i < group->count; i++)
        if (group->cases[i].solver == solver)
            return &group->cases[i];
    return NULL;
}

static void write_solver(FILE *file, const pl_selection *selection, int solver)
{
    long long counts[ELEMENTS] = {0};
    long long tests = 0;
    double seconds = 0;
    for (int64_t g = 0; g < selection->count; g++) {
        const pl_case *counted = case_for(&selection->groups[g], solver);
        if (counted) {
            tests++;
            counts[element_of(counted)]++;
            seconds += counted->seconds;
        }
    }
    if (tests == 0)
        return;
    fprintf(file,
            "  <testsuite name=\"%s\" tests=\"%lld\" failures=\"%lld\" errors=\"%lld\" "
            "skipped=\"%lld\" time=\"%.3f\">\n",
            pl_solver_name(selection, solver), tests, counts[FAILURE], counts[ERROR],
            counts[SKIPPED], seconds);
    for (int64_t g = 0; g < selection->count; g++) {
        const pl_case *written = case_for(&selection->groups[g], solver);
        if (written)
            write_case(file, selection, &selection->groups[g], written);
    }
    fputs("  </testsuite>\n", file);
}

bool pl_save_junit(const pl_selection *selection, const char *path, pl_error *error)
{
    pl_output output;
    if (!pl_output_open(&output, path, error))
        return false;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"plumbline\">\n",
          output.file);
    for (int solver = 0; solver < (int)json_array_size(selection->solvers); solver++)
        write_solver(output.file, selection, solver);
    fputs("</testsuites>\n", output.file);
    return pl_output_commit(&output, error);
}
