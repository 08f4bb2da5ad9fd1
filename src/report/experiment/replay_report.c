/* The report of `plan replay`. `run` is a grid of its one row of `runs`. */
#include "report/chart/chart.h"
#include "report/experiment/group_section.h"
#include "report/experiment/schedule.h"
#include "report/experiment/sections.h"
#include "report/experiment/timeline.h"
#include "report/experiment/writers.h"
#include "util/array.h"

/* More than the bins of `size_distribution`. */
constexpr size_t MAX_SIZE_POINTS = 160;

static double get_metric(const struct result_grid *run, enum metric_id id) {
    return result_grid_get_number(run, 0, metric_table[id].name);
}

static struct short_string format_run_metric(const struct result_grid *run, enum metric_id id) {
    return format_metric(id, get_metric(run, id));
}

static void write_hit_findings(struct document *document, const struct result_grid *run) {
    const bool has_deadlines = get_metric(run, METRIC_tasks_with_deadline) > 0;
    document_add_item(document, "On %s node%s, %s of the %s task%s %s",
                      format_run_metric(run, METRIC_fleet_nodes).text,
                      get_plural_suffix(get_metric(run, METRIC_fleet_nodes)),
                      format_run_metric(run, METRIC_hit_rate).text,
                      format_run_metric(run, METRIC_tasks).text,
                      get_plural_suffix(get_metric(run, METRIC_tasks)),
                      has_deadlines ? "met their deadline" : "ran");
    if (get_metric(run, METRIC_hit_rate) == 1) {
        document_append(document, ".");
        return;
    }
    if (!isnan(get_metric(run, METRIC_work_hit_rate)))
        document_append(document, ", and %s of the work",
                        format_run_metric(run, METRIC_work_hit_rate).text);
    document_append(document, ".");
    if (!isnan(get_metric(run, METRIC_small_hit_rate) + get_metric(run, METRIC_large_hit_rate)))
        document_append(document, " The hit rate is %s for small tasks and %s for large ones.",
                        format_run_metric(run, METRIC_small_hit_rate).text,
                        format_run_metric(run, METRIC_large_hit_rate).text);
    document_add_item(document, "By cause, ");
    write_miss_causes(document, run, 0);
}

static void write_wait_findings(struct document *document, const struct result_grid *run) {
    if (!(get_metric(run, METRIC_hits) > 0))
        return;
    document_add_item(document,
                      "The tasks that %s waited %s on average, and %s at the 95th percentile.",
                      get_hit_predicate(get_metric(run, METRIC_miss_late)),
                      format_run_metric(run, METRIC_wait_mean).text,
                      format_run_metric(run, METRIC_wait_p95).text);
    if (!isnan(get_metric(run, METRIC_recorded_wait_p95)))
        document_append(document, " The log recorded %s and %s.",
                        format_run_metric(run, METRIC_recorded_wait_mean).text,
                        format_run_metric(run, METRIC_recorded_wait_p95).text);
    if (get_metric(run, METRIC_queued_tasks) > 0)
        document_add_item(document, "%s task%s could not start at once.",
                          format_run_metric(run, METRIC_queued_tasks).text,
                          get_plural_suffix(get_metric(run, METRIC_queued_tasks)));
    if (get_metric(run, METRIC_fragmented_tasks) > 0)
        document_append(document,
                        " For %s of them, the free capacity was enough in sum, but fragmented "
                        "across nodes.",
                        format_run_metric(run, METRIC_fragmented_tasks).text);
    if (get_metric(run, METRIC_user_limited_tasks) > 0)
        document_append(document, " A per-user limit held %s.",
                        format_run_metric(run, METRIC_user_limited_tasks).text);
}

static bool write_findings(const struct report_context *report, const struct result_grid *run,
                           struct error *error) {
    static const enum metric_id defaults[] = {METRIC_gpu_utilization, METRIC_error_rate,
                                              METRIC_cost, METRIC_purchase_cost, METRIC_energy_kwh};
    struct document *document = report->document;
    write_hit_findings(document, run);
    write_workflow_findings(document, &run->rows);
    write_wait_findings(document, run);
    document_add_item(document, "%s", "");
    if (!write_peak_load(report, result_grid_get_id(run, 0), error))
        return false;
    if (!isnan(get_metric(run, METRIC_node_utilization)))
        document_append(document, " A node runs one task at a time, and was busy %s of the time.",
                        format_run_metric(run, METRIC_node_utilization).text);
    for (size_t i = 0; i < (report->metric_count ? report->metric_count : COUNT_OF(defaults));
         i++) {
        const enum metric_id id = report->metric_count ? report->metrics[i] : defaults[i];
        if (report->metric_count || !isnan(get_metric(run, id)))
            document_add_item(document, "%s: %s.", capitalize(get_metric_title(id)).text,
                              format_run_metric(run, id).text);
    }
    return true;
}

