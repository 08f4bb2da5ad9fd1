#include "experiment/optimizer/solver/mandatory_demand.h"

#include "util/array.h"

constexpr uint32_t BUCKET_COUNT = 4096;

static int64_t convert_to_ms(double seconds) {
    return (int64_t)fmin((double)TIME_INFINITY_MS, ceil(seconds * SECOND_MS));
}

uint32_t
derive_timing_requirements(const struct constraint_set *goal,
                           struct timing_requirement requirements[static MAX_TIMING_REQUIREMENTS]) {
    const struct metric_constraint *primary = &goal->constraints[0];
    struct timing_requirement base = {TIME_INFINITY_MS, TIME_INFINITY_MS, .missed_fraction = 1};
    for (uint32_t i = 0; i < goal->count; i++) {
        const struct metric_constraint *constraint = &goal->constraints[i];
        if (constraint->metric != METRIC_hit_rate && constraint->metric != METRIC_work_hit_rate)
            continue;
        base.is_weighted_by_work = constraint->metric == METRIC_work_hit_rate;
        base.missed_fraction = fmin(1, 1 - constraint->bound);
    }
    base.exempt_fraction = base.missed_fraction;
    const double hit_fraction = 1 - base.missed_fraction;
    const double percentile = get_wait_percentile(primary->metric);
    if (primary->metric == METRIC_makespan)
        base.max_finish_ms = convert_to_ms(primary->bound);
    requirements[0] = base;
    if (!isnan(percentile)) {
        requirements[0].max_wait_ms = get_max_wait_ms(primary);
        requirements[0].exempt_fraction = 1 - percentile * hit_fraction;
    } else if (primary->metric == METRIC_wait_mean || primary->metric == METRIC_sojourn_mean) {
        /* By Markov's inequality, at most 1 / factor of the waits exceed factor times their mean.
         */
        static const double factors[MAX_TIMING_REQUIREMENTS] = {4, 32, 256};
        for (uint32_t i = 0; i < MAX_TIMING_REQUIREMENTS; i++) {
            requirements[i] = base;
            requirements[i].max_wait_ms = convert_to_ms(factors[i] * primary->bound);
            requirements[i].exempt_fraction += primary->bound > 0 ? hit_fraction / factors[i] : 0;
        }
        return MAX_TIMING_REQUIREMENTS;
    }
    return 1;
}

double get_exemption_weight(const struct mandatory_demand *demand, uint32_t task) {
    const struct tasks *tasks = &demand->problem->workload->tasks;
    return demand->requirement.is_weighted_by_work
               ? (double)tasks->duration_ms[task] * tasks->millicores[task]
               : 1;
}

static uint32_t get_fastest_mhz(const struct fleet_spec *spec) {
    uint32_t mhz = 1;
    for (uint32_t i = 0; i < spec->type_count; i++)
        mhz = MAX(mhz, spec->types[i].mhz.high);
    return mhz;
}

static void set_task_times(struct mandatory_demand *demand, uint32_t task, uint32_t fastest_mhz) {
    const struct packing_problem *problem = demand->problem;
    const struct settings *settings = problem->settings;
    const struct tasks *tasks = &problem->workload->tasks;
    const int64_t arrival_ms = tasks->arrival_ms[task];
    const int64_t duration_ms = tasks->duration_ms[task];
    const int64_t scaled_ms = multiply_divide(duration_ms, settings->trace_ghz_mhz, fastest_mhz);
    const int64_t run_ms =
        tasks->flags[task] & TASK_CENSORED ? MIN(duration_ms, scaled_ms) : scaled_ms;
    const int64_t finish_ms =
        MIN(demand->requirement.max_finish_ms, get_task_deadline_ms(problem, task));
    const int64_t start_ms = MIN(arrival_ms + demand->requirement.max_wait_ms, finish_ms - run_ms);
    const bool has_own_run_times = tasks->node_durations && tasks->node_durations[task] != NO_INDEX;
    if (start_ms < arrival_ms || start_ms > LIMIT_CLOCK_MS || has_own_run_times)
        return;
    demand->latest_start_ms[task] = start_ms;
    demand->run_ms[task] = run_ms;
    demand->horizon_ms = MAX(demand->horizon_ms, start_ms + run_ms);
    if (start_ms < arrival_ms + run_ms) {
        demand->events[demand->event_count++] =
            (struct sort_entry){(uint64_t)start_ms * 2 + 1, task};
        demand->events[demand->event_count++] =
            (struct sort_entry){(uint64_t)(arrival_ms + run_ms) * 2, task};
    }
}

