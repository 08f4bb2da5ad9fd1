/* The results of one run. */
#ifndef PLAN_SIM_RESULT_H
#define PLAN_SIM_RESULT_H

#include "model/fleet_spec.h"
#include "sim/metrics.h"
#include "util/value_table.h"

/* Raise this whenever the same input, settings and seed would give other numbers, so that stored
 * runs are not reused. */
enum { MODEL_REVISION = 4 };

enum { MAX_BUCKETS = 200 };

/* The misses are in the order of their metrics. */
enum outcome {
    OUTCOME_COMPLETED,
    OUTCOME_INSUFFICIENT_MEMORY,
    OUTCOME_DEADLINE_INFEASIBLE,
    OUTCOME_EXCEEDS_SCALABLE_NODE,
    OUTCOME_NO_CAPACITY,
    OUTCOME_LOST,
    OUTCOME_FAILED,
    OUTCOME_UNDECIDED,
    OUTCOME_BLOCKED,
    OUTCOME_LATE,
    OUTCOME_COUNT
};

static inline enum metric_id get_outcome_metric(enum outcome outcome) {
    return outcome == OUTCOME_COMPLETED
               ? METRIC_hits
               : METRIC_miss_too_big + outcome - OUTCOME_INSUFFICIENT_MEMORY;
}

static inline const char *get_outcome_name(enum outcome outcome) {
    return outcome == OUTCOME_COMPLETED
               ? "hit"
               : metric_table[get_outcome_metric(outcome)].name + sizeof "miss_" - 1;
}

/* The columns of `timeline`: X(name, SQL type). Tasks count where they arrived; the other columns
 * are means over the bucket, but for hit_running_rate, which holds at its end. */
#define BUCKET_TABLE(X)                                                                            \
    X(start, REAL)                                                                                 \
    X(finish, REAL)                                                                                \
    X(arrivals, INTEGER)                                                                           \
    X(hits, INTEGER)                                                                               \
    X(misses, INTEGER)                                                                             \
    X(hit_running_rate, REAL)                                                                      \
    X(cores_demanded, REAL)                                                                        \
    X(memory_gb_demanded, REAL)                                                                    \
    X(cores_in_use, REAL)                                                                          \
    X(memory_gb_in_use, REAL)                                                                      \
    X(cores_online, REAL)                                                                          \
    X(memory_gb_online, REAL)                                                                      \
    X(nodes_online, REAL)

/* The columns of `node_groups`, after the name. Cores and memory are sums. */
#define GROUP_TABLE(X)                                                                             \
    X(nodes, INTEGER)                                                                              \
    X(cores, REAL)                                                                                 \
    X(memory_gb, REAL)                                                                             \
    X(originated, INTEGER)                                                                         \
    X(missed, INTEGER)                                                                             \
    X(executed, INTEGER)                                                                           \
    X(cpu_utilization, REAL)                                                                       \
    X(memory_utilization, REAL)                                                                    \
    X(cost, REAL)                                                                                  \
    X(energy_kwh, REAL)

struct bucket {
    BUCKET_TABLE(METRIC_FIELD)
};

struct node_group {
    GROUP_TABLE(METRIC_FIELD)
};

/* Plain data, so that it can be sent between processes. */
struct result {
    union metrics metrics;
    bool stopped_early; /* by its stop condition; the metrics are then NaN */
    double billed_ms;   /* of the last node, for dividing up an aggregate node */
    double busy_ms;     /* that time, weighted by the fraction of its cores in use */
    uint32_t bucket_count;
    uint32_t group_count; /* the fleet spec has their names */
    struct bucket timeline[MAX_BUCKETS];
    struct node_group groups[MAX_GROUPS];
};

struct task_result {
    int64_t deadline_ms; /* NO_DEADLINE for none */
    int64_t start_ms;
    int64_t finish_ms;
    uint32_t origin;
    uint32_t node;   /* NO_INDEX if it was rejected */
    uint8_t outcome; /* enum outcome */
    bool large;
};

/* NaN where the run keeps no such number. */
struct node_result {
    int64_t online_ms; /* within the span */
    uint32_t originated;
    uint32_t missed;
    uint32_t executed;
    bool unstable;
    bool saboteur;
    double reputation; /* Beta */
    double credibility;
    double availability;
    double security;
    double vote_weight;
};

/* Later than a start and a run time of TIME_INFINITY_MS each. */
#define NO_DEADLINE (4 * TIME_INFINITY_MS)

/* The columns of `jobs`, `schedule` and `trust`. */
/* clang-format off */
#define JOB_TABLE(X) \
    X(job, TEXT) X(user, TEXT) X(tasks, INTEGER) X(hits, INTEGER) X(arrival, REAL) \
    X(deadline, REAL) X(critical_path, REAL) X(width, INTEGER) X(planned_length, REAL) \
    X(makespan, REAL) X(failures, INTEGER) X(deadline_met, INTEGER)
#define SCHEDULE_TABLE(X) \
    X(task, INTEGER) X(id, TEXT) X(job, TEXT) X(node, INTEGER) X(start, REAL) X(finish, REAL) \
    X(ending, TEXT)
#define TRUST_TABLE(X) X(user, TEXT) X(node, INTEGER) X(direct, REAL) X(trust, REAL)
/* clang-format on */

enum { MAX_DETAIL_COLUMNS = 15 };

enum detail { DETAIL_JOBS, DETAIL_SCHEDULE, DETAIL_TRUST, DETAIL_COUNT };

/* The nodes of each task's last attempt, where the scheduler can give it several. */
struct node_lists {
    size_t *starts;  /* by task, in `nodes` */
    uint32_t *nodes; /* each list ends with NO_INDEX, and the first is empty */
    size_t count;
    size_t capacity;
};

/* These two return false if memory ran out. */
[[nodiscard]] bool node_lists_init(struct node_lists *lists, uint32_t task_count);

/* Appends `node` to the newest list, or if `is_first` starts a new list for `task` with it. */
[[nodiscard]] bool node_lists_add(struct node_lists *lists, uint32_t task, bool is_first,
                                  uint32_t node);

/* What only a single replay keeps. Starts as {0}, with the records_ fields set. */
struct detailed_results {
    bool records_tasks;
    struct task_result *tasks; /* by task */
    bool records_node_lists;   /* needs records_tasks */
    struct node_lists node_lists;
    bool records_nodes;
    struct node_result *nodes; /* by node */
    bool records_rows;
    struct table rows[DETAIL_COUNT];
};

void detailed_results_destroy(struct detailed_results *details);

#endif
