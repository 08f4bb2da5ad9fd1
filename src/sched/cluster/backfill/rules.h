/* The backfill rules: what a job that cannot start reserves, and what later jobs may then take. */
#ifndef PLAN_SCHED_CLUSTER_BACKFILL_RULES_H
#define PLAN_SCHED_CLUSTER_BACKFILL_RULES_H

#include "sched/cluster/cluster.h"

/* Forgets the blocked partitions and the reservations of the last pass. */
void backfill_reset(struct cluster *cluster);

/* Whether any job has reserved anything in this pass. */
static inline bool has_reservations(const struct cluster *cluster) {
    return cluster->uses_plan ? cluster->planned_count
                              : cluster->uses_estimates && cluster->blocked_count;
}

/* The job with the pending `key` cannot start, and is now the head of its partition unless that has
 * one. */
void backfill_block_partition(struct cluster *cluster, uint128_t key);

/* Under EASY on one host and one partition: tightens the pending queue's limits to the cores that
 * backfill may use. Else it does nothing. */
void backfill_update_limits(struct cluster *cluster);

/* The end of the backfill window. */
static inline int64_t get_backfill_horizon_ms(const struct cluster *cluster) {
    return cluster->simulation->now_ms + cluster->backfill_window_ms;
}

struct plan_query make_plan_query(const struct cluster *cluster, uint32_t index);

/* Under `conservative` and `slurm`: reserves for this pass the earliest start of `job`, if that is
 * within the backfill window. */
void backfill_reserve(struct cluster *cluster, uint32_t job);

/* Reserves the `start_ms` that plan_find_start has just returned for `query`, unless that is
 * TIME_INFINITY_MS. `is_transient` is as for plan_reserve. */
void backfill_reserve_chosen(struct cluster *cluster, const struct plan_query *query,
                             int64_t start_ms, bool is_transient);

/* Whether a job no smaller than `query` could get a reservation. */
bool backfill_can_reserve(struct cluster *cluster, const struct plan_query *query);

/* These need has_reservations. A job that would run until `end_ms` builds its allocation with
 * backfill_limit_pieces and backfill_add_pieces for each host, and then backfill_end_allocation. */

/* How many of `piece_count` pieces of `request` on `host` would delay no reservation. */
uint32_t backfill_limit_pieces(struct cluster *cluster, uint32_t host,
                               const struct request *request, uint32_t piece_count, int64_t end_ms);

void backfill_add_pieces(struct cluster *cluster, uint32_t host, struct resources held,
                         int64_t end_ms);

/* Forgets the pieces that were added. */
void backfill_end_allocation(struct cluster *cluster);

/* A job has started with `held` on `host`, and is expected to run until `end_ms`. */
void backfill_add_running_job(struct cluster *cluster, uint32_t host, struct resources held,
                              int64_t end_ms);

#endif
