#include "sim/modules/workflows.h"

#include "sim/lifecycle.h"
#include "sim/modules/workflow_deadlines.h"
#include "sim/modules/workflow_report.h"
#include "util/array.h"

/* Gives `attempt` the deadline and the run times that the graph sets. */
static void apply_task_attributes(void *state, struct task_attempt *attempt) {
    const struct workflows *workflows = state;
    attempt->node_durations_ms = graph_get_node_durations(workflows->graph, attempt->task);
    if (graph_get_workflow(workflows->graph, attempt->task))
        attempt->deadline_ms = workflows->tasks[attempt->task].deadline_ms;
}

/* Sets when the results of the parents of `attempt` reach each node. Only the node of the parent
 * whose result arrives last can have all inputs before the others. */
static void set_data_ready_times(const struct workflows *workflows, struct task_attempt *attempt) {
    attempt->data_ready_ms = attempt->local_data_ready_ms = 0;
    attempt->data_local_node = NO_INDEX;
    FOR_EDGES (edge, workflows->graph->parents, attempt->task) {
        const struct workflow_task_state *parent = &workflows->tasks[edge->task];
        if (parent->finish_ms + edge->transfer_ms > attempt->data_ready_ms) {
            attempt->data_ready_ms = parent->finish_ms + edge->transfer_ms;
            attempt->data_local_node = parent->node;
        }
    }
    FOR_EDGES (edge, workflows->graph->parents, attempt->task) {
        const struct workflow_task_state *parent = &workflows->tasks[edge->task];
        const int64_t transfer_ms =
            parent->node == attempt->data_local_node ? 0 : edge->transfer_ms;
        attempt->local_data_ready_ms =
            MAX(attempt->local_data_ready_ms, parent->finish_ms + transfer_ms);
    }
}

void workflows_make_attempt(const struct workflows *workflows, uint32_t task,
                            struct task_attempt *attempt) {
    attempt_init(attempt, workflows->simulation, task, workflows->tasks[task].submit_node);
    set_data_ready_times(workflows, attempt);
}

static void submit_task(void *context, uint32_t task) {
    const struct workflows *workflows = context;
    struct task_attempt attempt;
    workflows_make_attempt(workflows, task, &attempt);
    simulation_submit_attempt(workflows->simulation, &attempt);
}

static void record_blocked(const struct workflows *workflows, uint32_t task) {
    struct task_attempt attempt;
    attempt_init(&attempt, workflows->simulation, task, workflows->tasks[task].submit_node);
    task_record_outcome(workflows->simulation, &attempt, nullptr, OUTCOME_BLOCKED);
}

static bool defer_task(void *state, struct simulation *, const struct task_attempt *attempt) {
    struct workflows *workflows = state;
    if (!graph_get_workflow(workflows->graph, attempt->task))
        return false;
    struct workflow_task_state *task = &workflows->tasks[attempt->task];
    task->submit_node = attempt->submit_node;
    if (task->status == TASK_UPSTREAM_FAILED)
        record_blocked(workflows, attempt->task);
    else
        task->status = TASK_WAITING;
    if (workflows->planner)
        workflows->planner->on_task_arrived(workflows->planner_state, attempt->task);
    else if (!task->pending_parent_count)
        submit_task(workflows, attempt->task);
    return true;
}

static void block_descendants(const struct workflows *workflows, uint32_t task) {
    uint32_t *top = workflows->stack;
    for (*top++ = task; top > workflows->stack;) {
        const uint32_t parent = *--top;
        FOR_EDGES (edge, workflows->graph->children, parent) {
            struct workflow_task_state *child = &workflows->tasks[edge->task];
            if (child->status == TASK_TERMINATED || child->status == TASK_UPSTREAM_FAILED)
                continue;
            if (child->status == TASK_PLANNED)
                workflows->planner->withdraw_task(workflows->planner_state, edge->task);
            if (child->status == TASK_NOT_SUBMITTED)
                child->status = TASK_UPSTREAM_FAILED;
            else
                record_blocked(workflows, edge->task);
            *top++ = edge->task;
        }
    }
}

static void release_children(struct workflows *workflows, uint32_t task) {
    struct simulation *simulation = workflows->simulation;
    FOR_EDGES (edge, workflows->graph->children, task) {
        struct workflow_task_state *child = &workflows->tasks[edge->task];
        if (--child->pending_parent_count || child->status != TASK_WAITING)
            continue;
        if (workflows->planner)
            workflows->planner->on_parents_completed(workflows->planner_state, edge->task);
        else
            simulation_schedule_event(simulation, simulation->now_ms, EVENT_SUBMISSION,
                                      (struct event_callback){submit_task, workflows, edge->task});
    }
}

