/* The causes of the misses of one replay, and the node and task sizes behind them. */
#ifndef PLAN_EXPERIMENT_SIZING_DIAGNOSIS_H
#define PLAN_EXPERIMENT_SIZING_DIAGNOSIS_H

#include "experiment/runner.h"
#include "experiment/size_distribution.h"

/* The values from CAUSE_NO_CAPACITY on are in the order of the outcomes from OUTCOME_NO_CAPACITY.
 */
enum miss_cause {
    CAUSE_SIZE,  /* no scalable node can hold the task */
    CAUSE_SPEED, /* no scalable node can finish it by its deadline, even if idle */
    CAUSE_NO_CAPACITY,
    CAUSE_LOST,
    CAUSE_FAILED,
    CAUSE_UNDECIDED,
    CAUSE_BLOCKED,
    CAUSE_LATE,
    CAUSE_COUNT
};

static_assert(CAUSE_COUNT - CAUSE_NO_CAPACITY == OUTCOME_COUNT - OUTCOME_NO_CAPACITY);

constexpr size_t MAX_GPU_MODELS = 12;

/* GPU models that together serve every task that names any. */
struct gpu_model_cover {
    struct short_string names[MAX_GPU_MODELS];
    double gpu_times[MAX_GPU_MODELS]; /* of the tasks that each serves, in milli-GPU ms */
    size_t count;
    bool is_incomplete; /* the models are too many, or a name is too long */
};

/* Fractions are of what `metric` counts: tasks, a class of tasks, or work. The scalable nodes are
 * those that --nodes counts. */
struct diagnosis {
    enum metric_id metric;
    double miss_fractions[CAUSE_COUNT];
    double fixed_node_only_fraction; /* part of the first two causes; fixed nodes may run these */
    struct node_shape largest_node;  /* the maximum of each resource over the scalable node types */
    struct node_shape largest_task;
    struct gpu_model_cover gpu_models;
    bool is_user_limited;    /* CAUSE_NO_CAPACITY is mostly due to the per-user limits */
    bool fits_desktop_fleet; /* the fleet is accp, and `desktop` holds nearly every task */
};

bool metric_is_hit_rate(enum metric_id metric);

/* Whether a per-user limit held most of the tasks that could not start at once. */
static inline bool is_mostly_user_limited(const union metrics *metrics) {
    return 2 * metrics->user_limited_tasks > metrics->queued_tasks;
}

/* Replays replication 0 of `config`. A `metric` that is not a hit rate counts tasks. */
bool diagnose_misses(struct diagnosis *diagnosis, struct runner *runner,
                     const struct run_config *config, uint64_t seed, enum metric_id metric,
                     struct error *error);

/* Diagnoses hit_rate from the `metrics` of a finished replay of `workload` under `config`. */
bool diagnose_metrics(struct diagnosis *diagnosis, const struct run_config *config,
                      const struct workload *workload, const union metrics *metrics,
                      struct error *error);

/* Returns the fraction that no scalable node could run, even if idle. */
static inline double get_infeasible_fraction(const struct diagnosis *diagnosis) {
    return diagnosis->miss_fractions[CAUSE_SIZE] + diagnosis->miss_fractions[CAUSE_SPEED];
}

/* Fills `causes` with those whose fraction is above `min_fraction`, largest first, and returns
 * their number. */
size_t rank_miss_causes(const struct diagnosis *diagnosis, double min_fraction,
                        enum miss_cause causes[static CAUSE_COUNT]);

/* Writes a clause such as "36.0% of the tasks need more memory than ...". */
void write_miss_cause(struct buffer *out, const struct diagnosis *diagnosis, enum miss_cause cause);

#endif
