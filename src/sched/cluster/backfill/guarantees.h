/* Start-time guarantees: conservative backfill as Mu'alem and Feitelson (2001) define it.
 *
 * In first-come-first-served order, a job keeps its reservation from pass to pass. When capacity is
 * freed, each job in turn moves to its earliest start while the others stay, so none gets later.
 * Guarantees go to a prefix of the queue: up to --backfill-depth jobs, and up to the first that
 * cannot start within the backfill window. Later jobs are planned anew in each pass. */
#ifndef PLAN_SCHED_CLUSTER_BACKFILL_GUARANTEES_H
#define PLAN_SCHED_CLUSTER_BACKFILL_GUARANTEES_H

#include "sched/cluster/cluster.h"

/* Sets cluster->guarantees. False if memory ran out. */
[[nodiscard]] bool guarantees_create(struct cluster *cluster);

void guarantees_destroy(struct guarantees *guarantees);

/* Begins a pass: enters the guarantees in the plan. If capacity has changed, moves each one up, and
 * starts the jobs that can start now. */
void guarantees_begin_pass(struct cluster *cluster);

/* Reserves the earliest start of `job`, and guarantees it; or else ends the prefix. */
void guarantees_add(struct cluster *cluster, uint32_t job);

/* Schedules a pass for the earliest guaranteed start. */
void guarantees_end_pass(struct cluster *cluster);

#endif
