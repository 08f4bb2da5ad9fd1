/* The vectorized tests of the index: which leaves, and which of their nodes, may accept an
 * attempt. */
#ifndef PLAN_SCHED_PEER_INDEX_INDEX_FILTER_H
#define PLAN_SCHED_PEER_INDEX_INDEX_FILTER_H

#include "sched/peer/index/index_types.h"
#include "util/simd.h"

struct filter {
    alignas(64) int32_t latest[MAX_CLASSES]; /* each class's latest start; negative if too slow */
    float work;                              /* divided by MHz, the run time with all its cores */
    float core_work; /* divided by MHz × millicores, the run time with too few */
    int32_t min_run;
    int32_t deadline;
    int32_t ready;
    int32_t any_latest; /* the maximum of `latest`, if starts are cached */
    int32_t millicores;
    int32_t memory;
};

/* The leaves that remain to be visited, in order. */
struct cursor {
    uint32_t branch; /* of the lowest level */
    uint32_t ways;   /* a bit for each of its unvisited leaves that passed the filter */
    uint32_t end;    /* the first leaf not to visit */
};

SIMD_INLINE simd_i32 compute_latest_starts(const struct filter *filter, const float *per_clock,
                                           const float *per_power) {
    const simd_f32 run = simd_f32_max(simd_f32_load(per_clock) * filter->work,
                                      simd_f32_load(per_power) * filter->core_work);
    const simd_i32 ticks =
        __builtin_convertvector(simd_f32_min(run, simd_f32_broadcast(LAST_TICK)), simd_i32);
    return filter->deadline - simd_i32_max(ticks, simd_i32_broadcast(filter->min_run));
}

/* Sets the earliest time at which any node is ready. Returns whether any class may be in time. */
SIMD_INLINE bool filter_set_ready(struct filter *filter, const struct capacity_index *index,
                                  int64_t ready_ms) {
    uint32_t too_slow = 0;
    filter->ready = index_to_ticks(index, ready_ms);
    for (uint32_t i = 0; i < MAX_CLASSES; i += SIMD_WIDTH) {
        const simd_i32 latest =
            compute_latest_starts(filter, index->per_clock + i, index->per_power + i);
        const simd_i32 late =
            ((latest - filter->ready) | (latest - simd_i32_load(index->by_memory.available + i))) >>
            31;
        *(simd_i32 *)(filter->latest + i) = latest | late;
        too_slow |= simd_i32_sign_mask(late) << i;
    }
    if (index->by_ring.cached_starts) {
        simd_i32 negated = simd_i32_broadcast(1);
        for (uint32_t i = 0; i < MAX_CLASSES; i += SIMD_WIDTH)
            negated = simd_i32_min(negated, -simd_i32_load(filter->latest + i));
        filter->any_latest = -simd_i32_reduce_min(negated);
    }
    return ~too_slow & ((1U << index->class_count) - 1);
}

SIMD_INLINE void filter_init(struct filter *filter, const struct capacity_index *index,
                             const struct task_attempt *attempt) {
    filter->deadline = index_to_ticks(index, MAX(attempt->deadline_ms, 0));
    /* With a saturated deadline or node_durations_ms, only memory and availability filter. */
    const bool has_time_bound = filter->deadline < LAST_TICK && !attempt->node_durations_ms;
    const int64_t duration_ms = has_time_bound ? attempt->duration_ms : 0;
    filter->work = (float)duration_ms * index->work_per_ms;
    filter->core_work = filter->work * (float)attempt->millicores;
    /* Exact, so that a node that misses the deadline by one tick is filtered out. */
    filter->min_run = index_to_ticks(
        index, attempt->has_fixed_duration || index->has_no_faster_node ? duration_ms : 0);
    filter->any_latest = LAST_TICK;
    filter->millicores = (int32_t)attempt->millicores;
    filter->memory = (int32_t)MIN(attempt->memory_mib, INT32_MAX);
}

SIMD_INLINE simd_i32 get_remaining_millicores(const struct leaf_availability_bounds *steps,
                                              const struct filter *filter, uint32_t offset) {
    return simd_i32_load(steps->millicores + offset) -
           simd_i32_min(simd_i32_load(steps->node_millicores + offset),
                        simd_i32_broadcast(filter->millicores));
}

/* Negative for each node whose resources are insufficient until after `latest`. */
SIMD_INLINE simd_i32 test_steps(const struct leaf_availability_bounds *steps,
                                const struct filter *filter, uint32_t offset, simd_i32 latest) {
    const simd_i32 remaining = get_remaining_millicores(steps, filter, offset) |
                               (simd_i32_load(steps->memory + offset) - filter->memory);
    return ((latest - simd_i32_load(steps->until + offset)) & remaining) |
           ((latest - simd_i32_load(steps->cores_until + offset)) &
            (simd_i32_load(steps->limited_millicores + offset) - filter->millicores)) |
           ((latest - simd_i32_load(steps->memory_until + offset)) &
            (simd_i32_load(steps->limited_memory + offset) - filter->memory));
}

