/* The report of `plan sweep`. */
#include "report/experiment/findings.h"
#include "report/experiment/grid_plot.h"
#include "report/experiment/sections.h"
#include "report/experiment/timeline.h"
#include "report/experiment/writers.h"
#include "util/array.h"

constexpr size_t DEFAULT_METRIC_COUNT = 4;
constexpr size_t MAX_MISS_BARS = 24;
constexpr size_t MAX_RATE_CURVES = 6;
constexpr uint32_t MAX_PAIRED_LEVELS = 40;

struct sweep_report {
    const struct report_context *report;
    struct result_grid grid;
    struct metric_series metrics[METRIC_COUNT]; /* the main one first */
    size_t metric_count;
    uint32_t best;
    double replication_count; /* of every configuration; NaN if they differ or are unfinished */
};

static bool metric_varies(const struct result_grid *grid, enum metric_id id) {
    struct axis range = {0};
    for (uint32_t config = 0; config < grid->count; config++)
        axis_include(&range, table_get_number(&grid->rows, config, metric_table[id].name));
    return range.high - range.low > 1e-9 * fabs(range.high);
}

static bool add_metric(struct sweep_report *state, enum metric_id id, struct error *error) {
    return metric_series_load(&state->metrics[state->metric_count++], state->report, &state->grid,
                              id, make_string_view(""), error);
}

/* Loads the metrics of --metric, or else the first few candidates that vary and are relevant. */
static bool load_metrics(struct sweep_report *state, struct error *error) {
    const struct report_context *report = state->report;
    const enum metric_id sweep_metric =
        metric_find(get_text_value(report->experiment, 0, "metric"));
    const enum metric_id candidates[] = {
        METRIC_error_rate,   sweep_metric,    METRIC_hit_rate,   METRIC_work_hit_rate,
        METRIC_cost,         METRIC_wait_p95, METRIC_messages,   METRIC_replicas_per_task,
        METRIC_sojourn_mean, METRIC_makespan, METRIC_energy_kwh, METRIC_cpu_utilization,
        METRIC_fairness};
    bool seen[METRIC_COUNT + 1] = {[METRIC_COUNT] = true};
    bool ok = true;
    for (size_t i = 0; ok && i < report->metric_count; i++)
        ok = add_metric(state, report->metrics[i], error);
    for (size_t i = 0; ok && !report->metric_count && i < COUNT_OF(candidates); i++) {
        const enum metric_id id = candidates[i];
        if (!seen[id] && state->metric_count < DEFAULT_METRIC_COUNT &&
            (id == sweep_metric || metric_is_relevant(id, state->grid.settings)) &&
            (!metric_table[id].main || metric_varies(&state->grid, id)))
            ok = add_metric(state, id, error);
        seen[id] = true;
    }
    return ok && (state->metric_count || (add_metric(state, METRIC_hit_rate, error) &&
                                          add_metric(state, METRIC_work_hit_rate, error) &&
                                          add_metric(state, METRIC_wait_p95, error)));
}

static void write_progress(const struct sweep_report *state) {
    const struct result_grid *grid = &state->grid;
    uint32_t unfinished = 0;
    for (uint32_t config = 0; config < grid->count; config++)
        unfinished += !result_grid_is_finished(grid, config);
    if (unfinished)
        document_add_paragraph(
            state->report->document,
            "This sweep is unfinished: %s of its %s configurations lack runs, and the table marks "
            "them. The command below computes the rest.",
            format_count(unfinished).text, format_count(grid->count).text);
}

static bool write_findings(const struct sweep_report *state, struct error *error) {
    const struct result_grid *grid = &state->grid;
    struct document *document = state->report->document;
    const struct metric_series *primary = &state->metrics[0];
    for (uint32_t i = 0; i < grid->factor_count; i++)
        write_factor_effect(document, grid, primary, &grid->factors[i]);
    for (size_t i = 1; i < state->metric_count; i++) {
        document_add_item(document, "%s", "");
        write_metric_range(document, grid, &state->metrics[i]);
    }
    document_add_item(document, grid->factor_count ? "With " : "On average");
    result_grid_write_name(document_get_text(document), grid, state->best, nullptr, nullptr);
    document_append(document, ", ");
    write_miss_causes(document, grid, state->best);
    return write_peak_load(state->report, result_grid_get_id(grid, state->best), error);
}

