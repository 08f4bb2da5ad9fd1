#include "workload/analyze/analysis.h"

#include "util/array.h"
#include "util/parallel.h"
#include "workload/analyze/analysis_steps.h"

#include <stdio.h>

static bool analyze_demand(struct analyzer *analyzer) {
    struct error error;
    const struct demand *demand = analyzer->demand;
    struct totals *totals = &analyzer->totals;
    if (!demand_measure(analyzer->demand, analyzer->workload, &error))
        return false;
    totals->core_hours = demand->core_hours;
    totals->gb_hours = demand->gb_hours;
    totals->gpu_hours = demand->gpu_hours;
    totals->mean_gpus = demand->mean_gpus;
    totals->peak_gpus = demand->peak_gpus;
    totals->backlog = demand->backlog;
    totals->backlog_work_share = demand->backlog_work;
    totals->cut_short = demand->cut_short;
    totals->cut_short_work_share = demand->cut_short_work;
    totals->mean_cores = demand->mean_cores;
    totals->peak_cores = demand->peak_cores;
    totals->mean_memory_gb = demand->mean_memory_gb;
    totals->peak_memory_gb = demand->peak_memory_gb;
    totals->mean_running = demand->mean_tasks;
    totals->peak_running = demand->peak_tasks;
    return true;
}

static bool analyze_source(struct analyzer *analyzer) {
    const struct workload *workload = analyzer->workload;
    const struct settings *settings = analyzer->settings;
    struct totals *totals = &analyzer->totals;
    if (settings->format.size)
        totals->rows = (double)workload->imported.rows;
    totals->tasks = workload->tasks.count;
    totals->never_ran = (double)workload->imported.never_ran;
    totals->orphans = (double)workload->imported.orphans;
    totals->span = ms_to_seconds(workload_get_active_length_ms(workload));
    totals->large_from = ms_to_seconds(settings->large_from_ms);
    if (settings_is_google_format(settings)) {
        totals->machine_cores = (double)settings->machine_cores_milli / CORE_MILLI;
        totals->machine_memory_gb = (double)settings->machine_memory_mib / GB_MIB;
    }
    return true;
}

/* Except for the mean, each total is the maximum over the workflows. */
static bool analyze_workflows(struct analyzer *analyzer) {
    const struct graph *graph = &analyzer->workload->graph;
    struct totals *totals = &analyzer->totals;
    double sum = 0;
    if (!graph->workflow_count)
        return true;
    for (uint32_t i = 0; i < graph->workflow_count; i++) {
        const struct workflow *workflow = &graph->workflows[i];
        sum += ms_to_seconds(workflow->critical_path_ms);
        totals->critical_path =
            fmax(totals->critical_path, ms_to_seconds(workflow->critical_path_ms));
        totals->critical_path_without_transfers =
            fmax(totals->critical_path_without_transfers, ms_to_seconds(workflow->compute_path_ms));
        totals->width = fmax(totals->width, workflow->width);
        totals->depth = fmax(totals->depth, workflow->depth);
    }
    totals->workflows = graph->workflow_count;
    totals->edges = (double)graph->parents.start[analyzer->workload->tasks.count];
    totals->critical_path_mean = sum / graph->workflow_count;
    return true;
}

/* Longest first, to balance the threads. */
static analysis_step *const steps[] = {
    analyze_usage,  analyze_demand,   analyze_jobs,  analyze_durations, analyze_timeline,
    analyze_groups, analyze_gaps,     analyze_waits, analyze_memory,    analyze_time_limits,
    analyze_gpus,   analyze_arrivals, analyze_cores, analyze_source,    analyze_workflows,
};

static bool run_step(void *analyzer, uint32_t index, struct error *error) {
    return steps[index](analyzer) || fail_memory(error);
}

static void add_columns(struct table *table, const char *definitions) {
    for (struct string_view rest = make_string_view(definitions + 1); rest.data;) {
        struct string_view definition = string_view_trim(string_view_next_token(&rest, ','));
        const struct string_view token = string_view_next_token(&definition, ' ');
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)token.size, token.data);
        table_add_column(table, name);
    }
}

#define PART_COLUMNS(name, key, view, columns) columns,
#define TOTAL_UNSET(name, type) .name = NAN,
#define TOTAL_VALUE(name, type) analyzer.totals.name,

bool analysis_compute(struct analysis *analysis, struct demand *demand,
                      const struct workload *workload, const struct settings *settings,
                      uint32_t threads, struct error *error) {
    static const char *const columns[] = {ANALYSIS_PARTS(PART_COLUMNS)};
    struct analyzer analyzer = {
        workload, settings, analysis->parts, demand, {ANALYSIS_TOTALS_TABLE(TOTAL_UNSET)}};
    for (size_t part = 0; part < ANALYSIS_PART_COUNT; part++)
        add_columns(&analysis->parts[part], columns[part]);
    bool ok = run_parallel_steps(threads, COUNT_OF(steps), run_step, &analyzer, error);
    if (ok) {
        tabulate_measures(&analyzer);
        tabulate_job_sizes(&analyzer);
        ADD_REALS(&analysis->parts[ANALYSIS_TOTALS], ANALYSIS_TOTALS_TABLE(TOTAL_VALUE));
    }
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
        distribution_destroy(&analyzer.measures[measure].distribution);
    for (size_t part = 0; part < ANALYSIS_PART_COUNT; part++)
        ok = ok && table_check(&analysis->parts[part], error);
    return ok;
}

void analysis_destroy(struct analysis *analysis) {
    for (size_t part = 0; part < ANALYSIS_PART_COUNT; part++)
        table_destroy(&analysis->parts[part]);
}

size_t analysis_find_row(const struct table *part, size_t row, const char *column,
                         const char *name) {
    while (row < table_get_row_count(part) &&
           !string_view_equals(table_find(part, row, column).text, make_string_view(name)))
        row++;
    return row;
}
