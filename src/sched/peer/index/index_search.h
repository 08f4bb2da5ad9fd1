/* The search that capacity_index.h describes. index_{portable,avx2,avx512}.c each compile it. */
#ifndef PLAN_SCHED_PEER_INDEX_INDEX_SEARCH_H
#define PLAN_SCHED_PEER_INDEX_INDEX_SEARCH_H

#include "sched/peer/index/index_filter.h"
#include "sched/peer/index/index_steps.h"
#include "sched/peer/placement.h"

/* A search first tests this many nodes, aligned to half as many. */
enum { NEAR_NODES = 32 };

enum search_status { SEARCH_INCOMPLETE, SEARCH_FOUND, SEARCH_EXHAUSTED };

struct search {
    struct filter filter;
    struct capacity_index *index;
    const struct peer_scheduler *peer;
    const struct task_attempt *attempt;
    struct placement *placement;
    struct ring_traversal traversal;

    /* In ring order, each site is two index ranges: from its entry to its end, then up to its
     * entry. */
    struct cursor ring_cursor;
    uint32_t range_index;
    uint32_t site;
    uint32_t entry;
    uint32_t from;
    uint32_t to;

    /* By memory: the accepting node that is first in the traversal so far. */
    struct cursor memory_cursor;
    uint64_t best_order;
    struct placement best;
};

SIMD_INLINE bool evaluate_node(struct capacity_index *index, const struct peer_scheduler *peer,
                               uint32_t node, const struct task_attempt *attempt,
                               struct placement *placement) {
    if (node_evaluate_placement(peer, node, attempt, placement))
        return true;
    if (peer->is_shared)
        index_record_blocking_steps(index, peer, node, attempt);
    return false;
}

SIMD_INLINE uint64_t mask_to_range(const struct search *search, uint32_t leaf, uint64_t nodes) {
    const uint32_t first = leaf * LEAF_NODES;
    return nodes & UINT64_MAX << (MAX(search->from, first) - first) &
           UINT64_MAX >> (first + LEAF_NODES - MIN(search->to, first + LEAF_NODES));
}

SIMD_INLINE bool evaluate_leaf_nodes(struct search *search, uint32_t leaf, uint64_t passed) {
    for (passed = mask_to_range(search, leaf, passed); passed; passed &= passed - 1) {
        const uint32_t ring_index = leaf * LEAF_NODES + (uint32_t)__builtin_ctzll(passed);
        if (evaluate_node(search->index, search->peer, search->index->by_ring.node_at[ring_index],
                          search->attempt, search->placement))
            return true;
    }
    return false;
}

SIMD_INLINE void open_range(struct search *search) {
    const uint32_t end = search->from < search->to ? (search->to - 1) / LEAF_NODES + 1 : 0;
    search->ring_cursor = cursor_begin(&search->index->by_ring, search->index, &search->filter,
                                       search->from / LEAF_NODES, end);
}

SIMD_INLINE bool advance_range(struct search *search) {
    const struct peer_scheduler *peer = search->peer;
    const struct ring *ring = &peer->ring;
    const uint32_t step = ++search->range_index / 2;
    if (search->range_index % 2) {
        search->from = ring->site_start[search->site];
        search->to = search->entry;
    } else {
        /* Only in a traversal from the source does the hop count never decrease. */
        const int64_t hops = search->attempt->search_start_node == NO_INDEX ? (step + 1) / 2 : 0;
        if (step == ring->site_count ||
            !filter_set_ready(&search->filter, search->index,
                              search->attempt->earliest_ms + hops * peer->hop_time_ms))
            return false;
        search->site = traversal_get_site(ring, search->traversal, step);
        search->from = search->entry = traversal_get_entry(ring, search->traversal, search->site);
        search->to = ring->site_start[search->site + 1];
    }
    open_range(search);
    return true;
}

SIMD_INLINE enum search_status search_in_ring_order(struct search *search, int64_t budget) {
    struct index_tree *tree = &search->index->by_ring;
    for (; budget > 0; budget--) {
        const uint32_t leaf =
            cursor_next(&search->ring_cursor, tree, search->index, &search->filter);
        if (leaf == NO_INDEX) {
            if (!advance_range(search))
                return SEARCH_EXHAUSTED;
        } else if (evaluate_leaf_nodes(search, leaf,
                                       tree_visit(tree, search->index, &search->filter, leaf))) {
            return SEARCH_FOUND;
        }
    }
    return SEARCH_INCOMPLETE;
}

SIMD_INLINE void evaluate_candidate(struct search *search, uint32_t node) {
    const struct ring *ring = &search->peer->ring;
    const struct peer_node *state = &search->peer->nodes[node];
    const uint64_t step = traversal_get_step(ring, search->traversal, state->base.site);
    if (step > search->best_order >> 32)
        return;
    /* Indices before the entry wrap around, and so sort after the others. */
    const uint64_t order =
        step << 32 |
        (state->ring_index - traversal_get_entry(ring, search->traversal, state->base.site));
    struct placement placement;
    if (order < search->best_order &&
        evaluate_node(search->index, search->peer, node, search->attempt, &placement)) {
        search->best_order = order;
        search->best = placement;
    }
}

