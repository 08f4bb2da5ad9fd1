/* The output of `plan sweep`. */
#ifndef PLAN_REPORT_SUMMARY_SWEEP_H
#define PLAN_REPORT_SUMMARY_SWEEP_H

#include "experiment/sweep.h"
#include "report/summary/commands.h"

struct sweep_summary {
    const struct grid *grid;
    const struct run_executor *executor; /* after its last run */
    enum metric_id metric;
    const struct workload *trace; /* nullptr for a built-in workload */
    const struct demand *demand;
    const struct invocation *invocation;
};

void write_sweep_summary(struct document *document, const struct sweep_summary *summary);

#endif
