#include "experiment/calibration/fit.h"

#include "experiment/calibration/capacity_search.h"
#include "experiment/group_metrics.h"
#include "util/array.h"
#include "util/parallel.h"

enum fit_scope { SCOPE_WHOLE_LOG, SCOPE_FIRST_HALF, SCOPE_COUNT };

/* The configuration's own queue order, and aged-sjf. */
constexpr uint32_t MAX_ORDER_COUNT = 2;

/* aged-sjf is chosen if its error per job is below this fraction of the default order's. */
constexpr double ORDER_ERROR_RATIO = 0.98;

constexpr uint32_t COMPARED_DIMENSIONS =
    1U << TASK_DIMENSION_PARTITION | 1U << TASK_DIMENSION_JOB_SIZE | 1U << TASK_DIMENSION_MONTH;

struct fitter {
    const struct fit_request *request;
    struct fleet fleet;
    struct workload first_half; /* shares its columns with the trace */
    uint32_t order_count;
    struct capacity_search searches[SCOPE_COUNT][MAX_ORDER_COUNT];
    const struct capacity_search *chosen[SCOPE_COUNT];
    struct task_result *held_out_results; /* of the whole log, under the first half's fit */
};

bool has_enough_recorded_waits(const struct workload *trace) {
    const struct tasks *tasks = &trace->tasks;
    uint32_t counts[2] = {};
    for (uint32_t task = 0; tasks->wait_ms && task < tasks->count; task++)
        counts[task >= tasks->count / 2] += tasks->wait_ms[task] != NO_TIME;
    return !trace->graph.workflow_count && MIN(counts[0], counts[1]) >= MIN_WAITS_PER_HALF;
}

static bool run_search(void *context, uint32_t index, struct error *error) {
    struct fitter *fitter = context;
    return capacity_search_run(
        &fitter->searches[index / fitter->order_count][index % fitter->order_count], error);
}

static void init_searches(struct fitter *fitter) {
    const struct run_config *config = fitter->request->config;
    const struct settings *settings = &config->settings;
    const bool has_default_order =
        settings->queue_order == QUEUE_FCFS && settings->source[SETTING_queue_order] <= FROM_POLICY;
    fitter->order_count = has_default_order ? MAX_ORDER_COUNT : 1;
    fitter->first_half = *config->trace;
    fitter->first_half.tasks.count /= 2;
    for (enum fit_scope scope = 0; scope < SCOPE_COUNT; scope++)
        for (uint32_t i = 0; i < fitter->order_count; i++)
            fitter->searches[scope][i] = (struct capacity_search){
                {.workload = scope == SCOPE_WHOLE_LOG ? config->trace : &fitter->first_half,
                 .fleet = &fitter->fleet,
                 .settings = settings,
                 .policy = config->policy,
                 .rng_seed = {fitter->request->seed},
                 .simd_level = get_simd_level()},
                i ? QUEUE_AGED_SJF : settings->queue_order};
}

static void choose_parameters(struct fitter *fitter) {
    for (enum fit_scope scope = 0; scope < SCOPE_COUNT; scope++) {
        const struct capacity_search *searches = fitter->chosen[scope] = fitter->searches[scope];
        for (uint32_t i = 0; i < fitter->order_count; i++)
            if (searches[i].job_error < ORDER_ERROR_RATIO * searches[0].job_error)
                fitter->chosen[scope] = &searches[i];
    }
}

static void add_statistics(struct table *rows, struct wait_summary statistics) {
    table_add(rows, value_real(statistics.mean));
    table_add(rows, value_real(statistics.p50));
    table_add(rows, value_real(statistics.p95));
}

static void add_wait_row(struct table *rows, const char *sample, const char *dimension,
                         struct value name, struct wait_comparison calibrated,
                         struct wait_summary uncalibrated) {
    table_add(rows, value_string(sample));
    table_add(rows, value_string(dimension));
    table_add(rows, name);
    table_add(rows, value_integer(calibrated.replayed.count));
    add_statistics(rows, calibrated.recorded);
    add_statistics(rows, calibrated.replayed);
    add_statistics(rows, uncalibrated);
}

static struct wait_comparison get_group_waits(const struct group_result *group) {
    const uint32_t job_count = (uint32_t)group->hits;
    return (struct wait_comparison){
        {job_count, group->recorded_wait_mean, group->recorded_wait_p50, group->recorded_wait_p95},
        {job_count, group->wait_mean, group->wait_p50, group->wait_p95}};
}

/* Groups only the tasks that compare_waits counts from `first`. It marks the others in `results` as
 * not completed. */
static bool group_comparable_tasks(struct group_results *groups, const struct workload *trace,
                                   struct task_result *results, uint32_t first,
                                   struct error *error) {
    struct workload masked = *trace;
    if (!ARRAY_NEW(masked.tasks.wait_ms, trace->tasks.count))
        return fail_memory(error);
    for (uint32_t task = 0; task < trace->tasks.count; task++) {
        if (task < first || trace->tasks.wait_ms[task] == NO_TIME)
            results[task].outcome = OUTCOME_NO_CAPACITY;
        masked.tasks.wait_ms[task] =
            results[task].outcome == OUTCOME_COMPLETED ? trace->tasks.wait_ms[task] : NO_TIME;
    }
    const bool ok = compute_group_results(groups, &masked, results, COMPARED_DIMENSIONS, 1, error);
    free(masked.tasks.wait_ms);
    return ok;
}

