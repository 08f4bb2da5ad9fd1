/* Whether a node type satisfies a task's partition and GPU model. */
#ifndef PLAN_SCHED_CONSTRAINTS_H
#define PLAN_SCHED_CONSTRAINTS_H

#include "model/fleet_spec.h"
#include "model/tasks.h"

/* Indices in the tasks' names; NO_INDEX where the task allows any. */
struct task_constraints {
    uint32_t partition;
    uint32_t gpu_model;
};

/* What restricts a task on one fleet. A fleet that names no partitions serves them all, and
 * likewise for GPU models. */
struct constraint_matcher {
    const struct tasks *tasks;
    const struct fleet_spec *spec;
    bool uses_partitions;
    bool uses_gpu_models;
};

struct constraint_matcher make_constraint_matcher(const struct tasks *tasks,
                                                  const struct fleet_spec *spec);

static inline struct task_constraints get_task_constraints(const struct constraint_matcher *matcher,
                                                           uint32_t task) {
    const struct tasks *tasks = matcher->tasks;
    return (struct task_constraints){
        matcher->uses_partitions ? tasks->partition[task] : NO_INDEX,
        matcher->uses_gpu_models && tasks->milligpus[task] ? tasks->gpu_model[task] : NO_INDEX};
}

/* Whether two lists of names, each with its separator, share a name. Letter case is ignored. */
bool name_lists_intersect(struct string_view first, char first_separator, struct string_view second,
                          char second_separator);

/* A `type` that names no partition is in all of them. Letter case is ignored. */
bool node_type_satisfies(const struct constraint_matcher *matcher, const struct node_type *type,
                         struct task_constraints constraints);

#endif
