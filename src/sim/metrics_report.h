/* Computes a run's result from its running sums. */
#ifndef PLAN_SIM_METRICS_REPORT_H
#define PLAN_SIM_METRICS_REPORT_H

#include "sim/simulation.h"

/* Sets the metrics that every run has, the timeline and the node groups of `result`. */
void report_common_metrics(struct simulation *simulation, struct result *result);

/* Adds the hardware, cost and energy of `node` to its group. Its VMs were online for `vm_ms` in
 * all, and `busy_ms` is that time weighted by the fraction of cores in use. */
void result_add_node(struct result *result, const struct fleet *fleet, uint32_t node, double vm_ms,
                     double busy_ms);

/* Sets the fleet's totals from those of its groups. */
void result_sum_groups(struct result *result);

#endif
