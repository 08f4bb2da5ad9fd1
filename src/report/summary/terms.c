#include "report/summary/terms.h"

#include <ctype.h>
#include <stdio.h>

/* `title`, or else `name` with spaces for its underscores. */
static struct short_string make_title(const char *title, const char *name) {
    struct short_string result;
    snprintf(result.text, sizeof result.text, "%s", title ? title : name);
    for (char *underscore = result.text; (underscore = strchr(underscore, '_'));)
        *underscore = ' ';
    return result;
}

struct short_string get_metric_title(enum metric_id id) {
    static const char *const titles[METRIC_COUNT] = {
        [METRIC_hit_running_rate] = "Hit + Running rate",
        [METRIC_work_hit_rate] = "hit rate by work",
        [METRIC_small_hit_rate] = "hit rate of small tasks",
        [METRIC_large_hit_rate] = "hit rate of large tasks",
        [METRIC_refused_rate] = "refusal rate",
        [METRIC_migrated] = "migrated tasks",
        [METRIC_cross_site_work] = "work run outside its origin's site",
        [METRIC_wait_mean] = "mean wait",
        [METRIC_wait_p50] = "median wait",
        [METRIC_wait_p95] = "95th-percentile wait",
        [METRIC_wait_p99] = "99th-percentile wait",
        [METRIC_wait_max] = "longest wait",
        [METRIC_gpu_utilization] = "GPU utilization",
        [METRIC_sojourn_mean] = "mean sojourn time",
        [METRIC_slowdown_mean] = "mean slowdown",
        [METRIC_cpu_utilization] = "CPU utilization",
        [METRIC_fairness] = "Jain's fairness index",
        [METRIC_cost] = "running cost",
        [METRIC_energy_kwh] = "energy (kWh)",
        [METRIC_copy_share] = "share of core-hours spent on replicas",
        [METRIC_job_hit_rate] = "workflow hit rate",
        [METRIC_job_planned_mean] = "mean planned workflow length",
        [METRIC_job_makespan_mean] = "mean workflow makespan"};
    return make_title(titles[id], metric_table[id].name);
}

struct short_string get_setting_title(enum setting_id id) {
    static const char *const titles[SETTING_COUNT] = {
        [SETTING_machine_cores] = "cores of Google's largest machine",
        [SETTING_machine_memory] = "memory of Google's largest machine",
        [SETTING_from] = "window start",
        [SETTING_gap] = "mean inter-arrival time",
        [SETTING_dag_tasks] = "tasks per workflow",
        [SETTING_dag_jobs] = "number of workflows",
        [SETTING_dag_gap] = "mean time between workflows",
        [SETTING_small_slack] = "slack of small tasks",
        [SETTING_large_slack] = "slack of large tasks",
        [SETTING_small_grace] = "grace time of small tasks",
        [SETTING_large_grace] = "grace time of large tasks",
        [SETTING_trace_ghz] = "reference clock",
        [SETTING_nodes] = "number of nodes",
        [SETTING_sites] = "number of sites",
        [SETTING_tolerance] = "miss-rate tolerance",
        [SETTING_attempts] = "requests allowed per task",
        [SETTING_unstable] = "fraction of unstable nodes",
        [SETTING_faulty] = "fraction of faulty nodes",
        [SETTING_saboteurs] = "fraction of saboteurs",
        [SETTING_reschedule] = "rescheduling interval",
        [SETTING_on_loss] = "handling of lost tasks",
        [SETTING_backfill] = "backfill rule",
        [SETTING_verify] = "verification method"};
    return make_title(titles[id], setting_table[id].name);
}

struct short_string capitalize(struct short_string text) {
    text.text[0] = (char)toupper((unsigned char)text.text[0]);
    return text;
}

enum axis_unit get_metric_axis_unit(enum metric_id id) {
    return metric_table[id].unit == UNIT_FRACTION ? AXIS_FRACTION
           : metric_table[id].unit == UNIT_TIME   ? AXIS_SECONDS
                                                  : AXIS_NUMBER;
}

bool uses_cluster_scheduler(const struct settings *settings) {
    return string_view_find_choice(settings->policy, CLUSTER_POLICIES) >= 0;
}

bool metric_is_relevant(enum metric_id id, const struct settings *settings) {
    switch (id) {
    case METRIC_hit_running_rate:
    case METRIC_small_hit_rate:
    case METRIC_large_hit_rate:
        return settings->deadlines;
    case METRIC_requests:
    case METRIC_refused:
    case METRIC_refused_rate:
    case METRIC_requests_per_task:
    case METRIC_migrated:
    case METRIC_messages:
    case METRIC_messages_per_task:
    case METRIC_fairness:
    case METRIC_elections:
        return !uses_cluster_scheduler(settings);
    case METRIC_cross_site_work:
        return !uses_cluster_scheduler(settings) && settings->sites > 1;
    case METRIC_preemptions:
        return settings->preemption;
    case METRIC_profit:
        return settings->queue_order == QUEUE_PROFIT;
    default:
        return true;
    }
}

struct short_string format_metric(enum metric_id id, double value) {
    return isnan(value) ? (struct short_string){"none"}
                        : format_in_unit(get_metric_axis_unit(id), value);
}

struct short_string format_metric_difference(enum metric_id id, double difference) {
    struct short_string result = format_metric(id, difference);
    if (metric_table[id].unit == UNIT_FRACTION && !isnan(difference))
        snprintf(result.text, sizeof result.text, "%.*f points",
                 difference == 0 ? 0 : (int)fmin(5, fmax(1, -1 - floor(log10(fabs(difference))))),
                 100 * difference);
    return result;
}

void write_estimate(struct buffer *out, enum metric_id id, struct estimate estimate,
                    bool is_difference) {
    struct short_string mean =
        (is_difference ? format_metric_difference : format_metric)(id, estimate.mean);
    const struct short_string margin = format_metric_difference(id, estimate.margin);
    char *mean_unit = strchr(mean.text, ' ');
    const char *margin_unit = strchr(margin.text, ' ');
    const bool has_margin = estimate.margin > 0;
    /* A unit that the mean and the margin share is written once. */
    if (has_margin && mean_unit && margin_unit && strcmp(mean_unit, margin_unit) == 0)
        *mean_unit = '\0';
    buffer_printf(out, "%s%s%s%s", is_difference && estimate.mean > 0 ? "+" : "", mean.text,
                  has_margin ? " ± " : "", has_margin ? margin.text : "");
}

void write_estimate_cell(struct buffer *out, enum metric_id id, struct estimate estimate,
                         bool is_difference) {
    static const char unit[] = " points";
    if (isnan(estimate.mean))
        return;
    write_estimate(out, id, estimate, is_difference);
    if (!out->failed && strstr(buffer_string(out), unit))
        out->size -= strlen(unit);
}

void write_constraint(struct buffer *out, enum metric_id id, bool at_most, double bound) {
    const bool is_extreme =
        at_most ? bound == 0 : bound == 1 && metric_table[id].unit == UNIT_FRACTION;
    buffer_printf(out, "%s %s", get_metric_title(id).text,
                  is_extreme ? ""
                  : at_most  ? "at most "
                             : "at least ");
    if (metric_table[id].unit == UNIT_FRACTION)
        buffer_printf(out, "%g%%", 100 * bound);
    else
        buffer_add_string(out, format_metric(id, bound).text);
}

void write_setting_value(struct buffer *out, const struct settings *settings, enum setting_id id) {
    const struct value value = settings_get_value(settings, id);
    if (value.type == VALUE_INTEGER)
        buffer_add_string(out, format_count((double)value.integer).text);
    else
        settings_write(out, settings, id);
}
