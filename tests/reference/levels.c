#include "reference/levels.h"

#include "reference/model.h"

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

enum stage { UNPLANNED, PLANNED, ENDED };

struct planner_task {
    struct reference_task task;
    enum stage stage;
    double median;
    double level;
    int64_t planned_at;
    uint32_t unplanned_parents;
    uint32_t attempt_count;
};

/* A task whose parents are planned, with its ready time and run time on each node. */
struct candidate {
    uint32_t task;
    int64_t *ready;
    int64_t *run;
};

struct planner {
    struct reference *reference;
    const struct graph *graph;
    struct reference_node *nodes;
    struct planner_task *task_states;
    struct reference_trust trust;
    bool ignores_trust;
    int64_t now;
    uint32_t *plan; /* the planned tasks, in planning order */
    uint32_t plan_count;
    uint32_t *replan_queue; /* workflows to replan at this timestamp */
    uint32_t replan_count;
    uint64_t failed_runs;
};

static int64_t get_run_time(const struct planner *planner, uint32_t task, uint32_t node) {
    const int64_t *node_durations = graph_get_node_durations(planner->graph, task);
    return node_durations
               ? node_durations[node]
               : reference_get_run_time(planner->reference->settings,
                                        &planner->task_states[task].task, &planner->nodes[node]);
}

static int64_t get_ready_time(const struct planner *planner, uint32_t task, uint32_t node) {
    const struct reference *reference = planner->reference;
    const struct fleet *fleet = reference->fleet;
    const int64_t distance = abs(fleet->site[node] - fleet->site[reference->results[task].origin]);
    int64_t ready = planner->task_states[task].planned_at +
                    MIN(distance, fleet->site_count - distance) * reference->settings->hop_time_ms;
    FOR_EDGES (edge, planner->graph->parents, task) {
        const struct task_result *parent = &reference->results[edge->task];
        ready = MAX(ready, parent->finish_ms + (parent->node == node ? 0 : edge->transfer_ms));
    }
    return ready;
}

static uint32_t get_user(const struct planner *planner, uint32_t task) {
    const struct tasks *tasks = planner->reference->tasks;
    return tasks->user
               ? (uint32_t)(string_table_get(&tasks->names, tasks->user[task]).data[0] - '0')
               : 0;
}

static void set_levels(struct planner *planner, const struct workflow *workflow) {
    const uint32_t node_count = planner->reference->fleet->count;
    double *runs = allocate_zeroed(node_count, sizeof *runs);
    for (uint32_t i = workflow->first + workflow->count; i-- > workflow->first;) {
        const uint32_t task = planner->graph->order[i];
        struct planner_task *state = &planner->task_states[task];
        state->task = reference_init_task(planner->reference, task);
        for (uint32_t node = 0; node < node_count; node++)
            runs[node] = (double)get_run_time(planner, task, node);
        state->level = state->median = gsl_stats_median(runs, 1, node_count);
        FOR_EDGES (edge, planner->graph->children, task)
            state->level =
                fmax(state->level, state->median + planner->task_states[edge->task].level);
    }
    free(runs);
}

static struct candidate make_candidate(struct planner *planner, uint32_t task) {
    const uint32_t node_count = planner->reference->fleet->count;
    const struct candidate candidate = {task, allocate_zeroed(node_count, sizeof(int64_t)),
                                        allocate_zeroed(node_count, sizeof(int64_t))};
    planner->task_states[task].planned_at = planner->now;
    for (uint32_t node = 0; node < node_count; node++) {
        candidate.ready[node] = get_ready_time(planner, task, node);
        candidate.run[node] = get_run_time(planner, task, node);
    }
    return candidate;
}

static double apply_trust(const struct planner *planner, double level, int64_t finish,
                          double trust) {
    if (planner->trust.tstm)
        return level - (double)(finish - planner->now) * (1 / fmax(trust, 0.01) - 1);
    return level < 0 ? level / trust : level * trust;
}

static int64_t find_start(const struct planner *planner, uint32_t task, uint32_t node,
                          int64_t ready) {
    const struct settings *settings = planner->reference->settings;
    return settings->execution == EXECUTION_SHARED
               ? reference_get_shared_start(settings, &planner->task_states[task].task,
                                            &planner->nodes[node], MAX(ready, planner->now))
               : MAX(ready, planner->nodes[node].last_finish);
}

