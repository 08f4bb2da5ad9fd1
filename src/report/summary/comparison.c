#include "report/summary/comparison.h"

#include "report/summary/calibration.h"
#include "report/summary/inputs.h"
#include "report/summary/terms.h"

#include <stdio.h>

static bool is_applicable_to_any(const struct grid *grid, enum setting_id id) {
    for (uint32_t i = 0; i < grid->config_count; i++)
        if (settings_is_applicable(&grid->configs[i].settings, id))
            return true;
    return false;
}

struct varied_settings find_varied_settings(const struct grid *grid, enum setting_id searched) {
    struct varied_settings varied = {grid, .searched = searched};
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (id == searched)
            continue;
        bool differs = false;
        for (uint32_t i = 1; !differs && i < grid->config_count; i++)
            differs = !settings_equal(&grid->configs[0].settings, &grid->configs[i].settings, id);
        varied.is_varied[id] = grid_varies(grid, id) || (differs && is_applicable_to_any(grid, id));
        varied.count += varied.is_varied[id];
    }
    return varied;
}

/* Whether the user varied the setting, with a list or with --by-window. */
static bool is_axis(const struct varied_settings *varied, enum setting_id id) {
    return varied->is_varied[id] &&
           (grid_varies(varied->grid, id) || id == SETTING_from || id == SETTING_until);
}

void write_config_name(struct document *document, const struct varied_settings *varied,
                       const struct settings *settings) {
    const char *separator = " with";
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (!is_axis(varied, id))
            continue;
        document_append(document, "%s %s ", separator, setting_get_flag(id).text);
        write_setting_value(document_get_text(document), settings, id);
        separator = ",";
    }
}

/* Whether the setting decides an answer so often that it is shown even at its default. */
static bool is_key_setting(enum setting_id id, bool verbose) {
    const struct string_view name = make_string_view(setting_table[id].name);
    return string_view_find_choice(name, "small_slack|large_slack|trace_ghz|fleet|nodes|execution|"
                                         "policy") >= 0 ||
           (verbose &&
            string_view_find_choice(name, "backlog|length|deadline_basis|sites|tolerance") >= 0);
}

static void write_shared_settings(struct document *document, const struct varied_settings *varied) {
    const struct settings *settings = &varied->grid->configs[0].settings;
    struct settings defaults;
    settings_init(&defaults);
    document_add_label(document, LABEL_ASSUMED);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (id == varied->searched || varied->is_varied[id] || id == SETTING_format ||
            (settings_equal(settings, &defaults, id) && !is_key_setting(id, document->verbose)) ||
            !is_applicable_to_any(varied->grid, id))
            continue;
        document_append_clause(document, ", ", "%s=", setting_get_flag(id).text);
        settings_write(document_get_text(document), settings, id);
    }
}

static void write_default_caveat(struct document *document, const struct varied_settings *varied) {
    bool has_any = false;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (!varied->is_varied[id] || is_axis(varied, id))
            continue;
        if (!has_any)
            document_add_sentence(document, "the defaults differ by configuration for");
        document_append(document, "%s --%s", has_any ? "," : "", setting_get_flag(id).text);
        has_any = true;
    }
    if (has_any)
        document_append(document, "; give a value to compare like with like");
}

void write_grid_inputs(struct document *document, const struct varied_settings *varied,
                       const struct workload *trace, const struct demand *demand) {
    const struct run_config *first = &varied->grid->configs[0];
    write_calibration_note(document, first->calibration);
    if (trace)
        write_workload_summary(document, trace, &first->settings);
    write_shared_settings(document, varied);
    document_add_label(document, LABEL_CAVEATS);
    if (!varied->is_varied[SETTING_machine_cores] && !varied->is_varied[SETTING_machine_memory])
        write_scale_caveat(document, &first->settings);
    write_censoring_caveat(document, demand);
    if (trace)
        write_workload_caveats(document, trace);
    write_calibration_caveats(document, first->calibration);
    write_default_caveat(document, varied);
}

void add_setting_columns(struct table *table, const struct varied_settings *varied) {
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (varied->is_varied[id])
            table_add_column(table, setting_table[id].name);
}

void add_setting_values(struct table *table, const struct varied_settings *varied,
                        const struct settings *settings) {
    struct buffer text = {};
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (!varied->is_varied[id])
            continue;
        const struct value value = settings_get_value(settings, id);
        text.size = 0;
        settings_write(&text, settings, id);
        table_add(table, value.type == VALUE_INTEGER ? value : value_text(buffer_text(&text)));
    }
    table->failed |= text.failed;
    buffer_destroy(&text);
}

struct short_string format_metric_cell(enum metric_id metric, double value) {
    struct short_string result = {};
    if (isnan(value))
        return result;
    if (metric_table[metric].unit != UNIT_FRACTION)
        return format_metric(metric, value);
    /* A fraction that is not exactly 0 or 1 must not be rounded to it. */
    const double distance = fmin(fabs(value), fabs(1 - value));
    snprintf(result.text, sizeof result.text, "%.*f", distance > 0 && distance < 5e-5 ? 6 : 4,
             value);
    return result;
}
