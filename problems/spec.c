/* Parsing, checking and naming of specs. */
#include "problems/spec.h"

#include "common/memory.h"
#include "problems/generate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Neither holds a character that separates the parts of a case's name, or that a shell reads. */
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define VALUE_CHARACTERS KEY_CHARACTERS ".+"

static bool is_made_of(const char *text, const char *characters)
{
    return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

/* NaN unless the whole text is a decimal number, so that "inf" and "nan" stay words. */
static double decimal(const char *text)
{
    char *end = NULL;
    double number = strtod(text, &end);
    return is_made_of(text, "0123456789+-.eE") && *end == '\0' ? number : NAN;
}

/* spec->count if the key is absent. */
static int position_of(const pl_spec *spec, const char *key)
{
    int i = 0;
    while (i < spec->count && strcmp(spec->parameters[i].key, key) != 0)
        i++;
    return i;
}

bool pl_spec_set(pl_spec *spec, const char *key, const char *value, pl_error *error)
{
    if (strlen(key) >= PL_PARAMETER_SIZE || strlen(value) >= PL_PARAMETER_SIZE)
        return pl_raise(error, PL_EXIT_USAGE, "'%.40s=%.40s': a key or value is over %d characters",
                        key, value, PL_PARAMETER_SIZE - 1);
    if (!is_made_of(key, KEY_CHARACTERS) || !is_made_of(value, VALUE_CHARACTERS))
        return pl_raise(error, PL_EXIT_USAGE,
                        "'%s=%s' is not key=value, where the value is a number or a word", key,
                        value);
    int i = position_of(spec, key);
    if (i == PL_MAX_PARAMETERS)
        return pl_raise(error, PL_EXIT_USAGE, "there are more than %d parameters",
                        PL_MAX_PARAMETERS);
    if (i == spec->count) {
        snprintf(spec->parameters[i].key, PL_PARAMETER_SIZE, "%s", key);
        spec->count++;
    }
    memmove(spec->parameters[i].value, value, strlen(value) + 1);
    return true;
}

const char *pl_spec_text(const pl_spec *spec, const char *key, const char *fallback)
{
    int i = position_of(spec, key);
    return i < spec->count ? spec->parameters[i].value : fallback;
}

double pl_spec_number(const pl_spec *spec, const char *key, double fallback)
{
    double number = decimal(pl_spec_text(spec, key, ""));
    return isnan(number) ? fallback : number;
}

int64_t pl_spec_integer(const pl_spec *spec, const char *key, int64_t fallback)
{
    double number = pl_spec_number(spec, key, NAN);
    return fabs(number) < 0x1p63 ? (int64_t)number : fallback;
}

bool pl_spec_is(const pl_spec *spec, const char *key, const char *word)
{
    return strcmp(pl_spec_text(spec, key, ""), word) == 0;
}

static bool is_one_of(const char *word, const char *words)
{
    while (words && *words) {
        size_t length = strcspn(words, "|");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
        words += length + (words[length] == '|');
    }
    return false;
}

static bool check_value(const pl_parameter *parameter, const char *value, pl_error *error)
{
    double number = decimal(value);
    bool takes_numbers = parameter->min < parameter->max;
    bool in_range = number >= parameter->min && number <= parameter->max;
    if (is_one_of(value, parameter->words) ||
        (takes_numbers && in_range && (!parameter->whole || number == floor(number))))
        return true;

    char range[100] = "";
    if (takes_numbers)
        snprintf(range, sizeof range, "%sa %snumber from %.10g to %.10g",
                 parameter->words ? " or " : "", parameter->whole ? "whole " : "", parameter->min,
                 parameter->max);
    return pl_raise(error, PL_EXIT_USAGE, "%s=%s is not valid: %s takes %s%s", parameter->key,
                    value, parameter->key, parameter->words ? parameter->words : "", range);
}

static const pl_parameter *find_parameter(const pl_parameter *const *tables, const char *key)
{
    for (; *tables; tables++)
        for (const pl_parameter *parameter = *tables; parameter->key; parameter++)
            if (strcmp(parameter->key, key) == 0)
                return parameter;
    return NULL;
}

static bool refuse_key(const pl_parameter *const *tables, const char *key, pl_error *error)
{
    pl_text_stream keys;
    pl_text_open(&keys);
    for (; *tables; tables++)
        for (const pl_parameter *parameter = *tables; parameter->key; parameter++)
            fprintf(keys.file, " %s", parameter->key);
    char *known = pl_text_close(&keys);
    pl_raise(error, PL_EXIT_USAGE, "unknown parameter '%s' (known here:%s)", key, known);
    free(known);
    return false;
}

bool pl_spec_validate(const pl_spec *spec, const pl_parameter *const *tables, pl_error *error)
{
    for (int i = 0; i < spec->count; i++) {
        const pl_parameter *parameter = find_parameter(tables, spec->parameters[i].key);
        if (!parameter)
            return refuse_key(tables, spec->parameters[i].key, error);
        if (!check_value(parameter, spec->parameters[i].value, error))
            return false;
    }
    return true;
}

/* Takes over `text`, and returns it with the parameters appended. */
static char *with_parameters(char *text, const pl_spec *spec)
{
    for (int i = 0; i < spec->count; i++) {
        char *longer =
            pl_format("%s,%s=%s", text, spec->parameters[i].key, spec->parameters[i].value);
        free(text);
        text = longer;
    }
    return text;
}

char *pl_spec_name(const pl_spec *spec)
{
    char *source = spec->is_file ? pl_file_stem(spec->source) : pl_format("%s", spec->source);
    return with_parameters(source, spec);
}

char *pl_spec_format(const pl_spec *spec)
{
    bool reads_as_family = spec->is_file && pl_find_family(spec->source);
    return with_parameters(pl_format("%s%s", reads_as_family ? "./" : "", spec->source), spec);
}

/* Shortens `text` to its source: what is left when the trailing ",key=value" parts are gone, or
 * sooner if that names a file. */
static void cut_parameters(char *text)
{
    for (char *comma = strrchr(text, ','); comma; comma = strrchr(text, ',')) {
        if (!strchr(comma, '=') || strchr(comma, '/') || access(text, F_OK) == 0)
            return;
        *comma = '\0';
    }
}

static bool parse_parameters(const char *text, pl_spec *spec, pl_error *error)
{
    char *copy = pl_format("%s", text);
    char *rest = NULL;
    bool ok = true;
    for (char *key = strtok_r(copy, ",", &rest); ok && key; key = strtok_r(NULL, ",", &rest)) {
        char *value = key;
        strsep(&value, "=");
        ok = position_of(spec, key) == spec->count
                 ? pl_spec_set(spec, key, value ? value : "", error)
                 : pl_raise(error, PL_EXIT_USAGE, "parameter '%s' is given twice", key);
    }
    free(copy);
    return ok;
}

bool pl_spec_parse(const char *text, pl_spec *spec, pl_error *error)
{
    *spec = (pl_spec){.source = pl_format("%.*s", (int)strcspn(text, ","), text)};
    spec->is_file = !pl_find_family(spec->source);
    if (spec->is_file) {
        free(spec->source);
        spec->source = pl_format("%s", text);
        cut_parameters(spec->source);
    }
    bool ok = spec->source[0] != '\0'
                  ? parse_parameters(text + strlen(spec->source), spec, error)
                  : pl_raise(error, PL_EXIT_USAGE, "'%s' names neither a family nor a file", text);
    if (!ok)
        pl_spec_free(spec);
    return ok;
}

pl_spec pl_spec_copy(const pl_spec *spec)
{
    pl_spec copy = *spec;
    copy.source = spec->source ? pl_format("%s", spec->source) : NULL;
    return copy;
}

void pl_spec_free(pl_spec *spec)
{
    free(spec->source);
    *spec = (pl_spec){0};
}