/* Appends `task` to its node. Runs that finish before it starts can delay no later task. */
static void reserve_node(const struct planner *planner, uint32_t task) {
    const struct task_result *result = &planner->reference->results[task];
    struct reference_task started = planner->task_states[task].task;
    started.arrival = result->start_ms;
    reference_reserve(planner->reference->settings, &started, &planner->nodes[result->node],
                      result);
}

/* Plans the best pair of candidate and node, and returns that candidate. */
static struct candidate *place_best(struct planner *planner, struct candidate *candidates,
                                    uint32_t count, const double *trusts) {
    const uint32_t node_count = planner->reference->fleet->count;
    struct candidate *best = candidates;
    double best_score = -INFINITY;
    uint32_t best_node = 0;
    for (struct candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        const struct planner_task state = planner->task_states[candidate->task];
        for (uint32_t node = 0; node < node_count; node++) {
            const int64_t finish =
                find_start(planner, candidate->task, node, candidate->ready[node]) +
                candidate->run[node];
            const double level = state.level + state.median - (double)finish;
            const double score =
                planner->ignores_trust ? level : apply_trust(planner, level, finish, trusts[node]);
            if (score >= best_score && (score > best_score || candidate->task < best->task) &&
                state.task.memory <= planner->nodes[node].memory) {
                best = candidate;
                best_score = score;
                best_node = node;
            }
        }
    }
    struct task_result *result = &planner->reference->results[best->task];
    result->node = best_node;
    result->start_ms = find_start(planner, best->task, best_node, best->ready[best_node]);
    result->finish_ms = result->start_ms + best->run[best_node];
    reserve_node(planner, best->task);
    planner->reference->requests += best_node != result->origin;
    planner->task_states[best->task].stage = PLANNED;
    planner->plan[planner->plan_count++] = best->task;
    return best;
}

static void plan_workflow(struct planner *planner, const struct workflow *workflow) {
    const struct graph *graph = planner->graph;
    const uint32_t node_count = planner->reference->fleet->count;
    struct candidate *candidates = allocate_zeroed(workflow->count, sizeof *candidates);
    double *trusts = allocate_zeroed(node_count, sizeof *trusts);
    uint32_t count = 0;
    for (uint32_t node = 0; node < node_count; node++)
        trusts[node] = reference_trust_get_total(
            &planner->trust, get_user(planner, graph->members[workflow->first]), node);
    for (uint32_t i = workflow->first; i < workflow->first + workflow->count; i++) {
        struct planner_task *state = &planner->task_states[graph->members[i]];
        state->unplanned_parents = 0;
        FOR_EDGES (edge, graph->parents, graph->members[i])
            state->unplanned_parents += planner->task_states[edge->task].stage == UNPLANNED;
        if (state->stage == UNPLANNED && !state->unplanned_parents)
            candidates[count++] = make_candidate(planner, graph->members[i]);
    }
    while (count) {
        struct candidate *best = place_best(planner, candidates, count, trusts);
        const struct candidate placed = *best;
        *best = candidates[--count];
        free(placed.ready);
        free(placed.run);
        FOR_EDGES (edge, graph->children, placed.task)
            if (!--planner->task_states[edge->task].unplanned_parents &&
                planner->task_states[edge->task].stage == UNPLANNED)
                candidates[count++] = make_candidate(planner, edge->task);
    }
    free(candidates);
    free(trusts);
}

/* Removes the tasks that are no longer planned, and retimes the others in planning order. */
static void compact_plan(struct planner *planner) {
    uint32_t kept_count = 0;
    for (uint32_t node = 0; node < planner->reference->fleet->count; node++) {
        planner->nodes[node].last_start = planner->nodes[node].last_finish = planner->now;
        planner->nodes[node].run_count = 0;
    }
    for (uint32_t i = 0; i < planner->plan_count; i++) {
        const uint32_t task = planner->plan[i];
        struct task_result *result = &planner->reference->results[task];
        if (planner->task_states[task].stage != PLANNED)
            continue;
        planner->plan[kept_count++] = task;
        if (result->start_ms > planner->now) {
            result->start_ms = find_start(planner, task, result->node,
                                          get_ready_time(planner, task, result->node));
            result->finish_ms = result->start_ms + get_run_time(planner, task, result->node);
        }
        reserve_node(planner, task);
    }
    planner->plan_count = kept_count;
}

