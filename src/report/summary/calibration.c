#include "report/summary/calibration.h"

#include "report/render/table.h"
#include "report/summary/terms.h"
#include "util/array.h"

#include <stdio.h>

static bool has_text(const struct table *table, size_t row, const char *column, const char *text) {
    const struct value value = table_find(table, row, column);
    return value.type == VALUE_TEXT && string_view_equals(value.text, make_string_view(text));
}

bool is_wait_row_selected(const struct calibration *calibration, size_t row, const char *sample,
                          const char *dimension) {
    return has_text(&calibration->waits, row, "sample", sample) &&
           has_text(&calibration->waits, row, "dimension", dimension);
}

static bool is_tested(const struct calibration *calibration) {
    return !isnan(calibration_get_number(calibration, "held_out_error"));
}

static void write_parameters(struct document *document, const struct calibration *calibration,
                             const char *capacity_column, const char *order_column) {
    const struct value order = table_find(&calibration->fit, 0, order_column);
    document_append(document, "%s of the capacity is usable",
                    format_percent(calibration_get_number(calibration, capacity_column)).text);
    if (order.type == VALUE_TEXT)
        document_append(document, ", and the queue order is %.*s", STRING_VIEW_ARGS(order.text));
}

static void write_held_out_ratios(struct document *document,
                                  const struct calibration *calibration) {
    document_append(document, "%s times the recorded mean wait and %s times the 95th percentile",
                    format_amount(calibration_get_number(calibration, "held_out_mean_ratio")).text,
                    format_amount(calibration_get_number(calibration, "held_out_p95_ratio")).text);
}

void write_calibration_note(struct document *document, const struct calibration *calibration) {
    if (!calibration_exists(calibration))
        return;
    document_add_label(document, LABEL_CALIBRATION);
    write_parameters(document, calibration, "usable_capacity", "queue_order");
    if (!is_tested(calibration))
        return;
    document_add_sentence(document, "a fit to the log's first half predicts, for the second, ");
    document_set_sentence_omission(document, OMIT_FIRST, "the held-out test");
    write_held_out_ratios(document, calibration);
}

bool is_replay_optimistic(const struct calibration *calibration) {
    return calibration_get_number(calibration, "held_out_mean_ratio") *
               calibration_get_number(calibration, "held_out_p95_ratio") <
           1;
}

void append_held_out_error(struct document *document, const struct calibration *calibration,
                           bool has_range) {
    if (!is_tested(calibration) || !document->root.first_child)
        return;
    struct buffer *verdict = &document->root.first_child->text;
    const bool is_poor = calibration_is_poor(calibration);
    /* A verdict has at most two sentences. */
    const bool extends_sentence = !verdict->failed && strstr(buffer_string(verdict), ". ");
    verdict->size -= extends_sentence;
    buffer_printf(verdict, "%s calibration %s a held-out error of %sx in waits",
                  extends_sentence ? "; the" : " The", is_poor ? "is poor, with" : "has",
                  format_amount(calibration_get_number(calibration, "held_out_error")).text);
    buffer_add_string(
        verdict, !is_poor || has_range ? "."
                 : calibration_get_number(calibration, "usable_capacity") < 1
                     ? ", so this is one end of a range, and --calibration off gives the other."
                 : is_replay_optimistic(calibration) ? ", so real waits may be much longer."
                                                     : ", so real waits may be much shorter.");
}

bool is_fitted_to_peak(const struct calibration *calibration) {
    return has_text(&calibration->fit, 0, "machine", "peak");
}

void write_calibration_caveats(struct document *document, const struct calibration *calibration) {
    if (is_fitted_to_peak(calibration))
        document_add_sentence(
            document,
            "the log does not describe its machine, so the fit used its peak allocation of %s "
            "cores as one pool; 'plan calibrate --fleet TODAY' fits the real nodes",
            format_amount(calibration_get_number(calibration, "cores")).text);
}

static void add_wait_cell(struct table *table, const struct table *waits, size_t row,
                          const char *prefix) {
    static const char *const statistics[] = {"mean", "p50", "p95"};
    struct buffer text = {};
    for (size_t i = 0; i < COUNT_OF(statistics); i++) {
        char column[32];
        snprintf(column, sizeof column, "%s_%s", prefix, statistics[i]);
        buffer_printf(&text, "%s%s", i ? " / " : "",
                      format_seconds(table_get_number(waits, row, column)).text);
    }
    table_add(table, value_text(buffer_text(&text)));
    table->failed |= text.failed;
    buffer_destroy(&text);
}

void write_wait_table(struct document *document, const struct calibration *calibration,
                      const char *dimension) {
    const struct table *waits = &calibration->waits;
    const bool is_total = strcmp(dimension, DIMENSION_ALL) == 0;
    struct table *table = document_add_table(document);
    document_set_block_omission(document, is_total ? OMIT_NEVER : OMIT_FIRST, "waits by group");
    table_add_column(table, "sample");
    table_add_column(table, is_total ? "waits" : dimension);
    table_add_column(table, "jobs");
    table_add_column(table, is_total ? "mean / median / p95" : "recorded mean / median / p95");
    if (!is_total)
        table_add_column(table, "replayed mean / median / p95");
    for (size_t row = 0; row < table_get_row_count(waits); row++) {
        static const char *const sources[] = {"recorded", "replayed", "uncalibrated"};
        const bool is_held_out = is_wait_row_selected(calibration, row, SAMPLE_HELD_OUT, dimension);
        if (!is_held_out && !is_wait_row_selected(calibration, row, SAMPLE_FITTED, dimension))
            continue;
        for (size_t i = 0; i < (is_total ? COUNT_OF(sources) : 1); i++) {
            table_add(table, value_string(is_held_out ? "held out" : "in sample"));
            table_add(table, is_total ? value_string(sources[i]) : table_find(waits, row, "name"));
            table_add(table, value_string(format_count(table_get_number(waits, row, "jobs")).text));
            add_wait_cell(table, waits, row, sources[i]);
        }
        if (!is_total)
            add_wait_cell(table, waits, row, "replayed");
    }
}

void write_calibration_summary(struct document *document, const struct calibration *calibration) {
    document_add_verdict(document, "The fit is %s: on jobs that it has not seen, the replay has ",
                         calibration_is_poor(calibration) ? "poor" : "within 2x");
    write_held_out_ratios(document, calibration);
    document_append(document, ".");
    document_add_label(document, "Fitted");
    document_append(document, "to the whole log, on %s cores: ",
                    format_amount(calibration_get_number(calibration, "cores")).text);
    write_parameters(document, calibration, "usable_capacity", "queue_order");
    document_add_sentence(document, "to its first half, for the held-out test on the second: ");
    write_parameters(document, calibration, "first_half_usable_capacity", "first_half_queue_order");
    write_wait_table(document, calibration, DIMENSION_ALL);
    write_wait_table(document, calibration, "job_size");
    write_wait_table(document, calibration, "partition");
    write_wait_table(document, calibration, "month");
}

void write_calibration_json(struct buffer *out, const struct calibration *calibration) {
    render_json_row(out, &calibration->fit, 0);
    if (out->failed)
        return;
    /* This reopens the object. */
    out->size--;
    buffer_add_string(out, ",\n\"waits\": ");
    render_table(out, &calibration->waits, STYLE_JSON);
    buffer_add_string(out, "}\n");
}
