/* The callback table through which the kernel calls a scheduler, and the policy that selects it. */
#ifndef PLAN_SIM_SCHEDULER_H
#define PLAN_SIM_SCHEDULER_H

#include "sim/attempt.h"
#include "sim/result.h"

struct simulation;

/* How many tasks ahead their origins are known, for prefetching. */
constexpr uint32_t ORIGIN_LOOKAHEAD = 12;

/* `state` is the scheduler's private state: state_size bytes, zeroed before start(). The kernel
 * works on a copy of this table, in which start() may clear the optional callbacks that the run
 * does not need. */
struct scheduler_ops {
    size_t state_size;
    /* Bytes for each node. The scheduler's node type begins with a struct node, so that the
     * fields of both share a cache line. */
    size_t node_size;
    bool has_exact_wait_percentiles; /* which take 8 bytes for each task */

    /* Runs once the kernel's nodes are initialized, and before any module starts. */
    bool (*start)(void *state, struct simulation *simulation, struct error *error);
    /* `attempt` may run. Now or later, the scheduler either runs it and calls
     * simulation_end_attempt, or calls simulation_reject_attempt. */
    void (*on_task_eligible)(void *state, struct task_attempt *attempt);
    /* `node` has gone offline or come online. The attempts on an offline node are lost. */
    void (*on_node_state_changed)(void *state, uint32_t node);
    /* The number of attempts that run or wait on `node`. */
    uint32_t (*count_node_attempts)(const void *state, uint32_t node);
    /* The outcome of `attempt` if no node runs it, given that it has `time_ms` to run in. */
    enum outcome (*classify_rejection)(const void *state, const struct task_attempt *attempt,
                                       int64_t time_ms);
    /* Adds the scheduler's own metrics to `result`, before the modules add theirs. */
    void (*finish)(void *state, struct result *result);
    /* Called even if start() failed or never ran. */
    void (*destroy)(void *state);

    /* The rest are optional. */

    /* Rejects settings that it cannot work with, before any run. */
    bool (*check)(const struct settings *settings, const struct fleet_spec *spec,
                  struct error *error);
    /* Runs after all the events of a timestamp, if simulation->is_pass_requested has been set. */
    void (*run_scheduling_pass)(void *state);
    /* No event that is left can start a pending attempt. It must reject one, if any is pending. */
    void (*on_events_exhausted)(void *state);
    /* Tasks will soon arrive at these two nodes. */
    void (*prefetch_origins)(const void *state, uint32_t later_node, uint32_t sooner_node);
    /* For a run without modules and events: takes `count` tasks from `first_task` through their
     * whole lifecycle, which saves the kernel's calls for each. `origins` has their origins, and
     * ORIGIN_LOOKAHEAD more. */
    void (*admit_tasks)(void *state, uint32_t first_task, uint32_t count, const uint32_t *origins);
    /* The submitted_count or missed_count of `node` has changed. */
    void (*on_miss_rate_changed)(void *state, uint32_t node);
    /* The run is over and `node` is online: records the usage that is still open on it. */
    void (*close_node)(void *state, uint32_t node);

    /* For a scheduler that calls simulation_propose_placement, whose caller may take `placement`
     * over. The first updates it to the current time, or returns false if its node can no longer
     * run `attempt`. The second reserves a placement that is up to date. */
    bool (*revalidate_placement)(const void *state, const struct task_attempt *attempt,
                                 struct placement *placement);
    void (*commit_placement)(void *state, const struct task_attempt *attempt,
                             const struct placement *placement);
};

/* A value of --policy. Each scheduler's own policy type begins with one. */
struct policy {
    const char *name;
    const char *summary;
    const char *defaults; /* "name=value" pairs, or nullptr */
    const struct scheduler_ops *scheduler;
    /* Optional: rejects settings that it cannot work with, before any run. */
    bool (*check)(const struct settings *settings, struct error *error);
};

#endif
