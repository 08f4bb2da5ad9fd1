/* The report of `plan size`. */
#include "report/chart/chart.h"
#include "report/chart/svg.h"
#include "report/experiment/grid_plot.h"
#include "report/experiment/metric_series.h"
#include "report/experiment/sections.h"
#include "report/experiment/sizing_results.h"
#include "report/experiment/timeline.h"
#include "report/experiment/writers.h"
#include "util/array.h"
#include "util/sort.h"

#include <stdio.h>

constexpr size_t MAX_GOALS = 2; /* by count and by work */
constexpr size_t MAX_PROBES = 256;

/* The node counts that one search tried, in ascending order. */
struct search_curve {
    uint32_t row; /* of the goal's grid */
    size_t count;
    double nodes[MAX_PROBES], means[MAX_PROBES], lows[MAX_PROBES], highs[MAX_PROBES];
    struct buffer name;
};

struct size_report {
    const struct report_context *report;
    struct result_grid probes; /* every count tried */
    struct stored_goal goals[MAX_GOALS];
    size_t goal_count;
};

static bool load_goal(struct size_report *state, struct string_view metric_name,
                      struct error *error) {
    const enum metric_id id = metric_find(metric_name);
    if (id == METRIC_COUNT)
        return fail(error, "the sizing is for the metric '%.*s', which this version lacks",
                    STRING_VIEW_ARGS(metric_name));
    struct stored_goal *goal = &state->goals[state->goal_count++];
    char sql[200];
    snprintf(sql, sizeof sql,
             "SELECT * FROM sizings WHERE experiment = ?1 AND metric = '%s' ORDER BY sizing",
             metric_table[id].name);
    goal->metric = id;
    return result_grid_load(&goal->grid, state->report, sql, SETTING_nodes, error);
}

static bool load_sizing(struct size_report *state, struct error *error) {
    const struct report_context *report = state->report;
    struct table metrics = {};
    bool ok = result_grid_load(&state->probes, report, SELECT_RESULTS, SETTING_nodes, error) &&
              report_select(report,
                            "SELECT metric FROM sizings WHERE experiment = ?1 "
                            "GROUP BY metric ORDER BY min(sizing)",
                            &metrics, error);
    for (size_t row = 0; ok && row < MIN(table_get_row_count(&metrics), MAX_GOALS); row++)
        ok = load_goal(state, get_text_value(&metrics, row, "metric"), error);
    table_destroy(&metrics);
    return ok;
}

static bool are_equal_except_nodes(const struct settings *a, const struct settings *b) {
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (id != SETTING_nodes && !settings_equal(a, b, id))
            return false;
    return true;
}

/* Returns false if an allocation failed. */
static bool fill_search_curve(struct search_curve *curve, const struct result_grid *probes,
                              const struct metric_series *series, const struct settings *settings) {
    struct sort_entry order[MAX_PROBES];
    for (uint32_t probe = 0; probe < probes->count && curve->count < MAX_PROBES; probe++)
        if (series->means[probe].count &&
            are_equal_except_nodes(&probes->settings[probe], settings))
            order[curve->count++] =
                (struct sort_entry){(uint64_t)probes->settings[probe].nodes, probe};
    const bool ok = sort_entries(order, curve->count);
    for (size_t i = 0; i < curve->count; i++) {
        const struct estimate value = series->means[order[i].index];
        curve->nodes[i] = (double)order[i].key;
        curve->means[i] = value.mean;
        curve->lows[i] = value.mean - value.margin;
        curve->highs[i] = value.mean + value.margin;
    }
    return ok && !curve->name.failed;
}

static struct marker make_answer_marker(const struct stored_goal *goal, uint32_t row,
                                        size_t series_index) {
    const double nodes = result_grid_get_number(&goal->grid, row, "nodes");
    struct marker marker = {nodes, result_grid_get_number(&goal->grid, row, "reached"),
                            .series_index = series_index};
    snprintf(marker.label.text, sizeof marker.label.text, "%.20s node%s", format_count(nodes).text,
             get_plural_suffix(nodes));
    return marker;
}

