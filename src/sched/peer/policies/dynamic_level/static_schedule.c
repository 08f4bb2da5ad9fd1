#include "sched/peer/policies/dynamic_level/static_schedule.h"

#include "sched/peer/node.h"
#include "sched/peer/submission.h"
#include "sim/modules/workflows.h"
#include "util/array.h"

static void withdraw_task(void *state, uint32_t task) {
    struct static_schedule *schedule = state;
    compactor_withdraw_task(&schedule->compactor, task);
    node_remove_reservation(schedule->peer, schedule->tasks[task].reservation);
    schedule->workflows->tasks[task].status = TASK_WAITING;
}

static bool is_candidate(const struct static_schedule *schedule, uint32_t task) {
    return !schedule->tasks[task].unplanned_parent_count &&
           schedule->workflows->tasks[task].status == TASK_WAITING;
}

static void list_candidate(struct static_schedule *schedule, uint32_t task) {
    struct planned_task *planned = &schedule->tasks[task];
    struct planned_workflow *job = &schedule->jobs[schedule->workflows->graph->workflow_of[task]];
    if (planned->is_listed || !is_candidate(schedule, task))
        return;
    planned->is_listed = true;
    planned->next_candidate = job->first_candidate;
    job->first_candidate = task;
}

static void run_planner(void *context, uint32_t workflow) {
    struct static_schedule *schedule = context;
    schedule->jobs[workflow].is_plan_scheduled = false;
    schedule->plan_workflow(schedule->peer, workflow);
}

/* A workflow is planned once all its tasks of this timestamp have arrived. */
static void on_task_arrived(void *state, uint32_t task) {
    struct static_schedule *schedule = state;
    const struct simulation *simulation = schedule->peer->simulation;
    const struct graph *graph = schedule->workflows->graph;
    const uint32_t index = graph->workflow_of[task];
    const struct workflow *workflow = &graph->workflows[index];
    const uint32_t *members = graph->members + workflow->first;
    const uint32_t arrived_count = ++schedule->jobs[index].arrived_count;
    list_candidate(schedule, task);
    if (arrived_count == workflow->count ||
        simulation->workload->tasks.arrival_ms[members[arrived_count]] > simulation->now_ms)
        run_planner(schedule, index);
}

/* Plans the waiting `task` after the finishes and node state changes of this timestamp. */
static void request_plan(void *state, uint32_t task) {
    struct static_schedule *schedule = state;
    struct simulation *simulation = schedule->peer->simulation;
    const uint32_t workflow = schedule->workflows->graph->workflow_of[task];
    list_candidate(schedule, task);
    if (!schedule->jobs[workflow].is_plan_scheduled)
        simulation_schedule_event(simulation, simulation->now_ms, EVENT_SUBMISSION,
                                  (struct event_callback){run_planner, schedule, workflow});
    schedule->jobs[workflow].is_plan_scheduled = true;
}

static void replan_attempt(void *state, const struct task_attempt *attempt) {
    struct static_schedule *schedule = state;
    const struct workflows *workflows = schedule->workflows;
    workflows->tasks[attempt->task].status = TASK_WAITING;
    schedule->tasks[attempt->task].retry_count = attempt->retry_count;
    schedule->tasks[attempt->task].previous_outcome = attempt->previous_outcome;
    uint32_t *top = workflows->stack;
    for (*top++ = attempt->task; top > workflows->stack;) {
        const uint32_t parent = *--top;
        FOR_EDGES (edge, workflows->graph->children, parent) {
            schedule->tasks[edge->task].unplanned_parent_count++;
            if (workflows->tasks[edge->task].status == TASK_PLANNED) {
                withdraw_task(schedule, edge->task);
                *top++ = edge->task;
            }
        }
    }
    request_plan(schedule, attempt->task);
}

bool static_schedule_take_candidate(struct static_schedule *schedule, uint32_t workflow,
                                    struct task_attempt *attempt) {
    struct planned_workflow *job = &schedule->jobs[workflow];
    while (job->first_candidate != NO_INDEX) {
        const uint32_t task = job->first_candidate;
        struct planned_task *planned = &schedule->tasks[task];
        job->first_candidate = planned->next_candidate;
        planned->is_listed = false;
        /* A parent may have been lost since it was listed. */
        if (!is_candidate(schedule, task))
            continue;
        compactor_refresh_parents(&schedule->compactor, task);
        workflows_make_attempt(schedule->workflows, task, attempt);
        attempt->retry_count = planned->retry_count;
        attempt->previous_outcome = planned->previous_outcome;
        if (attempt_resolve_source(schedule->peer, attempt))
            return true;
        static_schedule_resolve_candidate(schedule, attempt, nullptr);
    }
    return false;
}

void static_schedule_resolve_candidate(struct static_schedule *schedule,
                                       const struct task_attempt *attempt,
                                       const struct placement *placement) {
    const struct workflows *workflows = schedule->workflows;
    struct workflow_task_state *task = &workflows->tasks[attempt->task];
    struct planned_task *planned = &schedule->tasks[attempt->task];
    struct workflow_state *job = &workflows->jobs[workflows->graph->workflow_of[attempt->task]];
    if (!placement) {
        /* Until its parents have completed, it may still be blocked or find capacity. */
        if (!task->pending_parent_count)
            peer_resolve_attempt(schedule->peer, attempt, nullptr);
        return;
    }
    planned->reservation = node_add_reservation(schedule->peer, attempt, placement);
    if (planned->reservation == NO_INDEX)
        return;
    compactor_add_task(&schedule->compactor, attempt, placement);
    task->status = TASK_PLANNED;
    task->node = placement->node;
    task->finish_ms = placement->finish_ms;
    if (!planned->was_planned) {
        job->planned_count++;
        job->planned_finish_ms = MAX(job->planned_finish_ms, placement->finish_ms);
    }
    planned->was_planned = true;
    FOR_EDGES (edge, workflows->graph->children, attempt->task) {
        schedule->tasks[edge->task].unplanned_parent_count--;
        list_candidate(schedule, edge->task);
    }
}

bool static_schedule_init(struct static_schedule *schedule, struct peer_scheduler *peer,
                          workflow_planner *plan_workflow) {
    static const struct workflow_planner_ops ops = {.on_task_arrived = on_task_arrived,
                                                    .on_parents_completed = request_plan,
                                                    .withdraw_task = withdraw_task,
                                                    .replan_attempt = replan_attempt};
    const struct graph *graph = &peer->workload->graph;
    const uint32_t task_count = peer->workload->tasks.count;
    if (!graph->workflow_count)
        return true;
    schedule->workflows = simulation_get_module_state(peer->simulation, &module_workflows);
    if (!ARRAY_NEW(schedule->tasks, task_count) ||
        !ARRAY_NEW(schedule->jobs, graph->workflow_count) ||
        !compactor_init(&schedule->compactor, peer, schedule->workflows))
        return false;
    for (uint32_t task = 0; task < task_count; task++)
        schedule->tasks[task].unplanned_parent_count = edges_count(&graph->parents, task);
    for (uint32_t i = 0; i < graph->workflow_count; i++)
        schedule->jobs[i].first_candidate = NO_INDEX;
    schedule->peer = peer;
    schedule->plan_workflow = plan_workflow;
    schedule->workflows->planner = &ops;
    schedule->workflows->planner_state = schedule;
    return true;
}

void static_schedule_destroy(struct static_schedule *schedule) {
    free(schedule->tasks);
    free(schedule->jobs);
    compactor_destroy(&schedule->compactor);
}
