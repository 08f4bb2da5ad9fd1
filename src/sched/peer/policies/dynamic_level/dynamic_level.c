#include "sched/peer/policies/dynamic_level/dynamic_level.h"

#include "sched/peer/placement.h"
#include "sim/detail_rows.h"
#include "sim/lifecycle.h"
#include "util/array.h"

bool dls_check_settings(const struct settings *settings, struct error *error) {
    const enum setting_id incompatible[] = {
        SETTING_verify,         SETTING_reschedule, SETTING_queue_order,   SETTING_backfill,
        SETTING_duration_error, SETTING_scale_up,   SETTING_renegotiations};
    struct settings defaults;
    settings_init(&defaults);
    for (size_t i = 0; i < COUNT_OF(incompatible); i++)
        if (!settings_equal(settings, &defaults, incompatible[i]))
            return fail_usage(error,
                              "--policy %.*s fixes each task's node and times in advance, so it "
                              "cannot work with --%s; drop that, or choose another policy",
                              STRING_VIEW_ARGS(settings->policy),
                              setting_get_flag(incompatible[i]).text);
    return true;
}

static bool check_fleet(const struct peer_scheduler *peer, struct error *error) {
    const struct fleet_spec *spec = peer->fleet->spec;
    for (uint32_t type = 0; type < spec->type_count; type++)
        if (get_override_or_default(spec->types[type].queue_order, QUEUE_FCFS) != QUEUE_FCFS)
            return fail_usage(
                error,
                "--policy %s fixes each node's order of tasks, so it cannot work with the "
                "fleet's queue_order; drop that column, or choose another policy",
                peer->policy->base.name);
    return true;
}

static workflow_planner plan_workflow;

bool dls_start(struct peer_scheduler *peer, struct scoring scoring, const struct trust_model *model,
               struct error *error) {
    struct dls_state *dls = peer->policy_state;
    const struct tasks *tasks = &peer->workload->tasks;
    const uint32_t workflow_count = peer->workload->graph.workflow_count;
    if (!check_fleet(peer, error))
        return false;
    dls->score_tree.scoring = scoring;
    dls->ready_tasks.score_tree = &dls->score_tree;
    if (model) {
        dls->trust.model = *model;
        dls->score_tree.trust = &dls->trust;
        if (!trust_start(&dls->trust, tasks, peer->fleet->count,
                         peer->simulation->setup->trust_file, error))
            return false;
    }
    return (static_schedule_init(&dls->schedule, peer, plan_workflow) &&
            score_tree_init(&dls->score_tree, peer) && medians_init(&dls->medians, peer) &&
            (!workflow_count ||
             (ARRAY_NEW(dls->is_ranked, workflow_count) && ARRAY_NEW(dls->rank_ms, tasks->count) &&
              ARRAY_NEW(dls->duration_ranks, tasks->count)))) ||
           fail_memory(error);
}

void dls_destroy(struct peer_scheduler *peer) {
    struct dls_state *dls = peer->policy_state;
    static_schedule_destroy(&dls->schedule);
    trust_destroy(&dls->trust);
    score_tree_destroy(&dls->score_tree);
    medians_destroy(&dls->medians);
    ready_tasks_destroy(&dls->ready_tasks);
    free(dls->is_ranked);
    free(dls->rank_ms);
    free(dls->duration_ranks);
}

/* A workflow belongs to the user of its first task. */
static uint32_t get_task_user(const struct peer_scheduler *peer, uint32_t task) {
    const struct dls_state *dls = peer->policy_state;
    const struct graph *graph = &peer->workload->graph;
    const struct workflow *workflow = graph_get_workflow(graph, task);
    return dls->score_tree.trust ? trust_get_user(&dls->trust, &peer->workload->tasks,
                                                  workflow ? graph->members[workflow->first] : task)
                                 : 0;
}

/* The planner sees every node, and sends a request only to the one that it selected. */
static void count_request(struct peer_scheduler *peer, const struct task_attempt *attempt,
                          const struct placement *placement) {
    if (placement->node != attempt->source_node)
        count_requests(&peer->messages, 1, true);
}

enum placement_status dls_place_attempt(struct peer_scheduler *peer,
                                        const struct task_attempt *attempt,
                                        struct placement *placement) {
    struct dls_state *dls = peer->policy_state;
    const struct score_context score_context = {
        get_task_user(peer, attempt->task), 2 * medians_get_run_ms(&dls->medians, peer, attempt)};
    if (score_tree_find_best(&dls->score_tree, peer, attempt, score_context, placement) ==
        -INFINITY)
        return PLACEMENT_REJECTED;
    count_request(peer, attempt, placement);
    compactor_add_task(&dls->schedule.compactor, attempt, placement);
    return PLACEMENT_FOUND;
}

