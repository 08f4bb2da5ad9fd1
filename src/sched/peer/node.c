#include "sched/peer/node.h"

#include "sched/peer/index/capacity_index.h"
#include "sched/peer/reservations.h"
#include "sched/peer/vms.h"
#include "sim/lifecycle.h"

void node_notify_changed(struct peer_scheduler *peer, uint32_t node) {
    if (peer->index)
        index_update(peer->index, peer, node);
    if (peer->on_node_changed)
        peer->on_node_changed(peer, node);
}

/* Returns whether the flag changed. */
static bool set_flag(struct peer_node *node, enum node_flag flag, bool is_set) {
    const bool changed = is_set != ((node->flags & flag) != 0);
    node->flags ^= changed ? (uint8_t)flag : 0;
    return changed;
}

static bool update_full_flag(struct peer_scheduler *peer, uint32_t node) {
    return set_flag(&peer->nodes[node], NODE_FULL,
                    peer->node_states[node].reservation_count >= peer->settings->queue_limit);
}

void node_clear_capacity(struct peer_scheduler *peer, uint32_t node) {
    peer->nodes[node].available_at_ms = peer->simulation->now_ms;
    if (peer->index)
        peer->index->epoch++;
    if (peer->nodes[node].flags & NODE_HAS_PROFILE)
        vms_clear(peer, node);
}

void node_reserve_capacity(struct peer_scheduler *peer, struct resource_request request,
                           const struct placement *placement) {
    struct peer_node *node = &peer->nodes[placement->node];
    if (node->flags & NODE_HAS_PROFILE)
        vms_commit(peer, request, placement);
    else
        node->available_at_ms = placement->finish_ms;
}

static inline void reserve_capacity(struct peer_scheduler *peer, const struct task_attempt *attempt,
                                    const struct placement *placement) {
    node_reserve_capacity(peer, peer_get_request(&peer->nodes[placement->node], attempt),
                          placement);
}

static void record_usage(struct peer_scheduler *peer, const struct task_attempt *attempt,
                         const struct placement *placement, int64_t until_ms) {
    struct node *node = &peer->nodes[placement->node].base;
    node_record_usage(peer->simulation, node, node_get_request(node, attempt), placement->start_ms,
                      MIN(placement->finish_ms, until_ms));
}

static void end_attempt(struct peer_scheduler *peer, const struct reservation *ended,
                        enum attempt_status status) {
    if (peer->policy->on_attempt_ended)
        peer->policy->on_attempt_ended(peer, ended, status);
    simulation_end_attempt(peer->simulation, &ended->attempt, &ended->placement, status);
}

void node_notify_capacity_freed(struct peer_scheduler *peer, const struct placement *placement) {
    FOR_EACH_EXTENSION (extension, peer)
        if (extension->ops->on_capacity_freed)
            extension->ops->on_capacity_freed(extension->state, placement);
}

/* Prefetches what the finish of `reservation` will read besides the reservation itself. */
static inline void prefetch_finish(const struct peer_scheduler *peer,
                                   const struct reservation *reservation) {
    __builtin_prefetch(&peer->nodes[reservation->placement.node]);
    __builtin_prefetch(&peer->node_states[reservation->placement.node].first);
    __builtin_prefetch(&peer->workload->tasks.arrival_ms[reservation->attempt.task]);
}

/* On a large fleet a reservation has left the cache by the time that it finishes, so each finish
 * prefetches for the next. */
static void on_finish(void *context, uint32_t reservation) {
    struct peer_scheduler *peer = context;
    const struct event *next_event = event_queue_peek(&peer->simulation->events);
    const uint32_t next =
        next_event && next_event->handler == on_finish ? next_event->argument : NO_INDEX;
    if (next != NO_INDEX) {
        __builtin_prefetch(&peer->reservations[next]);
        __builtin_prefetch(&peer->reservations[next].attempt.data_local_node);
        __builtin_prefetch(&peer->reservations[next].next);
    }
    struct reservation *finishing = &peer->reservations[reservation];
    prefetch_finish(peer, finishing);
    if (finishing->next != NO_INDEX)
        __builtin_prefetch(&peer->reservations[finishing->next].previous);
    finishing->event = NO_INDEX;
    const struct reservation ended = node_remove_reservation(peer, reservation);
    node_notify_capacity_freed(peer, &ended.placement);
    end_attempt(peer, &ended,
                simulation_get_finish_status(peer->simulation, &ended.attempt, &ended.placement));
    if (next != NO_INDEX && peer->reservations[next].placement.node != NO_INDEX)
        prefetch_finish(peer, &peer->reservations[next]);
}

