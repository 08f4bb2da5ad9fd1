/* The reservations of one scheduling pass: each host's available resources as a step function of
 * time. GPUs count in total, without their devices. */
#ifndef PLAN_SCHED_CLUSTER_BACKFILL_PLAN_H
#define PLAN_SCHED_CLUSTER_BACKFILL_PLAN_H

#include "sched/cluster/backfill/start_bounds.h"
#include "sched/cluster/host_classes.h"

struct plan_step {
    int64_t start_ms;
    struct resources available;
};

struct host_plan {
    struct plan_step *steps; /* the first starts now, and the last lasts for ever */
    size_t capacity;
    uint32_t count;
    uint64_t generation;           /* the steps are built when first needed in a pass */
    uint64_t transient_generation; /* the last in which it got a reservation without a guarantee */
};

struct planned_pieces {
    uint32_t host;
    uint32_t piece_count;
};

/* A job that seeks a reservation. */
struct plan_query {
    const struct request *request;
    const struct host_class *class;
    const struct task_attempt *attempt; /* for its excluded nodes; or nullptr */
    int64_t estimate_ms;
};

/* Starts as {}. */
struct backfill_plan {
    struct simulation *simulation;
    struct hosts *hosts;
    struct host_plan *by_host;
    uint64_t generation;
    struct start_bounds bounds;
    struct bound_row *row; /* of the last search */
    /* The hosts of the last start that was found. */
    struct planned_pieces *chosen;
    uint32_t chosen_count;
    /* Scratch for one search. */
    uint32_t *candidates; /* ascending hosts */
    uint32_t candidate_count;
    struct sort_entry *gains; /* when each host gains pieces, and how many at most */
};

/* False if memory ran out. */
[[nodiscard]] bool plan_init(struct backfill_plan *plan, struct simulation *simulation,
                             struct hosts *hosts);

void plan_destroy(struct backfill_plan *plan);

/* Forgets all reservations. */
static inline void plan_reset(struct backfill_plan *plan) {
    plan->generation++;
}

/* The pieces of `request` that `host` can run from now until `end_ms`. */
uint32_t plan_count_pieces(struct backfill_plan *plan, uint32_t host, const struct request *request,
                           int64_t end_ms);

/* The earliest start of `query` before `horizon_ms`, or TIME_INFINITY_MS. It chooses the lowest
 * hosts. */
int64_t plan_find_start(struct backfill_plan *plan, const struct plan_query *query,
                        int64_t horizon_ms);

/* The search for `query` must reconsider `host`, where its own reservation was just removed. Other
 * searches need not if it gets the same one again. */
void plan_reconsider_host(struct backfill_plan *plan, const struct plan_query *query,
                          uint32_t host);

/* Takes `held` from `host` between `from_ms` and `to_ms`. Unless that `is_transient`, every later
 * pass must take it again, or call start_bounds_discard_host. */
void plan_reserve(struct backfill_plan *plan, uint32_t host, struct resources held, int64_t from_ms,
                  int64_t to_ms, bool is_transient);

/* A job has just taken `held` on `host` until `end_ms`. */
void plan_add_running_job(struct backfill_plan *plan, uint32_t host, struct resources held,
                          int64_t end_ms);

/* `host`, which has no reservation, is to be planned anew from its running jobs. */
static inline void plan_reset_host(struct backfill_plan *plan, uint32_t host) {
    plan->by_host[host].generation = 0;
}

/* The available resources of `host` at `time_ms`. If a piece of `query`, which was the last to be
 * searched, cannot start there by then, the result may instead be one that no piece fits. */
struct resources plan_get_available(struct backfill_plan *plan, const struct plan_query *query,
                                    uint32_t host, int64_t time_ms);

#endif