static void draw_size_distribution(struct document *document, const struct table *rows,
                                   const char *resource, const char *figure_name, const char *title,
                                   const char *label) {
    double sizes[MAX_SIZE_POINTS] = {};
    double fractions[2][MAX_SIZE_POINTS] = {};
    double previous[2] = {}; /* the fractions of size 0, which a logarithmic axis cannot show */
    size_t count = 0;
    for (size_t row = 0; row < table_get_row_count(rows) && count + 3 <= MAX_SIZE_POINTS; row++) {
        if (!string_view_matches_name(get_text_value(rows, row, "resource"), resource))
            continue;
        const double size = table_get_number(rows, row, "size");
        if (size > 0 && !count) {
            sizes[0] = size / 1.5;
            fractions[0][0] = previous[0];
            fractions[1][count++] = previous[1];
        }
        fractions[0][count] = previous[0] = table_get_number(rows, row, "task_fraction");
        fractions[1][count] = previous[1] = table_get_number(rows, row, "node_fraction");
        sizes[count] = size;
        count += size > 0;
    }
    const bool has_single_size = count == 2 && fractions[0][0] + fractions[1][0] == 0;
    if (!count || fractions[0][0] == 1 || has_single_size)
        return;
    sizes[count] = sizes[count - 1] * 1.5;
    fractions[0][count] = fractions[1][count] = 1;
    const struct series series[] = {{"tasks", count + 1, sizes, fractions[0], .step = true},
                                    {"nodes", count + 1, sizes, fractions[1], .step = true}};
    const struct chart chart = {
        title,
        {label, .log = true},
        {"share that is at most this size", AXIS_FRACTION, .from_zero = true},
        .series = series,
        .series_count = COUNT_OF(series)};
    draw_line_chart(document_add_figure(document, figure_name, title), &chart);
}

static bool draw_size_distributions(const struct report_context *report, struct error *error) {
    struct table rows = {};
    const bool ok = report_select(
        report, "SELECT * FROM size_distribution WHERE experiment = ?1 ORDER BY position", &rows,
        error);
    draw_size_distribution(report->document, &rows, "memory_gb", "memory-sizes",
                           "Memory of tasks against memory of nodes", "GB per node");
    draw_size_distribution(report->document, &rows, "cores", "core-sizes",
                           "Cores of tasks against cores of nodes", "cores per node");
    table_destroy(&rows);
    return ok;
}

static void write_metric_table(struct document *document, const struct result_grid *run) {
    struct table *table = document_add_table(document);
    const bool has_hit_rate = run->settings->deadlines || get_metric(run, METRIC_hit_rate) < 1;
    table_add_column(table, "Metric");
    table_add_column(table, "Value");
    table_add_column(table, "Meaning");
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const double value = get_metric(run, id);
        if (!metric_table[id].main || isnan(value) || !metric_is_relevant(id, run->settings) ||
            (value == 0 &&
             (metric_table[id].unit == UNIT_COUNT || id == METRIC_memory_utilization)) ||
            (!has_hit_rate &&
             (id == METRIC_hits || id == METRIC_hit_rate || id == METRIC_work_hit_rate)))
            continue;
        table_add(table, value_string(metric_table[id].name));
        table_add(table, value_string(format_run_metric(run, id).text));
        table_add(table, value_string(metric_table[id].help));
    }
}

#define SELECT_NODE_GROUPS(origin_columns)                                                         \
    "SELECT name AS \"Node type\", nodes AS Nodes, cores AS Cores, round(memory_gb, 1) AS "        \
    "GB," origin_columns " executed AS \"Tasks run\","                                             \
    " round(100 * cpu_utilization, 1) AS \"CPU in use (%)\","                                      \
    " round(100 * memory_utilization, 1) AS \"Memory in use (%)\""                                 \
    " FROM node_groups WHERE experiment = ?1 ORDER BY kind"

static bool write_node_type_table(const struct report_context *report,
                                  const struct result_grid *run, struct error *error) {
    return report_select(
        report,
        uses_cluster_scheduler(run->settings)
            ? SELECT_NODE_GROUPS("")
            : SELECT_NODE_GROUPS(" originated AS \"Own tasks\", missed AS \"Of those, missed\","),
        document_add_table(report->document), error);
}

static bool write_run(const struct report_context *report, const struct result_grid *run,
                      struct error *error) {
    const uint32_t config = 0;
    write_stored_verdict(report);
    write_advice_sections(report);
    if (!write_findings(report, run, error))
        return false;
    add_section_heading(report, "Figures");
    if (!draw_schedule(report, error) ||
        !draw_demand(report, result_grid_get_id(run, config), "", error) ||
        !draw_size_distributions(report, error) || !draw_misses(report, run, &config, 1, error) ||
        (metric_is_relevant(METRIC_hit_running_rate, run->settings) &&
         !draw_hit_running_rate(report, run, &config, 1, error)))
        return false;
    if (!write_group_section(report, error))
        return false;
    add_section_heading(report, "Tables");
    write_metric_table(report->document, run);
    if (!write_node_type_table(report, run, error) ||
        !write_workflow_table(report, &run->rows, error))
        return false;
    write_assumption_section(report, run, config);
    write_uncertainty(report->document, run);
    return true;
}

bool write_replay_report(const struct report_context *report, struct error *error) {
    struct result_grid run = {};
    const bool ok =
        result_grid_load(&run, report, "SELECT * FROM runs WHERE experiment = ?1", SETTING_COUNT,
                         error) &&
        (run.count || fail(error, "experiment %lld holds no run", (long long)report->id)) &&
        write_run(report, &run, error);
    result_grid_destroy(&run);
    return ok;
}
