/* Advance reservations for workflows: a child gets its reservation before its parents have run.
 *
 * A *candidate* has arrived, and its parents are all planned or completed. When a parent fails or
 * is lost, its descendants are withdrawn and planned again, and the schedule is compacted. */
#ifndef PLAN_SCHED_PEER_POLICIES_DYNAMIC_LEVEL_STATIC_SCHEDULE_H
#define PLAN_SCHED_PEER_POLICIES_DYNAMIC_LEVEL_STATIC_SCHEDULE_H

#include "sched/peer/policies/dynamic_level/compaction.h"

/* Takes and resolves the candidates of `workflow`. It must reject one only after it has placed all
 * that it can. */
typedef void workflow_planner(struct peer_scheduler *peer, uint32_t workflow);

struct planned_task {
    uint32_t reservation;
    uint32_t unplanned_parent_count; /* parents that are neither planned nor completed */
    uint32_t next_candidate;
    uint16_t retry_count;
    uint8_t previous_outcome;
    bool is_listed; /* among its workflow's candidates */
    bool was_planned;
};

struct planned_workflow {
    uint32_t arrived_count;
    uint32_t first_candidate; /* or NO_INDEX */
    bool is_plan_scheduled;
};

/* Starts as {}. */
struct static_schedule {
    struct peer_scheduler *peer;
    struct workflows *workflows;
    workflow_planner *plan_workflow;
    struct planned_task *tasks;
    struct planned_workflow *jobs;
    struct compactor compactor;
};

/* Registers `schedule` with the workflows module, if the workload has workflows. False if memory
 * ran out. */
[[nodiscard]] bool static_schedule_init(struct static_schedule *schedule,
                                        struct peer_scheduler *peer,
                                        workflow_planner *plan_workflow);

void static_schedule_destroy(struct static_schedule *schedule);

/* Fills `attempt` with a candidate of `workflow`. False if there is none; resolving one may add
 * more. */
bool static_schedule_take_candidate(struct static_schedule *schedule, uint32_t workflow,
                                    struct task_attempt *attempt);

/* `placement` is one that node_evaluate_placement has just filled, or nullptr if there is none. */
void static_schedule_resolve_candidate(struct static_schedule *schedule,
                                       const struct task_attempt *attempt,
                                       const struct placement *placement);

#endif