/* `placement` is passed by value, because the caller's may lie in the pool as it is reallocated. */
OUT_OF_LINE static uint32_t track_reservation(struct peer_scheduler *peer,
                                              const struct task_attempt *attempt,
                                              struct placement placement) {
    const uint32_t reservation = reservation_allocate(peer, attempt);
    if (reservation == NO_INDEX)
        return NO_INDEX;
    struct reservation *added = &peer->reservations[reservation];
    FOR_EACH_EXTENSION (extension, peer)
        if (extension->ops->prepare_reservation)
            extension->ops->prepare_reservation(extension->state, &added->attempt, &placement);
    added->placement = placement;
    simulation_notify_placed(peer->simulation, &added->attempt, &placement);
    added->event =
        peer_schedule_event(peer, placement.finish_ms, EVENT_FINISH, on_finish, reservation);
    reservation_link(peer, reservation, NO_INDEX);
    update_full_flag(peer, placement.node);
    FOR_EACH_EXTENSION (extension, peer)
        if (extension->ops->on_reservation_added && !peer->simulation->is_aborted)
            extension->ops->on_reservation_added(extension->state, reservation, &placement);
    return peer->simulation->is_aborted ? NO_INDEX : reservation;
}

uint32_t node_add_reservation(struct peer_scheduler *peer, const struct task_attempt *attempt,
                              const struct placement *placement) {
    const uint32_t node = placement->node;
    uint32_t reservation = NO_INDEX;
    if (!(peer->nodes[node].flags & NODE_UNTIMED) &&
        !simulation_check_finish_time(peer->simulation, attempt->task, placement->finish_ms))
        return NO_INDEX;
    if (placement->vm)
        vms_start(peer, placement);
    if (!(peer->nodes[node].flags & NODE_UNTIMED))
        reserve_capacity(peer, attempt, placement);
    if (peer->tracks_reservations)
        reservation = track_reservation(peer, attempt, *placement);
    else
        record_usage(peer, attempt, placement, placement->finish_ms);
    node_notify_changed(peer, node);
    return reservation;
}

struct reservation node_remove_reservation(struct peer_scheduler *peer, uint32_t reservation) {
    const struct reservation removed = peer->reservations[reservation];
    if (removed.event != NO_INDEX)
        event_queue_cancel(&peer->simulation->events, removed.event);
    reservation_unlink(peer, reservation);
    reservation_free(peer, reservation);
    record_usage(peer, &removed.attempt, &removed.placement, peer->simulation->now_ms);
    FOR_EACH_EXTENSION (extension, peer)
        if (extension->ops->on_reservation_removed)
            extension->ops->on_reservation_removed(extension->state, &removed);
    if (update_full_flag(peer, removed.placement.node))
        node_notify_changed(peer, removed.placement.node);
    return removed;
}

int64_t node_find_start_ms(const struct peer_scheduler *peer,
                           const struct reservation *reservation) {
    const struct placement *placement = &reservation->placement;
    const struct peer_node *node = &peer->nodes[placement->node];
    const int64_t ready_ms = MAX(placement->ready_ms, peer->simulation->now_ms);
    return node->flags & NODE_HAS_PROFILE
               ? profile_find_start_ms(
                     vms_get_profile(&peer->node_states[placement->node], placement->vm),
                     peer->is_shared, peer_get_request(node, &reservation->attempt), ready_ms,
                     NO_DEADLINE)
               : MAX(ready_ms, node->available_at_ms);
}

void node_suspend_reservation(struct peer_scheduler *peer, uint32_t index) {
    struct reservation *reservation = &peer->reservations[index];
    if (reservation->event != NO_INDEX) {
        reservation->event_serial =
            event_queue_get_serial(&peer->simulation->events, reservation->event);
        event_queue_cancel(&peer->simulation->events, reservation->event);
        reservation->event = NO_INDEX;
    }
    reservation_set_start(peer, reservation, TIME_INFINITY_MS);
}

