#include "report/experiment/calibration_section.h"

#include "report/chart/chart.h"
#include "report/summary/calibration.h"
#include "util/array.h"

#include <stdio.h>

enum wait_series {
    SERIES_RECORDED,
    SERIES_REPLAYED,
    SERIES_UNCALIBRATED,
    SERIES_HELD_OUT,
    SERIES_COUNT
};

/* The 95th-percentile waits of the groups of one dimension. */
struct wait_plot {
    size_t count;
    struct short_string *labels;
    const char **names;
    double *values[SERIES_COUNT];
};

static void add_group(struct wait_plot *plot, const struct table *waits, size_t row) {
    const size_t index = plot->count++;
    snprintf(plot->labels[index].text, sizeof plot->labels[index].text, "%.*s",
             STRING_VIEW_ARGS(get_text_value(waits, row, "name")));
    plot->names[index] = plot->labels[index].text;
    plot->values[SERIES_RECORDED][index] = table_get_number(waits, row, "recorded_p95");
    plot->values[SERIES_REPLAYED][index] = table_get_number(waits, row, "replayed_p95");
    plot->values[SERIES_UNCALIBRATED][index] = table_get_number(waits, row, "uncalibrated_p95");
    plot->values[SERIES_HELD_OUT][index] = NAN;
}

static void set_held_out_value(const struct wait_plot *plot, const struct table *waits,
                               size_t row) {
    for (size_t i = 0; i < plot->count; i++)
        if (string_view_equals(make_string_view(plot->names[i]),
                               get_text_value(waits, row, "name")))
            plot->values[SERIES_HELD_OUT][i] = table_get_number(waits, row, "replayed_p95");
}

/* Months show the whole log, and job sizes only the held-out half. */
static void draw_plot(struct document *document, const struct wait_plot *plot, bool is_by_month) {
    const struct series series[] = {
        {"recorded", plot->count, .y = plot->values[SERIES_RECORDED]},
        {is_by_month ? "fitted to all" : "fitted to first half", plot->count,
         .y = plot->values[SERIES_REPLAYED]},
        {"uncalibrated", plot->count, .y = plot->values[SERIES_UNCALIBRATED]},
        {"fitted to first half", plot->count, .y = plot->values[SERIES_HELD_OUT], .dashed = true}};
    const struct chart chart = {is_by_month ? "Recorded and replayed waits by month"
                                            : "Recorded and replayed waits by job size, held out",
                                {is_by_month ? "month of submission" : "job size",
                                 .names = plot->names, .name_count = plot->count},
                                {"95th-percentile wait", AXIS_SECONDS, .from_zero = true},
                                .series = series,
                                .series_count = is_by_month ? SERIES_COUNT : SERIES_HELD_OUT};
    if (is_by_month)
        draw_line_chart(document_add_figure(document, "calibration-month", chart.title), &chart);
    else
        draw_bar_chart(document_add_figure(document, "calibration-job-size", chart.title), &chart);
}

static bool draw_waits(struct document *document, const struct calibration *calibration,
                       bool is_by_month, struct error *error) {
    const struct table *waits = &calibration->waits;
    const size_t row_count = table_get_row_count(waits);
    const char *dimension = is_by_month ? "month" : "job_size";
    struct wait_plot plot = {};
    bool ok = ARRAY_NEW(plot.labels, row_count) && ARRAY_NEW(plot.names, row_count);
    for (enum wait_series i = 0; ok && i < SERIES_COUNT; i++)
        ok = ARRAY_NEW(plot.values[i], row_count);
    for (size_t row = 0; ok && row < row_count; row++) {
        if (is_wait_row_selected(calibration, row, is_by_month ? SAMPLE_FITTED : SAMPLE_HELD_OUT,
                                 dimension))
            add_group(&plot, waits, row);
        else if (is_wait_row_selected(calibration, row, SAMPLE_HELD_OUT, dimension))
            set_held_out_value(&plot, waits, row);
    }
    if (plot.count > 1)
        draw_plot(document, &plot, is_by_month);
    for (enum wait_series i = 0; i < SERIES_COUNT; i++)
        free(plot.values[i]);
    free(plot.labels);
    free((void *)plot.names);
    return ok || fail_memory(error);
}

bool write_calibration_section(const struct report_context *report, struct error *error) {
    struct calibration calibration = {};
    bool ok = load_calibration(&calibration, report->database, report->id, error);
    if (ok && calibration_exists(&calibration)) {
        add_section_heading(report, "Calibration");
        /* The findings of `plan calibrate` already have the fit. */
        if (!string_view_matches_name(get_text_value(report->experiment, 0, "kind"), "calibrate"))
            write_calibration_note(report->document, &calibration);
        write_wait_table(report->document, &calibration, DIMENSION_ALL);
        ok = draw_waits(report->document, &calibration, true, error) &&
             draw_waits(report->document, &calibration, false, error);
    }
    calibration_destroy(&calibration);
    return ok;
}
