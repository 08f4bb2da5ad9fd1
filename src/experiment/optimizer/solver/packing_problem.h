/* The workload and the catalog as a packing problem.
 *
 * A task consists of equal *items*, each of which needs one node: one per node of a multi-node job,
 * or one per core of a job that may be split anywhere. Items of equal size and placement
 * constraints have one *shape*. Shapes are merged into at most MAX_TASK_CLASSES *classes*. */
#ifndef PLAN_EXPERIMENT_OPTIMIZER_SOLVER_PACKING_PROBLEM_H
#define PLAN_EXPERIMENT_OPTIMIZER_SOLVER_PACKING_PROBLEM_H

#include "experiment/context.h"
#include "experiment/optimizer/catalog.h"
#include "experiment/optimizer/solver/knapsack.h"
#include "sched/cluster/resources.h"
#include "sched/constraints.h"

/* An existing or purchasable node type that no other makes redundant. */
struct machine_type {
    uint32_t row_index;               /* in the catalog's spec */
    struct resources physical;        /* which no task may exceed */
    struct resource_amounts capacity; /* with overcommit */
    double price;
    double existing_count; /* including every VM that can start */
    uint32_t max_count;    /* that may be added; 0 for an existing type */
};

struct task_shape {
    struct request request; /* with the largest piece count of its tasks */
    struct resource_amounts size;
    uint32_t first_task;
    uint32_t task_count;
    uint32_t constraint_index; /* equal for equal partitions, GPU models and required clocks */
    uint8_t class_index;
    bool is_runnable; /* some type can hold an item */
};

struct packing_model {
    struct resource_amounts sizes[MAX_TASK_CLASSES];
    uint64_t *class_masks; /* by type: the classes that it can hold */
};

/* Zero-initialize. */
struct packing_problem {
    const struct catalog *catalog;
    const struct settings *settings;
    const struct workload *workload; /* of replication 0 */
    struct machine_type *types;
    uint32_t type_count;
    struct task_shape *shapes;
    uint32_t shape_count;
    uint32_t constraint_count;
    uint32_t *shape_indices; /* by task */
    bool *is_allowed;        /* by constraint and then type */
    struct task_classification classification;
    /* A class has its smallest size, on every type that holds any of its shapes. So every real
     * packing is one of this model. */
    struct packing_model relaxed;
    /* A class has its mean size, on the types that hold all of its shapes. */
    struct packing_model typical;
    /* By class. */
    double peak_item_counts[MAX_TASK_CLASSES]; /* if every task starts on arrival */
    uint32_t cheapest_types[MAX_TASK_CLASSES]; /* per item, filled with that class; or NO_INDEX */
    double item_prices[MAX_TASK_CLASSES];      /* on that type; 0 if no type to add holds one */
};

/* Builds the shapes and the types of `problem`, which borrows the other arguments.
 * build_task_classes completes it. */
bool packing_problem_build(struct packing_problem *problem, const struct catalog *catalog,
                           const struct settings *settings, const struct workload *workload,
                           struct error *error);

void packing_problem_destroy(struct packing_problem *problem);

static inline bool is_type_allowed(const struct packing_problem *problem, uint32_t constraint_index,
                                   uint32_t type_index) {
    return problem->is_allowed[(size_t)constraint_index * problem->type_count + type_index];
}

/* Returns how many items of one task of `shape` a node of the type at `type_index` can hold. */
double count_task_items_per_node(const struct packing_problem *problem,
                                 const struct task_shape *shape, uint32_t type_index);

/* Returns NO_DEADLINE for a task of a workflow, which gets its deadline from the workflow. */
int64_t get_task_deadline_ms(const struct packing_problem *problem, uint32_t task);

/* Returns the price of the nodes in `counts`, which is indexed by type. */
double get_mix_cost(const struct packing_problem *problem, const uint32_t *counts);

#endif