SIMD_INLINE uint64_t test_leaf_nodes(const struct index_leaf *leaf,
                                     const struct leaf_availability_bounds *steps, bool has_steps,
                                     const struct filter *filter, uint32_t first, uint32_t count) {
    uint64_t failed = 0;
#pragma GCC unroll 16
    for (uint32_t i = 0; i < count; i += SIMD_WIDTH) {
        const uint32_t offset = first + i;
        const simd_i32 start = simd_i32_max(simd_i32_load(leaf->available + offset),
                                            simd_i32_broadcast(filter->ready));
        const simd_i32 latest =
            compute_latest_starts(filter, leaf->per_clock + offset, leaf->per_power + offset);
        simd_i32 rejected =
            (latest - start) | (simd_i32_load(leaf->memory + offset) - filter->memory);
        if (has_steps)
            rejected |= test_steps(steps, filter, offset, latest);
        failed |= (uint64_t)simd_i32_sign_mask(rejected) << i;
    }
    return (~failed & UINT64_MAX >> (LEAF_NODES - count)) << first;
}

/* A bit for each of the `count` nodes from `first` that may accept the attempt. */
SIMD_INLINE uint64_t test_leaf_range(const struct index_tree *tree, uint32_t leaf,
                                     const struct filter *filter, uint32_t first, uint32_t count) {
    return tree->steps ? test_leaf_nodes(&tree->leaves[leaf], &tree->steps[leaf], true, filter,
                                         first, count)
                       : test_leaf_nodes(&tree->leaves[leaf], nullptr, false, filter, first, count);
}

SIMD_INLINE uint64_t test_leaf(const struct index_tree *tree, uint32_t leaf,
                               const struct filter *filter) {
    return test_leaf_range(tree, leaf, filter, 0, LEAF_NODES);
}

SIMD_INLINE uint32_t test_branch(const struct index_branch *branch, const struct filter *filter,
                                 uint32_t class_count) {
    enum { PARTS = BRANCH_WAYS / SIMD_WIDTH };
    simd_i32 late[PARTS];
    uint32_t failed = 0;
#pragma GCC unroll 4
    for (size_t part = 0; part < PARTS; part++)
        late[part] = simd_i32_broadcast(-1);
    /* Unused classes are closed, so classes may be tested four at a time. */
    for (uint32_t first = 0; first < class_count; first += 4) {
#pragma GCC unroll 4
        for (uint32_t class = first; class < first + 4; class ++)
#pragma GCC unroll 4
            for (size_t part = 0; part < PARTS; part++)
                late[part] &= filter->latest[class] -
                              simd_i32_load(branch->available[class] + part * SIMD_WIDTH);
    }
#pragma GCC unroll 4
    for (size_t part = 0; part < PARTS; part++) {
        const simd_i32 remaining_memory =
            simd_i32_load(branch->memory + part * SIMD_WIDTH) - filter->memory;
        failed |= simd_i32_sign_mask(late[part] | remaining_memory) << part * SIMD_WIDTH;
    }
    return ~failed & ((1U << BRANCH_WAYS) - 1);
}

/* A bit for each leaf of the lowest-level `branch` that may contain an accepting node. */
SIMD_INLINE uint32_t test_leaves(const struct index_tree *tree, const struct capacity_index *index,
                                 const struct filter *filter, uint32_t branch) {
    uint32_t ways = test_branch(&tree->levels[0][branch], filter, index->class_count);
    for (uint32_t i = 0; tree->cached_starts && i < BRANCH_WAYS; i += SIMD_WIDTH)
        ways &= ~(simd_i32_sign_mask(filter->any_latest -
                                     simd_i32_load(tree->cached_starts + branch * BRANCH_WAYS + i))
                  << i);
    return ways;
}

/* Caches a lower bound on the start of the filter's request in the leaf at `leaf_index`. */
static SIMD_TARGET void tree_cache_start(struct index_tree *tree, const struct filter *filter,
                                         uint32_t leaf_index) {
    const struct index_leaf *leaf = &tree->leaves[leaf_index];
    const struct leaf_availability_bounds *steps = &tree->steps[leaf_index];
    simd_i32 minimum = simd_i32_broadcast(CLOSED_TICK);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < LEAF_NODES; i += SIMD_WIDTH) {
        const simd_i32 remaining = get_remaining_millicores(steps, filter, i) |
                                   (simd_i32_load(steps->memory + i) - filter->memory);
        const simd_i32 cores_left =
            simd_i32_load(steps->limited_millicores + i) - filter->millicores;
        const simd_i32 memory_left = simd_i32_load(steps->limited_memory + i) - filter->memory;
        const simd_i32 too_small =
            (simd_i32_load(leaf->memory + i) - filter->memory) >> 31 & CLOSED_TICK;
        const simd_i32 resources_tick =
            simd_i32_max(simd_i32_max(simd_i32_load(steps->cores_until + i) & cores_left >> 31,
                                      simd_i32_load(steps->memory_until + i) & memory_left >> 31),
                         simd_i32_load(steps->until + i) & remaining >> 31);
        minimum = simd_i32_min(
            minimum, simd_i32_max(resources_tick, simd_i32_load(leaf->available + i) | too_small));
    }
    tree->cached_starts[leaf_index] = simd_i32_reduce_min(minimum);
}

