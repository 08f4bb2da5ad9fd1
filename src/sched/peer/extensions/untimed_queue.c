#include "sched/peer/extensions/untimed_queue.h"

#include "sched/peer/extensions/queue_rules.h"
#include "sched/peer/node.h"
#include "sched/peer/reservations.h"
#include "sched/pending_queue.h"
#include "util/array.h"

/* The first --queue-window tasks keep their order, and the others are sorted by key. */
enum queue_part { PART_WINDOW, PART_SORTED, PART_COUNT };

/* The job of an entry is a reservation's index. Each part has a single subqueue, of index 0. */
struct untimed_queue {
    struct pending_queue parts[PART_COUNT];
    struct serial_bound bound;
    uint32_t next_sequence;
    int64_t timer_ms; /* of the last timer for a head that was not ready */
};

static void destroy_queue(struct untimed_queue *queue) {
    for (enum queue_part part = 0; queue && part < PART_COUNT; part++)
        pending_queue_destroy(&queue->parts[part]);
    free(queue);
}

void untimed_queues_destroy(struct untimed_queues *queues) {
    for (uint32_t node = 0; queues->by_node && node < queues->peer->fleet->count; node++)
        destroy_queue(queues->by_node[node]);
    free((void *)queues->by_node);
    profile_destroy(&queues->scratch_profile);
}

/* Only backfilling searches by shape. Without it, the tree splits by key alone. */
static struct pending_entry make_entry(const struct peer_scheduler *peer, uint128_t key) {
    const struct reservation *reservation = &peer->reservations[(uint32_t)key];
    const struct resource_request request = get_queue_request(peer, reservation);
    if (peer->settings->backfill != BACKFILL_EASY)
        return (struct pending_entry){key};
    const int64_t run_seconds = reservation_get_run_ms(reservation) / SECOND_MS;
    return (struct pending_entry){
        key,
        {{[SHAPE_MILLICORES] = request.millicores,
          [SHAPE_MEMORY_MIB] = request.memory_mib,
          [SHAPE_ESTIMATE_SECONDS] = (uint32_t)MIN(run_seconds, UINT32_MAX)}}};
}

static bool accept_any_shape(void *, const struct subqueue *, const struct job_shape *, uint32_t) {
    return true;
}

/* Continues the iteration of `part`; MAX_PENDING_KEY at its end. */
static uint128_t get_next_key(struct pending_queue *part) {
    return pending_queue_next(part, MAX_PENDING_KEY, accept_any_shape, nullptr);
}

/* Starts an iteration of `part`; MAX_PENDING_KEY if it is empty. */
static uint128_t get_first_key(struct pending_queue *part) {
    pending_queue_rewind(part);
    return get_next_key(part);
}

static void remove_entry(const struct peer_scheduler *peer, struct pending_queue *part,
                         uint128_t key) {
    const struct pending_entry entry = make_entry(peer, key);
    pending_queue_remove(part, 0, &entry);
}

/* Adds the reservation at `index` to the window if that is not full, and else to the sorted part.
 */
static void insert_entry(const struct untimed_queues *queues, struct untimed_queue *queue,
                         uint32_t index) {
    const struct peer_scheduler *peer = queues->peer;
    const struct reservation *reservation = &peer->reservations[index];
    const bool is_in_window = queue->parts[PART_WINDOW].job_count < peer->settings->queue_window;
    const uint64_t order =
        is_in_window ? 0
                     : get_queue_key(peer, get_queue_order(peer, reservation->placement.node),
                                     queues->random_seed, reservation);
    const struct pending_entry entry =
        make_entry(peer, make_pending_key(order, queue->next_sequence++, index));
    simulation_check_allocation(
        peer->simulation,
        pending_queue_insert(&queue->parts[is_in_window ? PART_WINDOW : PART_SORTED], 0, &entry));
}

