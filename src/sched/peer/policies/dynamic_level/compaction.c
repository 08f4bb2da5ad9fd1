#include "sched/peer/policies/dynamic_level/compaction.h"

#include "sched/peer/node.h"
#include "sched/peer/reservations.h"
#include "util/array.h"

/* The fewest waiting reservations of a node that one refresh covers. */
constexpr uint32_t MIN_REFRESH_COUNT = 4;

/* Limits the tasks that a search for a shift reads, for each task that has moved. */
constexpr uint64_t READS_PER_MOVE = 4;

/* It repeats what a compaction needs of a reservation, because those are large and scattered. */
struct compactor_task {
    int64_t offset_start_ms; /* its start plus the compactor's offset_ms */
    int64_t run_ms;
    int64_t delivery_ms; /* when it reaches its node, without its input data */
    int64_t moved_ms;    /* how far it has moved up in `epoch` */
    uint64_t epoch;
    struct resource_request request;
    uint32_t node;
    uint32_t previous; /* tasks, in the order of the node's list */
    uint32_t next;
    bool is_planned; /* the other fields are valid */
    bool is_queued;  /* in the heap */
};

struct compactor_node {
    int64_t max_run_ms;
    uint32_t first; /* tasks */
    uint32_t last;
    uint32_t refresh_timer; /* NO_INDEX if all its reservations are refreshed */
    bool is_stale;
    /* The rest are valid while is_stale. */
    uint32_t cursor;           /* the last task that the node's capacity reflects, or NO_INDEX */
    int64_t released_until_ms; /* the latest of the old finishes of its moved tasks */
};

static int64_t get_start_ms(const struct compactor *compactor, uint32_t task) {
    return compactor->tasks[task].offset_start_ms - compactor->offset_ms;
}

static int64_t get_finish_ms(const struct compactor *compactor, uint32_t task) {
    return compactor->tasks[task].is_planned
               ? get_start_ms(compactor, task) + compactor->tasks[task].run_ms
               : compactor->workflows->tasks[task].finish_ms;
}

static int64_t compute_ready_ms(const struct compactor *compactor, uint32_t task) {
    int64_t ready_ms = compactor->tasks[task].delivery_ms;
    FOR_EDGES (edge, compactor->workflows->graph->parents, task) {
        const bool is_local = compactor->tasks[edge->task].node == compactor->tasks[task].node;
        const int64_t data_ready_ms =
            get_finish_ms(compactor, edge->task) + (is_local ? 0 : edge->transfer_ms);
        ready_ms = MAX(ready_ms, data_ready_ms);
    }
    return ready_ms;
}

void compactor_refresh_parents(const struct compactor *compactor, uint32_t task) {
    FOR_EDGES (edge, compactor->workflows->graph->parents, task)
        compactor->workflows->tasks[edge->task].finish_ms = get_finish_ms(compactor, edge->task);
}

/* Refreshes the first reservations of `node`, and runs again 1 ms before the next one starts. */
static void refresh_node(void *context, uint32_t node) {
    struct compactor *compactor = context;
    struct peer_scheduler *peer = compactor->peer;
    compactor->nodes[node].refresh_timer = NO_INDEX;
    uint32_t remaining_count = MIN_REFRESH_COUNT;
    for (uint32_t index = peer->node_states[node].first; index != NO_INDEX;
         index = peer->reservations[index].next) {
        struct reservation *reservation = &peer->reservations[index];
        const int64_t start_ms = get_start_ms(compactor, reservation->attempt.task);
        if (start_ms <= peer->simulation->now_ms + 1) {
            remaining_count++; /* amortizes the cost of passing the running reservations */
        } else if (!remaining_count--) {
            compactor->nodes[node].refresh_timer =
                simulation_schedule_event(peer->simulation, start_ms - 1, EVENT_TIMER,
                                          (struct event_callback){refresh_node, compactor, node});
            return;
        }
        if (start_ms != reservation->placement.start_ms)
            reservation_set_start(peer, reservation, start_ms);
    }
}

static void mark_stale(struct compactor *compactor, uint32_t node) {
    struct compactor_node *state = &compactor->nodes[node];
    if (state->is_stale)
        return;
    state->is_stale = true;
    state->cursor = NO_INDEX;
    state->released_until_ms = 0;
    compactor->stale_nodes[compactor->stale_count++] = node;
}

