/* A node's long queue, whose tasks get their start times only as they start.
 *
 * Retiming every waiting task after each change costs time linear in the queue's length. That is
 * unnecessary while every deadline would hold even if all the tasks ran one after another, because
 * then any order is allowed. Such a node has NODE_UNTIMED: its capacity reflects only the running
 * tasks, and its waiting reservations start at TIME_INFINITY_MS and have no finish event. The
 * schedule is the same. */
#ifndef PLAN_SCHED_PEER_EXTENSIONS_UNTIMED_QUEUE_H
#define PLAN_SCHED_PEER_EXTENSIONS_UNTIMED_QUEUE_H

#include "sched/peer/peer_scheduler.h"

/* An upper bound on the finishes of a set of reservations, in any order. Starts as NO_RESERVATIONS.
 */
struct serial_bound {
    int64_t
        busy_until_ms;    /* the latest of the running ones' finishes and the others' ready times */
    int64_t total_run_ms; /* of the waiting ones; at most TIME_INFINITY_MS */
    int64_t min_deadline_ms;
};

constexpr struct serial_bound NO_RESERVATIONS = {0, 0, NO_DEADLINE};

/* Adds `reservation`, which runs if it starts by `now_ms`. */
static inline void serial_bound_add(struct serial_bound *bound,
                                    const struct reservation *reservation, int64_t now_ms) {
    const struct placement *placement = &reservation->placement;
    if (placement->start_ms <= now_ms) {
        bound->busy_until_ms = MAX(bound->busy_until_ms, placement->finish_ms);
        return;
    }
    bound->busy_until_ms = MAX(bound->busy_until_ms, placement->ready_ms);
    bound->total_run_ms =
        MIN(bound->total_run_ms + (placement->finish_ms - placement->start_ms), TIME_INFINITY_MS);
    bound->min_deadline_ms = MIN(bound->min_deadline_ms, reservation->attempt.deadline_ms);
}

static inline int64_t serial_bound_get_finish_ms(const struct serial_bound *bound, int64_t now_ms) {
    return MAX(bound->busy_until_ms, now_ms) + bound->total_run_ms;
}

/* Whether every order meets every deadline, within the limit on simulated time. */
static inline bool serial_bound_allows_any_order(const struct serial_bound *bound, int64_t now_ms) {
    return serial_bound_get_finish_ms(bound, now_ms) <= MIN(bound->min_deadline_ms, LIMIT_CLOCK_MS);
}

/* Starts as {}, with `peer` and `random_seed` set. */
struct untimed_queues {
    struct peer_scheduler *peer;
    uint64_t random_seed;
    struct untimed_queue **by_node; /* nullptr until the first node needs one */
    struct availability_profile scratch_profile;
};

void untimed_queues_destroy(struct untimed_queues *queues);

/* Sets NODE_UNTIMED on `node`, which has one VM, and whose list is in queue order and allows any.
 */
void untimed_queue_begin(struct untimed_queues *queues, uint32_t node);

/* Clears NODE_UNTIMED on `node`, and gives its waiting reservations their times. */
void untimed_queue_end(struct untimed_queues *queues, uint32_t node);

/* The rest require NODE_UNTIMED. The first two may end it. */

/* Queues the new `reservation`, unless its deadline needs the queue to be timed. */
void untimed_queue_add(struct untimed_queues *queues, uint32_t reservation);

/* Starts the tasks of `node` that can start now, in order and by backfilling. */
void untimed_queue_dispatch(struct untimed_queues *queues, uint32_t node);

/* The extension callback find_untimed_start_ms. */
int64_t untimed_queue_find_start_ms(struct untimed_queues *queues,
                                    const struct task_attempt *attempt,
                                    const struct placement *placement, int64_t latest_ms,
                                    bool is_exact);

#endif