static void refill_window(const struct untimed_queues *queues, struct untimed_queue *queue) {
    const struct peer_scheduler *peer = queues->peer;
    struct pending_queue *sorted = &queue->parts[PART_SORTED];
    while (sorted->job_count &&
           queue->parts[PART_WINDOW].job_count < peer->settings->queue_window) {
        const uint128_t key = subqueue_get_min_key(sorted->subqueues);
        remove_entry(peer, sorted, key);
        insert_entry(queues, queue, (uint32_t)key);
    }
}

static void start_task(struct peer_scheduler *peer, struct untimed_queue *queue,
                       struct pending_queue *part, uint128_t key) {
    const struct reservation *reservation = &peer->reservations[(uint32_t)key];
    remove_entry(peer, part, key);
    node_start_reservation(peer, (uint32_t)key);
    queue->bound.total_run_ms -= reservation_get_run_ms(reservation);
    serial_bound_add(&queue->bound, reservation, peer->simulation->now_ms);
}

/* Starts tasks from the front while they can start now. Returns the first that cannot, the head;
 * NO_INDEX if there is none. */
static uint32_t start_in_order(const struct untimed_queues *queues, struct untimed_queue *queue) {
    struct peer_scheduler *peer = queues->peer;
    for (;;) {
        refill_window(queues, queue);
        struct pending_queue *part =
            &queue->parts[queue->parts[PART_WINDOW].job_count ? PART_WINDOW : PART_SORTED];
        if (!part->job_count || peer->simulation->is_aborted)
            return NO_INDEX;
        const uint128_t key = subqueue_get_min_key(part->subqueues);
        if (node_find_start_ms(peer, &peer->reservations[(uint32_t)key]) > peer->simulation->now_ms)
            return (uint32_t)key;
        start_task(peer, queue, part, key);
    }
}

/* What the running tasks of `node` leave available at `time_ms`. */
static struct available_resources get_available_at(const struct peer_scheduler *peer, uint32_t node,
                                                   int64_t time_ms) {
    if (!peer->is_shared)
        return (struct available_resources){peer->nodes[node].available_at_ms <= time_ms, 0};
    const struct profile_step step = profile_get_step_at(&peer->node_states[node].profile, time_ms);
    return (struct available_resources){step.millicores, step.memory_mib};
}

struct backfill_search {
    const struct peer_scheduler *peer;
    struct backfill_window window;
};

static bool shape_may_backfill(void *context, const struct subqueue *,
                               const struct job_shape *shape, uint32_t) {
    const struct backfill_search *search = context;
    const uint32_t *values = shape->values;
    return backfill_window_admits(
        &search->window,
        (struct resource_request){values[SHAPE_MILLICORES], values[SHAPE_MEMORY_MIB]},
        values[SHAPE_ESTIMATE_SECONDS] * SECOND_MS);
}

static bool reservation_can_backfill(void *context, uint32_t index) {
    const struct backfill_search *search = context;
    const struct reservation *reservation = &search->peer->reservations[index];
    return reservation->placement.ready_ms <= search->peer->simulation->now_ms &&
           backfill_window_admits(&search->window, get_queue_request(search->peer, reservation),
                                  reservation_get_run_ms(reservation));
}

static void backfill_queue(const struct untimed_queues *queues, uint32_t node, uint32_t head) {
    struct peer_scheduler *peer = queues->peer;
    struct untimed_queue *queue = queues->by_node[node];
    const int64_t now_ms = peer->simulation->now_ms;
    const int64_t head_start_ms = node_find_start_ms(peer, &peer->reservations[head]);
    const struct backfill_window window = {
        get_available_at(peer, node, now_ms),
        subtract_request(get_available_at(peer, node, head_start_ms),
                         get_queue_request(peer, &peer->reservations[head])),
        head_start_ms - now_ms};
    struct backfill_search backfill = {peer, window};
    const struct job_search search = {shape_may_backfill, reservation_can_backfill, &backfill};
    for (struct pending_queue *part = queue->parts; part < queue->parts + PART_COUNT; part++) {
        for (uint128_t key;
             (key = subqueue_find_first(part->subqueues, &search)) != MAX_PENDING_KEY;) {
            const struct reservation *reservation = &peer->reservations[(uint32_t)key];
            backfill_window_allocate(&backfill.window, get_queue_request(peer, reservation),
                                     reservation_get_run_ms(reservation));
            start_task(peer, queue, part, key);
        }
    }
    refill_window(queues, queue);
}