/* Queues `task` and returns true, unless it is NO_INDEX or starts after `limit_ms`. */
static bool queue_task(struct compactor *compactor, uint32_t task, int64_t limit_ms) {
    if (task == NO_INDEX || get_start_ms(compactor, task) > limit_ms)
        return false;
    struct compactor_task *state = &compactor->tasks[task];
    if (!state->is_queued)
        simulation_check_allocation(
            compactor->peer->simulation,
            event_queue_push(&compactor->heap, state->offset_start_ms, EVENT_FINISH,
                             (struct event_callback){.argument = task}) != NO_INDEX);
    state->is_queued = true;
    return true;
}

/* Moves `task` up to `start_ms`, and queues the children that may have been waiting for it. */
static void move_task(struct compactor *compactor, uint32_t task, int64_t start_ms) {
    struct compactor_task *state = &compactor->tasks[task];
    const int64_t old_finish_ms = get_finish_ms(compactor, task);
    state->moved_ms = get_start_ms(compactor, task) - start_ms;
    state->offset_start_ms -= state->moved_ms;
    state->epoch = compactor->epoch;
    FOR_EDGES (edge, compactor->workflows->graph->children, task)
        if (compactor->tasks[edge->task].is_planned)
            queue_task(compactor, edge->task, old_finish_ms + edge->transfer_ms);
}

/* Makes the capacity of the stale `node`, which has one VM, reflect its tasks up to `last`, or none
 * if that is NO_INDEX. Those that finish before `last` starts have no effect. */
static void seek_capacity(const struct compactor *compactor, uint32_t node, uint32_t last) {
    struct peer_scheduler *peer = compactor->peer;
    struct compactor_node *state = &compactor->nodes[node];
    const struct compactor_task *tasks = compactor->tasks;
    const int64_t overlap_ms = peer->is_shared ? state->max_run_ms : 0;
    uint32_t first = NO_INDEX;
    uint32_t task = last;
    for (; task != NO_INDEX && task != state->cursor &&
           tasks[task].offset_start_ms + overlap_ms >= tasks[last].offset_start_ms;
         task = tasks[task].previous)
        first = task;
    if (task == NO_INDEX || task != state->cursor)
        node_clear_capacity(peer, node);
    for (task = first; task != NO_INDEX; task = task == last ? NO_INDEX : tasks[task].next)
        node_reserve_capacity(peer, tasks[task].request,
                              &(struct placement){.node = node,
                                                  .start_ms = get_start_ms(compactor, task),
                                                  .finish_ms = get_finish_ms(compactor, task)});
    state->cursor = last;
}

/* The earliest start of `task` behind the previous tasks of its stale node, which has one VM. */
static int64_t find_start_ms(const struct compactor *compactor, uint32_t task) {
    const struct peer_scheduler *peer = compactor->peer;
    const struct compactor_task *state = &compactor->tasks[task];
    const int64_t ready_ms = compute_ready_ms(compactor, task);
    if (!peer->is_shared) {
        const int64_t available_at_ms = state->previous == NO_INDEX
                                            ? peer->simulation->now_ms
                                            : get_finish_ms(compactor, state->previous);
        return MAX(ready_ms, available_at_ms);
    }
    if (ready_ms == get_start_ms(compactor, task))
        return ready_ms;
    seek_capacity(compactor, state->node, state->previous);
    return profile_find_start_ms(&peer->node_states[state->node].profile, true, state->request,
                                 ready_ms, NO_DEADLINE);
}

/* Moves the dequeued `task` to its earliest start. Returns whether it has moved. */
static bool advance_task(struct compactor *compactor, uint32_t task) {
    struct compactor_task *state = &compactor->tasks[task];
    struct compactor_node *node = &compactor->nodes[state->node];
    state->is_queued = false;
    mark_stale(compactor, state->node);
    if (compactor->peer->node_states[state->node].extra_count)
        return false;
    const int64_t start_ms = find_start_ms(compactor, task);
    const bool is_earlier = start_ms < get_start_ms(compactor, task);
    if (is_earlier) {
        node->released_until_ms = MAX(node->released_until_ms, get_finish_ms(compactor, task));
        move_task(compactor, task, start_ms);
    }
    queue_task(compactor, state->next, node->released_until_ms);
    return is_earlier;
}

