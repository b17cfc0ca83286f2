/* Reads the selection options and expands them into cases. */
#include "harness/driver/selection.h"

#include "common/json.h"
#include "common/memory.h"
#include "harness/driver/lineup.h"
#include "harness/worker/conform.h"
#include "problems/generate.h"
#include "problems/suite.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <unistd.h>

enum { LOADING_SECONDS = 120 };

typedef struct selector {
    pl_selection *selection;
    bool chosen[PL_MAX_SOLVERS];
    const char *only; /* the solver of a case that was named, else "" */
    const regex_t *filter;
    json_t *sources; /* by the name of a group, so that each name stands for one problem */
} selector;

typedef struct case_parts {
    pl_suite_entry entry;
    char solver[PL_NAME_SIZE];
    const char *problem;
} case_parts;

const char *pl_solver_name(const pl_selection *selection, int solver)
{
    return pl_json_get_text(json_array_get(selection->solvers, solver), "name");
}

char *pl_case_name(const pl_selection *selection, const pl_group *group, int solver,
                   const char *problem)
{
    return pl_format("%s/%s/%s/%s", group->operation->name, pl_solver_name(selection, solver),
                     pl_precision_name(group->precision), problem);
}

pl_request pl_request_for(pl_request_kind kind, const pl_spec *spec)
{
    pl_request request = {.kind = kind, .spec = *spec};
    snprintf(request.source, sizeof request.source, "%s", spec->source);
    return request;
}

static bool validate(const pl_spec *spec, const pl_operation *operation, pl_error *error)
{
    const pl_parameter *tables[4] = {pl_trial_parameters};
    int count = 1;
    if (operation->parameters)
        tables[count++] = operation->parameters;
    if (!spec->is_file)
        tables[count] = pl_find_family(spec->source)->parameters;
    return pl_spec_validate(spec, tables, error);
}

/* Adds the operations that suit a named problem and accept its parameters. */
static bool add_problem(pl_suite *suite, const char *text, pl_link *link, pl_error *error)
{
    /* COLMAP calls its folder "sparse", and a pass on the generated problem would mislead. */
    if (pl_find_family(text) && access(text, F_OK) == 0)
        return pl_raise(error, PL_EXIT_USAGE,
                        "'%s' is both a file here and a family of generated problems; write ./%s "
                        "for the one, or add a parameter for the other",
                        text, text);
    pl_spec spec;
    if (!pl_spec_parse(text, &spec, error))
        return false;
    bool accepted = false;
    for (const pl_operation *const *operation = pl_operations; *operation; operation++)
        accepted = accepted || validate(&spec, *operation, error);
    pl_request request = pl_request_for(PL_INSPECT, &spec);
    json_t *reply = accepted ? pl_link_call(link, &request, INFINITY, error) : NULL;
    if (accepted && !reply && error->code == PL_EXIT_FAILED) {
        error->code = PL_EXIT_MACHINE; /* no solver has run, so none is at fault */
        pl_locate(error, "while loading %s", text);
    }
    const json_t *names = json_object_get(reply, "operations");
    if (reply)
        pl_raise(error, PL_EXIT_USAGE, "no operation suits this problem");
    int64_t before = suite->count;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (validate(&spec, pl_find_operation(name), error)) {
            pl_suite_add(suite, name, PL_F64, &spec, text);
            pl_suite_add(suite, name, PL_F32, &spec, text);
        }
    }
    if (suite->count == before && (reply || !accepted))
        pl_locate(error, "%s", text);
    json_decref(reply);
    pl_spec_free(&spec);
    return suite->count > before;
}

static void add_case(const selector *from, pl_group *group, int index, const char *problem)
{
    const json_t *solver = json_array_get(from->selection->solvers, index);
    const char *operation = group->operation->name;
    const char *precision = pl_precision_name(group->precision);
    bool offered = json_object_get(json_object_get(solver, "operations"), operation);
    /* What a plug-in lacks is counted in plain view; the built-in solvers' scope is documented. */
    if (!from->chosen[index] || (!offered && !json_object_get(solver, "plugin_hash")))
        return;
    char *name = pl_case_name(from->selection, group, index, problem);
    if (from->filter && regexec(from->filter, name, 0, NULL, 0) != 0) {
        free(name);
        return;
    }
    pl_case *added = &group->cases[group->count++];
    *added = (pl_case){.name = name, .solver = index};
    if (!offered || !json_is_true(json_object_get(solver, precision))) {
        added->verdict = pl_verdict_create();
        pl_verdict_skip(added->verdict, "the solver has no %s", offered ? precision : operation);
    }
}