/* Returns `fraction` of `total` less `used`. The tolerance is in favour of exempting more. */
static double get_remaining_weight(const struct mandatory_demand *demand, double fraction,
                                   double total, double used) {
    const double weight = fraction > 0 ? fraction * total * (1 + 1e-9) + 1e-4 - used : 0;
    return fmax(0, demand->requirement.is_weighted_by_work ? weight : floor(weight));
}

bool mandatory_demand_init(struct mandatory_demand *demand, const struct packing_problem *problem,
                           const struct timing_requirement *requirement, struct error *error) {
    const uint32_t task_count = problem->workload->tasks.count;
    const uint32_t fastest_mhz = get_fastest_mhz(&problem->catalog->spec);
    *demand = (struct mandatory_demand){problem, *requirement};
    if (!ARRAY_NEW(demand->latest_start_ms, task_count) || !ARRAY_NEW(demand->run_ms, task_count) ||
        !ARRAY_NEW(demand->events, 2 * (size_t)task_count) ||
        !ARRAY_NEW(demand->scratch, task_count))
        return fail_memory(error);
    double total_weight = 0;
    double unrunnable_weight = 0;
    for (uint32_t task = 0; task < task_count; task++) {
        total_weight += get_exemption_weight(demand, task);
        if (problem->shapes[problem->shape_indices[task]].is_runnable)
            set_task_times(demand, task, fastest_mhz);
        else
            unrunnable_weight += get_exemption_weight(demand, task);
    }
    demand->exempt_weight =
        get_remaining_weight(demand, requirement->exempt_fraction, total_weight, unrunnable_weight);
    demand->missed_weight =
        get_remaining_weight(demand, requirement->missed_fraction, total_weight, unrunnable_weight);
    return sort_entries(demand->events, demand->event_count) || fail_memory(error);
}

void mandatory_demand_destroy(struct mandatory_demand *demand) {
    free(demand->latest_start_ms);
    free(demand->run_ms);
    free(demand->events);
    free(demand->scratch);
    *demand = (struct mandatory_demand){};
}

static int64_t get_overlap_ms(struct time_window window, int64_t start_ms, int64_t run_ms) {
    return MIN(window.end_ms, start_ms + run_ms) - MAX(window.start_ms, start_ms);
}

double get_mandatory_items(const struct mandatory_demand *demand, uint32_t task,
                           struct time_window window) {
    const struct packing_problem *problem = demand->problem;
    const int64_t early_ms =
        get_overlap_ms(window, problem->workload->tasks.arrival_ms[task], demand->run_ms[task]);
    const int64_t late_ms =
        get_overlap_ms(window, demand->latest_start_ms[task], demand->run_ms[task]);
    const int64_t overlap_ms = MIN(early_ms, late_ms);
    return overlap_ms > 0 ? (double)overlap_ms / (double)(window.end_ms - window.start_ms) *
                                problem->classification.item_counts[task]
                          : 0;
}

bool measure_window(const struct mandatory_demand *demand, const double *shape_values,
                    struct time_window window, double *value) {
    const struct packing_problem *problem = demand->problem;
    size_t count = 0;
    *value = 0;
    for (uint32_t task = 0; task < problem->workload->tasks.count; task++) {
        const double task_value =
            get_mandatory_items(demand, task, window) * shape_values[problem->shape_indices[task]];
        const double weight = get_exemption_weight(demand, task);
        if (!(task_value > 0 && weight > 0))
            continue;
        *value += task_value;
        /* The bits of positive doubles sort as the numbers do. */
        const double density = task_value / weight;
        uint64_t bits;
        memcpy(&bits, &density, sizeof bits);
        if (demand->exempt_weight > 0)
            demand->scratch[count++] = (struct sort_entry){bits, task};
    }
    if (!count)
        return true;
    if (!sort_entries(demand->scratch, count))
        return false;
    *value = 0;
    for (double exempt_weight = demand->exempt_weight; count-- > 0;) {
        const uint64_t bits = demand->scratch[count].key;
        const double weight = get_exemption_weight(demand, demand->scratch[count].index);
        double density;
        memcpy(&density, &bits, sizeof density);
        *value += density * fmax(0, weight - exempt_weight);
        exempt_weight = fmax(0, exempt_weight - weight);
    }
    return true;
}

