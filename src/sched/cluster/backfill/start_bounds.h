/* Caches, for recent job shapes, a lower bound on when each host could start one piece. A search
 * of the plan then skips most hosts. Starts only become later until a host gains capacity, which
 * discards that host's bounds. */
#ifndef PLAN_SCHED_CLUSTER_BACKFILL_START_BOUNDS_H
#define PLAN_SCHED_CLUSTER_BACKFILL_START_BOUNDS_H

#include "sched/cluster/resources.h"

/* The bounds of one shape, by host. */
struct bound_row {
    struct resources piece;
    int64_t length_ms;
    int64_t *current_ms;    /* given all reservations of the pass `generation` */
    int64_t *persistent_ms; /* given only the running jobs and the guarantees */
    uint64_t generation;
    uint64_t freed_count; /* the entries of the log that have been applied */
};

/* Starts as {}. */
struct start_bounds {
    struct bound_row *rows; /* direct-mapped */
    uint32_t row_count;
    uint32_t host_count;
    int64_t *storage;
    uint32_t *freed_hosts; /* a circular log, which each row applies when it is next used */
    uint64_t log_mask;
    uint64_t freed_count;
};

/* False if memory ran out. */
[[nodiscard]] bool start_bounds_init(struct start_bounds *bounds, uint32_t host_count);

void start_bounds_destroy(struct start_bounds *bounds);

/* `host` has gained capacity at some time from now on. */
static inline void start_bounds_discard_host(struct start_bounds *bounds, uint32_t host) {
    if (bounds->freed_hosts)
        bounds->freed_hosts[bounds->freed_count++ & bounds->log_mask] = host;
}

/* The row for `piece` over `length_ms`, which is positive, in the pass `generation`. It is valid
 * until the next call. */
struct bound_row *start_bounds_get_row(struct start_bounds *bounds, struct resources piece,
                                       int64_t length_ms, uint64_t generation);

#endif
