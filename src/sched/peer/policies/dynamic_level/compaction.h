/* Moves planned tasks up after others were withdrawn, each to its earliest start in node order.
 *
 * Only a task that was waiting for a withdrawn or moved one is visited, in order of start, so each
 * moves at most once. Where dependencies couple the nodes, a change either dies out or soon moves
 * all of them by the same time. The rest of the plan is then *shifted* at once, through an offset.
 *
 * The compactor has the true start times. A reservation and its finish event may be too late until
 * it is *refreshed*, which happens before it starts. */
#ifndef PLAN_SCHED_PEER_POLICIES_DYNAMIC_LEVEL_COMPACTION_H
#define PLAN_SCHED_PEER_POLICIES_DYNAMIC_LEVEL_COMPACTION_H

#include "sched/peer/peer_scheduler.h"
#include "sim/modules/workflow_state.h"

/* Starts as {}. Until compactor_init, it ignores the tasks that are added and removed. */
struct compactor {
    struct peer_scheduler *peer;
    struct workflows *workflows;
    struct compactor_task *tasks;
    struct compactor_node *nodes;
    uint32_t *stale_nodes; /* whose capacity and reservations the compaction must update */
    uint32_t stale_count;
    struct event_queue heap; /* the tasks to visit, by offset_start_ms */
    int64_t offset_ms;       /* the sum of all shifts */
    uint64_t epoch;          /* changes with each compaction and each shift */
    int64_t max_delay_ms;    /* the longest transfer or route */
};

/* False if memory ran out. */
[[nodiscard]] bool compactor_init(struct compactor *compactor, struct peer_scheduler *peer,
                                  struct workflows *workflows);

void compactor_destroy(struct compactor *compactor);

/* `attempt`, of a workflow or not, gets a reservation with `placement`. */
void compactor_add_task(struct compactor *compactor, const struct task_attempt *attempt,
                        const struct placement *placement);

/* The reservation of `task` has ended. */
void compactor_remove_task(struct compactor *compactor, uint32_t task);

/* The reservation of `task` is cancelled. Schedules a compaction at this timestamp. */
void compactor_withdraw_task(struct compactor *compactor, uint32_t task);

/* Makes the finish_ms of the parents of `task` exact in the workflows module. */
void compactor_refresh_parents(const struct compactor *compactor, uint32_t task);

#endif