/* Recomputes the stale bounds above the leaf at `leaf_index`. */
static SIMD_TARGET void tree_tighten(struct index_tree *tree, uint32_t level_count,
                                     uint32_t leaf_index) {
    const struct index_leaf *leaf = &tree->leaves[leaf_index];
    for (uint32_t stale = tree->stale[leaf_index]; stale; stale &= stale - 1) {
        const int32_t class = __builtin_ctz(stale);
        simd_i32 minimum = simd_i32_broadcast(CLOSED_TICK);
#pragma GCC unroll 16
        for (uint32_t i = 0; i < LEAF_NODES; i += SIMD_WIDTH) {
            const simd_i32 other = simd_i32_load_bytes(leaf->class + i) != class;
            minimum =
                simd_i32_min(minimum, simd_i32_load(leaf->available + i) | (other & CLOSED_TICK));
        }
        uint32_t child = leaf_index;
        for (uint32_t level = 0; level < level_count; level++, child /= BRANCH_WAYS) {
            int32_t *bounds = tree->levels[level][child / BRANCH_WAYS].available[class];
            const simd_i32 bound = simd_i32_broadcast(simd_i32_reduce_min(minimum));
            minimum = simd_i32_broadcast(CLOSED_TICK);
            /* Whole vectors are stored, because a vector load after a partial store stalls. */
            for (uint32_t i = 0; i < BRANCH_WAYS; i += SIMD_WIDTH) {
                static const uint8_t ways[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};
                const simd_i32 is_child =
                    simd_i32_load_bytes(ways + i) == (int32_t)(child % BRANCH_WAYS);
                const simd_i32 updated =
                    (is_child & bound) | (~is_child & simd_i32_load(bounds + i));
                *(simd_i32 *)(bounds + i) = updated;
                minimum = simd_i32_min(minimum, updated);
            }
        }
        tree->available[class] = simd_i32_reduce_min(minimum);
    }
    tree->stale[leaf_index] = 0;
}

/* The first lowest-level branch from `branch` on whose ancestors pass `filter`. If there is none
 * before the leaf `end`, any branch past that. */
SIMD_INLINE uint32_t tree_seek(const struct index_tree *tree, const struct capacity_index *index,
                               const struct filter *filter, uint32_t branch, uint32_t end) {
    uint32_t level = 1;
    while (level < index->level_count && branch << 4 * level < end) {
        const uint32_t ways =
            test_branch(&tree->levels[level][branch / BRANCH_WAYS], filter, index->class_count) >>
            branch % BRANCH_WAYS;
        if (!ways) {
            branch = branch / BRANCH_WAYS + 1;
            level++;
            continue;
        }
        branch += (uint32_t)__builtin_ctz(ways);
        if (level == 1)
            break;
        branch *= BRANCH_WAYS;
        level--;
    }
    return branch << 4 * (level - 1);
}

SIMD_INLINE struct cursor cursor_begin(const struct index_tree *tree,
                                       const struct capacity_index *index,
                                       const struct filter *filter, uint32_t leaf, uint32_t end) {
    const uint32_t branch = leaf / BRANCH_WAYS;
    const uint32_t ways = test_leaves(tree, index, filter, branch);
    return (struct cursor){branch, ways >> leaf % BRANCH_WAYS << leaf % BRANCH_WAYS, end};
}

/* The next leaf whose bounds pass `filter`, or NO_INDEX. */
SIMD_INLINE uint32_t cursor_next(struct cursor *cursor, const struct index_tree *tree,
                                 const struct capacity_index *index, const struct filter *filter) {
    while (!cursor->ways) {
        cursor->branch = tree_seek(tree, index, filter, cursor->branch + 1, cursor->end);
        if (cursor->branch * BRANCH_WAYS >= cursor->end)
            return NO_INDEX;
        cursor->ways = test_leaves(tree, index, filter, cursor->branch);
    }
    const uint32_t leaf = cursor->branch * BRANCH_WAYS + (uint32_t)__builtin_ctz(cursor->ways);
    cursor->ways &= cursor->ways - 1;
    return leaf < cursor->end ? leaf : NO_INDEX;
}

/* `leaf` passed its bounds but had no accepting node, so its bounds are tightened. */
SIMD_INLINE void tree_refresh_bounds(struct index_tree *tree, const struct capacity_index *index,
                                     const struct filter *filter, uint32_t leaf) {
    if (tree->stale[leaf])
        tree_tighten(tree, index->level_count, leaf);
    if (tree->cached_starts)
        tree_cache_start(tree, filter, leaf);
}

SIMD_INLINE uint64_t tree_visit(struct index_tree *tree, const struct capacity_index *index,
                                const struct filter *filter, uint32_t leaf) {
    const uint64_t passed = test_leaf(tree, leaf, filter);
    if (!passed)
        tree_refresh_bounds(tree, index, filter, leaf);
    return passed;
}

#endif