static void draw_search_curves(struct document *document, const struct stored_goal *goal,
                               const struct search_curve *curves, size_t count) {
    struct series series[PALETTE_SIZE];
    struct marker markers[PALETTE_SIZE];
    struct axis node_range = {};
    struct axis value_range = {};
    for (size_t i = 0; i < count; i++) {
        const struct search_curve *curve = &curves[i];
        series[i] = (struct series){curve->name.size ? buffer_string(&curve->name) : "counts tried",
                                    curve->count,
                                    curve->nodes,
                                    curve->means,
                                    curve->lows,
                                    curve->highs};
        markers[i] = make_answer_marker(goal, curve->row, i);
        for (size_t k = 0; k < curve->count; k++) {
            axis_include(&node_range, curve->nodes[k]);
            axis_include(&value_range, curve->means[k]);
        }
    }
    const double target = result_grid_get_number(&goal->grid, 0, "target");
    const double ends[] = {node_range.low, node_range.high};
    const double targets[] = {target, target};
    series[count] = (struct series){"target", 2, ends, targets, .dashed = true};
    char title[100];
    struct short_string label;
    snprintf(title, sizeof title, "%s%s%.*s by number of nodes",
             capitalize(get_metric_title(goal->metric)).text,
             get_group_dimension(goal).size ? " of the worst " : "",
             STRING_VIEW_ARGS(get_group_dimension(goal)));
    struct chart chart = {title,
                          {"number of nodes", AXIS_COUNT,
                           .log = node_range.low > 0 && node_range.high > 10 * node_range.low},
                          make_metric_axis(goal->metric, &label),
                          .series = series,
                          .series_count = count + 1,
                          .subtitle =
                              count < goal->grid.count ? "for some of the configurations" : nullptr,
                          .markers = markers,
                          .marker_count = count};
    chart.y.log = value_range.low > 0 && target > 0 && value_range.high > 30 * target;
    if (node_range.low < node_range.high)
        draw_line_chart(document_add_figure(document, "search", chart.title), &chart);
}

static bool draw_searches(const struct size_report *state, const struct stored_goal *goal,
                          struct error *error) {
    const struct result_grid *grid = &goal->grid;
    const size_t count = MIN(grid->count, PALETTE_SIZE - 1);
    struct metric_series series = {};
    struct search_curve *curves = nullptr;
    bool ok = metric_series_load(&series, state->report, &state->probes, goal->metric,
                                 get_group_dimension(goal), error) &&
              (ARRAY_NEW(curves, count) || fail_memory(error));
    for (size_t i = 0; ok && i < count; i++) {
        const uint32_t row = curves[i].row = (uint32_t)(i * grid->count / count);
        result_grid_write_name(&curves[i].name, grid, row, nullptr, nullptr);
        ok = fill_search_curve(&curves[i], &state->probes, &series, &grid->settings[row]) ||
             fail_memory(error);
    }
    if (ok)
        draw_search_curves(state->report->document, goal, curves, count);
    for (size_t i = 0; curves && i < count; i++)
        buffer_destroy(&curves[i].name);
    free(curves);
    metric_series_destroy(&series);
    return ok;
}

/* Draws `column` of `sizings`, a static string, over the configurations of `goal`. */
static bool draw_result_column(const struct size_report *state, const struct stored_goal *goal,
                               const char *column, const char *title, struct error *error) {
    const uint32_t anchor = find_extreme_row(goal, column, true);
    struct estimate *values;
    char label[100];
    if (anchor == NO_INDEX)
        return true;
    if (!ARRAY_NEW(values, goal->grid.count))
        return fail_memory(error);
    for (uint32_t row = 0; row < goal->grid.count; row++)
        values[row] = (struct estimate){result_grid_get_number(&goal->grid, row, column), NAN};
    snprintf(label, sizeof label, state->goal_count > 1 ? "%s for %s" : "%s", title,
             get_metric_title(goal->metric).text);
    const struct grid_plot plot = {state->report->document,
                                   &goal->grid,
                                   values,
                                   {label, strcmp(column, "nodes") == 0 ? AXIS_COUNT : AXIS_NUMBER},
                                   column,
                                   anchor};
    const bool ok = draw_grid_curves(&plot, true, error);
    free(values);
    return ok;
}