static double get_task_value(const struct mandatory_demand *demand, const double *shape_values,
                             uint32_t task) {
    const struct packing_problem *problem = demand->problem;
    return shape_values[problem->shape_indices[task]] * problem->classification.item_counts[task];
}

static struct time_window find_busiest_instant(const struct mandatory_demand *demand,
                                               const double *shape_values) {
    double level = 0;
    double peak = 0;
    int64_t peak_ms = 0;
    for (size_t i = 0; i < demand->event_count; i++) {
        const struct sort_entry event = demand->events[i];
        const double value = get_task_value(demand, shape_values, event.index);
        level += event.key & 1 ? value : -value;
        if (level > peak) {
            peak = level;
            peak_ms = (int64_t)(event.key / 2);
        }
    }
    return (struct time_window){peak_ms, peak_ms + 1};
}

/* The work done by the start of each bucket, if every task starts at its element of `start_ms`. */
struct work_curve {
    double rates[BUCKET_COUNT + 2];
    double totals[BUCKET_COUNT + 2];
};

static void add_rate_step(struct work_curve *curve, int64_t bucket_ms, int64_t time_ms,
                          double rate) {
    const int64_t next_bucket = time_ms / bucket_ms + 1;
    curve->rates[next_bucket] += rate;
    curve->totals[next_bucket] += rate * (double)(next_bucket * bucket_ms - time_ms);
}

static void build_work_curve(struct work_curve *curve, const struct mandatory_demand *demand,
                             const double *shape_values, const int64_t *start_ms,
                             int64_t bucket_ms) {
    for (uint32_t task = 0; task < demand->problem->workload->tasks.count; task++) {
        const double value = get_task_value(demand, shape_values, task);
        if (!demand->run_ms[task] || value == 0)
            continue;
        add_rate_step(curve, bucket_ms, start_ms[task], value);
        add_rate_step(curve, bucket_ms, start_ms[task] + demand->run_ms[task], -value);
    }
    for (uint32_t i = 1; i <= BUCKET_COUNT; i++) {
        curve->totals[i] += curve->totals[i - 1] + curve->rates[i - 1] * (double)bucket_ms;
        curve->rates[i] += curve->rates[i - 1];
    }
}

/* For each of a few lengths, the curves select one window: that with the most work that must be
 * done by its end, and cannot be done by its start. */
bool find_busiest_window(const struct mandatory_demand *demand, const double *shape_values,
                         struct time_window *window, double *value) {
    const int64_t bucket_ms = demand->horizon_ms / BUCKET_COUNT + 1;
    struct work_curve *curves;
    if (!ARRAY_NEW(curves, 2))
        return false;
    build_work_curve(&curves[0], demand, shape_values, demand->problem->workload->tasks.arrival_ms,
                     bucket_ms);
    build_work_curve(&curves[1], demand, shape_values, demand->latest_start_ms, bucket_ms);
    *window = find_busiest_instant(demand, shape_values);
    bool ok = measure_window(demand, shape_values, *window, value);
    for (uint32_t length = 1; ok && length <= BUCKET_COUNT; length *= length < 256 ? 4 : 2) {
        uint32_t first = 0;
        double max_work = 0;
        for (uint32_t i = 0; i + length <= BUCKET_COUNT; i++) {
            const double work = curves[1].totals[i + length] - curves[0].totals[i];
            first = work > max_work ? i : first;
            max_work = fmax(max_work, work);
        }
        const struct time_window candidate = {first * bucket_ms, (first + length) * bucket_ms};
        double candidate_value;
        ok = measure_window(demand, shape_values, candidate, &candidate_value);
        if (candidate_value > *value) {
            *window = candidate;
            *value = candidate_value;
        }
    }
    free(curves);
    return ok;
}
