/* Adds, removes and retimes the reservations on a node. */
#ifndef PLAN_SCHED_PEER_NODE_H
#define PLAN_SCHED_PEER_NODE_H

#include "sched/peer/placement.h"

/* Reserves a `placement` that node_evaluate_placement has just filled. Returns the reservation,
 * whose finish is an event; NO_INDEX if reservations are not tracked or the run is aborted. */
uint32_t node_add_reservation(struct peer_scheduler *peer, const struct task_attempt *attempt,
                              const struct placement *placement);

/* Unlinks and frees `reservation`, records its usage up to now, and returns a copy of it. Unless it
 * has finished, call node_recompute_start_times next. */
struct reservation node_remove_reservation(struct peer_scheduler *peer, uint32_t reservation);

/* Starts each waiting reservation of `node`, in list order, as early as its ready_ms allows. A
 * reservation is waiting while its start is later than now. */
void node_recompute_start_times(struct peer_scheduler *peer, uint32_t node);

/* The steps of node_recompute_start_times, for a caller that retimes only some reservations: make
 * all of `node` available from now, and hold `request` during `placement`. */
void node_clear_capacity(struct peer_scheduler *peer, uint32_t node);
void node_reserve_capacity(struct peer_scheduler *peer, struct resource_request request,
                           const struct placement *placement);

/* The earliest start of `reservation` after those whose capacity its node has reserved. */
int64_t node_find_start_ms(const struct peer_scheduler *peer,
                           const struct reservation *reservation);

/* Moves the start of the waiting reservation at `index` to TIME_INFINITY_MS, and takes its finish
 * out of the event queue until it gets a start again. */
void node_suspend_reservation(struct peer_scheduler *peer, uint32_t index);

/* Starts the waiting reservation at `index` now, on a node with NODE_UNTIMED. */
void node_start_reservation(struct peer_scheduler *peer, uint32_t index);

/* Tells the index and the policy that the available_at_ms or the flags of `node` have changed. */
void node_notify_changed(struct peer_scheduler *peer, uint32_t node);

/* Tells the extensions that the reservation that had `placement` is gone. */
void node_notify_capacity_freed(struct peer_scheduler *peer, const struct placement *placement);

/* The scheduler's on_node_state_changed, on_miss_rate_changed and close_node callbacks. */
void node_on_state_changed(void *state, uint32_t node);
void node_update_willingness(void *state, uint32_t index);
void node_close(void *state, uint32_t node);

#endif
