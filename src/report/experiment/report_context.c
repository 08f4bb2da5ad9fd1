#include "report/experiment/report_context.h"

#include "report/summary/notes.h"

#include <ctype.h>

bool report_select(const struct report_context *report, const char *sql, struct table *rows,
                   struct error *error) {
    return database_select(report->database, sql, VALUES(value_integer(report->id)), rows, error);
}

struct string_view get_text_value(const struct table *table, size_t row, const char *column) {
    const struct value value = table_find(table, row, column);
    return value.type == VALUE_TEXT ? value.text : make_string_view("");
}

bool has_other_value(const struct table *table, const char *column, double trivial_value) {
    for (size_t row = 0; row < table_get_row_count(table); row++) {
        const double value = table_get_number(table, row, column);
        if (!isnan(value) && value != trivial_value)
            return true;
    }
    return false;
}

void add_value_in_unit(struct table *table, enum axis_unit unit, double value) {
    table_add(table, isnan(value) ? value_null() : value_string(format_in_unit(unit, value).text));
}

void add_section_heading(const struct report_context *report, const char *title) {
    document_add_heading(report->document, report->level, "%s", title);
}

/* The text of note `row` if it is in `section`, and otherwise an empty string. */
static struct string_view get_note(const struct report_context *report, size_t row,
                                   const char *section) {
    return string_view_matches_name(get_text_value(report->notes, row, "section"), section)
               ? get_text_value(report->notes, row, "text")
               : make_string_view("");
}

void write_stored_verdict(const struct report_context *report) {
    const struct string_view verdict = get_note(report, 0, SECTION_VERDICT);
    document_add_verdict(report->document, "%.*s", FULL_TEXT_ARGS(verdict));
}

/* Appends a summary's `clause` with a capital letter, unless it starts with an identifier, and a
 * full stop, unless it ends in punctuation. */
static void append_as_sentence(struct document *document, struct string_view clause) {
    struct string_view rest = clause;
    const struct string_view first_word = string_view_next_token(&rest, ' ');
    const bool is_identifier = memchr(first_word.data, '_', first_word.size);
    const char first = clause.data[0];
    document_append(document, "%c%.*s%s", is_identifier ? first : toupper((unsigned char)first),
                    (int)clause.size - 1, clause.data + 1,
                    strchr(".:", clause.data[clause.size - 1]) ? "" : ".");
}

static void write_next_steps(const struct report_context *report) {
    struct document *document = report->document;
    bool follows_command = false;
    for (size_t row = 0; row < table_get_row_count(report->notes); row++) {
        const struct string_view text = get_note(report, row, LABEL_NEXT);
        if (!text.size)
            continue;
        const bool is_command = table_get_number(report->notes, row, "is_command") > 0;
        if (!is_command) {
            document_add_paragraph(document, "%s", "");
            append_as_sentence(document, text);
        } else if (follows_command) {
            document_append(document, "\n%.*s", FULL_TEXT_ARGS(text));
        } else {
            document_add_command(document, "%.*s", FULL_TEXT_ARGS(text));
        }
        follows_command = is_command;
    }
}

void write_advice_sections(const struct report_context *report) {
    struct document *document = report->document;
    write_next_steps(report);
    add_section_heading(report, "Caveats");
    for (size_t row = 0; row < table_get_row_count(report->notes); row++) {
        const struct string_view caveat = get_note(report, row, LABEL_CAVEATS);
        if (!caveat.size)
            continue;
        document_add_item(document, "%s", "");
        append_as_sentence(document, caveat);
    }
    const struct string_view not_modelled = get_text_value(report->experiment, 0, "not_modelled");
    if (not_modelled.size && !table_get_row_count(report->notes))
        document_add_item(document, "Not modelled: %.*s.", FULL_TEXT_ARGS(not_modelled));
    for (struct string_view rest = get_text_value(report->experiment, 0, "warnings"); rest.size;) {
        const struct string_view warning = string_view_next_token(&rest, '\n');
        document_add_item(document, "Warning: %.*s", FULL_TEXT_ARGS(warning));
    }
    add_section_heading(report, "Findings");
}

void write_stored_assumptions(const struct report_context *report) {
    add_section_heading(report, "Assumptions");
    for (size_t row = 0; row < table_get_row_count(report->notes); row++) {
        const struct string_view text = get_note(report, row, LABEL_ASSUMED);
        if (text.size)
            document_add_item(report->document, "%.*s", FULL_TEXT_ARGS(text));
    }
}

struct axis make_time_axis(const struct report_context *report) {
    const double start_time = table_get_number(report->experiment, 0, "start_time");
    return start_time > 0 ? (struct axis){"date", AXIS_SECONDS, .epoch_seconds = start_time}
                          : (struct axis){"time since trace start", AXIS_SECONDS};
}

void write_truncation_note(const struct report_context *report, const struct table *table,
                           size_t total_count, const char *view) {
    if (total_count > table_get_row_count(table))
        document_add_paragraph(report->document,
                               "These are the first %zu of %s rows. The database's view %s has "
                               "all, under experiment %lld.",
                               table_get_row_count(table), format_count((double)total_count).text,
                               view, (long long)report->id);
}
