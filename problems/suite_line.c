/* Splits a line of a suite, and multiplies out its lists. */
#include "problems/suite_line.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define DIGITS "0123456789"

/* One comma-separated list. */
typedef struct value_list {
    const char *key;
    char (*items)[PL_PARAMETER_SIZE];
    int64_t count, capacity;
} value_list;

enum { OPERATIONS, PRECISIONS, PARAMETERS };

/* A line that is being multiplied out. It has a list for every word but the source. */
typedef struct expansion {
    value_list lists[PL_MAX_LINE_WORDS];
    int count;
    pl_spec spec;
    const char *origin;
    pl_suite *suite;
} expansion;

static bool is_joiner(char character)
{
    return character == ',' || character == '=';
}

/* Closes up and ends the word that starts at `word`. Returns what follows it, or NULL if a quote is
 * left open. */
static char *take_word(char *word)
{
    char *from = word;
    char *to = word;
    bool quoted = false;
    while (*from) {
        size_t blanks = quoted ? 0 : strspn(from, BLANKS);
        if (blanks > 0) {
            bool joined = is_joiner(from[-1]) || is_joiner(from[blanks]);
            from += blanks;
            if (!joined || *from == '#')
                break;
        } else if (*from == '"') {
            quoted = !quoted;
            from++;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return quoted ? NULL : from;
}

bool pl_suite_line_split(char *text, pl_suite_line *line, pl_error *error)
{
    line->count = 0;
    text += strspn(text, BLANKS);
    while (*text != '\0' && *text != '#') {
        if (line->count == PL_MAX_LINE_WORDS)
            return pl_raise(error, PL_EXIT_USAGE, "there are more than %d parameters",
                            PL_MAX_PARAMETERS);
        line->words[line->count++] = text;
        text = take_word(text);
        if (!text)
            return pl_raise(error, PL_EXIT_USAGE, "a double quote is not closed");
    }
    return true;
}

static bool refuse_size(pl_error *error)
{
    return pl_raise(error, PL_EXIT_USAGE, "this line takes the suite past its limit of %d cases",
                    PL_MAX_SUITE_ENTRIES);
}

static bool add_item(value_list *list, const char *item, pl_error *error)
{
    if (item[0] == '\0')
        return pl_raise(error, PL_EXIT_USAGE, "the list of %s has an empty item", list->key);
    if (strlen(item) >= PL_PARAMETER_SIZE)
        return pl_raise(error, PL_EXIT_USAGE, "'%.40s' is over %d characters", item,
                        PL_PARAMETER_SIZE - 1);
    if (item[0] == '0' && strspn(item, DIGITS) > 1)
        return pl_raise(error, PL_EXIT_USAGE,
                        "'%s' starts with a zero (commas separate values: write 1000, not 1,000)",
                        item);
    if (list->count == PL_MAX_SUITE_ENTRIES)
        return refuse_size(error);
    PL_RESERVE(list->items, list->capacity, list->count + 1);
    snprintf(list->items[list->count++], PL_PARAMETER_SIZE, "%s", item);
    return true;
}

/* Adds the whole numbers of "first..last". */
static bool add_range(value_list *list, const char *range, pl_error *error)
{
    enum { MAX_DIGITS = 15 };
    const char *second = strstr(range, "..") + 2;
    size_t first_digits = strspn(range, DIGITS);
    size_t last_digits = strspn(second, DIGITS);
    int64_t first = strtoll(range, NULL, 10);
    int64_t last = strtoll(second, NULL, 10);
    bool whole = range + first_digits + 2 == second && second[last_digits] == '\0';
    if (!whole || first_digits == 0 || last_digits == 0 || last_digits > MAX_DIGITS || first > last)
        return pl_raise(error, PL_EXIT_USAGE,
                        "'%.40s' is not a rising range of whole numbers, such as 31..33", range);
    for (int64_t number = first; number <= last; number++) {
        char item[PL_PARAMETER_SIZE];
        snprintf(item, sizeof item, "%" PRId64, number);
        if (!add_item(list, item, error))
            return false;
    }
    return true;
}

static bool parse_list(const char *key, char *text, value_list *list, pl_error *error)
{
    list->key = key;
    bool ok = true;
    for (char *item = strsep(&text, ","); ok && item; item = strsep(&text, ","))
        ok = strstr(item, "..") ? add_range(list, item, error) : add_item(list, item, error);
    return ok;
}

/* Parses "key=list". `seen` collects the keys. */
static bool parse_parameter(char *word, pl_spec *seen, value_list *list, pl_error *error)
{
    char *values = word;
    const char *key = strsep(&values, "=");
    if (!values)
        return pl_raise(error, PL_EXIT_USAGE,
                        "'%.80s' is not key=value (a path with blanks needs double quotes)", key);
    if (pl_spec_text(seen, key, NULL))
        return pl_raise(error, PL_EXIT_USAGE, "parameter '%s' is given twice", key);
    return parse_list(key, values, list, error) && pl_spec_set(seen, key, list->items[0], error);
}

/* Adds a case for each operation, with every combination of the parameter lists from `next` on.
 * The operations vary fastest, so that the cases of one problem are neighbours. */
static bool add_cases(expansion *state, int next, pl_precision precision, pl_error *error)
{
    if (next == state->count) {
        const value_list *operations = &state->lists[OPERATIONS];
        for (int64_t i = 0; i < operations->count; i++)
            pl_suite_add(state->suite, operations->items[i], precision, &state->spec,
                         state->origin);
        return true;
    }
    const value_list *list = &state->lists[next];
    bool ok = true;
    for (int64_t i = 0; ok && i < list->count; i++)
        ok = pl_spec_set(&state->spec, list->key, list->items[i], error) &&
             add_cases(state, next + 1, precision, error);
    return ok;
}

bool pl_suite_line_expand(const pl_suite_line *line, const pl_spec *source, const char *origin,
                          pl_suite *suite, pl_error *error)
{
    expansion state = {.count = line->count - 1, .spec = *source, .origin = origin, .suite = suite};
    value_list *lists = state.lists;
    bool ok = parse_list("operations", line->words[OPERATIONS], &lists[OPERATIONS], error) &&
              parse_list("precisions", line->words[PRECISIONS], &lists[PRECISIONS], error);
    for (int i = PARAMETERS; ok && i < state.count; i++)
        ok = parse_parameter(line->words[i + 1], &state.spec, &lists[i], error);

    int64_t cases = 1;
    for (int i = 0; ok && i < state.count; i++) {
        cases *= lists[i].count;
        ok = suite->count + cases <= PL_MAX_SUITE_ENTRIES || refuse_size(error);
    }
    for (int64_t i = 0; ok && i < lists[PRECISIONS].count; i++) {
        pl_precision precision = PL_F64;
        ok = pl_precision_parse(lists[PRECISIONS].items[i], &precision, error) &&
             add_cases(&state, PARAMETERS, precision, error);
    }

    for (int i = 0; i < PL_MAX_LINE_WORDS; i++)
        free(lists[i].items);
    return ok;
}
