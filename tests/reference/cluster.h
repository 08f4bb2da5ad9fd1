/* The cluster scheduler, written plainly: no index, no cache and no skipped job. It models traces
 * without workflows, on fleets without churn or autoscaling. */
#ifndef PLAN_TESTS_REFERENCE_CLUSTER_H
#define PLAN_TESTS_REFERENCE_CLUSTER_H

#include "sim/setup.h"

constexpr uint32_t MAX_REFERENCE_NODES = 32;
constexpr uint32_t MAX_REFERENCE_GPUS = 4;

struct reference_run {
    bool has_started;
    int64_t start_ms;
    int64_t finish_ms;
    uint32_t pieces[MAX_REFERENCE_NODES]; /* by node */
};

/* Fills `runs`, by task, with each task's last run, and returns the number of pre-emptions. Every
 * task must have its own deadline, unless deadlines are off. It asserts that no node or GPU device
 * is ever over its capacity. */
uint32_t reference_schedule_cluster(const struct simulation_setup *setup,
                                    struct reference_run *runs);

#endif