/* As reservation_set_start, and restores the finish event of a suspended reservation. */
static void schedule_reservation(struct peer_scheduler *peer, uint32_t index, int64_t start_ms) {
    struct reservation *reservation = &peer->reservations[index];
    reservation_set_start(peer, reservation, start_ms);
    if (reservation->event != NO_INDEX)
        return;
    reservation->event = event_queue_restore(
        &peer->simulation->events, reservation->placement.finish_ms, EVENT_FINISH,
        (struct event_callback){on_finish, peer, index}, reservation->event_serial);
    simulation_check_allocation(peer->simulation, reservation->event != NO_INDEX);
}

void node_start_reservation(struct peer_scheduler *peer, uint32_t index) {
    struct reservation *reservation = &peer->reservations[index];
    schedule_reservation(peer, index, peer->simulation->now_ms);
    reservation_unlink(peer, index);
    reservation_link(peer, index, NO_INDEX);
    if (simulation_check_finish_time(peer->simulation, reservation->attempt.task,
                                     reservation->placement.finish_ms))
        reserve_capacity(peer, &reservation->attempt, &reservation->placement);
    node_notify_changed(peer, reservation->placement.node);
}

void node_recompute_start_times(struct peer_scheduler *peer, uint32_t node) {
    const uint32_t first = peer->node_states[node].first;
    node_clear_capacity(peer, node);
    /* Running reservations come first, wherever they are in the list. */
    for (uint32_t index = first; index != NO_INDEX; index = peer->reservations[index].next)
        if (peer->reservations[index].placement.start_ms <= peer->simulation->now_ms)
            reserve_capacity(peer, &peer->reservations[index].attempt,
                             &peer->reservations[index].placement);
    for (uint32_t index = first; index != NO_INDEX && !(peer->nodes[node].flags & NODE_UNTIMED);
         index = peer->reservations[index].next) {
        struct reservation *reservation = &peer->reservations[index];
        if (reservation->placement.start_ms > peer->simulation->now_ms) {
            const int64_t start_ms = node_find_start_ms(peer, reservation);
            if (start_ms != reservation->placement.start_ms)
                schedule_reservation(peer, index, start_ms);
            reserve_capacity(peer, &reservation->attempt, &reservation->placement);
        }
    }
    node_notify_changed(peer, node);
}

void node_on_state_changed(void *state, uint32_t node) {
    struct peer_scheduler *peer = state;
    const bool is_online = peer->nodes[node].base.is_online;
    set_flag(&peer->nodes[node], NODE_OFFLINE, !is_online);
    ring_set_online(&peer->ring, peer->nodes[node].ring_index, is_online);
    if (!is_online) {
        FOR_EACH_EXTENSION (extension, peer)
            if (extension->ops->on_node_offline)
                extension->ops->on_node_offline(extension->state, node);
        vms_stop_extras(peer, node, peer->simulation->now_ms);
        while (peer->node_states[node].first != NO_INDEX) {
            const struct reservation lost =
                node_remove_reservation(peer, peer->node_states[node].first);
            end_attempt(peer, &lost, ATTEMPT_LOST);
        }
    }
    node_recompute_start_times(peer, node);
}

void node_update_willingness(void *state, uint32_t index) {
    struct peer_scheduler *peer = state;
    struct peer_node *node = &peer->nodes[index];
    const bool is_unwilling =
        !node->tolerance_ppm | ((uint64_t)node->base.missed_count * PPM_SCALE >
                                (uint64_t)node->base.submitted_count * node->tolerance_ppm);
    if (set_flag(node, NODE_UNWILLING, is_unwilling))
        node_notify_changed(peer, index);
}

void node_close(void *state, uint32_t node) {
    struct peer_scheduler *peer = state;
    vms_stop_extras(peer, node, TIME_INFINITY_MS);
    for (uint32_t i = peer->node_states[node].first; i != NO_INDEX; i = peer->reservations[i].next)
        record_usage(peer, &peer->reservations[i].attempt, &peer->reservations[i].placement,
                     TIME_INFINITY_MS);
}
