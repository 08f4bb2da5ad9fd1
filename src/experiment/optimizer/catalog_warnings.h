/* Warnings about rows of a catalog that the workload cannot use as they are meant. */
#ifndef PLAN_EXPERIMENT_OPTIMIZER_CATALOG_WARNINGS_H
#define PLAN_EXPERIMENT_OPTIMIZER_CATALOG_WARNINGS_H

#include "experiment/optimizer/solver/packing_problem.h"

/* Adds a line to `warnings` if the catalog of `problem` has partitions that no task names. */
void warn_about_unused_partitions(struct buffer *warnings, const struct packing_problem *problem);

#endif
