/* Computes hit rates and waits by group of tasks from the per-task results of a run. */
#ifndef PLAN_EXPERIMENT_GROUP_METRICS_H
#define PLAN_EXPERIMENT_GROUP_METRICS_H

#include "store/group_results.h"

/* Appends to `groups` a row for each group of `workload` along each of `dimensions`, a bit set of
 * enum task_dimension. A dimension whose column the workload lacks gets no row. */
bool compute_group_results(struct group_results *groups, const struct workload *workload,
                           const struct task_result *results, uint32_t dimensions,
                           uint32_t thread_count, struct error *error);

#endif
