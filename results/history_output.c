/* A history's changes as a table for people, and as JSON for programs. */
#include "common/json.h"
#include "common/memory.h"
#include "results/context.h"
#include "results/history.h"

#include <stdlib.h>
#include <string.h>

static const pl_record_view *night(const pl_shift *shift, int64_t place)
{
    return shift->series->nights[place];
}

/* What differs round a step besides the code, as pl_context_differences lists it. */
static json_t *coincidences(const pl_shift *shift)
{
    json_t *others = json_array();
    if (shift->drift)
        return others;
    json_t *differences =
        pl_context_differences(night(shift, shift->good), night(shift, shift->bad));
    for (size_t i = 0; i < json_array_size(differences); i++) {
        json_t *difference = json_array_get(differences, i);
        if (pl_context_is_surroundings(pl_json_get_text(difference, "key")))
            json_array_append(others, difference);
    }
    json_decref(differences);
    return others;
}

static char *note_for(const pl_shift *shift)
{
    pl_text_stream note;
    pl_text_open(&note);
    if (shift->accepted)
        fprintf(note.file, "accepted: %s", shift->accepted);
    else if (shift->in_force)
        fputs("SLOWER", note.file);
    else
        fputs(shift->change < 0 ? "faster" : "past", note.file);
    const char *good = night(shift, shift->good)->commit;
    if (*good && strcmp(good, night(shift, shift->bad)->commit) == 0)
        fputs("; no new commit", note.file);
    json_t *others = coincidences(shift);
    for (size_t i = 0; i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i);
        fprintf(note.file, "%s %s %s → %s", i ? "," : "; coincides with",
                pl_json_get_text(other, "key"), pl_json_get_text(other, "old"),
                pl_json_get_text(other, "new"));
    }
    json_decref(others);
    return pl_text_close(&note);
}

static void add_row(pl_text_table *table, const pl_shift *shift)
{
    pl_table_cell(table, "%s", shift->series->name);
    pl_table_cell(table, "%s", shift->series->device);
    pl_table_cell(table, "%+.1f%%%s", 100 * shift->change, shift->drift ? " drift" : "");
    pl_table_cell(table, "%.10s", night(shift, shift->first)->date);
    pl_table_cell(table, "%.12s", shift->drift ? "" : night(shift, shift->first)->commit);
    pl_table_cell(table, "%.12s..%.12s", night(shift, shift->good)->commit,
                  night(shift, shift->bad)->commit);
    char *note = note_for(shift);
    pl_table_cell(table, "%s", note);
    free(note);
}

void pl_history_print(const pl_history *history, bool red, pl_text_form form, FILE *out)
{
    static const char *const headings[] = {"case",   "device", "change", "since",
                                           "commit", "within", "verdict"};
    pl_text_table table = pl_table_start("llrllll", headings);
    for (int64_t i = 0; i < history->shift_count; i++)
        if (pl_shift_red(&history->shifts[i]) == red)
            add_row(&table, &history->shifts[i]);
    pl_table_finish(&table, form, out);
}

static json_t *shift_json(const pl_shift *shift)
{
    const pl_record_view *first = night(shift, shift->first);
    return json_pack("{ss ss ss sf sf ss ss ss ss sb ss? so}", "name", shift->series->name,
                     "device", first->device, "kind", shift->drift ? "drift" : "step", "change",
                     shift->change, "old_time", shift->before, "commit", first->commit, "date",
                     first->date, "good", night(shift, shift->good)->commit, "bad",
                     night(shift, shift->bad)->commit, "red", pl_shift_red(shift), "accepted",
                     shift->accepted, "context", coincidences(shift));
}

json_t *pl_history_json(const pl_history *history)
{
    json_t *changes = json_array();
    for (int64_t i = 0; i < history->shift_count; i++)
        json_array_append_new(changes, shift_json(&history->shifts[i]));
    return json_pack("{sb sI sI so}", "red", pl_history_red_count(history) > 0, "records",
                     (json_int_t)history->record_count, "series", (json_int_t)history->series_count,
                     "changes", changes);
}
