/* What the writers of a report's parts share: one stored experiment, read through the database's
 * public views, and the document to add to. */
#ifndef PLAN_REPORT_EXPERIMENT_REPORT_CONTEXT_H
#define PLAN_REPORT_EXPERIMENT_REPORT_CONTEXT_H

#include "report/document/document.h"
#include "report/summary/terms.h"
#include "store/database.h"

struct report_context {
    struct database *database;
    struct document *document;
    const enum metric_id *metrics; /* those of --metric, if any */
    size_t metric_count;
    int level; /* of the section headings */
    int64_t id;
    const struct table *experiment; /* its one row of `experiments` */
    const struct table *notes;      /* its rows of `notes`; none in a version 0.1 database */
};

/* Writes the sections of one kind of experiment, after the heading "Recommendation": a verdict,
 * then write_advice_sections, then findings, figures and tables. */
typedef bool report_writer(const struct report_context *report, struct error *error);

/* Runs `sql`, whose ?1 is the experiment's ID, into the empty table `rows`. */
bool report_select(const struct report_context *report, const char *sql, struct table *rows,
                   struct error *error);

/* The text in `row` under `column`; empty if the value is not text. */
struct string_view get_text_value(const struct table *table, size_t row, const char *column);

/* Whether `column` of `table` has a number other than `trivial_value`. */
bool has_other_value(const struct table *table, const char *column, double trivial_value);

/* Adds `value`, formatted in `unit`, or an empty cell for NaN. */
void add_value_in_unit(struct table *table, enum axis_unit unit, double value);

void add_section_heading(const struct report_context *report, const char *title);

/* Adds the verdict that the command printed, if it was stored. */
void write_stored_verdict(const struct report_context *report);

/* Adds the command's recommendations, its caveats and warnings, and the heading "Findings". */
void write_advice_sections(const struct report_context *report);

/* Adds a section with the assumptions that the command printed. */
void write_stored_assumptions(const struct report_context *report);

/* An axis of the time since trace start, or of calendar dates if the trace has them. */
struct axis make_time_axis(const struct report_context *report);

/* Adds a paragraph if `table` has fewer rows than the `total_count` in the database's `view`. */
void write_truncation_note(const struct report_context *report, const struct table *table,
                           size_t total_count, const char *view);

constexpr uint32_t MAX_TABLE_ROWS = 120;

#endif