/* Points a suite's file at where it is, or skips its cases. */
static void locate_file(pl_group *group)
{
    char *path = pl_problem_locate(group->spec.source);
    for (int i = 0; !path && i < group->count; i++)
        if (!group->cases[i].verdict) {
            group->cases[i].verdict = pl_verdict_create();
            pl_verdict_skip(group->cases[i].verdict, "the problem's file is missing");
            json_object_set_new(group->cases[i].verdict, "missing",
                                pl_json_text(basename(group->spec.source)));
        }
    if (path) {
        free(group->spec.source);
        group->spec.source = path;
    }
}

static void add_group(const selector *from, const pl_suite_entry *entry, const char *problem)
{
    pl_selection *selection = from->selection;
    int solvers = (int)json_array_size(selection->solvers);
    pl_group group = {.operation = pl_find_operation(entry->operation),
                      .precision = entry->precision,
                      .cases = PL_NEW(pl_case, solvers)};
    for (int i = 0; i < solvers; i++)
        add_case(from, &group, i, problem);
    if (group.count == 0) {
        free(group.cases);
        return;
    }
    group.spec = pl_spec_copy(&entry->spec);
    if (group.spec.is_file && selection->suite)
        locate_file(&group);
    PL_RESERVE(selection->groups, selection->capacity, selection->count + 1);
    selection->groups[selection->count++] = group;
    selection->case_count += group.count;
}

/* In a user's own suite, a mistyped name must not turn into a skip and a green run. A bare word may
 * be a mistyped family, so it is never allowed to be missing. */
static bool check_source(const pl_selection *selection, const pl_suite_entry *entry,
                         pl_error *error)
{
    bool allowed = selection->options->allow_missing && strpbrk(entry->spec.source, "./");
    if (!selection->suite || !entry->spec.is_file || entry->built_in || allowed)
        return true;
    char *path = pl_problem_locate(entry->spec.source);
    bool found = path != NULL;
    free(path);
    return found || pl_raise(error, PL_EXIT_USAGE,
                             "'%s' is neither a family (see 'plumbline list --parameters') nor a "
                             "file beside the suite or under $PLUMBLINE_DATA; for public problems, "
                             "run 'plumbline fetch --suite %s'",
                             entry->spec.source, selection->suite);
}

static bool add_entry(const selector *from, const pl_suite_entry *entry, pl_error *error)
{
    const pl_operation *operation = pl_find_operation(entry->operation);
    if (!operation)
        return pl_raise(error, PL_EXIT_USAGE, "there is no operation '%s'", entry->operation);
    if (!check_source(from->selection, entry, error) || !validate(&entry->spec, operation, error))
        return false;
    char *problem = pl_spec_name(&entry->spec);
    char *key = pl_format("%s/%s/%d/%s", entry->operation, from->only, entry->precision, problem);
    const char *earlier = json_string_value(json_object_get(from->sources, key));
    bool clear = !earlier || strcmp(earlier, entry->spec.source) == 0 ||
                 pl_raise(error, PL_EXIT_USAGE, "%s and %s would both be named '%s'; rename one",
                          earlier, entry->spec.source, problem);
    if (!earlier) {
        json_object_set_new_nocheck(from->sources, key, json_string_nocheck(entry->spec.source));
        add_group(from, entry, problem);
    }
    free(key);
    free(problem);
    return clear;
}

/* Whether the text reads "operation/solver/precision/problem", and is no file's path. */
static bool names_a_case(const char *text, case_parts *parts)
{
    char precision[sizeof "f64"];
    int length = 0;
    pl_error unused;
    sscanf(text, "%31[^/]/%63[^/]/%3[^/]/%n", parts->entry.operation, parts->solver, precision,
           &length);
    parts->problem = text + length;
    return length > 0 && pl_find_operation(parts->entry.operation) &&
           pl_precision_parse(precision, &parts->entry.precision, &unused) &&
           access(text, F_OK) != 0;
}