static event_handler on_head_ready;

/* As start_in_order, and ends NODE_UNTIMED if no task is left. The head starts at a finish or else
 * when it is ready, for which this sets a timer. */
static uint32_t advance_queue(struct untimed_queues *queues, uint32_t node) {
    struct simulation *simulation = queues->peer->simulation;
    struct untimed_queue *queue = queues->by_node[node];
    const uint32_t head = start_in_order(queues, queue);
    if (head == NO_INDEX) {
        untimed_queue_end(queues, node);
        return NO_INDEX;
    }
    const int64_t ready_ms = queues->peer->reservations[head].placement.ready_ms;
    if (ready_ms > simulation->now_ms && ready_ms != queue->timer_ms) {
        queue->timer_ms = ready_ms;
        simulation_schedule_event(simulation, ready_ms, EVENT_FINISH,
                                  (struct event_callback){on_head_ready, queues, node});
    }
    return head;
}

static void on_head_ready(void *context, uint32_t node) {
    struct untimed_queues *queues = context;
    if (queues->by_node[node])
        advance_queue(queues, node);
}

void untimed_queue_dispatch(struct untimed_queues *queues, uint32_t node) {
    const uint32_t head = advance_queue(queues, node);
    if (head != NO_INDEX && queues->peer->settings->backfill == BACKFILL_EASY)
        backfill_queue(queues, node, head);
}

/* nullptr if memory ran out. */
static struct untimed_queue *create_queue(void) {
    struct untimed_queue *queue;
    if (!ARRAY_NEW(queue, 1))
        return nullptr;
    queue->bound = NO_RESERVATIONS;
    for (enum queue_part part = 0; part < PART_COUNT; part++) {
        if (pending_queue_find_subqueue(&queue->parts[part], (struct subqueue_id){}) == NO_INDEX) {
            destroy_queue(queue);
            return nullptr;
        }
    }
    return queue;
}

void untimed_queue_begin(struct untimed_queues *queues, uint32_t node) {
    struct peer_scheduler *peer = queues->peer;
    struct untimed_queue *queue = queues->by_node || ARRAY_NEW(queues->by_node, peer->fleet->count)
                                      ? create_queue()
                                      : nullptr;
    if (!queue) {
        simulation_check_allocation(peer->simulation, false);
        return;
    }
    queues->by_node[node] = queue;
    for (uint32_t index = peer->node_states[node].first; index != NO_INDEX;
         index = peer->reservations[index].next) {
        struct reservation *reservation = &peer->reservations[index];
        serial_bound_add(&queue->bound, reservation, peer->simulation->now_ms);
        if (reservation->placement.start_ms <= peer->simulation->now_ms)
            continue;
        node_suspend_reservation(peer, index);
        insert_entry(queues, queue, index);
    }
    peer->nodes[node].flags |= NODE_UNTIMED;
    node_recompute_start_times(peer, node);
    advance_queue(queues, node);
}

/* Moves the waiting reservations of `queue` to the end of their node's list, in order. */
static void relink_in_order(struct peer_scheduler *peer, struct untimed_queue *queue) {
    for (struct pending_queue *part = queue->parts; part < queue->parts + PART_COUNT; part++) {
        for (uint128_t key = get_first_key(part); key != MAX_PENDING_KEY;
             key = get_next_key(part)) {
            reservation_unlink(peer, (uint32_t)key);
            reservation_link(peer, (uint32_t)key, NO_INDEX);
        }
    }
}

