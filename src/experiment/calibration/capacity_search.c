/* The bias, which is the mean of the two log ratios, is roughly linear in the capacity. So the
 * search extrapolates until the bias changes sign, and then interpolates. */
#include "experiment/calibration/capacity_search.h"

#include "sched/aggregate_node.h"
#include "sched/replay.h"
#include "sim/modules/modules.h"
#include "store/calibration_record.h"

constexpr double MIN_WAIT_SECONDS = 60;
constexpr double JOB_ERROR_OFFSET_MS = 10 * MINUTE_MS;
/* If the waits are still far too short at this capacity, they have another cause, and no loss is
 * fitted. */
constexpr double MIN_USABLE_FRACTION = 0.5;
constexpr double MAX_STEP_FRACTION = 0.15;
constexpr int64_t MAX_LEVEL_COUNT = 200;
constexpr uint32_t MAX_REPLAY_COUNT = 9;
/* A replay at full capacity with at most this bias needs no calibration. */
constexpr double NEGLIGIBLE_BIAS = 0.05;
constexpr double CONVERGED_BIAS = 0.02;
/* A replay is abandoned once its 95th percentile is known to exceed the recorded one this much. */
constexpr double OVERSHOOT_FACTOR = 8;

static bool is_comparable(const struct tasks *tasks, const struct task_result *results,
                          uint32_t task) {
    return tasks->wait_ms[task] != NO_TIME && results[task].outcome == OUTCOME_COMPLETED;
}

bool compare_waits(struct wait_comparison *comparison, const struct tasks *tasks,
                   const struct task_result *results, uint32_t first, struct error *error) {
    struct wait_accumulator waits = {};
    if (!wait_accumulator_reserve(&waits, tasks->count - first))
        return fail_memory(error);
    for (uint32_t task = first; task < tasks->count; task++)
        if (is_comparable(tasks, results, task))
            wait_accumulator_add(&waits, tasks->wait_ms[task]);
    comparison->recorded = wait_accumulator_flush(&waits);
    for (uint32_t task = first; task < tasks->count; task++)
        if (is_comparable(tasks, results, task))
            wait_accumulator_add(&waits, results[task].start_ms - tasks->arrival_ms[task]);
    comparison->replayed = wait_accumulator_flush(&waits);
    wait_accumulator_destroy(&waits);
    return true;
}

double get_wait_ratio(double replayed_seconds, double recorded_seconds) {
    return fmax(replayed_seconds, MIN_WAIT_SECONDS) / fmax(recorded_seconds, MIN_WAIT_SECONDS);
}

static double measure_job_error(const struct tasks *tasks, const struct task_result *results) {
    double total = 0;
    double job_count = 0;
    for (uint32_t task = 0; task < tasks->count; task++) {
        if (!is_comparable(tasks, results, task))
            continue;
        total += fabs(
            log(((double)(results[task].start_ms - tasks->arrival_ms[task]) + JOB_ERROR_OFFSET_MS) /
                ((double)tasks->wait_ms[task] + JOB_ERROR_OFFSET_MS)));
        job_count++;
    }
    return ratio(total, job_count);
}

bool replay_with_parameters(struct simulation_setup setup, int64_t usable_ppm,
                            enum queue_order order, struct task_result **results,
                            struct error *error) {
    struct settings settings = *setup.settings;
    struct detailed_results details = {.records_tasks = true};
    struct result result;
    settings.usable_capacity_ppm = usable_ppm;
    settings.queue_order = order;
    setup.settings = &settings;
    setup.details = &details;
    const bool ok = replay_run(&setup, &result, error);
    *results = nullptr;
    if (ok && !result.stopped_early) {
        *results = details.tasks;
        details.tasks = nullptr;
    }
    detailed_results_destroy(&details);
    return ok;
}

/* A usable capacity of level / level_count, and the bias of the replay there. */
struct search_point {
    int64_t level;
    double bias;
};

struct search_state {
    struct capacity_search *search;
    struct simulation_setup setup;
    struct stop_condition stop_condition;
    int64_t level_count;
    double best_squared_error;
    struct error *error;
};

/* Capacity is withheld by the core on an aggregate node, and otherwise by the node. */
static int64_t count_levels(const struct simulation_setup *setup) {
    int64_t count = setup->fleet->count;
    if (setup->settings->pool || are_nodes_interchangeable(setup, simulation_modules))
        count = fleet_sum_millicores(setup->fleet) / CORE_MILLI;
    return MAX(MIN(count, MAX_LEVEL_COUNT), 1);
}