/* Draws demand and misses at the largest answer, or without one at the most nodes tried. */
static bool draw_largest_answer(const struct size_report *state, struct error *error) {
    const struct stored_goal *goal = &state->goals[0];
    const struct result_grid *probes = &state->probes;
    const uint32_t largest = find_extreme_row(goal, "nodes", true);
    const int64_t config_id = result_grid_get_id(&goal->grid, largest == NO_INDEX ? 0 : largest);
    uint32_t probe = 0;
    while (probe < probes->count && result_grid_get_id(probes, probe) != config_id)
        probe++;
    if (probe == probes->count)
        return true;
    struct buffer subtitle = {};
    buffer_printf(&subtitle, "with nodes %s%s",
                  format_count((double)probes->settings[probe].nodes).text,
                  probes->factor_count ? ", " : "");
    result_grid_write_name(&subtitle, probes, probe, nullptr, nullptr);
    const bool ok = buffer_check(&subtitle, error) &&
                    draw_demand(state->report, config_id, buffer_string(&subtitle), error) &&
                    draw_misses(state->report, probes, &probe, 1, error);
    buffer_destroy(&subtitle);
    return ok;
}

static bool draw_figures(const struct size_report *state, struct error *error) {
    add_section_heading(state->report, "Figures");
    for (const struct stored_goal *goal = state->goals; goal < state->goals + state->goal_count;
         goal++)
        if (!draw_result_column(state, goal, "nodes", "nodes needed", error) ||
            !draw_result_column(state, goal, "cost", "running cost", error) ||
            !draw_result_column(state, goal, "purchase_cost", "purchase price", error) ||
            !draw_searches(state, goal, error))
            return false;
    return draw_largest_answer(state, error);
}

static bool write_sections(const struct size_report *state, struct error *error) {
    const struct report_context *report = state->report;
    if (state->goal_count)
        write_stored_verdict(report);
    else
        document_add_verdict(report->document,
                             "This search is unfinished: it stopped after trying %u counts, and "
                             "has no answer yet. The command below computes the rest.",
                             state->probes.count);
    write_advice_sections(report);
    if (!state->goal_count)
        return true;
    for (size_t i = 0; i < state->goal_count; i++)
        if (!write_goal_findings(report, &state->goals[i], error))
            return false;
    if (!draw_figures(state, error))
        return false;
    add_section_heading(report, "Tables");
    const bool has_intervals = result_grid_has_intervals(&state->probes);
    document_add_paragraph(report->document,
                           "An answer is the fewest nodes %s the target. The peak estimate is the "
                           "number of nodes whose capacity "
                           "equals aggregate peak demand",
                           has_intervals ? "whose whole confidence interval meets" : "that meet");
    document_append(report->document, "%s",
                    has_other_value(&state->goals[0].grid.rows, "stranded", 0)
                        ? ", and headroom is the bottleneck's capacity above that demand."
                        : ".");
    for (size_t i = 0; i < state->goal_count; i++)
        write_goal_table(report, &state->goals[i]);
    write_assumption_section(report, &state->goals[0].grid, 0);
    write_uncertainty(report->document, &state->probes);
    return true;
}

bool write_size_report(const struct report_context *report, struct error *error) {
    struct size_report state = {report};
    const bool ok = load_sizing(&state, error) && write_sections(&state, error);
    for (size_t i = 0; i < state.goal_count; i++)
        result_grid_destroy(&state.goals[i].grid);
    result_grid_destroy(&state.probes);
    return ok;
}
