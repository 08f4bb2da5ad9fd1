/* The data structures of the index that capacity_index.h describes. */
#ifndef PLAN_SCHED_PEER_INDEX_INDEX_TYPES_H
#define PLAN_SCHED_PEER_INDEX_INDEX_TYPES_H

#include "sched/peer/peer_scheduler.h"

enum { LEAF_NODES = 64, BRANCH_WAYS = 16, MAX_CLASSES = 16, MAX_LEVELS = 6, CACHED_REQUESTS = 64 };

/* Times are in ticks of 2^shift ms, saturated at LAST_TICK, so differences fit 32 bits. */
#define LAST_TICK (INT32_C(1) << 29)
#define CLOSED_TICK (INT32_C(1) << 30)

struct index_leaf {
    alignas(64) int32_t available[LEAF_NODES]; /* CLOSED_TICK if the node accepts nothing */
    int32_t memory[LEAF_NODES];
    float per_clock[LEAF_NODES]; /* 1 / MHz */
    float per_power[LEAF_NODES]; /* 1 / (MHz × millicores) */
    uint8_t class[LEAF_NODES];
};

/* Three upper bounds on each node's available resources, each valid before its `until` tick. */
struct leaf_availability_bounds {
    alignas(64) int32_t until[LEAF_NODES];
    int32_t millicores[LEAF_NODES];
    int32_t memory[LEAF_NODES];
    int32_t node_millicores[LEAF_NODES]; /* the maximum that one task holds */
    int32_t cores_until[LEAF_NODES];
    int32_t limited_millicores[LEAF_NODES];
    int32_t memory_until[LEAF_NODES];
    int32_t limited_memory[LEAF_NODES];
};

struct index_branch {
    alignas(64) int32_t memory[BRANCH_WAYS];
    int32_t available[MAX_CLASSES][BRANCH_WAYS];
};

struct index_tree {
    alignas(64) int32_t available[MAX_CLASSES]; /* a lower bound over all nodes of each class */
    const uint32_t *node_at;
    struct index_leaf *leaves;
    struct leaf_availability_bounds *steps; /* by leaf; nullptr unless execution is shared */
    int32_t
        *cached_starts; /* by leaf, for the current request; nullptr unless execution is shared */
    uint16_t *stale;    /* by leaf, a bit for each class whose bound may be too low */
    struct index_branch *levels[MAX_LEVELS];
};

/* A request whose earliest starts are cached. */
struct cached_request {
    struct resource_request request;
    uint64_t epoch;
};

struct capacity_index {
    alignas(64) float per_clock[MAX_CLASSES]; /* the minimum of each class */
    float per_power[MAX_CLASSES];
    struct index_tree by_ring;
    struct index_tree by_memory;
    uint32_t leaf_count;
    uint32_t level_count;
    uint32_t class_count;
    uint32_t shift;
    uint32_t padded_leaf_count; /* leaf_count, rounded up to full branches, plus one branch */
    float work_per_ms; /* duration × this / MHz is a lower bound on the run time in ticks */
    uint32_t common_memory_mib; /* only nodes in the first leaf by memory have more */
    bool has_no_faster_node;    /* no node is faster than the trace's clock */
    bool was_exhausted[2]; /* by is_large: the last full search found no node, as the next may */
    const struct index_searches *searches;

    uint64_t epoch; /* incremented whenever a start may have become earlier */
    struct cached_request cached_requests[CACHED_REQUESTS];
    int32_t *cached_starts; /* for each of those, a row in ring order and a row by memory */
};

/* What index_search.h compiles for each vector width. */
struct index_searches {
    /* Finds the first willing node that accepts `attempt` in the traversal from `start`, inclusive,
     * and fills `placement`. */
    bool (*first)(struct capacity_index *index, const struct peer_scheduler *peer,
                  const struct task_attempt *attempt, uint32_t start, struct placement *placement);
};

extern const struct index_searches index_searches_portable;
extern const struct index_searches index_searches_avx2;
extern const struct index_searches index_searches_avx512;

static inline int32_t index_to_ticks(const struct capacity_index *index, int64_t time_ms) {
    return (int32_t)MIN(time_ms >> index->shift, LAST_TICK);
}

#endif
