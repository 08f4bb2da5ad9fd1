/* Finds the --usable-capacity at which a replay has the recorded mean and 95th-percentile wait. */
#ifndef PLAN_EXPERIMENT_CALIBRATION_CAPACITY_SEARCH_H
#define PLAN_EXPERIMENT_CALIBRATION_CAPACITY_SEARCH_H

#include "sim/setup.h"
#include "util/wait_accumulator.h"

/* Of the jobs that have a recorded wait and that completed in the replay. */
struct wait_comparison {
    struct wait_summary recorded;
    struct wait_summary replayed;
};

/* Compares the waits of the tasks from index `first`. `results` has an element per task. */
bool compare_waits(struct wait_comparison *comparison, const struct tasks *tasks,
                   const struct task_result *results, uint32_t first, struct error *error);

/* `replayed_seconds` / `recorded_seconds`, where a wait counts as at least one minute: a real
 * scheduler's latency is that long at any capacity. */
double get_wait_ratio(double replayed_seconds, double recorded_seconds);

/* Zero-initialize, and set the first group of members. */
struct capacity_search {
    struct simulation_setup setup; /* its workload has only the jobs to fit */
    enum queue_order order;

    int64_t usable_ppm;
    struct task_result *results;               /* at usable_ppm */
    struct task_result *full_capacity_results; /* at a usable capacity of 1; may be `results` */
    double job_error; /* mean absolute log ratio of each job's replayed and recorded wait */
    uint32_t replay_count;
};

/* Fills the second group of members. */
bool capacity_search_run(struct capacity_search *search, struct error *error);

void capacity_search_destroy(struct capacity_search *search);

/* Replays `setup` with `usable_ppm` and `order`. The caller frees `*results`, which is null if the
 * stop condition of `setup` ended the run. */
bool replay_with_parameters(struct simulation_setup setup, int64_t usable_ppm,
                            enum queue_order order, struct task_result **results,
                            struct error *error);

#endif