#define FOR_TASKS_BEFORE(task, compactor, node, cut_ms)                                            \
    for (uint32_t task = (compactor)->nodes[node].first;                                           \
         (task) != NO_INDEX && get_start_ms(compactor, task) < (cut_ms);                           \
         (task) = (compactor)->tasks[task].next)

/* A time by which all tasks that start at `cut_ms` or later can move up together: each earlier one
 * has moved as far, or its result is on every node in time. At most 0 if there is none, or if more
 * than `read_limit` tasks start earlier. */
static int64_t find_shift_ms(const struct compactor *compactor, int64_t cut_ms,
                             uint64_t read_limit) {
    const struct peer_scheduler *peer = compactor->peer;
    const int64_t max_finish_ms = cut_ms - compactor->max_delay_ms;
    int64_t shift_ms = max_finish_ms - peer->simulation->now_ms;
    for (uint32_t node = 0; shift_ms > 0 && node < peer->fleet->count; node++) {
        FOR_TASKS_BEFORE (task, compactor, node, cut_ms) {
            if (!read_limit--)
                return 0;
            const struct compactor_task *state = &compactor->tasks[task];
            const int64_t moved_ms = state->epoch == compactor->epoch ? state->moved_ms : 0;
            const int64_t slack_ms = max_finish_ms - get_finish_ms(compactor, task);
            shift_ms = MIN(shift_ms, MAX(moved_ms, slack_ms));
        }
    }
    return shift_ms;
}

/* Moves all tasks that start at `cut_ms` or later up by `shift_ms`. */
static void shift_tasks(struct compactor *compactor, int64_t cut_ms, int64_t shift_ms) {
    for (uint32_t node = 0; node < compactor->peer->fleet->count; node++) {
        FOR_TASKS_BEFORE (task, compactor, node, cut_ms)
            compactor->tasks[task].offset_start_ms += shift_ms;
        mark_stale(compactor, node);
        compactor->nodes[node].cursor = NO_INDEX;
    }
    compactor->offset_ms += shift_ms;
    compactor->epoch++;
}

/* Visits tasks until the heap is empty, and tries a shift at geometric intervals. The VMs of an
 * elastic fleet start and stop at fixed times, so its plan is never shifted. */
static void advance_queued_tasks(struct compactor *compactor) {
    const struct fleet *fleet = compactor->peer->fleet;
    uint64_t moved_count = 0;
    uint64_t next_search_count = fleet->spec->elastic ? UINT64_MAX : 2 * (uint64_t)fleet->count;
    compactor->epoch++;
    for (int64_t key_ms; compactor->heap.count;) {
        const uint32_t task = event_queue_pop(&compactor->heap, &key_ms).argument;
        if (!compactor->tasks[task].is_planned)
            continue;
        if (moved_count >= next_search_count) {
            const int64_t cut_ms = get_start_ms(compactor, task);
            const int64_t shift_ms = find_shift_ms(compactor, cut_ms, READS_PER_MOVE * moved_count);
            if (shift_ms > 0)
                shift_tasks(compactor, cut_ms, shift_ms);
            next_search_count += next_search_count / 2;
        }
        moved_count += advance_task(compactor, task);
    }
}

/* The list of a `node` with several VMs is not in order of start, so all of it is retimed. */
static void retime_elastic_node(struct compactor *compactor, uint32_t node) {
    struct peer_scheduler *peer = compactor->peer;
    struct reservation *reservations = peer->reservations;
    for (uint32_t i = peer->node_states[node].first; i != NO_INDEX; i = reservations[i].next)
        reservations[i].placement.ready_ms =
            compute_ready_ms(compactor, reservations[i].attempt.task);
    node_recompute_start_times(peer, node);
    /* In reverse, so that move_task sees the new start of a child on this node. */
    for (uint32_t i = peer->node_states[node].last; i != NO_INDEX; i = reservations[i].previous)
        if (reservations[i].placement.start_ms <
            get_start_ms(compactor, reservations[i].attempt.task))
            move_task(compactor, reservations[i].attempt.task, reservations[i].placement.start_ms);
}

