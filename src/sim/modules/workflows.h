/* Task dependencies. A task of a workflow waits for its parents, and is blocked if one misses. */
#ifndef PLAN_SIM_MODULES_WORKFLOWS_H
#define PLAN_SIM_MODULES_WORKFLOWS_H

#include "sim/modules/workflow_state.h"

/* Its state is a struct workflows. */
extern const struct simulation_module module_workflows;

/* Fills `attempt` for `task`, which has arrived, and whose parents are all planned or completed. */
void workflows_make_attempt(const struct workflows *workflows, uint32_t task,
                            struct task_attempt *attempt);

#endif
