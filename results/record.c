/* Makes, saves and loads the JSON of a record. */
#include "results/record.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/output.h"
#include "results/statistics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Far more than any timer resolves, and few enough that 0.1 is not written with 17 digits. */
enum { SAVED_DIGITS = 9 };

static json_t *now(void)
{
    time_t seconds = time(NULL);
    struct tm utc;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &utc));
    return json_string(text);
}

json_t *pl_record_create(json_t *context)
{
    json_t *head = json_pack("{s:i, s:o}", "plumbline_format", PL_RECORD_FORMAT, "date", now());
    json_object_update_missing(head, context);
    json_decref(context);
    return json_pack("{s:o, s:[], s:[]}", "context", head, "benchmarks", "checks");
}

static double median_of(const json_t *samples)
{
    int64_t count = (int64_t)json_array_size(samples);
    double *times = PL_NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        times[i] = json_number_value(json_array_get(samples, i));
    double median = pl_median(times, count);
    free(times);
    return median;
}

json_t *pl_record_row(const char *name, json_t *samples)
{
    double median = median_of(samples);
    json_t *row = json_object();
    json_object_set_new(row, "name", pl_json_text(name));
    json_object_set_new(row, "run_name", pl_json_text(name));
    json_object_set_new(row, "run_type", json_string("iteration"));
    json_object_set_new(row, "iterations", json_integer((json_int_t)json_array_size(samples)));
    json_object_set_new(row, "real_time", pl_json_number(median));
    json_object_set_new(row, "cpu_time", pl_json_number(median));
    json_object_set_new(row, "time_unit", json_string("ms"));
    json_object_set_new(row, "samples", samples);
    return row;
}

static bool write_value(const json_t *value, size_t layout, FILE *out)
{
    return json_dumpf(value, out, layout | JSON_ENCODE_ANY | JSON_REAL_PRECISION(SAVED_DIGITS)) ==
           0;
}

/* One case a line keeps the file small, and lets grep and diff work on it. */
static bool write_list(const json_t *record, const char *key, FILE *out)
{
    const json_t *list = json_object_get(record, key);
    bool written = true;
    fprintf(out, ",\n\"%s\": [", key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        fputs(i ? ",\n" : "\n", out);
        written = written && write_value(json_array_get(list, i), JSON_COMPACT, out);
    }
    fputs("\n]", out);
    return written;
}

bool pl_record_save(const json_t *record, const char *path, pl_error *error)
{
    pl_text_stream text;
    pl_text_open(&text);
    fputs("{\n\"context\": ", text.file);
    bool encoded = write_value(json_object_get(record, "context"), JSON_INDENT(2), text.file) &&
                   write_list(record, "benchmarks", text.file) &&
                   write_list(record, "checks", text.file);
    fputs("\n}\n", text.file);
    char *bytes = pl_text_close(&text);
    pl_output output = {0};
    bool opened = encoded
                      ? pl_output_open(&output, path, error)
                      : pl_raise(error, PL_EXIT_MACHINE, "%s: the record cannot be encoded", path);
    if (opened)
        fputs(bytes, output.file);
    free(bytes);
    return opened && pl_output_commit(&output, error);
}

static bool check_outline(const json_t *record, pl_error *error)
{
    const json_t *format = json_object_get(json_object_get(record, "context"), "plumbline_format");
    if (format && !json_is_integer(format))
        return pl_raise(error, PL_EXIT_USAGE, "\"plumbline_format\" is not a whole number");
    if (json_integer_value(format) > PL_RECORD_FORMAT)
        return pl_raise(error, PL_EXIT_USAGE,
                        "the record has format %lld, and this Plumbline reads up to %d; upgrade it",
                        json_integer_value(format), PL_RECORD_FORMAT);
    if (!json_is_array(json_object_get(record, "benchmarks")))
        return pl_raise(error, PL_EXIT_USAGE, "not a record: it has no list of \"benchmarks\"");
    const json_t *checks = json_object_get(record, "checks");
    if (checks && !json_is_array(checks))
        return pl_raise(error, PL_EXIT_USAGE, "damaged record: \"checks\" is not a list");
    return true;
}

/* Up to the first zero byte, which no JSON has; NULL if it cannot be read. */
static char *read_text(const char *path, size_t *length, pl_error *error)
{
    FILE *file = fopen(path, "re");
    size_t capacity = 1;
    char *text = PL_NEW(char, 1);
    ssize_t count = file ? getdelim(&text, &capacity, '\0', file) : 0;
    *length = count > 0 ? (size_t)count : 0;
    text[*length] = '\0';
    if (!file || (count < 0 && !feof(file))) {
        pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
        free(text);
        text = NULL;
    }
    if (file)
        fclose(file);
    return text;
}

/* Most of a record is samples, and parsing a number costs far more than passing over it. Line ends
 * stay, so that messages name the right line. Returns the new length. */
static size_t empty_samples(char *text, size_t length)
{
    static const char key[] = "samples\":"; /* ends "values_samples" too */
    char *to = text, *from = text, *end = text + length;
    for (char *found; (found = strstr(from, key));) {
        char *numbers = found + strlen(key);
        numbers += strspn(numbers, " [");
        to = (char *)memmove(to, from, numbers - from) + (numbers - from);
        from = numbers;
        size_t span = numbers[-1] == '[' ? strspn(numbers, "0123456789.,eE+- \t\r\n") : 0;
        for (; numbers[span] == ']' && from < numbers + span; from++)
            if (*from == '\n')
                *to++ = '\n';
    }
    memmove(to, from, end - from);
    return (to - text) + (end - from);
}

/* The length of the string, or else of the word or other character, at the start of `text`. */
static size_t token_length(const char *text)
{
    size_t length = 1;
    if (*text != '"')
        return length + (strchr("-NI", *text) ? strspn(text + 1, "NaInfity") : 0);
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

/* Google Benchmark writes these words, which JSON lacks: for one, as the variation of a counter
 * that is always 0. */
static json_t *parse_with_nulls(const char *text, json_error_t *fault)
{
    static const char *const words[] = {"NaN", "-NaN", "Infinity", "-Infinity"};
    pl_text_stream strict;
    pl_text_open(&strict);
    for (size_t length; *text; text += length) {
        length = token_length(text);
        bool is_word = false;
        for (int i = 0; i < PL_COUNT(words); i++)
            is_word |= length == strlen(words[i]) && strncmp(text, words[i], length) == 0;
        fwrite(is_word ? "null" : text, 1, is_word ? strlen("null") : length, strict.file);
    }
    char *bytes = pl_text_close(&strict);
    json_t *record = json_loads(bytes, 0, fault);
    free(bytes);
    return record;
}

static json_t *load(const char *path, bool with_samples, pl_error *error)
{
    size_t length = 0;
    char *text = read_text(path, &length, error);
    if (!text)
        return NULL;
    length = with_samples ? length : empty_samples(text, length);
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* of byte order */
    json_error_t fault;
    json_t *record = json_loadb(text + mark, length - mark, 0, &fault);
    text[length] = '\0';
    if (!record && strlen(text) == length)
        record = parse_with_nulls(text + mark, &fault);
    free(text);
    if (!record)
        pl_raise(error, PL_EXIT_USAGE, "%s:%d: damaged record: %s", path, fault.line, fault.text);
    else if (check_outline(record, error) || pl_locate(error, "%s", path))
        return record;
    json_decref(record);
    return NULL;
}

json_t *pl_record_load(const char *path, pl_error *error)
{
    return load(path, true, error);
}

json_t *pl_record_load_medians(const char *path, pl_error *error)
{
    return load(path, false, error);
}