bool dls_rank_tasks(struct peer_scheduler *peer, uint32_t workflow_index) {
    struct dls_state *dls = peer->policy_state;
    if (dls->is_ranked[workflow_index])
        return true;
    const struct graph *graph = &peer->workload->graph;
    const struct workflow *workflow = &graph->workflows[workflow_index];
    const uint32_t *order = graph->order + workflow->first;
    double *medians_ms;
    struct sort_entry *by_duration = nullptr;
    bool ok = ARRAY_NEW(medians_ms, workflow->count) && ARRAY_NEW(by_duration, workflow->count);
    for (uint32_t i = workflow->count; ok && i-- > 0;) {
        struct task_attempt attempt;
        double max_child_rank_ms = 0;
        attempt_init(&attempt, peer->simulation, order[i], 0);
        FOR_EDGES (edge, graph->children, order[i])
            max_child_rank_ms = MAX(max_child_rank_ms, dls->rank_ms[edge->task]);
        medians_ms[i] = medians_get_run_ms(&dls->medians, peer, &attempt);
        dls->rank_ms[order[i]] = max_child_rank_ms + medians_ms[i];
        by_duration[i] = (struct sort_entry){(uint64_t)attempt.duration_ms, order[i]};
    }
    ok = ok && sort_entries(by_duration, workflow->count);
    for (uint32_t i = 0; ok && i < workflow->count; i++) {
        dls->rank_ms[order[i]] += medians_ms[i];
        dls->duration_ranks[by_duration[i].index] = i;
    }
    free(medians_ms);
    free(by_duration);
    return dls->is_ranked[workflow_index] = ok;
}

/* Selects the next candidate of `workflow` and its placement; false if there is none. A single
 * candidate, as in a chain, bypasses the ready task tree. */
static bool select_next_task(struct peer_scheduler *peer, uint32_t workflow,
                             struct task_attempt *attempt, struct placement *placement,
                             bool *is_placed) {
    struct dls_state *dls = peer->policy_state;
    struct ready_task_tree *ready_tasks = &dls->ready_tasks;
    for (bool first = true; static_schedule_take_candidate(&dls->schedule, workflow, attempt);
         first = false) {
        const struct score_context score_context = {get_task_user(peer, attempt->task),
                                                    dls->rank_ms[attempt->task]};
        if (first && !ready_tasks->count &&
            dls->schedule.jobs[workflow].first_candidate == NO_INDEX) {
            *is_placed = score_tree_find_best(&dls->score_tree, peer, attempt, score_context,
                                              placement) > -INFINITY;
            return true;
        }
        if (!simulation_check_allocation(
                peer->simulation,
                ready_tasks_reserve(ready_tasks, peer->workload->graph.workflows[workflow].count,
                                    score_context.user)))
            return false;
        ready_tasks_insert(ready_tasks, peer, attempt, dls->duration_ranks[attempt->task],
                           score_context.rank_ms);
    }
    if (!ready_tasks->count)
        return false;
    *is_placed = ready_tasks_pop_best(ready_tasks, peer, attempt, placement);
    return true;
}

static void plan_workflow(struct peer_scheduler *peer, uint32_t workflow) {
    struct dls_state *dls = peer->policy_state;
    simulation_check_allocation(peer->simulation, dls_rank_tasks(peer, workflow));
    struct task_attempt attempt;
    struct placement placement;
    bool is_placed;
    while (!peer->simulation->is_aborted &&
           select_next_task(peer, workflow, &attempt, &placement, &is_placed)) {
        static_schedule_resolve_candidate(&dls->schedule, &attempt,
                                          is_placed ? &placement : nullptr);
        if (is_placed)
            count_request(peer, &attempt, &placement);
        /* A full elastic node offers a new VM, which may start earlier than the old bounds
         * allow. */
        if (is_placed && fleet_get_node_type(peer->fleet, placement.node)->vms > 1)
            ready_tasks_invalidate(&dls->ready_tasks);
    }
}

void dls_on_attempt_ended(struct peer_scheduler *peer, const struct reservation *reservation,
                          enum attempt_status status) {
    struct dls_state *dls = peer->policy_state;
    compactor_remove_task(&dls->schedule.compactor, reservation->attempt.task);
    if (dls->score_tree.trust)
        simulation_check_allocation(
            peer->simulation,
            trust_record_outcome(&dls->trust, get_task_user(peer, reservation->attempt.task),
                                 reservation->placement.node, status == ATTEMPT_COMPLETED,
                                 peer->simulation->now_ms));
    /* Otherwise each update would iterate again over all releases since the last reservation. */
    if (node_get_shared_profile(peer, reservation->placement.node))
        profile_advance(&peer->node_states[reservation->placement.node].profile,
                        peer->simulation->now_ms);
    if (dls->score_tree.trust || peer->is_shared)
        dls_on_node_changed(peer, reservation->placement.node);
}

void dls_on_node_changed(struct peer_scheduler *peer, uint32_t node) {
    struct dls_state *dls = peer->policy_state;
    score_tree_update(&dls->score_tree, peer, node);
}

/* Iterates user by user, because trust_get_total caches the values of one user. */
void dls_finish(struct peer_scheduler *peer, union metrics *) {
    struct trust *trust = &((struct dls_state *)peer->policy_state)->trust;
    const int64_t now_ms = peer->simulation->now_ms;
    for (uint32_t user = 0; records_detail_rows(peer->simulation) && user < trust->users.count;
         user++) {
        const struct record_list *list = &trust->records.by_user[user];
        for (size_t i = 0; i < list->count; i++) {
            const struct trust_record *record = &trust->records.all[list->indices[i]];
            const struct value row[] = {
                make_optional_text(string_table_get(&trust->users, user)),
                value_integer(record->node), value_real(trust_get_direct(trust, record, now_ms)),
                value_real(trust_get_total(trust, user, record->node, now_ms))};
            add_detail_row(peer->simulation, DETAIL_TRUST, row);
        }
    }
}
