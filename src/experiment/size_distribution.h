/* The cumulative distributions of task sizes and node sizes, for the view `size_distribution`. */
#ifndef PLAN_EXPERIMENT_SIZE_DISTRIBUTION_H
#define PLAN_EXPERIMENT_SIZE_DISTRIBUTION_H

#include "model/fleet.h"
#include "model/workload.h"
#include "util/value_table.h"

/* The resources of one node, or what a task needs on one node. */
struct node_shape {
    uint32_t millicores;
    uint32_t memory_mib;
    uint32_t gpus;
    uint32_t mhz; /* 0 for a task */
};

/* A batch job without a node count may take one core on each of many nodes. */
struct node_shape get_task_shape(const struct workload *workload, uint32_t task_index);

constexpr size_t SIZE_BIN_COUNT = 4 * 34;

struct size_histogram {
    uint32_t count;
    uint32_t core_counts[SIZE_BIN_COUNT];
    uint32_t memory_counts[SIZE_BIN_COUNT];
};

void count_task_sizes(struct size_histogram *histogram, const struct workload *workload);

/* Fills the empty table `rows` with the columns resource, size, task_fraction and node_fraction:
 * the fractions of `tasks` and `fleet` that are at most that size, at four sizes per octave. */
void list_size_distribution(struct table *rows, const struct size_histogram *tasks,
                            const struct fleet *fleet);

#endif