/* Fills `configs` with all configurations if at most `max_count`, and otherwise with evenly spaced
 * ones along one factor through the best. Returns their number. */
static size_t choose_configs(const struct sweep_report *state, uint32_t *configs,
                             size_t max_count) {
    const struct result_grid *grid = &state->grid;
    const struct factor *varied_factor = result_grid_find_widest_factor(grid, nullptr);
    for (uint32_t i = grid->factor_count; i-- > 0;) {
        const struct factor *factor = &grid->factors[i];
        if ((factor->id == SETTING_nodes || setting_table[factor->id].kind != KIND_NUMBER) &&
            factor->count > 2)
            varied_factor = factor;
    }
    const bool shows_all = grid->count <= max_count;
    const size_t target_count = shows_all ? grid->count : MIN(max_count, varied_factor->count);
    size_t count = 0;
    for (size_t i = 0; i < target_count; i++) {
        const uint32_t config =
            shows_all
                ? (uint32_t)i
                : result_grid_move(grid, state->best, varied_factor,
                                   (uint32_t)(i * (varied_factor->count - 1) / (target_count - 1)));
        if (config != NO_INDEX && table_get_number(&grid->rows, config, "reps") > 0)
            configs[count++] = config;
    }
    return count;
}

static bool draw_metrics(const struct sweep_report *state, struct error *error) {
    for (size_t i = 0; i < state->metric_count; i++) {
        const struct metric_series *series = &state->metrics[i];
        struct short_string label;
        const struct grid_plot plot = {state->report->document,
                                       &state->grid,
                                       series->means,
                                       make_metric_axis(series->id, &label),
                                       metric_table[series->id].name,
                                       state->best};
        if (table_get_row_count(&series->runs) &&
            (!draw_grid_curves(&plot, i == 0 || state->report->metric_count, error) ||
             (i == 0 && !draw_grid_heat_map(&plot, error))))
            return false;
    }
    return true;
}

static bool draw_figures(const struct sweep_report *state, struct error *error) {
    const struct report_context *report = state->report;
    const struct result_grid *grid = &state->grid;
    uint32_t configs[MAX_MISS_BARS];
    struct buffer name = {};
    buffer_add_string(&name, grid->factor_count ? "with " : "");
    result_grid_write_name(&name, grid, state->best, nullptr, nullptr);
    add_section_heading(report, "Figures");
    const bool ok =
        buffer_check(&name, error) && draw_metrics(state, error) &&
        draw_misses(report, grid, configs, choose_configs(state, configs, MAX_MISS_BARS), error) &&
        (!metric_is_relevant(METRIC_hit_running_rate, &grid->settings[state->best]) ||
         draw_hit_running_rate(report, grid, configs,
                               choose_configs(state, configs, MAX_RATE_CURVES), error)) &&
        draw_demand(report, result_grid_get_id(grid, state->best), buffer_string(&name), error);
    buffer_destroy(&name);
    return ok;
}

static void add_header(struct table *table, const struct sweep_report *state) {
    add_factor_columns(table, &state->grid);
    for (size_t i = 0; i < state->metric_count; i++)
        table_add_column(table, get_metric_title(state->metrics[i].id).text);
    if (isnan(state->replication_count))
        table_add_column(table, "replications");
}

/* Adds the means of `config`, or its differences from `base` unless that is NO_INDEX. */
static void add_row(struct table *table, const struct sweep_report *state, uint32_t config,
                    uint32_t base) {
    const bool is_paired = base != NO_INDEX;
    struct buffer text = {0};
    add_factor_levels(table, &state->grid, config);
    for (size_t i = 0; i < state->metric_count; i++) {
        const struct metric_series *series = &state->metrics[i];
        write_estimate_cell(&text, series->id,
                            is_paired ? metric_series_get_difference(series, base, config)
                                      : metric_series_get(series, config),
                            is_paired);
        table_add(table, value_text(buffer_text(&text)));
        text.size = 0;
    }
    buffer_printf(&text, "%.0f%s",
                  is_paired ? metric_series_get_difference(&state->metrics[0], base, config).count
                            : table_get_number(&state->grid.rows, config, "reps"),
                  result_grid_is_finished(&state->grid, config) ? "" : " (unfinished)");
    if (isnan(state->replication_count))
        table_add(table, value_text(buffer_text(&text)));
    table->failed |= text.failed;
    buffer_destroy(&text);
}