static void fail_task(struct planner *planner, uint32_t task) {
    const struct graph *graph = planner->graph;
    const struct workflow *workflow = graph_get_workflow(graph, task);
    struct task_result *results = planner->reference->results;
    const bool is_retried =
        planner->task_states[task].attempt_count++ < planner->reference->settings->retries;
    planner->failed_runs++;
    planner->task_states[task].stage = is_retried ? UNPLANNED : ENDED;
    results[task].outcome = is_retried ? OUTCOME_COMPLETED : OUTCOME_FAILED;
    for (uint32_t i = workflow->first; i < workflow->first + workflow->count; i++) {
        struct planner_task *state = &planner->task_states[graph->order[i]];
        FOR_EDGES (edge, graph->parents, graph->order[i]) {
            if (results[edge->task].outcome != OUTCOME_COMPLETED) {
                state->stage = ENDED;
                results[graph->order[i]].outcome = OUTCOME_BLOCKED;
                results[graph->order[i]].node = NO_INDEX;
                results[graph->order[i]].start_ms = results[graph->order[i]].finish_ms = 0;
            } else if (planner->task_states[edge->task].stage == UNPLANNED &&
                       state->stage == PLANNED) {
                state->stage = UNPLANNED;
            }
        }
    }
    uint32_t index = 0;
    while (index < planner->replan_count &&
           planner->replan_queue[index] != graph->workflow_of[task])
        index++;
    if (is_retried && index == planner->replan_count)
        planner->replan_queue[planner->replan_count++] = graph->workflow_of[task];
}

/* The planned task that finishes first, or NO_INDEX. */
static uint32_t find_next_finish(const struct planner *planner) {
    const struct task_result *results = planner->reference->results;
    uint32_t first = NO_INDEX;
    for (uint32_t i = 0; i < planner->plan_count; i++)
        if (planner->task_states[planner->plan[i]].stage == PLANNED &&
            (first == NO_INDEX || results[planner->plan[i]].finish_ms < results[first].finish_ms))
            first = planner->plan[i];
    return first;
}

/* Processes all finishes and replanning up to and including the time `until`. */
static void run_until(struct planner *planner, int64_t until) {
    const struct reference *reference = planner->reference;
    bool stale = false;
    for (;;) {
        const uint32_t task = find_next_finish(planner);
        const int64_t finish = task == NO_INDEX ? NO_DEADLINE : reference->results[task].finish_ms;
        if (finish > planner->now && stale) {
            compact_plan(planner);
            stale = false;
        } else if (finish > planner->now && planner->replan_count) {
            compact_plan(planner);
            plan_workflow(planner, &planner->graph->workflows[planner->replan_queue[0]]);
            memmove(planner->replan_queue, planner->replan_queue + 1,
                    --planner->replan_count * sizeof *planner->replan_queue);
        } else if (finish <= until) {
            const uint32_t node = reference->results[task].node;
            const bool fails = fleet_get_node_type(reference->fleet, node)->fault_rate_ppm > 0;
            planner->now = finish;
            planner->task_states[task].stage = ENDED;
            reference_trust_record_outcome(&planner->trust, get_user(planner, task), node, !fails);
            if (fails)
                fail_task(planner, task);
            stale |= fails;
        } else {
            return;
        }
    }
}

uint64_t reference_run_dls(struct reference *reference, const struct graph *graph) {
    const uint32_t count = reference->tasks->count;
    const struct settings *settings = reference->settings;
    struct planner planner = {
        reference,
        graph,
        reference_create_nodes(reference),
        allocate_zeroed(count, sizeof *planner.task_states),
        {settings, string_view_matches_name(settings->policy, "tstm"), 1, reference->fleet->count},
        string_view_matches_name(settings->policy, "dls"),
        .plan = allocate_zeroed(count, sizeof *planner.plan),
        .replan_queue = allocate_zeroed(graph->workflow_count, sizeof *planner.replan_queue)};
    bool faults = false;
    for (uint32_t node = 0; node < reference->fleet->count; node++)
        faults |= fleet_get_node_type(reference->fleet, node)->fault_rate_ppm > 0;
    for (uint32_t task = 0; task < count; task++)
        planner.trust.user_count = MAX(planner.trust.user_count, get_user(&planner, task) + 1);
    for (uint32_t i = 0; i < graph->workflow_count; i++) {
        run_until(&planner, graph->workflows[i].arrival_ms);
        planner.now = graph->workflows[i].arrival_ms;
        compact_plan(&planner);
        set_levels(&planner, &graph->workflows[i]);
        plan_workflow(&planner, &graph->workflows[i]);
    }
    if (faults)
        run_until(&planner, TIME_INFINITY_MS);
    reference_destroy_nodes(reference, planner.nodes);
    free(planner.task_states);
    free(planner.plan);
    free(planner.replan_queue);
    free(planner.trust.records);
    return planner.failed_runs;
}