void untimed_queue_end(struct untimed_queues *queues, uint32_t node) {
    struct peer_scheduler *peer = queues->peer;
    if (!peer->simulation->is_aborted)
        relink_in_order(peer, queues->by_node[node]);
    destroy_queue(queues->by_node[node]);
    queues->by_node[node] = nullptr;
    peer->nodes[node].flags &= (uint8_t)~NODE_UNTIMED;
    node_recompute_start_times(peer, node);
}

void untimed_queue_add(struct untimed_queues *queues, uint32_t reservation) {
    struct peer_scheduler *peer = queues->peer;
    struct reservation *added = &peer->reservations[reservation];
    const uint32_t node = added->placement.node;
    struct untimed_queue *queue = queues->by_node[node];
    node_suspend_reservation(peer, reservation);
    serial_bound_add(&queue->bound, added, peer->simulation->now_ms);
    if (queue->next_sequence < UINT32_MAX / 2 &&
        serial_bound_allows_any_order(&queue->bound, peer->simulation->now_ms)) {
        insert_entry(queues, queue, reservation);
        return;
    }
    /* It goes last in the timed queue, behind the tasks that untimed_queue_end relinks. */
    reservation_unlink(peer, reservation);
    untimed_queue_end(queues, node);
    reservation_link(peer, reservation, NO_INDEX);
    node_recompute_start_times(peer, node);
}

/* Copies what the running tasks of `node` hold to the scratch profile. False if memory ran out. */
static bool copy_running_tasks(struct untimed_queues *queues, uint32_t node) {
    const struct peer_scheduler *peer = queues->peer;
    const struct availability_profile *running = &peer->node_states[node].profile;
    const int64_t start_ms = MAX(peer->nodes[node].available_at_ms, peer->simulation->now_ms);
    struct resource_release_event release;
    bool ok = true;
    profile_reset(&queues->scratch_profile, start_ms, peer_get_capacity_millicores(peer, node),
                  peer_get_capacity_memory_mib(peer, node));
    for (struct profile_cursor cursor = profile_begin(running);
         ok && profile_next_release(running, &cursor, &release);)
        ok = profile_reserve(&queues->scratch_profile, true, release.request, start_ms,
                             release.finish_ms);
    return ok;
}

int64_t untimed_queue_find_start_ms(struct untimed_queues *queues,
                                    const struct task_attempt *attempt,
                                    const struct placement *placement, int64_t latest_ms,
                                    bool is_exact) {
    const struct peer_scheduler *peer = queues->peer;
    const struct peer_node *node = &peer->nodes[placement->node];
    struct untimed_queue *queue = queues->by_node[placement->node];
    struct availability_profile *profile = &queues->scratch_profile;
    const int64_t bound_ms = serial_bound_get_finish_ms(&queue->bound, peer->simulation->now_ms);
    if (!is_exact && MAX(bound_ms, placement->ready_ms) <= latest_ms)
        return MAX(bound_ms, placement->ready_ms);
    bool ok = copy_running_tasks(queues, placement->node);
    for (struct pending_queue *part = queue->parts; part < queue->parts + PART_COUNT; part++) {
        for (uint128_t key = get_first_key(part);
             ok && key != MAX_PENDING_KEY && profile->earliest_start_ms <= latest_ms;
             key = get_next_key(part)) {
            const struct reservation *waiting = &peer->reservations[(uint32_t)key];
            const struct resource_request request = peer_get_request(node, &waiting->attempt);
            const int64_t start_ms = profile_find_start_ms(
                profile, peer->is_shared, request, waiting->placement.ready_ms, NO_DEADLINE);
            ok = profile_reserve(profile, peer->is_shared, request, start_ms,
                                 start_ms + reservation_get_run_ms(waiting));
        }
    }
    simulation_check_allocation(peer->simulation, ok);
    return profile_find_start_ms(profile, peer->is_shared, peer_get_request(node, attempt),
                                 placement->ready_ms, latest_ms);
}