/* Adds the rows of `sample`, which has the tasks from index `first`. */
static bool add_sample_rows(struct table *rows, const struct fitter *fitter, const char *sample,
                            struct task_result *results, uint32_t first, struct error *error) {
    const struct workload *trace = fitter->request->config->trace;
    struct task_result *uncalibrated = fitter->searches[SCOPE_WHOLE_LOG][0].full_capacity_results;
    struct group_results groups[2] = {};
    struct group_result group[2];
    size_t offsets[2] = {};
    struct wait_comparison all_jobs[2];
    if (!compare_waits(&all_jobs[0], &trace->tasks, results, first, error) ||
        !compare_waits(&all_jobs[1], &trace->tasks, uncalibrated, first, error))
        return false;
    add_wait_row(rows, sample, DIMENSION_ALL, value_null(), all_jobs[0], all_jobs[1].replayed);
    const bool ok = group_comparable_tasks(&groups[0], trace, results, first, error) &&
                    group_comparable_tasks(&groups[1], trace, uncalibrated, first, error);
    while (ok && group_results_next(&groups[0], &offsets[0], &group[0]) &&
           group_results_next(&groups[1], &offsets[1], &group[1]))
        if (group[0].hits > 0)
            add_wait_row(rows, sample, task_dimension_names[group[0].dimension],
                         value_text(group[0].label), get_group_waits(&group[0]),
                         get_group_waits(&group[1]).replayed);
    group_results_destroy(&groups[0]);
    group_results_destroy(&groups[1]);
    return ok;
}

/* The queue order is null unless it was fitted. */
static void add_parameters(struct table *row, const struct fitter *fitter, enum fit_scope scope) {
    const struct capacity_search *search = fitter->chosen[scope];
    struct settings settings = *search->setup.settings;
    settings.queue_order = search->order;
    table_add(row, value_real((double)search->usable_ppm / PPM_SCALE));
    table_add(row, search == fitter->searches[scope]
                       ? value_null()
                       : settings_get_value(&settings, SETTING_queue_order));
}

static bool add_fit_row(struct table *row, const struct fitter *fitter, struct error *error) {
    const struct tasks *tasks = &fitter->request->config->trace->tasks;
    struct wait_comparison held_out;
    if (!compare_waits(&held_out, tasks, fitter->held_out_results, fitter->first_half.tasks.count,
                       error))
        return false;
    const double mean_ratio = get_wait_ratio(held_out.replayed.mean, held_out.recorded.mean);
    const double p95_ratio = get_wait_ratio(held_out.replayed.p95, held_out.recorded.p95);
    int64_t replay_count = 1;
    if (!held_out.replayed.count)
        return fail(error,
                    "cannot calibrate: no job of the log's second half runs on the fleet %.*s",
                    STRING_VIEW_ARGS(fitter->request->config->settings.fleet));
    for (uint32_t i = 0; i < SCOPE_COUNT * MAX_ORDER_COUNT; i++)
        replay_count += fitter->searches[i / MAX_ORDER_COUNT][i % MAX_ORDER_COUNT].replay_count;
    add_parameters(row, fitter, SCOPE_WHOLE_LOG);
    add_parameters(row, fitter, SCOPE_FIRST_HALF);
    table_add(row, value_real(mean_ratio));
    table_add(row, value_real(p95_ratio));
    table_add(row, value_real(exp(fmax(fabs(log(mean_ratio)), fabs(log(p95_ratio))))));
    table_add(row, value_string(fitter->request->machine));
    table_add(row, value_real((double)fleet_sum_millicores(&fitter->fleet) / CORE_MILLI));
    table_add(row, value_integer(replay_count));
    table_add(row, value_string(fitter->request->cache_key));
    return table_check(row, error);
}

static bool run_fitter(struct fitter *fitter, struct calibration *calibration,
                       struct error *error) {
    init_searches(fitter);
    if (!run_parallel_steps(fitter->request->thread_count, SCOPE_COUNT * fitter->order_count,
                            run_search, fitter, error))
        return false;
    choose_parameters(fitter);
    const struct capacity_search *whole_log = fitter->chosen[SCOPE_WHOLE_LOG];
    const struct capacity_search *first_half = fitter->chosen[SCOPE_FIRST_HALF];
    calibration_add_columns(calibration);
    /* The held-out rows come last, because they mask more of the uncalibrated results. */
    return replay_with_parameters(whole_log->setup, first_half->usable_ppm, first_half->order,
                                  &fitter->held_out_results, error) &&
           add_fit_row(&calibration->fit, fitter, error) &&
           add_sample_rows(&calibration->waits, fitter, SAMPLE_FITTED, whole_log->results, 0,
                           error) &&
           add_sample_rows(&calibration->waits, fitter, SAMPLE_HELD_OUT, fitter->held_out_results,
                           fitter->first_half.tasks.count, error) &&
           table_check(&calibration->waits, error);
}

bool fit_calibration(struct calibration *calibration, const struct fit_request *request,
                     struct error *error) {
    struct fitter fitter = {request};
    const bool ok =
        fleet_instantiate(&fitter.fleet, request->config->fleet_spec, &request->config->settings,
                          (struct rng_seed){request->seed}, error) &&
        run_fitter(&fitter, calibration, error);
    for (uint32_t i = 0; i < SCOPE_COUNT * MAX_ORDER_COUNT; i++)
        capacity_search_destroy(&fitter.searches[i / MAX_ORDER_COUNT][i % MAX_ORDER_COUNT]);
    free(fitter.held_out_results);
    fleet_destroy(&fitter.fleet);
    return ok;
}