static bool add_named_case(const selector *from, case_parts *parts, pl_purpose purpose,
                           pl_error *error)
{
    selector single = {from->selection, {false}, parts->solver, from->filter, from->sources};
    pl_selection_options options = *from->selection->options;
    options.solvers = parts->solver;
    bool added =
        pl_choose_solvers(from->selection->solvers, &options, purpose, single.chosen, error) &&
        pl_spec_parse(parts->problem, &parts->entry.spec, error) &&
        add_entry(&single, &parts->entry, error);
    pl_spec_free(&parts->entry.spec);
    return added;
}

static bool add_operand(const selector *from, const char *text, pl_purpose purpose, pl_link *link,
                        pl_suite *suite, pl_error *error)
{
    case_parts parts = {0};
    if (!names_a_case(text, &parts))
        return add_problem(suite, text, link, error);
    return add_named_case(from, &parts, purpose, error) || pl_locate(error, "%s", text);
}

static bool gather_entries(const selector *from, pl_purpose purpose, pl_link *link, pl_suite *suite,
                           pl_error *error)
{
    pl_selection *selection = from->selection;
    const pl_selection_options *options = selection->options;
    if (options->problems.count > 0 && options->suite)
        return pl_raise(error, PL_EXIT_USAGE, "give either problems or --suite, not both");
    for (int i = 0; i < options->problems.count; i++)
        if (!add_operand(from, options->problems.items[i], purpose, link, suite, error))
            return false;
    if (options->problems.count > 0)
        return true;
    const char *usual = purpose == PL_TO_BENCH ? "nightly" : "conformance";
    selection->suite = options->suite ? options->suite : usual;
    return pl_suite_load(selection->suite, suite, error);
}

static bool expand(selector *from, pl_purpose purpose, pl_link *link, pl_error *error)
{
    pl_selection *selection = from->selection;
    pl_suite suite = {0};
    bool done =
        pl_choose_solvers(selection->solvers, selection->options, purpose, from->chosen, error) &&
        gather_entries(from, purpose, link, &suite, error);
    for (int64_t i = 0; done && i < suite.count; i++)
        done = add_entry(from, &suite.entries[i], error) ||
               pl_locate(error, "%s", suite.entries[i].origin);
    selection->max_jobs = suite.max_jobs;
    pl_suite_free(&suite);
    return done && (selection->count > 0 ||
                    pl_raise(error, PL_EXIT_USAGE,
                             "the selection matches no case; 'plumbline list' shows their names"));
}

bool pl_select(pl_selection *selection, const pl_selection_options *options, pl_purpose purpose,
               pl_link *link, pl_error *error)
{
    *selection = (pl_selection){.options = options};
    json_t *reply =
        pl_link_call(link, &(pl_request){.kind = PL_LIST_SOLVERS}, LOADING_SECONDS, error);
    if (!reply && error->code == PL_EXIT_FAILED) {
        error->code = options->worker.plugins.count ? PL_EXIT_USAGE : PL_EXIT_MACHINE;
        return pl_locate(error, "while loading the solvers");
    }
    if (!reply)
        return false;
    selection->solvers = json_incref(json_object_get(reply, "solvers"));
    json_decref(reply);

    regex_t filter;
    int problem = options->filter ? regcomp(&filter, options->filter, REG_EXTENDED | REG_NOSUB) : 0;
    if (problem) {
        char cause[128];
        regerror(problem, &filter, cause, sizeof cause);
        return pl_raise(error, PL_EXIT_USAGE, "--filter: '%s': %s", options->filter, cause);
    }
    selector from = {selection, {false}, "", options->filter ? &filter : NULL, json_object()};
    bool done = expand(&from, purpose, link, error);
    json_decref(from.sources);
    if (options->filter)
        regfree(&filter);
    return done;
}

void pl_group_free(pl_group *group)
{
    for (int i = 0; i < group->count; i++) {
        free(group->cases[i].name);
        free(group->cases[i].dump);
        json_decref(group->cases[i].verdict);
        json_decref(group->cases[i].row);
    }
    free(group->cases);
    pl_spec_free(&group->spec);
}

void pl_selection_free(pl_selection *selection)
{
    for (int64_t g = 0; g < selection->count; g++)
        pl_group_free(&selection->groups[g]);
    free(selection->groups);
    json_decref(selection->solvers);
}
