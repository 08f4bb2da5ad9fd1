/* The private state of the peer scheduler, which its policies and extensions share.
 *
 * It is the model of Amoretti et al. (2013): a task is sent from node to node until one accepts it.
 * That node knows the true run time, and reserves its start and finish at once. */
#ifndef PLAN_SCHED_PEER_PEER_SCHEDULER_H
#define PLAN_SCHED_PEER_PEER_SCHEDULER_H

#include "sched/peer/availability_profile.h"
#include "sched/peer/extension.h"
#include "sched/peer/messages.h"
#include "sched/peer/policy.h"
#include "sched/peer/rejection_classifier.h"
#include "sched/peer/ring.h"
#include "sim/nodes.h"

enum node_flag {
    NODE_OFFLINE = 1,
    NODE_UNWILLING = 2,
    NODE_FULL = 4,        /* at its queue limit */
    NODE_HAS_PROFILE = 8, /* shared or elastic, so available_at_ms is only a lower bound */
    NODE_SLOW_PATH = 16,  /* the run has --serial-fraction, or tasks with constraints */
    NODE_UNTIMED = 32,    /* its waiting reservations have no start yet; see untimed_queue.h */
};

/* The fields that every task touches. */
struct peer_node {
    struct node base;
    uint8_t flags; /* enum node_flag */
    uint32_t tolerance_ppm;
    int64_t available_at_ms; /* no new attempt starts earlier */
    uint32_t ring_index;
    uint32_t memory_rank; /* 0 for the node with the most memory */
};

static_assert(sizeof(struct peer_node) == 64, "a node fills one cache line");

/* An elastic node's second or later VM. It runs until it has been idle for --vm-idle. */
struct extra_vm {
    struct availability_profile profile;
    int64_t started_ms;
};

/* The fields of a node that the base model does not need. */
struct node_runtime_state {
    struct availability_profile profile; /* of its first VM, if it has NODE_HAS_PROFILE */
    struct extra_vm *extras;
    struct vm_bounds *vm_tree; /* the children of i are 2i and 2i + 1; the extras are its leaves */
    uint32_t extra_capacity;
    uint32_t extra_count;
    uint32_t extra_limit;
    uint32_t first; /* its reservations, if those are tracked */
    uint32_t last;
    uint32_t reservation_count;
};

/* A stored attempt: on a node's list, or on none while it waits for a decision. */
struct reservation {
    struct task_attempt attempt;
    struct placement placement; /* its node is NO_INDEX while it is on no list */
    uint32_t event;             /* its finish */
    uint32_t previous;          /* in the node's list, which is in order of start */
    uint32_t next;
    uint64_t event_serial; /* of its finish, which has no event while it is untimed */
};

struct peer_scheduler {
    struct simulation *simulation;
    const struct peer_policy *policy;
    void *policy_state;

    /* Copies of the policy's callbacks, which its start() may replace. */
    placement_function *place_attempt;
    void (*on_node_changed)(struct peer_scheduler *peer, uint32_t node);

    /* Copied from the simulation, to save a load on every use. */
    const struct workload *workload;
    const struct fleet *fleet;
    const struct settings *settings;
    uint64_t trace_mhz;
    int64_t hop_time_ms;
    bool is_shared;

    /* Reservations and their finish events are stored only if something can revoke one or must see
     * it end. Otherwise a task completes as soon as a node accepts it. */
    bool tracks_reservations;
    struct peer_node *nodes;                /* the simulation's */
    struct node_runtime_state *node_states; /* nullptr without reservations and profiles */
    uint32_t *by_memory;                    /* nodes, by memory_rank */
    struct ring ring;
    struct capacity_index *index;     /* nullptr unless the policy needs it */
    struct overlay *overlay;          /* nullptr unless the policy or an extension has created it */
    struct reservation *reservations; /* reallocated as it grows: keep indices, not pointers */
    size_t reservation_capacity;
    uint32_t reservation_count;
    uint32_t first_free_reservation;
    struct task_fit fit;
    struct rejection_classifier classifier;
    struct message_counts messages;
    uint32_t extension_count;
    struct extension_instance extensions[MAX_EXTENSIONS];
};

#define FOR_EACH_EXTENSION(extension, peer)                                                        \
    for (const struct extension_instance *extension = (peer)->extensions;                          \
         extension < (peer)->extensions + (peer)->extension_count; extension++)

/* Schedules handler(peer, argument). Returns the event's id, or NO_INDEX if the run is aborted. */
static inline uint32_t peer_schedule_event(struct peer_scheduler *peer, int64_t time_ms,
                                           enum event_priority priority, event_handler *handler,
                                           uint32_t argument) {
    return simulation_schedule_event(peer->simulation, time_ms, priority,
                                     (struct event_callback){handler, peer, argument});
}

/* What one VM of `node` may allocate. */
static inline int64_t peer_get_capacity_millicores(const struct peer_scheduler *peer,
                                                   uint32_t node) {
    return node_get_capacity_millicores(peer->simulation, &peer->nodes[node].base);
}

static inline int64_t peer_get_capacity_memory_mib(const struct peer_scheduler *peer,
                                                   uint32_t node) {
    return node_get_capacity_memory_mib(peer->simulation, &peer->nodes[node].base);
}

static inline struct resource_request peer_get_request(const struct peer_node *node,
                                                       const struct task_attempt *attempt) {
    return node_get_request(&node->base, attempt);
}

#endif
