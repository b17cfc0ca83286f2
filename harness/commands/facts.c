/* Prints what a command has found. */
#include "harness/commands/facts.h"

static void print_lines(FILE *out, json_t *facts, int indent)
{
    enum { VALUE_COLUMN = 26, STEP = 2 };
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (facts, key, value) {
        if (json_is_object(value)) {
            fprintf(out, "%*s%s\n", indent, "", key);
            print_lines(out, value, indent + STEP);
            continue;
        }
        fprintf(out, "%*s%-*s ", indent, "", VALUE_COLUMN - indent, key);
        if (json_is_string(value))
            fputs(json_string_value(value), out);
        else
            json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
        fputc('\n', out);
    }
}

void pl_print_facts(FILE *out, json_t *facts, bool as_json)
{
    if (as_json) {
        json_dumpf(facts, out, JSON_INDENT(2));
        fputc('\n', out);
    } else {
        print_lines(out, facts, 0);
    }
}