static void on_task_terminated(void *state, struct simulation *simulation, uint32_t task,
                               const struct placement *placement, enum outcome outcome) {
    struct workflows *workflows = state;
    if (!graph_get_workflow(workflows->graph, task))
        return;
    struct workflow_task_state *task_state = &workflows->tasks[task];
    struct workflow_state *job = &workflows->jobs[workflows->graph->workflow_of[task]];
    task_state->status = TASK_TERMINATED;
    if (outcome == OUTCOME_COMPLETED) {
        task_state->node = placement->node;
        task_state->finish_ms = job->finish_ms = simulation->now_ms;
        job->completed_count++;
        release_children(workflows, task);
    } else if (outcome != OUTCOME_BLOCKED) {
        block_descendants(workflows, task);
    }
}

static bool count_failure(void *state, struct simulation *, const struct task_attempt *attempt,
                          const struct placement *, enum attempt_status status) {
    const struct workflows *workflows = state;
    if (status != ATTEMPT_COMPLETED && graph_get_workflow(workflows->graph, attempt->task))
        workflows->jobs[workflows->graph->workflow_of[attempt->task]].failure_count++;
    return false;
}

static bool intercept_retry(void *state, const struct task_attempt *attempt) {
    const struct workflows *workflows = state;
    if (!workflows->planner || !graph_get_workflow(workflows->graph, attempt->task))
        return false;
    workflows->planner->replan_attempt(workflows->planner_state, attempt);
    return true;
}

static bool is_enabled(const struct simulation *simulation) {
    const struct graph *graph = &simulation->workload->graph;
    return graph->workflow_count || graph->durations_start;
}

static bool check_node_durations(const struct simulation *simulation, struct error *error) {
    const struct tasks *tasks = &simulation->workload->tasks;
    const size_t *start = simulation->workload->graph.durations_start;
    const uint32_t node_count = simulation->fleet->count;
    for (uint32_t task = 0; start && task < tasks->count; task++) {
        const size_t count = start[task + 1] - start[task];
        if (count && count != node_count)
            return fail(error,
                        "node_durations lists %zu times, but the fleet %s %u node%s; it needs "
                        "one for each",
                        count, simulation->settings->pool ? "is pooled into" : "has", node_count,
                        node_count == 1 ? "" : "s") ||
                   graph_fail_at(tasks, task, error);
    }
    return true;
}

static bool init_task_states(struct workflows *workflows, uint32_t task_count) {
    const struct graph *graph = workflows->graph;
    if (!ARRAY_NEW(workflows->tasks, task_count) ||
        !ARRAY_NEW(workflows->jobs, graph->workflow_count) ||
        !ARRAY_RESIZE(workflows->stack, graph_get_max_workflow_size(graph)))
        return false;
    for (uint32_t task = 0; task < task_count; task++)
        workflows->tasks[task].pending_parent_count = edges_count(&graph->parents, task);
    workflows_set_deadlines(workflows);
    return true;
}

/* The kernel counts demand from each arrival, but a child requests nothing until it could start. */
static void defer_demand(struct metric_sums *sums, const struct workload *workload) {
    const struct tasks *tasks = &workload->tasks;
    const int64_t *starts_ms = workload_earliest_ms(workload);
    for (uint32_t task = 0; task < tasks->count; task++) {
        const resource_pair requested = {tasks->millicores[task], tasks->memory_mib[task]};
        const int64_t arrival_ms = tasks->arrival_ms[task];
        const int64_t duration_ms = tasks->duration_ms[task];
        timeseries_add_interval(sums->demanded, &sums->buckets, arrival_ms,
                                arrival_ms + duration_ms, -requested);
        timeseries_add_interval(sums->demanded, &sums->buckets, starts_ms[task],
                                starts_ms[task] + duration_ms, requested);
    }
}

static bool start_module(void *state, struct simulation *simulation, struct error *error) {
    struct workflows *workflows = state;
    const struct workload *workload = simulation->workload;
    workflows->simulation = simulation;
    workflows->graph = &workload->graph;
    if (workload->graph.workflow_count && !init_task_states(workflows, workload->tasks.count))
        return fail_memory(error);
    defer_demand(&simulation->sums, workload);
    return check_node_durations(simulation, error);
}

static void destroy_module(void *state) {
    const struct workflows *workflows = state;
    free(workflows->tasks);
    free(workflows->jobs);
    free(workflows->stack);
}

const struct simulation_module module_workflows = {
    .state_size = sizeof(struct workflows),
    .is_enabled = is_enabled,
    .start = start_module,
    .finish = workflows_report_metrics,
    .destroy = destroy_module,
    .prepare_attempt = apply_task_attributes,
    .defer_task = defer_task,
    .on_attempt_ended = count_failure,
    .intercept_retry = intercept_retry,
    .on_task_terminated = on_task_terminated,
};