static void free_results(const struct capacity_search *search, struct task_result *results) {
    if (results != search->full_capacity_results)
        free(results);
}

/* Sets point->bias, and keeps the results if they are the best so far. */
static bool evaluate_point(struct search_state *state, struct search_point *point) {
    struct capacity_search *search = state->search;
    const struct tasks *tasks = &state->setup.workload->tasks;
    const int64_t usable_ppm =
        (point->level * PPM_SCALE + state->level_count - 1) / state->level_count;
    struct task_result *results;
    search->replay_count++;
    if (!replay_with_parameters(state->setup, usable_ppm, search->order, &results, state->error))
        return false;
    point->bias = log(OVERSHOOT_FACTOR);
    if (!results)
        return true;
    struct wait_comparison waits;
    if (!compare_waits(&waits, tasks, results, 0, state->error)) {
        free(results);
        return false;
    }
    const double mean_error = log(get_wait_ratio(waits.replayed.mean, waits.recorded.mean));
    const double p95_error = log(get_wait_ratio(waits.replayed.p95, waits.recorded.p95));
    const double squared_error = mean_error * mean_error + p95_error * p95_error;
    point->bias = (mean_error + p95_error) / 2;
    if (usable_ppm == PPM_SCALE) {
        search->full_capacity_results = results;
        state->stop_condition = (struct stop_condition){
            UINT32_MAX, INFINITY,
            (int64_t)(OVERSHOOT_FACTOR *
                      fmax(waits.recorded.p95, fmax(waits.recorded.mean, MIN_WAIT_SECONDS)) *
                      SECOND_MS),
            tasks->count / 20};
        state->setup.stop_condition = &state->stop_condition;
    }
    if (squared_error >= state->best_squared_error) {
        free_results(search, results);
        return true;
    }
    free_results(search, search->results);
    search->results = results;
    search->usable_ppm = usable_ppm;
    state->best_squared_error = squared_error;
    return true;
}

/* The number of levels from `upper` down to where the line through both points has no bias. */
static double get_distance_to_root(struct search_point upper, struct search_point lower) {
    return (double)(upper.level - lower.level) * upper.bias / (upper.bias - lower.bias);
}

static bool find_capacity(struct search_state *state) {
    struct capacity_search *search = state->search;
    const int64_t min_level = (int64_t)ceil(MIN_USABLE_FRACTION * (double)state->level_count);
    const double max_step = MAX_STEP_FRACTION * (double)state->level_count;
    struct search_point upper = {state->level_count}; /* its waits are too short */
    struct search_point lower = {}; /* its waits are too long; level 0 if unknown */
    double step = max_step;
    if (!evaluate_point(state, &upper))
        return false;
    bool is_done = upper.bias >= -NEGLIGIBLE_BIAS;
    while (!is_done && search->replay_count < MAX_REPLAY_COUNT &&
           upper.level > MAX(min_level, lower.level + 1)) {
        struct search_point point = {upper.level - MAX(llround(step), 1)};
        point.level = MAX(point.level, MAX(min_level, lower.level + 1));
        if (!evaluate_point(state, &point))
            return false;
        is_done = fabs(point.bias) < CONVERGED_BIAS;
        step = point.bias > upper.bias
                   ? fmin(get_distance_to_root(upper, point) - (double)(upper.level - point.level),
                          max_step)
                   : max_step;
        *(point.bias < 0 ? &upper : &lower) = point;
        if (lower.level) {
            const double width = (double)(upper.level - lower.level);
            step = fmax(0.2 * width, fmin(get_distance_to_root(upper, lower), 0.8 * width));
        }
    }
    if (!lower.level && upper.bias < -log(MAX_GOOD_FIT_ERROR)) {
        free_results(search, search->results);
        search->results = search->full_capacity_results;
        search->usable_ppm = PPM_SCALE;
    }
    return true;
}

bool capacity_search_run(struct capacity_search *search, struct error *error) {
    struct search_state state = {search, search->setup, .level_count = count_levels(&search->setup),
                                 .best_squared_error = INFINITY, .error = error};
    if (!find_capacity(&state))
        return false;
    search->job_error = measure_job_error(&search->setup.workload->tasks, search->results);
    return true;
}

void capacity_search_destroy(struct capacity_search *search) {
    free_results(search, search->results);
    free(search->full_capacity_results);
}