static bool has_fraction_metric(const struct sweep_report *state) {
    for (size_t i = 0; i < state->metric_count; i++)
        if (metric_table[state->metrics[i].id].unit == UNIT_FRACTION)
            return true;
    return false;
}

static void write_difference_table(const struct sweep_report *state) {
    const struct result_grid *grid = &state->grid;
    struct document *document = state->report->document;
    if (grid->count < 2)
        return;
    document_add_paragraph(document, "Paired differences from the configuration with ");
    result_grid_write_name(document_get_text(document), grid, state->best, nullptr, nullptr);
    document_append(document, ", changing one setting at a time.");
    if (has_fraction_metric(state))
        document_append(document, " Percentages differ by points.");
    if (result_grid_has_intervals(grid))
        document_append(document, " A replication has the same random draws in both.");
    struct table *table = document_add_table(document);
    add_header(table, state);
    for (uint32_t i = 0; i < grid->factor_count; i++) {
        const struct factor *factor = &grid->factors[i];
        for (uint32_t level = 0; factor->count <= MAX_PAIRED_LEVELS && level < factor->count;
             level++) {
            const uint32_t config = result_grid_move(grid, state->best, factor, level);
            if (config != NO_INDEX && config != state->best)
                add_row(table, state, config, state->best);
        }
    }
}

static double get_common_replication_count(const struct result_grid *grid) {
    const double count = result_grid_get_number(grid, 0, "reps");
    for (uint32_t config = 0; config < grid->count; config++)
        if (result_grid_get_number(grid, config, "reps") != count ||
            !result_grid_is_finished(grid, config))
            return NAN;
    return count;
}

static void write_mean_table(const struct sweep_report *state) {
    struct document *document = state->report->document;
    if (result_grid_has_intervals(&state->grid)) {
        document_add_paragraph(document, "Each configuration's means");
        if (!isnan(state->replication_count))
            document_append(document, " over %.0f replications", state->replication_count);
        document_append(document,
                        ". After ± stands the half-width of the 95%% confidence interval%s.",
                        has_fraction_metric(state) ? ", for a percentage in points" : "");
    }
    struct table *table = document_add_table(state->report->document);
    add_header(table, state);
    for (uint32_t config = 0; config < MIN(state->grid.count, MAX_TABLE_ROWS); config++)
        add_row(table, state, config, NO_INDEX);
    write_truncation_note(state->report, table, state->grid.count, "results");
}

static bool write_sections(struct sweep_report *state, struct error *error) {
    const struct report_context *report = state->report;
    state->best = find_extreme_config(&state->grid, &state->metrics[0], true);
    state->replication_count = get_common_replication_count(&state->grid);
    const bool has_values = state->best != NO_INDEX;
    document_add_verdict(report->document, "%s", "");
    write_metric_range(report->document, &state->grid, &state->metrics[0]);
    write_progress(state);
    write_advice_sections(report);
    if (has_values && !write_findings(state, error))
        return false;
    if (has_values && !draw_figures(state, error))
        return false;
    add_section_heading(report, "Tables");
    write_mean_table(state);
    if (has_values)
        write_difference_table(state);
    write_assumption_section(report, &state->grid, has_values ? state->best : 0);
    write_uncertainty(report->document, &state->grid);
    return true;
}

bool write_sweep_report(const struct report_context *report, struct error *error) {
    struct sweep_report state = {report};
    const bool ok = result_grid_load(&state.grid, report, SELECT_RESULTS, SETTING_COUNT, error) &&
                    (state.grid.count || fail(error, "experiment %lld holds no configuration",
                                              (long long)report->id)) &&
                    load_metrics(&state, error) && write_sections(&state, error);
    for (size_t i = 0; i < state.metric_count; i++)
        metric_series_destroy(&state.metrics[i]);
    result_grid_destroy(&state.grid);
    return ok;
}