static void update_stale_node(struct compactor *compactor, uint32_t node) {
    struct peer_scheduler *peer = compactor->peer;
    struct compactor_node *state = &compactor->nodes[node];
    state->is_stale = false;
    if (peer->node_states[node].extra_count) {
        retime_elastic_node(compactor, node);
        return;
    }
    seek_capacity(compactor, node, state->last);
    node_notify_changed(peer, node);
    if (state->refresh_timer != NO_INDEX)
        event_queue_cancel(&peer->simulation->events, state->refresh_timer);
    refresh_node(compactor, node);
}

/* Start times only decrease, and every intermediate schedule is valid. */
static void compact_schedule(void *context, uint32_t) {
    struct compactor *compactor = context;
    do {
        advance_queued_tasks(compactor);
        while (compactor->stale_count)
            update_stale_node(compactor, compactor->stale_nodes[--compactor->stale_count]);
    } while (compactor->heap.count);
}

void compactor_add_task(struct compactor *compactor, const struct task_attempt *attempt,
                        const struct placement *placement) {
    if (!compactor->peer)
        return;
    const struct peer_node *peer_node = &compactor->peer->nodes[placement->node];
    struct compactor_node *node = &compactor->nodes[placement->node];
    const int64_t run_ms = placement->finish_ms - placement->start_ms;
    compactor->tasks[attempt->task] = (struct compactor_task){
        .offset_start_ms = placement->start_ms + compactor->offset_ms,
        .run_ms = run_ms,
        .delivery_ms = attempt_get_delivery_ms(compactor->peer, attempt, peer_node->base.site),
        .request = peer_get_request(peer_node, attempt),
        .node = placement->node,
        .previous = node->last,
        .next = NO_INDEX,
        .is_planned = true};
    *(node->last == NO_INDEX ? &node->first : &compactor->tasks[node->last].next) = attempt->task;
    node->last = attempt->task;
    node->max_run_ms = MAX(node->max_run_ms, run_ms);
}

void compactor_remove_task(struct compactor *compactor, uint32_t task) {
    if (!compactor->peer)
        return;
    struct compactor_task *tasks = compactor->tasks;
    struct compactor_node *node = &compactor->nodes[tasks[task].node];
    const uint32_t previous = tasks[task].previous;
    const uint32_t next = tasks[task].next;
    *(previous == NO_INDEX ? &node->first : &tasks[previous].next) = next;
    *(next == NO_INDEX ? &node->last : &tasks[next].previous) = previous;
    tasks[task].is_planned = false;
}

void compactor_withdraw_task(struct compactor *compactor, uint32_t task) {
    struct simulation *simulation = compactor->peer->simulation;
    const struct compactor_task *tasks = compactor->tasks;
    /* After the other failures and losses of this timestamp, and before any submission. */
    if (!compactor->stale_count)
        simulation_schedule_event(simulation, simulation->now_ms, EVENT_NODE_ONLINE,
                                  (struct event_callback){compact_schedule, compactor});
    mark_stale(compactor, tasks[task].node);
    for (uint32_t next = tasks[task].next;
         queue_task(compactor, next, get_finish_ms(compactor, task));)
        next = tasks[next].next;
    compactor_remove_task(compactor, task);
}

bool compactor_init(struct compactor *compactor, struct peer_scheduler *peer,
                    struct workflows *workflows) {
    const uint32_t task_count = peer->workload->tasks.count;
    const struct edges *edges = &peer->workload->graph.children;
    if (!ARRAY_NEW(compactor->tasks, task_count) ||
        !ARRAY_NEW(compactor->nodes, peer->fleet->count) ||
        !ARRAY_NEW(compactor->stale_nodes, peer->fleet->count))
        return false;
    compactor->peer = peer;
    compactor->workflows = workflows;
    for (uint32_t node = 0; node < peer->fleet->count; node++)
        compactor->nodes[node] =
            (struct compactor_node){.first = NO_INDEX, .last = NO_INDEX, .refresh_timer = NO_INDEX};
    compactor->max_delay_ms = peer->ring.site_count / 2 * peer->hop_time_ms;
    for (size_t i = 0; i < edges->start[task_count]; i++)
        compactor->max_delay_ms = MAX(compactor->max_delay_ms, edges->all[i].transfer_ms);
    return true;
}

void compactor_destroy(struct compactor *compactor) {
    free(compactor->tasks);
    free(compactor->nodes);
    free(compactor->stale_nodes);
    event_queue_destroy(&compactor->heap);
}
