#include "report/experiment/group_section.h"

#include "report/chart/chart.h"
#include "util/array.h"

#include <stdio.h>

constexpr size_t MAX_BARS = 36;
constexpr size_t MAX_GROUPS_PER_DIMENSION = 16;

static void draw_waits(struct document *document, const struct table *rows, const char *dimension,
                       const char *figure_name, const char *dimension_title) {
    struct short_string labels[MAX_BARS];
    const char *names[MAX_BARS];
    double replayed[MAX_BARS];
    double recorded[MAX_BARS];
    size_t count = 0;
    bool has_waits = false;
    bool has_recorded = false;
    for (size_t row = 0; row < table_get_row_count(rows) && count < MAX_BARS; row++) {
        if (!string_view_matches_name(get_text_value(rows, row, "dimension"), dimension))
            continue;
        const struct string_view name = get_text_value(rows, row, "name");
        snprintf(labels[count].text, sizeof labels[count].text, "%.*s", STRING_VIEW_ARGS(name));
        names[count] = name.size ? labels[count].text : "(not given)";
        replayed[count] = table_get_number(rows, row, "wait_p95");
        recorded[count] = table_get_number(rows, row, "recorded_wait_p95");
        has_waits |= replayed[count] > 0 || recorded[count] > 0;
        has_recorded |= !isnan(recorded[count++]);
    }
    char title[96];
    const int size = snprintf(title, sizeof title, "95th-percentile wait by %s", dimension_title);
    if (count == MAX_BARS)
        snprintf(title + size, sizeof title - (size_t)size, ", for the first %zu", count);
    const struct series series[] = {{has_recorded ? "replayed" : nullptr, count, .y = replayed},
                                    {"recorded", count, .y = recorded}};
    const struct chart chart = {title,
                                {dimension_title, .names = names, .name_count = count},
                                {"wait", AXIS_SECONDS},
                                .series = series,
                                .series_count = 1 + has_recorded};
    if (has_waits)
        draw_bar_chart(document_add_figure(document, figure_name, title), &chart);
}

static const struct group_column {
    const char *name, *title;
    enum axis_unit unit;
    double trivial_value; /* the column is omitted if it has no other value */
} columns[] = {{"tasks", "tasks", AXIS_COUNT, NAN},
               {"hit_rate", "hit rate", AXIS_FRACTION, 1},
               {"wait_mean", "mean wait", AXIS_SECONDS, NAN},
               {"recorded_wait_mean", "recorded", AXIS_SECONDS, NAN},
               {"wait_p95", "95th percentile", AXIS_SECONDS, NAN},
               {"recorded_wait_p95", "recorded", AXIS_SECONDS, NAN},
               {"wait_max", "longest", AXIS_SECONDS, NAN}};

/* The most groups that the table lists of the dimension of `row`. */
static double get_max_group_count(const struct table *rows, size_t row) {
    return string_view_matches_name(get_text_value(rows, row, "dimension"), "month")
               ? MAX_TABLE_ROWS
               : MAX_GROUPS_PER_DIMENSION;
}

static void write_table(const struct report_context *report, const struct table *rows) {
    const size_t row_count = table_get_row_count(rows);
    struct table *table = document_add_table(report->document);
    bool is_shown[COUNT_OF(columns)];
    table_add_column(table, "by");
    table_add_column(table, "group");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        is_shown[i] = has_other_value(rows, columns[i].name, columns[i].trivial_value);
        if (is_shown[i])
            table_add_column(table, columns[i].title);
    }
    for (size_t row = 0; row < row_count; row++) {
        if (table_get_number(rows, row, "size_rank") > get_max_group_count(rows, row))
            continue;
        const struct value name = table_find(rows, row, "name");
        table_add(table, table_find(rows, row, "dimension"));
        table_add(table, name.type == VALUE_NULL ? value_string("(not given)") : name);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            if (is_shown[i])
                add_value_in_unit(table, columns[i].unit,
                                  table_get_number(rows, row, columns[i].name));
    }
    if (table_get_row_count(table) < row_count)
        document_add_paragraph(report->document,
                               "The table omits the %s groups with the fewest tasks. The "
                               "database's view group_results has all, under experiment %lld.",
                               format_count((double)(row_count - table_get_row_count(table))).text,
                               (long long)report->id);
}

bool write_group_section(const struct report_context *report, struct error *error) {
    struct table rows = {};
    const bool ok = report_select(
        report,
        "SELECT *, row_number() OVER (PARTITION BY dimension ORDER BY tasks DESC, position) AS "
        "size_rank FROM group_results WHERE experiment = ?1 AND dimension IN (SELECT dimension "
        "FROM "
        "group_results WHERE experiment = ?1 GROUP BY dimension HAVING count(*) > 1) "
        "ORDER BY position",
        &rows, error);
    if (ok) {
        add_section_heading(report, "Groups of tasks");
        draw_waits(report->document, &rows, "partition", "partition-waits", "partition");
        draw_waits(report->document, &rows, "job_size", "job-size-waits", "job size in cores");
        draw_waits(report->document, &rows, "month", "month-waits", "month");
        write_table(report, &rows);
    }
    table_destroy(&rows);
    return ok;
}
