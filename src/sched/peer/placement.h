/* Evaluates whether a node can run an attempt, and when. Nothing here changes a node. */
#ifndef PLAN_SCHED_PEER_PLACEMENT_H
#define PLAN_SCHED_PEER_PLACEMENT_H

#include "sched/peer/peer_scheduler.h"
#include "sim/runtime.h"

/* The run time of `attempt` on a node that has `millicores` and `mhz`, by the run-time equation. */
static inline int64_t peer_compute_runtime_ms(const struct peer_scheduler *peer,
                                              const struct task_attempt *attempt,
                                              uint32_t millicores, uint32_t mhz) {
    return apply_serial_fraction(
        get_runtime_ms(get_runtime_ratio(peer->trace_mhz, attempt, millicores, mhz), attempt),
        peer->settings->serial_fraction_ppm, attempt, millicores);
}

static inline int64_t node_get_runtime_ms(const struct peer_scheduler *peer, uint32_t node,
                                          const struct task_attempt *attempt) {
    const struct node *state = &peer->nodes[node].base;
    return attempt->node_durations_ms
               ? attempt->node_durations_ms[node]
               : peer_compute_runtime_ms(peer, attempt, state->millicores, state->mhz);
}

/* When `attempt` reaches `site` from its source node, without its input data. */
static inline int64_t attempt_get_delivery_ms(const struct peer_scheduler *peer,
                                              const struct task_attempt *attempt, uint32_t site) {
    const int64_t hops =
        ring_count_hops(&peer->ring, peer->nodes[attempt->source_node].base.site, site);
    return attempt->earliest_ms + hops * peer->hop_time_ms;
}

static inline int64_t attempt_get_ready_ms(const struct peer_scheduler *peer,
                                           const struct task_attempt *attempt, uint32_t node,
                                           uint32_t site) {
    const int64_t delivery_ms = attempt_get_delivery_ms(peer, attempt, site);
    const int64_t data_ms =
        node == attempt->data_local_node ? attempt->local_data_ready_ms : attempt->data_ready_ms;
    return MAX(delivery_ms, data_ms);
}

static inline int64_t node_get_ready_ms(const struct peer_scheduler *peer, uint32_t node,
                                        const struct task_attempt *attempt) {
    return attempt_get_ready_ms(peer, attempt, node, peer->nodes[node].base.site);
}

static inline struct hardware node_get_hardware(const struct peer_node *node) {
    return (struct hardware){node->base.memory_mib, node->base.millicores, node->base.mhz};
}

/* The profile of `node`; nullptr unless execution is shared and the node has only one VM. */
static inline const struct availability_profile *
node_get_shared_profile(const struct peer_scheduler *peer, uint32_t node) {
    return peer->is_shared && !peer->node_states[node].extra_limit
               ? &peer->node_states[node].profile
               : nullptr;
}

bool node_evaluate_placement_slow_path(const struct peer_scheduler *peer,
                                       const struct task_attempt *attempt,
                                       struct placement *placement);

/* Returns whether `node` can run `attempt` by its deadline, willing or not, and if so fills
 * `placement`. An offline, full or excluded node cannot. On a node with NODE_UNTIMED, the start may
 * be an upper bound. */
static inline __attribute__((always_inline)) bool
node_evaluate_placement(const struct peer_scheduler *peer, uint32_t node,
                        const struct task_attempt *attempt, struct placement *placement) {
    const struct peer_node *state = &peer->nodes[node];
    const int64_t ready_ms = node_get_ready_ms(peer, node, attempt);
    const int64_t start_ms = MAX(ready_ms, state->available_at_ms);
    *placement = (struct placement){node, 0, ready_ms, start_ms};
    if (attempt->node_durations_ms)
        return node_evaluate_placement_slow_path(peer, attempt, placement);
    const struct runtime_ratio runtime =
        get_runtime_ratio(peer->trace_mhz, attempt, state->base.millicores, state->base.mhz);
    if (!((attempt->memory_mib <= state->base.memory_mib) &
          runtime_fits_within(runtime, attempt, attempt->deadline_ms - start_ms)))
        return false;
    if (state->flags &
            (NODE_OFFLINE | NODE_FULL | NODE_HAS_PROFILE | NODE_SLOW_PATH | NODE_UNTIMED) ||
        attempt->excluded_nodes)
        return node_evaluate_placement_slow_path(peer, attempt, placement);
    placement->finish_ms = start_ms + get_runtime_ms(runtime, attempt);
    return true;
}

/* Makes the start and finish exact in the `placement` that a node with NODE_UNTIMED has accepted.
 */
void node_compute_exact_times(const struct peer_scheduler *peer, const struct task_attempt *attempt,
                              struct placement *placement);

static inline bool node_is_online(const struct peer_scheduler *peer, uint32_t node) {
    return !(peer->nodes[node].flags & NODE_OFFLINE);
}

static inline bool node_is_willing(const struct peer_scheduler *peer, uint32_t node) {
    return !(peer->nodes[node].flags & NODE_UNWILLING);
}

/* As node_evaluate_placement, but any `node` except the attempt's source must also be willing. */
static inline bool node_request_placement(const struct peer_scheduler *peer, uint32_t node,
                                          const struct task_attempt *attempt,
                                          struct placement *placement) {
    return (node == attempt->source_node || node_is_willing(peer, node)) &&
           node_evaluate_placement(peer, node, attempt, placement);
}

#endif