SIMD_INLINE enum search_status search_by_memory(struct search *search, int64_t budget) {
    struct index_tree *tree = &search->index->by_memory;
    while (budget-- > 0) {
        const uint32_t leaf =
            cursor_next(&search->memory_cursor, tree, search->index, &search->filter);
        if (leaf == NO_INDEX) {
            if (search->best_order == UINT64_MAX)
                return SEARCH_EXHAUSTED;
            *search->placement = search->best;
            return SEARCH_FOUND;
        }
        uint64_t passed = tree_visit(tree, search->index, &search->filter, leaf);
        if (__builtin_popcountll(passed) > budget + 1) {
            /* With so many candidates the ring order is probably faster, so this leaf is
             * deferred. */
            search->memory_cursor.ways |= 1U << leaf % BRANCH_WAYS;
            break;
        }
        for (; passed; passed &= passed - 1, budget--)
            evaluate_candidate(
                search, tree->node_at[leaf * LEAF_NODES + (uint32_t)__builtin_ctzll(passed)]);
    }
    return SEARCH_INCOMPLETE;
}

SIMD_INLINE void search_init(struct search *search, struct capacity_index *index,
                             const struct peer_scheduler *peer, const struct task_attempt *attempt,
                             uint32_t start, struct placement *placement) {
    const struct peer_node *node = &peer->nodes[start];
    search->index = index;
    search->peer = peer;
    search->attempt = attempt;
    search->placement = placement;
    search->traversal = traversal_begin(&peer->ring, node->base.site, node->ring_index);
    search->range_index = 0;
    search->site = node->base.site;
    search->from = search->entry = node->ring_index;
    search->to = peer->ring.site_start[node->base.site + 1];
    if (peer->is_shared)
        index_select_cached_starts(index, attempt);
    filter_init(&search->filter, index, attempt);
    search->filter.ready = index_to_ticks(index, attempt->earliest_ms);
}

static __attribute__((noinline)) SIMD_TARGET bool
search_both_trees(struct capacity_index *index, const struct peer_scheduler *peer,
                  const struct task_attempt *attempt, uint32_t start, struct placement *placement) {
    struct search search;
    search_init(&search, index, peer, attempt, start, placement);
    index->was_exhausted[attempt->is_large] = true;
    if (!filter_set_ready(&search.filter, index, attempt->earliest_ms))
        return false;
    search.best_order = UINT64_MAX;
    search.memory_cursor = (struct cursor){UINT32_MAX, 0, index->leaf_count};
    enum search_status status = search_by_memory(&search, 4);
    if (status == SEARCH_INCOMPLETE)
        open_range(&search);
    for (int64_t budget = 4; status == SEARCH_INCOMPLETE; budget *= 2) {
        status = search_in_ring_order(&search, budget);
        if (status == SEARCH_INCOMPLETE)
            status = search_by_memory(&search, budget);
    }
    index->was_exhausted[attempt->is_large] = status == SEARCH_EXHAUSTED;
    return status == SEARCH_FOUND;
}

/* One leaf decides most searches: that of the largest nodes if only those fit, or else the one in
 * which the traversal starts. */
static SIMD_TARGET bool search_first(struct capacity_index *index,
                                     const struct peer_scheduler *peer,
                                     const struct task_attempt *attempt, uint32_t start,
                                     struct placement *placement) {
    if ((attempt->memory_mib <= index->common_memory_mib) & index->was_exhausted[attempt->is_large])
        return search_both_trees(index, peer, attempt, start, placement);
    struct filter filter;
    filter_init(&filter, index, attempt);
    filter.ready = index_to_ticks(index, attempt->earliest_ms);
    if (attempt->memory_mib > index->common_memory_mib) {
        uint64_t passed = 0;
        const int32_t *memory = index->by_memory.leaves->memory;
        for (uint32_t first = 0; first < LEAF_NODES && memory[first] >= filter.memory;
             first += SIMD_WIDTH)
            passed |= test_leaf_range(&index->by_memory, 0, &filter, first, SIMD_WIDTH);
        if (!passed)
            return false;
    } else {
        const struct peer_node *node = &peer->nodes[start];
        const uint32_t leaf = node->ring_index / LEAF_NODES;
        const uint32_t first =
            MIN(node->ring_index % LEAF_NODES & ~(NEAR_NODES / 2U - 1), LEAF_NODES - NEAR_NODES);
        const uint64_t passed =
            test_leaf_range(&index->by_ring, leaf, &filter, first, NEAR_NODES) >>
            node->ring_index % LEAF_NODES;
        const uint32_t ring_index =
            node->ring_index + (uint32_t)__builtin_ctzll(passed | UINT64_C(1) << 63);
        if (((passed != 0) & (ring_index < peer->ring.site_start[node->base.site + 1])) &&
            node_evaluate_placement(peer, index->by_ring.node_at[ring_index], attempt, placement))
            return true;
    }
    return search_both_trees(index, peer, attempt, start, placement);
}

#endif
